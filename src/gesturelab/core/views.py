"""Joining the views of a performance, for sensors whose views each see it from their own side."""

from collections.abc import Mapping, Sequence

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.steps import Features


def joined(views: Mapping[str, Features], order: Sequence[str]) -> Features:
    """One view, whose arrays hold those of all the views along their first axis.

    A view that is missing is filled with the mean of the others.
    """
    features = {}
    for name in next(iter(views.values())):
        arrays = {view: found[name] for view, found in views.items()}
        if len({array.shape for array in arrays.values()}) > 1:
            raise InputError("the features of its views differ in shape, and cannot be joined")
        if len(arrays) < len(order):
            first, *others = arrays.values()
            arrays = (
                dict.fromkeys(order, np.mean([first, *others], axis=0).astype(first.dtype)) | arrays
            )
        features[name] = np.concatenate([arrays[view] for view in order])
    return features
