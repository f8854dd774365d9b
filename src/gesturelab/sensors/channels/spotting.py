"""What the spotter sees of plain channels. Only the levels depend on the channels' units.

Arrays are windows × steps × channels.
"""

import numpy as np

from gesturelab.core.steps import step
from gesturelab.core.timeline import sample_at, smoothed
from gesturelab.sensors.channels.recording import Channels

STEPS, PHASES = 32, 8  # of a window
PHASE_WIDTH = 3.0  # steps
SMOOTHING_S = 0.04
NOISE_TIMES = 4  # a channel that moves less than so many times its noise counts little
# How much each part counts. They were chosen on channels that were derived from the public sets.
WEIGHTS = {"course": 0.4, "rises and falls": 0.8, "activity": 0.45, "levels": 1.2}
LEAST_NOISE = 1e-3  # as a share of a channel's size
TINY = 1e-6

_SHARES = np.exp(
    -0.5 * ((np.arange(STEPS) - np.linspace(1, STEPS - 2, PHASES)[:, None]) / PHASE_WIDTH) ** 2
)
_PHASES = (_SHARES / _SHARES.sum(axis=1, keepdims=True)).astype(np.float32)


@step(version=1)
def window_features(recording: Channels, windows: np.ndarray) -> np.ndarray:
    """Return windows × features, for windows × (start, end) in seconds."""
    values = recording.bridged
    first_rows, last_rows = (windows * recording.rate).T
    rows = np.linspace(first_rows, last_rows, STEPS, axis=1)
    course = sample_at(smoothed(values, SMOOTHING_S * recording.rate), rows)
    jitter = smoothed(np.abs(values - smoothed(values, 1)), 1)
    noise = sample_at(jitter, rows).mean(axis=1, keepdims=True)

    centred = course - course.mean(axis=1, keepdims=True)
    size = np.sqrt(np.square(course).mean(axis=1, keepdims=True)) + TINY
    noise += LEAST_NOISE * size  # a channel of whole numbers may not change at all
    spread = centred.std(axis=1, keepdims=True)
    shape = centred / (spread + NOISE_TIMES * noise)
    change = np.gradient(shape, axis=1)
    parts = {
        "course": _of_length_1(_PHASES @ shape),
        "rises and falls": _of_length_1(_PHASES @ np.dstack([change.clip(0), -change.clip(max=0)])),
        "activity": _per_value(np.log(spread + noise)),
        "levels": _of_length_1(_PHASES[::2] @ course),
    }
    return np.hstack([WEIGHTS[name] * part for name, part in parts.items()], dtype=np.float32)


def _of_length_1(values: np.ndarray) -> np.ndarray:
    rows = values.reshape(len(values), -1)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + TINY)


def _per_value(values: np.ndarray) -> np.ndarray:
    """Flatten them, so that a squared distance is their mean squared difference."""
    rows = values.reshape(len(values), -1)
    return rows / np.sqrt(rows.shape[1])
