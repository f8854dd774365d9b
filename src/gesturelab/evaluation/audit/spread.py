"""Robust statistics, which the faults that they are to find do not move."""

from collections.abc import Sequence

import numpy as np

FEWEST_PEERS = 4  # recordings, whose median says what is usual
MAD_TO_SD = 1.4826


def usual(values: np.ndarray, groups: Sequence[str] | np.ndarray) -> np.ndarray:
    """Return the median of each value's group, or of all values if the group is small."""
    found, codes = (
        np.full(len(values), np.median(values)),
        np.unique(groups, return_inverse=True)[1],
    )
    for code in np.flatnonzero(np.bincount(codes) >= FEWEST_PEERS):
        found[codes == code] = np.median(values[codes == code])
    return found


def in_spreads(residuals: np.ndarray, least_spread: float) -> np.ndarray:
    """Return how many standard deviations each residual is from their median."""
    centred = residuals - np.median(residuals)
    return centred / max(MAD_TO_SD * np.median(np.abs(centred)), least_spread)
