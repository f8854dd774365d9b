"""The interface of every model, and the adapter that gives it to any scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from gesturelab.core.steps import VALUES, HasParameters, Sample, step

INNER_FOLDS = 3  # of a validation inside the training set


class Classifier(HasParameters):
    """Labels samples. A sample is a list that holds the features of each view of a performance.

    All that is learnt lives in attributes that end in an underscore, as in scikit-learn.
    """

    classes_: np.ndarray
    can_adapt = False
    validates_itself = False  # whether `held_out_familiarity` costs no further fit
    uses_all_cores = False  # if not, several folds are fitted at once

    def fit(
        self,
        X: Sequence[Sample],
        y: np.ndarray,
        groups: np.ndarray | None = None,
        *,
        originals: int | None = None,
        to_adapt: bool = True,
    ) -> Self:
        """
        Args:
            groups: what any validation inside the training set should hold out together.
            originals: how many of the first samples are recordings, and not augmented copies.
            to_adapt: whether `adapted` may be called afterwards.
        """
        raise NotImplementedError

    def assess(self, X: Sequence[Sample]) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities (samples × classes), and a familiarity that is low for a new gesture."""
        raise NotImplementedError

    def held_out_familiarity(
        self, X: Sequence[Sample], y: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        """The familiarity of samples of the last fit to models that did not see their group."""
        from sklearn.base import clone

        found = [np.empty(0)]
        parts = inner_folds(groups, INNER_FOLDS)
        for part in np.unique(parts):
            train = np.flatnonzero(parts != part).tolist()
            test = np.flatnonzero((parts == part) & np.isin(y, y[train])).tolist()
            if len(test) and len(set(y[train])) > 1:
                model = clone(self).fit([X[i] for i in train], y[train], groups[train])
                found.append(model.assess([X[i] for i in test])[1])
        return np.concatenate(found)

    def adapted(self, X: Sequence[Sample], y: np.ndarray) -> Self:
        """A copy that has also learnt a few new takes, if `can_adapt`."""
        raise NotImplementedError

    def curves(self) -> dict[str, np.ndarray]:
        """Values per epoch of the last fit, for models that have epochs."""
        return {}

    def predict_proba(self, X: Sequence[Sample]) -> np.ndarray:
        return self.assess(X)[0]

    def predict(self, X: Sequence[Sample]) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def inner_folds(groups: np.ndarray, count: int) -> np.ndarray:
    """Each sample's fold, from 0 to `count` - 1. The groups take turns."""
    return np.unique(groups, return_inverse=True)[1] % count


@step(version=1)
class EachView(Classifier):
    """Trains a classifier on every view as an example, and averages its probabilities over views.

    The classifier gets one array, examples first, and labels that are numbers from 0. It gets a
    list instead if the examples differ in shape, or if each holds several named arrays.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Sequence[Sample], y: np.ndarray, groups: Any = None, **_: Any) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        counts = [len(sample) for sample in X]
        key = None if groups is None else _groups_key(self.estimator)
        parameters = {key: np.repeat(groups, counts)} if key and groups is not None else {}
        self.estimator.fit(_examples(X), np.repeat(codes, counts), **parameters)
        return self

    def assess(self, X: Sequence[Sample]) -> tuple[np.ndarray, np.ndarray]:
        per_view = self._probabilities(_examples(X))
        probabilities = mean_per_sample(per_view, [len(sample) for sample in X])
        return probabilities, probabilities.max(axis=1)

    def _probabilities(self, examples: Any) -> np.ndarray:
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(examples), float)
        if hasattr(self.estimator, "decision_function"):
            margins = self.estimator.decision_function(examples)
            return softmax(np.c_[-margins, margins] if margins.ndim == 1 else margins)
        return np.eye(len(self.classes_))[np.asarray(self.estimator.predict(examples), int)]

    def held_out_familiarity(
        self, X: Sequence[Sample], y: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        """A network has held some examples out already, and is not trained again."""
        held_out = getattr(last_step(self.estimator), "validation_rows", None)
        if held_out is None:
            return super().held_out_familiarity(X, y, groups)
        owners = np.repeat(np.arange(len(X)), [len(sample) for sample in X])
        return self.assess([X[i] for i in np.unique(owners[held_out])])[1]

    def curves(self) -> dict[str, np.ndarray]:
        return getattr(last_step(self.estimator), "epoch_curves", {})


def last_step(estimator: Any) -> Any:
    """The end of a pipeline, or the estimator itself."""
    return (
        last_step(estimator.steps[-1][1])
        if hasattr(estimator, "steps") and isinstance(estimator.steps, list)
        else estimator
    )


def _groups_key(estimator: Any) -> str | None:
    """The argument of `fit` by which an estimator takes groups, if it does."""
    from sklearn.utils.validation import has_fit_parameter

    if last_step(estimator) is not estimator:
        name, last = estimator.steps[-1]
        inner = _groups_key(last)
        return inner and f"{name}__{inner}"
    splits_by_group = "Group" in type(getattr(estimator, "cv", None)).__name__
    return "groups" if splits_by_group or has_fit_parameter(estimator, "groups") else None


def _examples(X: Sequence[Sample]) -> Any:
    views = [view for sample in X for view in sample]
    if list(views[0]) != [VALUES]:
        return views
    arrays = [view[VALUES] for view in views]
    return np.stack(arrays) if len({array.shape for array in arrays}) == 1 else arrays


def mean_per_sample(rows: np.ndarray, counts: Sequence[int] | np.ndarray) -> np.ndarray:
    """Average consecutive runs of `counts` rows."""
    counts = np.asarray(counts)
    if len(counts) == len(rows):
        return rows
    sums = np.add.reduceat(rows, np.cumsum(counts) - counts)
    return sums / counts.reshape(-1, *[1] * (rows.ndim - 1)).astype(rows.dtype)


def softmax(scores: np.ndarray) -> np.ndarray:
    """Of each row. SciPy's would add a tenth to the time of `predict`."""
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
