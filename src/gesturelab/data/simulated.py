"""Simulated data sets: real file formats and a manifest, made once for each setting."""

import shutil
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from gesturelab.core.cache import FEATURE_CODE, own_code, project_code
from gesturelab.core.errors import InputError
from gesturelab.core.files import digest_of, write_csv
from gesturelab.core.sensor import Sensor
from gesturelab.core.settings import SensorSettings
from gesturelab.data.folder import open_folder
from gesturelab.data.index import Dataset
from gesturelab.sensors import BUILT_IN


def _simulation_key(sensor: Sensor, settings: SensorSettings, seed: int) -> str:
    code = own_code(*FEATURE_CODE) if sensor.name in BUILT_IN else project_code()
    return digest_of([sensor.name, settings.model_dump(include={"simulator"}), seed, code])


def open_simulated(
    name: str, sensor: Sensor, settings: SensorSettings, seed: int, parent: Path
) -> Dataset:
    """Open the set of these settings in `parent`. Write it first if it is not there."""
    folder = parent / f"{name}-{_simulation_key(sensor, settings, seed)[:16]}"
    manifest = folder / "manifest.csv"  # written last, so it marks a whole set
    parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not manifest.exists():
            simulate(sensor, settings, seed, folder)
        manifest.touch()  # the cache keeps what was used last
    return read_simulated(name, sensor, folder)


def simulate(sensor: Sensor, settings: SensorSettings, seed: int, folder: Path) -> None:
    if sensor.simulate is None:
        raise InputError(f"the sensor {sensor.name} has no simulator: give dataset=folder")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    write_csv(folder / "manifest.csv", sensor.simulate(folder, settings.simulator, seed))


def read_simulated(name: str, sensor: Sensor, folder: Path) -> Dataset:
    return replace(open_folder(folder, sensor.name), name=name, simulated=True)
