"""The default classifier of format 1, which stored models still use: a ridge for each bank."""

from collections.abc import Sequence

import numpy as np

from gesturelab.core.steps import HasParameters, Sample, step
from gesturelab.estimators.classifier import Classifier, mean_per_sample, softmax
from gesturelab.estimators.kernels import RandomKernels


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

    def assess(self, X: Sequence[Sample]) -> np.ndarray:
        """Samples × (a score per class, then the energy outside the training set's directions)."""
        series = np.concatenate([view[self.name] for sample in X for view in sample], dtype="f4")
        counts = [sum(len(view[self.name]) for view in sample) for sample in X]
        standardised = (self.kernels.transform(series) - self.mean_) / self.scale_
        features = mean_per_sample(standardised, counts).astype(np.float32)
        outside = (features**2).sum(axis=1) - ((features @ self.directions_.T) ** 2).sum(axis=1)
        return np.c_[features @ self.weights_ + self.intercept_, outside]


@step(version=1)
class KernelEnsemble(Classifier):
    """A weighted sum of its banks' scores. It is only ever loaded, and cannot be fitted."""

    mix_: np.ndarray

    def __init__(self, banks: Sequence[Bank]) -> None:
        self.banks = banks

    def assess(self, X: Sequence[Sample]) -> tuple[np.ndarray, np.ndarray]:
        """A new gesture scores unlike any one class, or moves in ways that no known one does."""
        mixed = np.stack([bank.assess(X) for bank in self.banks], axis=-1) @ self.mix_
        scores, outside = mixed[:, :-1] / self.mix_.sum(), mixed[:, -1] / self.mix_.sum()
        ideal = np.eye(len(self.classes_))[scores.argmax(axis=1)] - 1 / len(self.classes_)
        strangeness = np.linalg.norm(scores - ideal, axis=1) + np.log(outside.clip(1e-6)) / 2
        return softmax(mixed[:, :-1]), -strangeness
