"""Compute the feature matrix (sec. 3.4 and 4.3.5), from recordings × 50 points."""

from collections.abc import Callable, Sequence
from typing import Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from gesturelab.core.steps import step


def statistics(x: np.ndarray) -> np.ndarray:
    """Return mean, median, upper and lower quartile, variance, root mean square and skewness."""
    mean, variance = x.mean(axis=1), x.var(axis=1)
    skewness = ((x - mean[:, None]) ** 3).mean(axis=1) / np.maximum(variance, 1e-30) ** 1.5
    quartiles = np.quantile(x, [0.5, 0.75, 0.25], axis=1)
    return np.column_stack([mean, *quartiles, variance, np.sqrt((x**2).mean(axis=1)), skewness])


def sample_entropy(x: np.ndarray) -> np.ndarray:
    """Return -ln(A/B): B pairs of 2-point runs match within 0.2 σ, and A still do with a third."""
    entropies = []
    for row in x:
        close = np.abs(row[:, None] - row) <= 0.2 * row.std()
        two = np.triu(close[:-2, :-2] & close[1:-1, 1:-1], 1)
        entropies.append(np.log(max(two.sum(), 1) / max((two & close[2:, 2:]).sum(), 1)))
    return np.array(entropies)


def time_energy(x: np.ndarray) -> np.ndarray:
    return (x**2).sum(axis=1)


def frequency_energy(x: np.ndarray) -> np.ndarray:
    """Return the spectrum's energy without its constant term, with which it equals time_energy."""
    return (np.abs(np.fft.fft(x)[:, 1:]) ** 2).sum(axis=1) / x.shape[1]


_COLUMNS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "points": np.asarray,
    "statistics": statistics,
    "sample_entropy": sample_entropy,
    "time_energy": time_energy,
    "frequency_energy": frequency_energy,
}


def feature_matrix(points: np.ndarray, use: Sequence[str], each_to_unit: bool) -> np.ndarray:
    if each_to_unit:
        span = np.ptp(points, axis=1, keepdims=True)
        points = (points - points.min(axis=1, keepdims=True)) / np.where(span > 0, span, 1)
    return np.column_stack([_COLUMNS[name](points) for name in use])


@step(version=1)
class IntervalFeatures(TransformerMixin, BaseEstimator):
    """Turns recordings × 50 points into the feature matrix.

    Args:
        use: the kinds of columns.
        scale: "fold" standardises the columns by the training set, and "interval" scales each
            recording's points to 0..1.
    """

    def __init__(self, use: Sequence[str], scale: Literal["fold", "interval"]) -> None:
        self.use = use
        self.scale = scale

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        from sklearn.preprocessing import StandardScaler

        by_fold = self.scale == "fold"
        self.scaler_ = StandardScaler().fit(feature_matrix(X, self.use, False)) if by_fold else None
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        matrix = feature_matrix(X, self.use, each_to_unit=self.scaler_ is None)
        return matrix if self.scaler_ is None else self.scaler_.transform(matrix)
