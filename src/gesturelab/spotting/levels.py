"""The thresholds on motion that a training set implies. `levels` are clips × steps."""

import numpy as np

WEAKEST_SHARE = 0.03  # of the clips, which may move too little to be noticed
LONGEST_SHARE = 0.98  # of the clips, whose motion must fit in one burst
LENGTH_MARGIN, PEAK_MARGIN = 1.2, 0.5  # for a person who is slower, or further away


def stillness_threshold(levels: np.ndarray, continuous: bool) -> float:
    """Between the usual rest and the usual peak, and low enough for the weakest gestures.

    Where gestures run into each other, a classifier judges all that moves, and so a held pose
    may bring the threshold down to nothing. Elsewhere it must stay above the rest.
    """
    rests, peaks = np.quantile(levels, [0.1, 0.9], axis=1)
    rest, peak = max(np.median(rests), np.median(peaks) / 30), np.median(peaks)
    weakest = np.quantile(np.quantile(levels, 0.75, axis=1), WEAKEST_SHARE)
    between = rest**0.65 * peak**0.35
    if continuous:
        return float(min(between, weakest / 2))
    return float(np.clip(weakest, rest**0.8 * peak**0.2, between))


def weakest_peak(levels: np.ndarray) -> float:
    return float(PEAK_MARGIN * np.quantile(levels.max(axis=1), WEAKEST_SHARE))


def longest_motion_s(levels: np.ndarray, seconds: np.ndarray, still_below: float) -> float:
    """From a gesture's first motion to its last."""
    moving = levels > still_below
    shares = 1 - (moving.argmax(axis=1) + moving[:, ::-1].argmax(axis=1)) / levels.shape[1]
    return float(LENGTH_MARGIN * np.quantile(shares * seconds, LONGEST_SHARE))
