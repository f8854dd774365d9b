"""The default classifier of format 1, which stored models still use: a ridge for each bank."""

from collections.abc import Sequence

import numpy as np

from gesturelab.core.steps import Features, HasParameters, step
from gesturelab.estimators.calibration import softmax
from gesturelab.estimators.kernels import RandomKernels
from gesturelab.estimators.views import mean_of_views


@step(version=1)
class Bank(HasParameters):
    """Random kernels and a ridge classifier on the series called `name`."""

    mean_: np.ndarray
    scale_: np.ndarray
    weights_: np.ndarray
    intercept_: np.ndarray
    directions_: np.ndarray

    def __init__(self, name: str, kernels: RandomKernels) -> None:
        self.name = name
        self.kernels = kernels

    def assess(self, X: Sequence[Features], recordings: np.ndarray) -> np.ndarray:
        """Return a score for each class, and then the energy outside the known directions."""
        series = np.concatenate([view[self.name] for view in X], dtype="f4")
        owners = np.repeat(recordings, [len(view[self.name]) for view in X])
        standardised = (self.kernels.transform(series) - self.mean_) / self.scale_
        features = mean_of_views(standardised, owners).astype(np.float32)
        outside = (features**2).sum(axis=1) - ((features @ self.directions_.T) ** 2).sum(axis=1)
        return np.c_[features @ self.weights_ + self.intercept_, outside]


@step(version=1)
class KernelEnsemble(HasParameters):
    """A weighted sum of its banks' scores. It is only ever loaded, and cannot be fitted."""

    classes_: np.ndarray
    mix_: np.ndarray

    def __init__(self, banks: Sequence[Bank]) -> None:
        self.banks = banks

    def assess(
        self, X: Sequence[Features], recordings: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A new gesture scores unlike any one class, or moves in ways that no known one does."""
        mixed = np.stack([bank.assess(X, recordings) for bank in self.banks], axis=-1) @ self.mix_
        scores, outside = mixed[:, :-1] / self.mix_.sum(), mixed[:, -1] / self.mix_.sum()
        ideal = np.eye(len(self.classes_))[scores.argmax(axis=1)] - 1 / len(self.classes_)
        strangeness = np.linalg.norm(scores - ideal, axis=1) + np.log(outside.clip(1e-6)) / 2
        return softmax(mixed[:, :-1]), -strangeness
