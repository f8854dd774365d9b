"""Simulate an accelerometer on the wrist, in m/s², while the hand draws shapes in the air."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, Field

from gesturelab.core.settings import KernelSettings, Section, SensorSettings
from gesturelab.sensors import scripts

RATE_HZ = 50
GRAVITY = np.array([0, 0, 9.81])
NOISE = 0.15  # m/s²
TILT_DEGREES = 12  # the spread of how people wear it
GESTURE_S, STILL_S = 1.4, 0.5
# The hand's waypoints in metres: sideways, forward and up.
GESTURES = {
    "swipe": np.array([(0, 0, 0), (0.3, 0, 0), (0, 0, 0)]),
    "punch": np.array([(0, 0, 0), (0, 0.35, 0), (0, 0, 0)]),
    "triangle": np.array([(0, 0, 0), (0.12, 0, 0.2), (0.24, 0, 0), (0, 0, 0)]),
}


class Simulator(Section):
    people: int = Field(ge=1, le=100)
    takes: int = Field(ge=1, le=1000)
    streams: int = Field(default=0, ge=0, le=100)  # for each person, in place of the takes


class Settings(SensorSettings):
    model_config = ConfigDict(extra="forbid")

    kernels: KernelSettings
    simulator: Simulator


def simulate(folder: Path, settings: Simulator, seed: int) -> list[dict[str, Any]]:
    from scipy.spatial.transform import Rotation

    rng, rows = np.random.default_rng(seed), []
    for person in range(1, settings.people + 1):
        tilt = Rotation.from_rotvec(rng.normal(0, TILT_DEGREES, 3), degrees=True).as_matrix()
        reach, pace = rng.uniform(0.75, 1.25), rng.uniform(0.8, 1.2)
        waypoints = {label: reach * points for label, points in GESTURES.items()}
        for name, acts, seconds in _plans(settings, pace * GESTURE_S, rng):
            file = f"p{person}_{name}.csv"
            times = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
            felt = _acceleration(scripts.hand_path(acts, waypoints, times, rng), rng) @ tilt
            table = np.c_[times, felt]
            np.savetxt(folder / file, table, "%.3f", ",", header="time_s,ax,ay,az", comments="")
            if settings.streams:
                rows += scripts.manifest_rows(acts, file=file, person=person)
            else:
                label, take = name.split("_")
                rows.append({"file": file, "label": label, "person": person, "take": take})
    return rows


def _plans(
    settings: Simulator, gesture_s: float, rng: np.random.Generator
) -> list[tuple[str, list[scripts.Act], float]]:
    """Return the name, the acts and the length of each of a person's files."""
    plans = []
    for number in range(1, settings.streams + 1):
        acts = scripts.script(list(GESTURES), gesture_s, rng)
        plans.append((f"stream{number}", acts, float(scripts.STREAM_S)))
    for take in range(1, 1 if settings.streams else settings.takes + 1):
        for label in GESTURES:
            act = scripts.Act(label, STILL_S, gesture_s * rng.uniform(0.85, 1.15))
            plans.append((f"{label}_{take}", [act], act.seconds + 2 * STILL_S))
    return plans


def _acceleration(path: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    moving = np.gradient(np.gradient(path, axis=0), axis=0) * RATE_HZ**2
    return moving + GRAVITY + rng.normal(0, NOISE, path.shape)
