"""The interface of every model, and the adapter for those that see one view at a time."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline

from gesturelab.base.sensor import Sample


class Classifier(ClassifierMixin, BaseEstimator):
    """Labels samples, each the features of one or more views of a performance.

    All that is learnt lives in attributes that end in an underscore and hold arrays, here or in
    estimators among the parameters. That is all that a saved model stores.
    """

    classes_: np.ndarray

    def fit(self, X: Sequence[Sample], y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """`groups` says what any validation inside the training set should hold out together."""
        raise NotImplementedError

    def assess(self, X: Sequence[Sample]) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities (samples × classes), and a familiarity that is low for a new gesture."""
        raise NotImplementedError

    def curves(self) -> dict[str, np.ndarray]:
        """Values per epoch of the last fit, for models that have epochs."""
        return {}

    def predict_proba(self, X: Sequence[Sample]) -> np.ndarray:
        return self.assess(X)[0]

    def predict(self, X: Sequence[Sample]) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class EachView(Classifier):
    """Trains a pipeline on every view as an example, and averages its probabilities over views."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    def fit(self, X: Sequence[Sample], y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.pipeline.fit(_views(X), np.repeat(codes, [len(sample) for sample in X]))
        return self

    def assess(self, X: Sequence[Sample]) -> tuple[np.ndarray, np.ndarray]:
        probabilities = mean_per_sample(
            self.pipeline.predict_proba(_views(X)), [len(sample) for sample in X]
        )
        return probabilities, probabilities.max(axis=1)

    def curves(self) -> dict[str, np.ndarray]:
        return getattr(self.pipeline[-1], "history", {})


def _views(X: Sequence[Sample]) -> list[Any]:
    return [view for sample in X for view in sample]


def mean_per_sample(rows: np.ndarray, counts: Sequence[int] | np.ndarray) -> np.ndarray:
    """Average consecutive runs of `counts` rows."""
    counts = np.asarray(counts)
    if len(counts) == len(rows):
        return rows
    sums = np.add.reduceat(rows, np.cumsum(counts) - counts)
    return sums / counts.reshape(-1, *[1] * (rows.ndim - 1))
