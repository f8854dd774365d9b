"""The WiFi paper's outlier removal and smoothing (its sec. 3.1). Time is the first axis."""

import numpy as np
from scipy.ndimage import correlate1d

from gesturelab.core.parallel import compiled, in_threads


def hampel(x: np.ndarray, h: int, n: float) -> np.ndarray:
    """Eq. 1-2: replace a value more than n MADs from the median of its 2h+1 neighbours by it.

    The MAD has no factor of 1.4826. The series is mirrored at its ends.
    """
    flat = np.ascontiguousarray(x, np.float32).reshape(len(x), -1)
    rows = np.pad(np.arange(len(x)), h, mode="reflect")
    out = np.empty_like(flat)

    def work(first: int, last: int) -> None:
        _hampel(flat, out, rows, h, np.float32(n), first, last)

    in_threads(work, len(x), least=1000)
    return out.reshape(x.shape)


@compiled(fastmath=True)
def _hampel(
    x: np.ndarray, out: np.ndarray, rows: np.ndarray, h: int, n: np.float32, first: int, last: int
) -> None:
    """Keep each series' window sorted with no branch, so that all series advance together."""
    series = x.shape[1]
    width, big = 2 * h + 1, np.float32(3e38)
    window = np.full((width + 1, series), big, np.float32)  # ascending, then a sentinel
    absent = np.full(series, big, np.float32)
    below, mad = np.empty(series, np.float32), np.empty(series, np.float32)
    for t in range(first, last + 2 * h):
        new, old = x[rows[t]], x[rows[t - width]] if t - width >= first else absent
        below[:] = -big
        for k in range(width):
            for s in range(series):
                here, above = window[k, s], window[k + 1, s]
                kept = here if here < old[s] else above
                window[k, s] = max(below[s], min(kept, new[s]))
                below[s] = kept
        if t < first + 2 * h:
            continue
        # The h+1 values nearest the median are neighbours in the sorted window.
        mad[:] = big
        for k in range(h + 1):
            for s in range(series):
                reach = max(window[h, s] - window[k, s], window[k + h, s] - window[h, s])
                mad[s] = min(mad[s], reach)
        for s in range(series):
            value, median = x[t - 2 * h, s], window[h, s]
            out[t - 2 * h, s] = median if abs(value - median) > n * mad[s] else value


def gaussian(x: np.ndarray, k: int, sigma2: float) -> np.ndarray:
    """Smooth by Eq. 3-4, with the paper's extra division by 2k+1. The ends are mirrored."""
    weights = np.exp(-(np.arange(-k, k + 1) ** 2) / (2 * sigma2)) / np.sqrt(2 * np.pi * sigma2)
    return correlate1d(x, weights / (2 * k + 1), axis=0, mode="mirror")
