"""scikit-learn's classifiers as the papers set them up."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import BaggingClassifier
from sklearn.neighbors import KNeighborsClassifier


class Replayed(ClassifierMixin, BaseEstimator):
    """Keeps its training table as its whole state, and fits the seeded `recipe` from that.

    Trees and SVMs have no stable form short of a pickle. Their training table has one.
    """

    def __init__(self, recipe: Any) -> None:
        self.recipe = recipe

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.table_, self.labels_ = np.asarray(X), np.asarray(y)
        self._fitted = clone(self.recipe).fit(X, y)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        if not hasattr(self, "_fitted"):
            self.fit(self.table_, self.labels_)
        if hasattr(self._fitted, "predict_proba"):
            return self._fitted.predict_proba(X)
        margins = self._fitted.decision_function(X)
        return softmax(np.c_[-margins, margins] if margins.ndim == 1 else margins, axis=1)


class SubspaceKNN(ClassifierMixin, BaseEstimator):
    """A majority vote of `n` nearest-neighbour learners, each on `m` random columns, or on all."""

    def __init__(self, m: int, n: int, random_state: int = 0) -> None:
        self.m, self.n, self.random_state = m, n, random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.vote_ = BaggingClassifier(
            KNeighborsClassifier(1, algorithm="brute"),
            n_estimators=self.n,
            max_features=min(self.m, X.shape[1]),
            bootstrap=False,
            random_state=self.random_state,
        ).fit(X, y)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.vote_.predict_proba(X)
