"""The sensors: gesturelab's own, and the modules of a project's src/ that define a SENSOR."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError, Unrecognised, error_context
from gesturelab.core.files import check_size
from gesturelab.core.project import find_root
from gesturelab.core.recording import Recording
from gesturelab.core.sensor import Sensor
from gesturelab.core.user_code import current_project, is_user_module, use_project

BUILT_IN = ("acoustic", "skeleton", "wifi")


def get_sensor(name: str) -> Sensor:
    """A built-in sensor, or the SENSOR of the module `name` in the project's src/."""
    if name in BUILT_IN:
        return sensor_in(f"gesturelab.sensors.{name}.sensor", name)
    if current_project()[0] is None:
        use_project(find_root())
    if not is_user_module(name):
        raise InputError(
            f"no sensor {name!r}: there are {', '.join(BUILT_IN)}, and no src/{name}.py"
        )
    return sensor_in(name, name)


def sensor_in(module: str, name: str) -> Sensor:
    sensor = getattr(import_module(module), "SENSOR", None)
    if not isinstance(sensor, Sensor):
        raise InputError(f"the module {module} must define SENSOR = gesturelab.Sensor(…)")
    return replace(sensor, name=name)


def identify(
    path: Path, sensor: str | None = None, description: FileDescription = UNDESCRIBED
) -> tuple[Sensor, Recording]:
    """Read a file with the sensor whose file it is. A refusal gives one cause."""
    # Joints have a shape that can be checked, and WiFi arrays have none, so WiFi is tried last.
    sensors = [get_sensor(name) for name in ([sensor] if sensor else BUILT_IN)]
    fitting = [one for one in sensors if path.suffix.lower() in one.suffixes]
    causes: list[Unrecognised] = []
    with error_context(path):
        check_size(path)
        for candidate in fitting or sensors:
            try:
                return candidate, candidate.load(path, description)
            except Unrecognised as error:
                causes.append(error)
        if sensor or fitting:
            raise next((cause for cause in causes if cause.likely), causes[-1])
        raise InputError(
            "it is no sound file, no WiFi card's log, and no array or table of numbers"
        )


def read(
    path: str | Path, sensor: str | None = None, rate_hz: float | None = None, **keys: Any
) -> Recording:
    """The recording in a file.

    Args:
        path: the file.
        sensor: needed only where a plain array could be of several, and for one's own sensor.
        rate_hz: of an array with no time stamps.
        keys: what else describes the file, such as `axes=("subcarrier", "time")` or `units="db"`.

    Example:
        >>> read("new.dat").values.shape  # packets × subcarriers × receive × transmit
        (400, 30, 3, 1)
    """
    use_project(find_root())
    return identify(Path(path), sensor, UNDESCRIBED.updated(rate_hz=rate_hz, **keys))[1]
