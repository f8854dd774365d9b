"""Pipeline steps between gesturelab's features and other libraries' estimators."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from gesturelab.core.steps import step


@step(version=1)
class StepsFirst(TransformerMixin, BaseEstimator):
    """Examples × channels × steps to examples × steps × channels, as tslearn takes series."""

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.swapaxes(X, 1, 2)
