"""The default models' estimator, for plain arrays and scikit-learn's own tools."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from gesturelab.core.steps import STEPS, VALUES, Sample, step
from gesturelab.core.timeline import stretched
from gesturelab.estimators.bank_ridge import BankRidge

LEVEL_FREE = 0.5  # the share of the kernels that see change but no level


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

    def __init__(
        self, kernels: int = 1500, ridge: float = 0.1, width: int = 8, random_state: Any = None
    ) -> None:
        self.kernels = kernels
        self.ridge = ridge
        self.width = width
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """With `groups`, such as each recording's person, probabilities suit a new group."""
        X, y = validate_data(self, X, y, allow_nd=True, dtype=np.float32)
        check_classification_targets(y)
        check_consistent_length(X, groups)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("it needs recordings of two classes or more, and has one class")
        if min(self.kernels, self.width) < 1 or self.ridge <= 0:
            raise ValueError("kernels, width and ridge must be above 0")
        bank = {"share": 1, "width": self.width, "level_free": LEVEL_FREE, "rescale": True}
        seed = int(check_random_state(self.random_state).randint(2**24))
        self.shape_ = X.shape[1:]
        self.model_ = BankRidge({VALUES: bank}, self.kernels, self.ridge, random_state=seed)
        groups = None if groups is None else np.asarray(groups)
        self.model_.fit(_samples(X), codes, groups, to_adapt=False)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Recordings × classes."""
        check_is_fitted(self)
        X = validate_data(self, X, allow_nd=True, dtype=np.float32, reset=False)
        if X.shape[1:] != self.shape_:
            raise ValueError(f"each recording has the shape {X.shape[1:]}, not {self.shape_}")
        return self.model_.predict_proba(_samples(X))

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def _samples(X: np.ndarray) -> list[Sample]:
    """The kernels take a multiple of 64 steps."""
    series = X.reshape(len(X), -1, X.shape[-1])
    steps = STEPS * max(1, round(X.shape[-1] / STEPS))
    if steps != X.shape[-1]:
        series = stretched(series.T, steps).T
    return [[{VALUES: one}] for one in series]
