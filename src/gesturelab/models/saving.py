"""A fitted estimator's state as named arrays. No class or function is ever named in a file."""

from collections.abc import Iterator, Mapping

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline


def _parts(value: object, path: str = "") -> Iterator[tuple[str, BaseEstimator]]:
    if isinstance(value, Pipeline):
        for name, step in value.steps:
            yield from _parts(step, f"{path}{name}.")
    elif isinstance(value, BaseEstimator):
        yield path, value
        for name, parameter in value.get_params(deep=False).items():
            yield from _parts(parameter, f"{path}{name}.")
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from _parts(item, f"{path}{position}.")


def state_of(estimators: list[BaseEstimator | None]) -> dict[str, np.ndarray]:
    return {
        path + name: np.asarray(value)
        for path, part in _parts(estimators)
        for name, value in vars(part).items()
        if name.endswith("_") and not name.startswith("_")
    }


def restore(estimators: list[BaseEstimator | None], state: Mapping[str, np.ndarray]) -> None:
    """Put `state` into freshly built estimators of the same recipe."""
    parts = dict(_parts(estimators))
    for key, array in state.items():
        name = key.rpartition(".")[2]
        if name.startswith("_") or not name.endswith("_"):
            raise KeyError(key)
        setattr(parts[key.removesuffix(name)], name, array[()] if array.ndim == 0 else array)
