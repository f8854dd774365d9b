"""Simulated data sets: real file formats and a manifest, made once for each setting."""

import shutil
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from gesturelab.core.code import code_digest
from gesturelab.core.errors import InputError
from gesturelab.core.files import digest_of, write_csv
from gesturelab.core.sensor import Sensor
from gesturelab.core.settings import SensorSettings
from gesturelab.data.folder import open_folder
from gesturelab.data.index import Dataset


def simulation_key(sensor: Sensor, settings: SensorSettings, seed: int) -> str:
    return digest_of(
        [settings.model_dump(include={"simulator"}), seed, code_digest([sensor.simulate])]
    )


def open_simulated(
    name: str, sensor: Sensor, settings: SensorSettings, seed: int, parent: Path
) -> Dataset:
    if sensor.simulate is None:
        raise InputError(f"the sensor {sensor.name} has no simulator")
    folder = parent / f"{name}-{simulation_key(sensor, settings, seed)[:16]}"
    manifest = folder / "manifest.csv"  # written last, so it marks a whole set
    parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not manifest.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            write_csv(manifest, sensor.simulate(folder, settings.simulator, seed))
        manifest.touch()  # the cache keeps what was used last
    return replace(open_folder(folder, sensor.name), name=name, simulated=True)
