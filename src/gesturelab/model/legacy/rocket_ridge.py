"""The RocketRidgeClassifier of format 3. It stands apart, since it imports scikit-learn."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from gesturelab.core.steps import step
from gesturelab.estimators.rocket_ridge import as_series
from gesturelab.model.legacy.ridge import BankRidge


@step(version=1)
class RocketRidgeClassifier(ClassifierMixin, BaseEstimator):
    model_: BankRidge

    def __init__(self, kernels: int, ridge: float, width: int, random_state: Any) -> None:
        self.kernels, self.ridge, self.width, self.random_state = (
            kernels,
            ridge,
            width,
            random_state,
        )

    def fit(self, X: Any, y: Any) -> None:
        raise NotImplementedError("it is only ever loaded")

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.model_.assess(as_series(np.asarray(X)), np.arange(len(X)))[0]

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
