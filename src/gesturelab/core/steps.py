"""Features, and steps: the functions and classes of gesturelab that a saved model may name."""

from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from typing import Any, TypeVar

import numpy as np

from gesturelab.core.errors import InputError

Features = dict[str, np.ndarray]  # of one recording
Sample = Sequence[Features]  # the views of one performance
VALUES = "values"  # the key in Features of a feature function's single array
STEPS = 64  # of time, in every standard series

T = TypeVar("T", bound=Callable)


def step(version: int) -> Callable[[T], T]:
    """Mark a function or class as one that a saved model may name.

    Once released, a step keeps its name and what it computes, so that stored models keep their
    answers. A new parameter needs a default that changes nothing. An improvement is a new step.
    """

    def mark(function: Any) -> Any:
        function.step_version = version
        return function

    return mark


def step_version(function: object) -> int | None:
    """None for all but a step. A subclass does not inherit the mark."""
    return getattr(function, "__dict__", {}).get("step_version")


class HasParameters:
    """scikit-learn's `get_params`, without the import that would slow down `predict`."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in signature(type(self)).parameters}


def joined_views(views: Mapping[str, Features], order: Sequence[str]) -> Features:
    """One view, whose arrays hold those of all the views along their first axis.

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
            first, *others = arrays.values()
            arrays = (
                dict.fromkeys(order, np.mean([first, *others], axis=0).astype(first.dtype)) | arrays
            )
        features[name] = np.concatenate([arrays[view] for view in order])
    return features
