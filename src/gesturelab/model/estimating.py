"""Fitting any scikit-learn classifier to a FeatureSet, and asking it about recordings.

Ours and the user's go through the same code. An estimator gets `groups`, `recordings`, `banks` and
`to_adapt` if its `fit` takes them. It may also have `assess`, `held_out_familiarity` and `adapted`.
"""

import warnings
from inspect import signature
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.estimators.calibration import inner_folds, softmax
from gesturelab.estimators.likeness import evenly
from gesturelab.estimators.views import mean_of_views
from gesturelab.features.rows import rows_at

INNER_FOLDS = 3  # of a validation inside the training set
MOST_VALIDATED = 100  # recordings in each of those

# aeon warns at every call of a channel that is constant, as a flat hand's depth is.
warnings.filterwarnings("ignore", "Data seen by instance of .* very little variation")


def fitted(estimator: Any, X: Any, codes: np.ndarray, groups: np.ndarray, **offered: Any) -> Any:
    """Fit the estimator to labels that are numbers from 0."""
    taken = signature(estimator.fit).parameters
    arguments = {name: value for name, value in offered.items() if name in taken}
    if "banks" in arguments and not (isinstance(X, np.ndarray) and X.ndim == 2):
        raise InputError(
            "this estimator takes a vector for each recording, such as the default model's own "
            "features. For series, use gesturelab.RocketRidgeClassifier"
        )
    if key := _groups_key(estimator):
        arguments[key] = groups
    estimator.fit(_as_input(estimator, X), codes, **arguments)
    return estimator


def assess(
    estimator: Any, X: Any, recordings: np.ndarray, classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each recording's probabilities, and a familiarity that is low for a new gesture."""
    if hasattr(estimator, "assess"):
        return estimator.assess(X, recordings)
    per_view = _probabilities(estimator, _as_input(estimator, X), classes)
    probabilities = mean_of_views(per_view, recordings)
    return probabilities, probabilities.max(axis=1)


def held_out_familiarity(
    estimator: Any, X: Any, codes: np.ndarray, groups: np.ndarray, recordings: np.ndarray
) -> np.ndarray:
    """Return the familiarity of training recordings to models that did not see their group."""
    from sklearn.base import clone

    def familiarity(model: Any, is_tested: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(is_tested & (recordings >= 0))
        if len(rows) == 0:
            return np.empty(0)
        return assess(model, rows_at(X, rows), recordings[rows], codes.max() + 1)[1]

    if hasattr(estimator, "held_out_familiarity"):
        found = [estimator.held_out_familiarity()]
    elif (validated := getattr(last_step(estimator), "validation_rows", None)) is not None:
        found = [familiarity(estimator, np.isin(recordings, recordings[validated]))]  # a network's
    else:
        parts, found = inner_folds(groups, INNER_FOLDS), [np.empty(0)]
        for part in np.unique(parts):
            train = np.flatnonzero(parts != part)
            learnt, own_codes = np.unique(codes[train], return_inverse=True)
            is_tested = (parts == part) & np.isin(codes, learnt)
            originals = np.unique(recordings[is_tested & (recordings >= 0)])
            is_tested = np.isin(recordings, evenly(originals, MOST_VALIDATED))
            if len(learnt) > 1 and is_tested.any():
                rows = (rows_at(X, train), own_codes, groups[train])
                model = fitted(clone(estimator), *rows, recordings=recordings[train])
                found.append(familiarity(model, is_tested))
    held_out = np.concatenate(found)
    # If each gesture has one take, or one person, nothing can be held out.
    return held_out if len(held_out) else familiarity(estimator, recordings >= 0)


def curves_of(estimator: Any) -> dict[str, np.ndarray]:
    """Return the values per epoch of the last fit, for a model that has epochs."""
    return getattr(last_step(estimator), "epoch_curves", {})


def last_step(estimator: Any) -> Any:
    """Return the end of a pipeline, or the estimator itself."""
    is_pipeline = isinstance(getattr(estimator, "steps", None), list)
    return last_step(estimator.steps[-1][1]) if is_pipeline else estimator


def _as_input(estimator: Any, X: Any) -> Any:
    """Give other libraries single precision, since few take half."""
    is_half = isinstance(X, np.ndarray) and X.dtype == np.float16
    return X.astype(np.float32) if is_half and not hasattr(estimator, "assess") else X


def _probabilities(estimator: Any, X: Any, classes: int) -> np.ndarray:
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(X), float)
    if hasattr(estimator, "decision_function"):
        margins = estimator.decision_function(X)
        return softmax(np.c_[-margins, margins] if margins.ndim == 1 else margins)
    return np.eye(classes)[np.asarray(estimator.predict(X), int)]


def _groups_key(estimator: Any) -> str | None:
    """Return the argument of `fit` by which an estimator takes groups, if it does."""
    if last_step(estimator) is not estimator:
        name, last = estimator.steps[-1]
        inner = _groups_key(last)
        return inner and f"{name}__{inner}"
    splits_by_group = "Group" in type(getattr(estimator, "cv", None)).__name__
    return "groups" if splits_by_group or "groups" in signature(estimator.fit).parameters else None
