"""Compute the series of plain channels, whose units and meaning are not known."""

import numpy as np

from gesturelab.core import defaults
from gesturelab.core.steps import STEPS, step
from gesturelab.core.timeline import resampled, smoothed
from gesturelab.sensors.channels.recording import Channels

SLOW_PARTS = 32  # of a recording; what changes within one of them is its roughness


@step(version=1)
def series(recording: Channels) -> np.ndarray:
    """Return channels × 64 steps, evenly over the recording."""
    return resampled(recording.bridged, STEPS).T


@step(version=1)
def four_views(recording: Channels) -> np.ndarray:
    """Return (4 · channels) × 64 steps. Each view suits another kind of sensor.

    They are the values; their shape, whatever their level and size; their logarithm, for powers
    and counts; and their roughness, which 64 steps would smooth away.
    """
    values = recording.bridged
    sizes = np.abs(values)
    shape = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-20)
    small = np.quantile(sizes, 0.25, axis=0) + 0.01 * sizes.mean(axis=0) + 1e-20
    slow = smoothed(values, max(1, len(values) / SLOW_PARTS))
    views = [values, shape, np.arcsinh(values / small), np.sqrt(np.abs(values - slow))]
    return resampled(np.hstack(views, dtype=np.float32), STEPS).T


def motion(recording: Channels) -> np.ndarray:
    return defaults.motion(recording.with_values(recording.bridged, recording.rate_hz))
