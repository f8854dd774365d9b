"""The estimators of formats 2 and 3, which took a list of named features for each recording."""

from typing import Any

import numpy as np

from gesturelab.core.steps import VALUES, HasParameters, step
from gesturelab.estimators import bank_ridge
from gesturelab.estimators.kernels import RandomKernels
from gesturelab.estimators.rocket import as_copies, pooled


@step(version=1)
class BankFeatures(HasParameters):
    """Holds a ridge's scales and, if its features were series, the kernels that it drew."""

    kernels_: dict[str, RandomKernels]
    sizes_: dict[str, int]
    mean_: np.ndarray
    scale_: np.ndarray

    def __init__(self, banks: Any, count: Any, random_state: int, share: float = 1.0) -> None:
        self.banks, self.count, self.random_state, self.share = banks, count, random_state, share


@step(version=1)
class BankRidge(bank_ridge.BankRidge):
    """Answers and adapts as today's does, but takes its scales from BankFeatures."""

    features_: BankFeatures
    columns_: np.ndarray  # that it uses, if its `share` is below 1

    def __init__(
        self,
        banks: Any = None,
        count: Any = None,
        ridge: float = 0.1,
        weighed: Any = (),
        random_state: Any = None,
        share: float = 1.0,
    ) -> None:
        super().__init__(ridge, weighed)
        self.banks, self.count, self.random_state, self.share = banks, count, random_state, share

    def _standardised(self, X: Any) -> np.ndarray:
        if self.features_.kernels_:
            views = [view if isinstance(view, dict) else {VALUES: view} for view in X]
            banks = []
            for name, kernels in self.features_.kernels_.items():
                series = np.array([as_copies(view[name])[0] for view in views], np.float32)
                banks.append(pooled(kernels, series).T.astype(np.float16))
            X = np.hstack(banks)
        elif self.share < 1:
            X = X[:, self.columns_]
        return (X.astype(np.float32) - self.features_.mean_) / self.features_.scale_


@step(version=1)
class Wrapper(HasParameters):
    """Held any other estimator, and its labels."""

    classes_: np.ndarray

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator


def unwrapped(classifier: Any) -> Any:
    return classifier.estimator if isinstance(classifier, Wrapper) else classifier


def takes_banks(classifier: Any) -> bool:
    return isinstance(classifier, BankRidge) and not classifier.features_.kernels_


def find_columns(spotter: Any, classifier: Any) -> None:
    """Tell the second classifier of format 3 where its share of each bank stands."""
    if takes_banks(spotter) and takes_banks(classifier):
        whole = classifier.features_.sizes_
        starts = np.cumsum([0, *whole.values()])
        sizes = (spotter.features_.sizes_[name] for name in whole)
        parts = [start + np.arange(size) for start, size in zip(starts[:-1], sizes, strict=True)]
        spotter.columns_ = np.concatenate(parts)
