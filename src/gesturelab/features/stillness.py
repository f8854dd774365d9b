"""Cutting the stillness off a take, so that it looks as its gesture does among other movements."""

from collections.abc import Callable

import numpy as np

from gesturelab.core.errors import NobodyInView
from gesturelab.core.recording import Recording

CLEAR_MOTION = 4  # times the take's rest, that its peak must reach; a held pose does not
MOVING_ABOVE = 0.2  # of the way from the rest to the peak
BEFORE_S, AFTER_S = 0.2, 0.8  # of stillness that is kept; a gesture may end in a held pose


def without_stillness(
    take: Recording, motion: Callable[[Recording], np.ndarray]
) -> tuple[Recording, np.ndarray]:
    """Return the part of a take in which somebody is in view and moves, and its motion."""
    seen = np.flatnonzero(np.isfinite(take.values).reshape(len(take.values), -1).any(axis=1))
    if len(seen) == 0:
        raise NobodyInView("no frame is tracked")
    take = take.rows(slice(seen[0], seen[-1] + 1))
    levels = np.nan_to_num(motion(take))
    rest, peak = np.quantile(levels, [0.1, 0.9])
    if peak <= CLEAR_MOTION * rest:
        return take, levels
    times = np.linspace(0, take.seconds, len(levels), endpoint=False)
    moving = times[levels > rest + MOVING_ABOVE * (peak - rest)]
    start, end = moving[0] - BEFORE_S, moving[-1] + AFTER_S
    return take.cut(start, end), levels[(start <= times) & (times < end)]
