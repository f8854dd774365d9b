"""From the features of single recordings to the `X` of an estimator."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.steps import VALUES, Features


class Query(NamedTuple):
    """What a model is asked about: a row for each view of some recordings."""

    X: Any
    recordings: np.ndarray  # for each row, the number of its recording
    clips: np.ndarray | None = None  # for each row, the spotter's features, if the model needs them


def stacked(rows: Sequence[tuple[Features, int]], has_banks: bool) -> Any:
    """Return one array, rows first. Features of unequal shape, or with names, make a list.

    Args:
        rows: for each, the features of a view, and which copy in its banks is meant.
    """
    if has_banks and rows:
        banks = banks_of(rows[0][0])
        X = np.empty((len(rows), max(columns.stop for columns in banks.values())), np.float16)
        for row, (view, copy) in zip(X, rows, strict=True):
            for name, columns in banks.items():
                row[columns] = view[name][:, copy]
        return X
    if not rows or list(rows[0][0]) != [VALUES]:
        return [view for view, _ in rows]
    arrays = [view[VALUES] for view, _ in rows]
    return np.stack(arrays) if len({array.shape for array in arrays}) == 1 else arrays


def banks_of(view: Features) -> dict[str, slice]:
    """Return the columns in which each bank stands."""
    ends = np.cumsum([len(bank) for bank in view.values()]).tolist()
    return {name: slice(end - len(view[name]), end) for name, end in zip(view, ends, strict=True)}


def rows_at(X: Any, positions: np.ndarray) -> Any:
    return X[positions] if isinstance(X, np.ndarray) else [X[i] for i in positions]


def joined_views(views: Mapping[str, Features], order: Sequence[str]) -> Features:
    """Join views that keep their identity, along the first axis of each array.

    A view that is missing is filled with the mean of the others.
    """
    features = {}
    for name in next(iter(views.values())):
        arrays = {view: found[name] for view, found in views.items()}
        if len({array.shape for array in arrays.values()}) > 1:
            raise InputError(
                "the features of its views differ in shape, and cannot be joined: "
                "choose one view with dataset.where.view"
            )
        if len(arrays) < len(order):
            present = list(arrays.values())
            mean = np.mean(present, axis=0).astype(present[0].dtype)
            arrays = dict.fromkeys(order, mean) | arrays
        features[name] = np.concatenate([arrays[view] for view in order])
    return features
