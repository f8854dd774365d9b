"""What a sensor gets if it provides only a reader: each treats the values as plain channels."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.recording import Layout, Layouts, Recording
from gesturelab.core.steps import STEPS, step
from gesturelab.core.timeline import resampled, smoothed

MOTION_SMOOTHING_S = 0.05
FINGERPRINT_CHANNELS = 16


def channels(recording: Recording) -> np.ndarray:
    """Return rows × channels, real and finite."""
    values = np.nan_to_num(recording.values.reshape(len(recording.values), -1))
    return (np.abs(values) if np.iscomplexobj(values) else values).astype(np.float32)


@step(version=1)
def series(recording: Recording) -> np.ndarray:
    """Return channels × 64 steps, evenly over the recording."""
    return resampled(channels(recording), STEPS).T


@step(version=1)
def flat(recording: Recording, series: Callable[[Any], np.ndarray]) -> np.ndarray:
    """Return a sensor's series as one vector, channel after channel."""
    return np.ravel(series(recording))


def motion(recording: Recording) -> np.ndarray:
    """Return how fast the channels change, per second, at each row."""
    values = smoothed(channels(recording), MOTION_SMOOTHING_S * recording.rate)
    change = np.diff(values, axis=0, prepend=values[:1])
    return np.linalg.norm(change, axis=1) * recording.rate


def fingerprint(recording: Recording) -> np.ndarray:
    """Return rows × a few of the channels."""
    values = channels(recording)
    return values[:, :: -(-values.shape[1] // FINGERPRINT_CHANNELS)]


def seeded_motion(rows: int, *shape: int) -> np.ndarray:
    """Draw rows × `shape` positive values, each with its own level, slow motion and noise."""
    rng = np.random.RandomState(0)  # its draws are the same in every NumPy
    level, cycles, phase = rng.rand(3, *shape)
    progress = np.linspace(0, 1, rows).reshape(-1, *[1] * len(shape))
    motion = np.sin(np.pi * progress) ** 2 * np.sin(2 * np.pi * (4 * cycles * progress + phase))
    return (1 + level + 0.3 * motion + 0.01 * rng.randn(rows, *shape)).astype(np.float32)


def synthetic(layout: Layout, seconds: float, description: FileDescription, **_: Any) -> Recording:
    rate = description.rate_hz or 1
    return Recording(seeded_motion(round(seconds * rate), layout["channels"]), rate)


def from_array(array: Any, description: FileDescription) -> Recording:
    time = description.axes.index("time") if description.axes else 0
    return Recording(np.moveaxis(array.values, time, 0), description.rate_hz, array.format)


def is_one_frame(shape: tuple[int, ...], layouts: Layouts) -> bool:
    """An array is one frame if each of its rows is too small to be a frame."""
    return math.prod(shape[1:]) < layouts.get("channels", [1])[0]


def settle(sources: Sequence[Any], description: FileDescription) -> FileDescription:
    return description


def prepare(recording: Recording) -> Recording:
    return recording


def conversion(layout: Layout, seen: Layouts) -> dict[str, Any]:
    return {}


def plot(recordings: Any, settings: Any, figure: Any) -> None:
    sketch(recordings[0], figure.subplots())


def sketch(recording: Recording, axes: Any) -> None:
    values = channels(recording)
    axes.plot(np.arange(len(values)) / recording.rate, values, linewidth=0.8)
    axes.set(xlabel="seconds")
