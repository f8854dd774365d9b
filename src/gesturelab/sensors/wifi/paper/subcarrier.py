"""Choose the subcarrier that motion changes most (sec. 3.3)."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import rel_entr
from sklearn.base import BaseEstimator, TransformerMixin

from gesturelab.core.errors import InputError
from gesturelab.core.steps import Features, step

BINS = 16


def divergence(x: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return KL(still ‖ moving) for each series of x, which is packets × series (Eq. 9).

    Both are histograms over the same 16 bins, with one added to each count.
    """
    span = np.ptp(x, axis=0)
    bins = ((x - x.min(axis=0)) / np.where(span > 0, span, 1) * BINS).astype(int).clip(0, BINS - 1)
    packet = np.arange(len(x))[:, None]
    moving = (start <= packet) & (packet <= end)
    cells = (np.arange(x.shape[1]) * 2 + moving) * BINS + bins
    counts = np.bincount(cells.ravel(), minlength=x.shape[1] * 2 * BINS).reshape(-1, 2, BINS) + 1
    shares = counts / counts.sum(axis=-1, keepdims=True)
    return np.where(span > 0, rel_entr(shares[:, 0], shares[:, 1]).sum(axis=-1), 0)


@step(version=1)
class SubcarrierSelector(TransformerMixin, BaseEstimator):
    """Chooses the best link's subcarrier of this rank (1 is best) in the training set (Eq. 10)."""

    def __init__(self, rank: int) -> None:
        self.rank = rank

    def fit(self, X: Sequence[Features], y: object = None) -> Self:
        sums = np.sum([features["divergence"] for features in X], axis=0, dtype=float)
        if self.rank > sums.shape[1]:
            raise InputError(
                f"wifi.subcarrier.rank={self.rank}: the captures have {sums.shape[1]} subcarriers"
            )
        self.link_ = sums.sum(axis=1).argmax()
        self.summed_divergence_ = sums[self.link_]
        self.subcarrier_ = np.argsort(-self.summed_divergence_, kind="stable")[self.rank - 1]
        return self

    def transform(self, X: Sequence[Features]) -> np.ndarray:
        """Return recordings × 50 points."""
        return np.array([features["points"][self.link_, self.subcarrier_] for features in X], float)
