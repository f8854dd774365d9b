"""Features, and steps: the functions and classes of gesturelab that a saved model may name."""

from collections.abc import Callable
from inspect import signature
from typing import Any, TypeVar

import numpy as np

Features = dict[str, np.ndarray]  # of one recording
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
    """Return None for all but a step. A subclass does not inherit the mark."""
    return getattr(function, "__dict__", {}).get("step_version")


class HasParameters:
    """Gives scikit-learn's `get_params`, without the import that would slow down `predict`."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in signature(type(self)).parameters}
