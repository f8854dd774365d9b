"""When a take moves, and the thresholds that a set implies. `levels` are clips × steps."""

from collections.abc import Callable

import numpy as np

from gesturelab.core.errors import NobodyInView
from gesturelab.core.recording import Recording
from gesturelab.core.timeline import filled_rows
from gesturelab.features.bursts import SHORTEST_S, Segmenter

WEAKEST_SHARE = 0.03  # of the clips, which may move too little to be noticed
LONGEST_SHARE = 0.98  # of the clips, whose motion must fit in one burst
LENGTH_MARGIN, PEAK_MARGIN = 1.35, 0.5  # for a person who is slower, or further away
CLEAR_MOTION = 4  # times the take's rest, that its peak must reach; a held pose does not
MOVING_ABOVE = 0.2  # of the way from the rest to the peak
BEFORE_S, AFTER_S = 0.2, 0.8  # of stillness that is kept; a gesture may end in a held pose


def stillness_threshold(levels: np.ndarray) -> float:
    """Return a level between the usual rest and the usual peak, that the weakest gestures pass."""
    rests, peaks = np.quantile(levels, [0.1, 0.9], axis=1)
    rest, peak = max(np.median(rests), np.median(peaks) / 30), np.median(peaks)
    weakest = np.quantile(np.quantile(levels, 0.75, axis=1), WEAKEST_SHARE)
    return float(np.clip(weakest, rest**0.8 * peak**0.2, rest**0.65 * peak**0.35))


def weakest_peak(levels: np.ndarray) -> float:
    return float(PEAK_MARGIN * np.quantile(levels.max(axis=1), WEAKEST_SHARE))


def motion_range(levels: np.ndarray, seconds: float, still_below: float) -> tuple[float, float]:
    """Return when one clip's motion starts and ends. A glitch that stands apart does not count."""
    segmenter = Segmenter(still_below, longest_s=seconds)
    bursts = segmenter.feed_all(np.linspace(0, seconds, len(levels)), levels)
    bursts = [burst for burst in bursts + segmenter.close(seconds) if burst.moved_s >= SHORTEST_S]
    return (bursts[0].start, bursts[-1].end) if bursts else (0, seconds)


def longest_motion_s(motions_s: np.ndarray) -> float:
    return float(LENGTH_MARGIN * np.quantile(motions_s, LONGEST_SHARE))


def without_stillness(
    take: Recording, motion: Callable[[Recording], np.ndarray]
) -> tuple[Recording, np.ndarray]:
    """Return the part of a take in which somebody is in view and moves, and its motion."""
    seen = filled_rows(take.values)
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
