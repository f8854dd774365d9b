"""The sensors: every sub-package with a `sensor.py` is one."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path

import gesturelab
from gesturelab.base.errors import InputError, error_context
from gesturelab.base.files import check_size, digest_of, file_digest
from gesturelab.base.sensor import Recording, Sensor


def sensor_names() -> list[str]:
    found = (file for root in gesturelab.__path__ for file in Path(root).glob("*/sensor.py"))
    return sorted({file.parent.name for file in found} - {"base"})


def get_sensor(name: str) -> Sensor:
    if name not in sensor_names():
        raise InputError(f"no sensor {name!r}; there are {', '.join(sensor_names())}")
    return import_module(f"gesturelab.{name}.sensor").SENSOR


def identify(
    path: Path, sensor: str | None = None, rate_hz: float | None = None
) -> tuple[Sensor, Recording]:
    """Read a file with the first sensor that can. A plain array must pass that sensor's checks."""
    sensors = [get_sensor(name) for name in ([sensor] if sensor else sensor_names())]
    fitting = [one for one in sensors if path.suffix.lower() in one.suffixes] or sensors
    causes: dict[str, str] = {}
    with error_context(path):
        check_size(path)
        for candidate in fitting:
            try:
                return candidate, candidate.read(path, rate_hz)
            except InputError as error:
                causes.setdefault(str(error), candidate.name)
        if len(causes) == 1:
            raise InputError(*causes)
        raise InputError("; ".join(f"as {name}: {cause}" for cause, name in causes.items()))


def read(path: str | Path, sensor: str | None = None, rate_hz: float | None = None) -> Recording:
    """The recording in a file. `rate_hz` is for arrays with no time stamps."""
    return identify(Path(path), sensor, rate_hz)[1]


def code_digest(parts: Iterable[str]) -> str:
    """Changes with the source of these sub-packages or modules, and so keeps caches honest."""
    return digest_of([_source_digest(part) for part in parts])


@cache
def _source_digest(part: str) -> str:
    files = [
        file
        for root in gesturelab.__path__
        for pattern in (f"{part}.py", f"{part}/**/*.py")
        for file in sorted(Path(root).glob(pattern))
    ]
    return digest_of([file_digest(file) for file in files])
