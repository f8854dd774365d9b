"""Simulated data sets: real file formats and a manifest, made once for each setting."""

import shutil
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from gesturelab.base.files import digest_of, write_csv
from gesturelab.base.sensor import Sensor
from gesturelab.base.settings import Section
from gesturelab.datasets.folder import open_folder
from gesturelab.datasets.index import Dataset
from gesturelab.sensors import code_digest


def simulation_key(sensor: Sensor, settings: Section, seed: int) -> str:
    return digest_of([settings.model_dump(), seed, code_digest(["base", sensor.name])])


def open_simulated(name: str, sensor: Sensor, settings: Section, seed: int, cache: Path) -> Dataset:
    folder = cache / f"{name}-{simulation_key(sensor, settings, seed)[:16]}"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "manifest.csv").exists():  # written last, so it marks a whole set
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            write_csv(folder / "manifest.csv", sensor.simulate(folder, settings, seed))
    return replace(open_folder(folder, sensor.name), name=name, simulated=True)
