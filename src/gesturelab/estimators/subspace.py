"""A subspace ensemble of nearest neighbours."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from gesturelab.core.steps import step


@step(version=1)
class SubspaceKNN(ClassifierMixin, BaseEstimator):
    """A majority vote of `n` nearest-neighbour learners, each on `m` random columns, or on all.

    It is BaggingClassifier over features, whose own checks would take most of a sweep's time.
    """

    def __init__(self, m: int, n: int, random_state: int = 0) -> None:
        self.m, self.n, self.random_state = m, n, random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.table_ = X
        self.classes_, self.codes_ = np.unique(y, return_inverse=True)
        columns = np.tile(np.arange(X.shape[1]), (self.n, 1))
        self.columns_ = np.random.default_rng(self.random_state).permuted(columns, axis=1)[
            :, : self.m
        ]
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        votes = np.zeros((len(X), len(self.classes_)))
        for columns in self.columns_:
            known = self.table_[:, columns]
            nearest = ((known**2).sum(axis=1) - 2 * X[:, columns] @ known.T).argmin(axis=1)
            votes[np.arange(len(X)), self.codes_[nearest]] += 1
        return votes / self.n
