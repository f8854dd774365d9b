"""Find a sensor: one of gesturelab's, or a module of a project's src/ that defines a SENSOR."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError, Unrecognised, error_context
from gesturelab.core.files import check_size
from gesturelab.core.handed_out import handed_out
from gesturelab.core.project import find_root
from gesturelab.core.recording import Recording
from gesturelab.core.sensor import Sensor
from gesturelab.core.user_code import current_project, is_user_module, use_project
from gesturelab.io.kinds import CONTAINERS, OTHER, kind_of

BUILT_IN = ("acoustic", "channels", "skeleton", "wifi")
_WHICH_SENSOR = (
    "nothing in it says which sensor it is from. Name the sensor, as in --sensor wifi or "
    'read(path, "wifi"); there are skeleton, wifi, channels, and those of your own'
)


def get_sensor(name: str) -> Sensor:
    """Return a built-in sensor, or the SENSOR of the module `name` in the project's src/."""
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
) -> tuple[str, Recording]:
    """Return the name of a file's sensor, and its recording. A refusal gives one cause."""
    if sensor:
        named = get_sensor(sensor)
        with error_context(path):
            return sensor, named.load(path, description)
    with error_context(path):
        if not path.is_dir():
            check_size(path)
        return _identified(path, description)


def _identified(path: Path, description: FileDescription) -> tuple[str, Recording]:
    """Tell the sensor by something that only its files have. No sensor is the fallback."""
    kind = kind_of(path)
    if kind == "sound":
        return "acoustic", _readers("acoustic").read(path, description)
    if kind == OTHER and _readers("wifi").card_format(path):
        return "wifi", _readers("wifi").read(path, description)
    try:
        return "skeleton", _readers("skeleton").read(path, description)
    except Unrecognised as error:
        if kind not in (*CONTAINERS, "parquet", OTHER):
            raise
        doubt = f". If it is a skeleton: {error}" if error.likely else ""
    from gesturelab.sensors.wifi.formats.tables import is_stated_as_wifi

    try:
        array = _readers("wifi").read_plain(path, description)
    except Unrecognised:
        if path.suffix.lower() in _readers("wifi").SUFFIXES:
            raise
        raise InputError(
            "it is no sound file, no WiFi card's log, and no array or table of numbers"
        ) from None
    if not is_stated_as_wifi(array, description):
        raise InputError(f"{_WHICH_SENSOR}{doubt}")
    return "wifi", _readers("wifi").from_array(array, description)


def _readers(sensor: str) -> ModuleType:
    """Import a sensor's readers without its features and models, which are slow to import."""
    return import_module(f"gesturelab.sensors.{sensor}.formats.readers")


def read(
    path: str | Path, sensor: str | None = None, rate_hz: float | None = None, **keys: Any
) -> Recording:
    """Return the recording in a file.

    Args:
        path: the file, or the folder of a take that has a file for each frame.
        sensor: needed for a plain array or table whose names and bones do not show it.
        rate_hz: of an array with no time stamps.
        keys: what else describes the file, such as `axes=("subcarrier", "time")` or `units="db"`.

    Example:
        >>> read("new.dat").values.shape  # packets × subcarriers × receive × transmit
        (400, 30, 3, 1)
    """
    _, recording = identify(Path(path), sensor, UNDESCRIBED.updated(rate_hz=rate_hz, **keys))
    return handed_out(recording)
