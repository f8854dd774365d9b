"""scikit-learn transformers on arrays of recordings × channels × steps, or recordings × steps."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import validate_data

from gesturelab.core.steps import step
from gesturelab.estimators import filters


class _Filter(TransformerMixin, BaseEstimator):
    """It learns nothing, and returns an array of the shape that it is given."""

    def fit(self, X: Any, y: object = None) -> Self:
        validate_data(self, X, allow_nd=True)
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = validate_data(self, X, allow_nd=True, dtype=np.float32, reset=False)
        return np.moveaxis(self._filtered(np.moveaxis(X, -1, 0)), 0, -1)

    def _filtered(self, steps_first: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


@step(version=1)
class Hampel(_Filter):
    """Replaces each outlier by the median of its neighbours (Tian et al. 2022, Eq. 1 and 2).

    Args:
        h: half the window, in steps.
        n: how many median absolute deviations from the median make an outlier.

    Example:
        >>> Hampel(h=2).transform([[1, 2, 90, 4, 5]])
        array([[1., 2., 4., 4., 5.]], dtype=float32)
    """

    def __init__(self, h: int = 5, n: float = 3.0) -> None:
        self.h = h
        self.n = n

    def _filtered(self, steps_first: np.ndarray) -> np.ndarray:
        if self.h < 0 or self.n < 0:
            raise ValueError(f"h={self.h} and n={self.n} must not be negative")
        return filters.hampel(steps_first, int(self.h), self.n)


@step(version=1)
class Gaussian(_Filter):
    """Smooths each channel (Tian et al. 2022, Eq. 3 and 4). As printed, it also divides by 2k+1.

    Args:
        k: half the window, in steps.
        sigma2: the variance of the Gaussian, in steps².

    Example:
        >>> make_pipeline(Hampel(), Gaussian(k=10, sigma2=4), RocketRidgeClassifier())
    """

    def __init__(self, k: int = 30, sigma2: float = 20.0) -> None:
        self.k = k
        self.sigma2 = sigma2

    def _filtered(self, steps_first: np.ndarray) -> np.ndarray:
        if self.k < 0 or self.sigma2 <= 0:
            raise ValueError(f"k={self.k} must not be negative, and sigma2={self.sigma2} above 0")
        return filters.gaussian(steps_first, int(self.k), self.sigma2)


@step(version=1)
class StepsFirst(TransformerMixin, BaseEstimator):
    """To recordings × steps × channels, as tslearn takes series."""

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.swapaxes(X, 1, 2)


@step(version=1)
class ChannelScaler(TransformerMixin, BaseEstimator):
    """Gives each channel the mean 0 in the training set and, `with_std`, the variance 1."""

    def __init__(self, with_std: bool = True) -> None:
        self.with_std = with_std

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        spread = np.std(X, axis=(0, 2))[:, None]
        self.mean_ = np.mean(X, axis=(0, 2))[:, None]
        self.scale_ = np.where((spread > 0) & self.with_std, spread, 1)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean_) / self.scale_
