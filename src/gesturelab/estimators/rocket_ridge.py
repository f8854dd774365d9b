"""Random kernels and a ridge, for any series and for scikit-learn's own tools."""

from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from gesturelab.core.steps import STEPS, step
from gesturelab.core.timeline import stretched
from gesturelab.estimators.bank_ridge import BankRidge
from gesturelab.estimators.kernels import RandomKernels

LEVEL_FREE = 0.5  # the share of the kernels that see change but no level
FITTING_SERIES = 400  # at most, from which the kernels' biases are taken
BATCH_SERIES = 256


@step(version=1)
class RocketRidgeClassifier(ClassifierMixin, BaseEstimator):
    """Random dilated convolutions, as in ROCKET, and a ridge with calibrated probabilities.

    X is recordings × channels × steps, or recordings × steps, in any unit.

    Args:
        kernels: how many convolutions. Each gives four features.
        ridge: the penalty, for features whose squared length is 1.
        width: the most channels that one kernel spans.
        random_state: seeds the kernels.

    Example:
        >>> RocketRidgeClassifier(random_state=0).fit(X, y, groups=people).predict(new_X)
    """

    uses_all_cores = True

    def __init__(
        self, kernels: int = 1500, ridge: float = 0.1, width: int = 8, random_state: Any = None
    ) -> None:
        self.kernels = kernels
        self.ridge = ridge
        self.width = width
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, groups: Any = None, *, recordings: Any = None, to_adapt: bool = False
    ) -> Self:
        """With `groups`, such as each recording's person, probabilities suit a new group."""
        X, y = validate_data(self, X, y, allow_nd=True, dtype=np.float32)
        if min(self.kernels, self.width) < 1 or self.ridge <= 0:
            raise ValueError("kernels, width and ridge must be above 0")
        seed = int(check_random_state(self.random_state).randint(2**24))
        self.shape_ = X.shape[1:]
        self.kernels_ = fitted_kernels(X, self.kernels, self.width, LEVEL_FREE, seed)
        features = convolved(self.kernels_, X)
        self.ridge_ = BankRidge(self.ridge)
        self.ridge_.fit(features, y, groups, recordings=recordings, to_adapt=to_adapt)
        self.classes_ = self.ridge_.classes_
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return recordings × classes."""
        check_is_fitted(self)
        X = validate_data(self, X, allow_nd=True, dtype=np.float32, reset=False)
        return self.assess(X, np.arange(len(X)))[0]

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def assess(self, X: Any, recordings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if np.shape(X)[1:] != self.shape_:
            raise ValueError(f"each recording has the shape {np.shape(X)[1:]}, not {self.shape_}")
        return self.ridge_.assess(convolved(self.kernels_, X), recordings)

    def held_out_familiarity(self) -> np.ndarray:
        return self.ridge_.held_out_familiarity()

    def adapted(self, X: Any, y: np.ndarray, recordings: np.ndarray, known: np.ndarray) -> Self:
        model = copy(self)
        model.ridge_ = self.ridge_.adapted(convolved(self.kernels_, X), y, recordings, known)
        model.classes_ = model.ridge_.classes_
        return model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def fitted_kernels(
    X: np.ndarray, count: int, width: int, level_free: float, seed: int
) -> RandomKernels:
    some = np.linspace(0, len(X) - 1, min(len(X), FITTING_SERIES)).astype(int)
    return RandomKernels(count, width, level_free, True, seed).fit(as_series(X[some]))


def convolved(kernels: RandomKernels, X: np.ndarray) -> np.ndarray:
    """Return recordings × the kernels' features, in half precision."""
    batches = (X[start : start + BATCH_SERIES] for start in range(0, len(X), BATCH_SERIES))
    return np.vstack([kernels.transform(as_series(batch)).astype("f2") for batch in batches])


def as_series(X: np.ndarray) -> np.ndarray:
    """Return recordings × channels × steps, with a multiple of 64 steps."""
    series = X.reshape(len(X), -1, X.shape[-1]).astype(np.float32)
    steps = STEPS * max(1, round(X.shape[-1] / STEPS))
    return series if steps == X.shape[-1] else stretched(series.T, steps).T
