"""Recordings drawn step by step, with the project's settings."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gesturelab.core.description import UNDESCRIBED
from gesturelab.core.files import MAX_CLIP_S, printable, write_bytes
from gesturelab.core.project import find_root
from gesturelab.core.recording import Recording
from gesturelab.core.sensor import Sensor
from gesturelab.core.settings import SensorSettings
from gesturelab.model.config import read_params
from gesturelab.report.style import saved, styled


def plot_recording(sensor: Sensor, recording: Recording, title: str, path: Path) -> None:
    if recording.rate_hz is None:
        recording, title = replace(recording, rate_hz=100), f"{title}, drawn as if at 100 Hz"
    if recording.seconds > MAX_CLIP_S:
        recording, title = recording.cut(0, MAX_CLIP_S), f"{title}, the first {MAX_CLIP_S} s"
    write_bytes(path, _drawn(sensor, [recording], printable(title)))


def simulated_steps(sensor: Sensor) -> bytes:
    """Two takes of the simulator's last gesture."""
    assert sensor.simulate is not None
    small = _settings(sensor).simulator.model_copy(update={"people": 1, "takes": 2})
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for row in sensor.simulate(Path(scratch), small, 0) if row.get("view", 1) == 1]
        takes = [sensor.load(Path(scratch, row["file"]), UNDESCRIBED) for row in rows[-2:]]
    return _drawn(sensor, takes, f"{rows[-1]['label']} (simulated)")


def _settings(sensor: Sensor) -> SensorSettings:
    return sensor.settings.checked(read_params(find_root()).get(sensor.name) or {}, sensor.name)


def _drawn(sensor: Sensor, recordings: Sequence[Recording], title: str) -> bytes:
    with styled() as figure:
        sensor.plot(recordings, _settings(sensor), figure)
        figure.suptitle(title)
        return saved(figure)
