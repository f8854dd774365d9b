"""Resampling and warping along the first axis."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.ndimage import gaussian_filter1d

MOST_MATRIX_ROWS = 256


def sample_at(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Interpolate `values` linearly at fractional rows, holding the first and last row."""
    positions = np.minimum(np.maximum(positions, 0), len(values) - 1)
    before = positions.astype(int)
    after = np.minimum(before + 1, len(values) - 1)
    share = (positions - before).astype(values.real.dtype)
    share = share.reshape(share.shape + (1,) * (values.ndim - 1))
    return values.take(before, axis=0) * (1 - share) + values.take(after, axis=0) * share


def slope(values: np.ndarray) -> np.ndarray:
    """Compute `np.gradient` along the first axis, in a fraction of its time on short series."""
    change = np.empty_like(values)
    np.subtract(values[2:], values[:-2], out=change[1:-1])
    change[1:-1] *= 0.5
    change[0], change[-1] = values[1] - values[0], values[-1] - values[-2]
    return change


def quantile(values: np.ndarray, share: float) -> np.ndarray:
    """Compute `np.quantile` along the last axis by a full sort, which is faster on short rows."""
    ordered, position = np.sort(values), share * (values.shape[-1] - 1)
    low, high = ordered[..., int(position)], ordered[..., math.ceil(position)]
    return low + (high - low) * (position % 1)


def stretched(values: np.ndarray, length: int) -> np.ndarray:
    return sample_at(values, np.linspace(0, len(values) - 1, length))


def smoothed(values: np.ndarray, rows: float) -> np.ndarray:
    """Smooth with a Gaussian whose standard deviation is this many rows. The ends are held."""
    is_single = values.dtype in (np.float32, np.complex64)
    if not (is_single and len(values) <= MOST_MATRIX_ROWS and values.size >= 16 * len(values) > 0):
        return gaussian_filter1d(values, max(rows, 1e-3), axis=0, mode="nearest")
    # For many short series, one matrix product is several times faster.
    columns = np.ascontiguousarray(values).reshape(len(values), -1).view(np.float32)
    return (
        (_gaussian_matrix(len(values), max(rows, 1e-3)) @ columns)
        .view(values.dtype)
        .reshape(values.shape)
    )


@lru_cache(maxsize=256)
def _gaussian_matrix(length: int, rows: float) -> np.ndarray:
    return gaussian_filter1d(np.eye(length, dtype=np.float32), rows, axis=0, mode="nearest")


def resampled(values: np.ndarray, length: int) -> np.ndarray:
    """Smooth and then stretch, so that every row counts when there are many."""
    return stretched(smoothed(values, 0.5 * (len(values) / length - 1)), length)


def overlap(a: Sequence, b: Sequence) -> float:
    """Return the seconds that two ranges, each a start and an end, have in common."""
    return max(0.0, min(a[1], b[1]) - max(a[0], b[0]))


def minimum_jerk(progress: np.ndarray) -> np.ndarray:
    """Return how far a reaching hand has come, from 0 to 1, after this share of its time."""
    t = np.clip(progress, 0, 1)
    return t**3 * (10 - 15 * t + 6 * t**2)


def through(waypoints: np.ndarray, progress: np.ndarray) -> np.ndarray:
    """Return the positions of a hand that visits `waypoints` in equal times, stopping at each."""
    leg = np.clip(progress, 0, 1) * (len(waypoints) - 1)
    return sample_at(waypoints, np.floor(leg) + minimum_jerk(leg % 1))


def filled_rows(values: np.ndarray) -> np.ndarray:
    """Return the positions of the rows that hold any measurement."""
    return np.flatnonzero(np.isfinite(values).reshape(len(values), -1).any(axis=1))
