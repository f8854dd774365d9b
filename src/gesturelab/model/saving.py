"""Fitted estimators and feature functions as JSON and plain arrays, with no pickle.

gesturelab's own steps are stored as their name, version, parameters and fitted attributes, and
are built anew from those. Other libraries' objects are stored by skops.
"""

import math
from collections.abc import Mapping
from functools import partial
from inspect import isroutine
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.steps import step_version
from gesturelab.model.legacy.names import current_name, with_current_names
from gesturelab.model.trust import Trust

# Their whole state is parameters and arrays. skops takes seconds to import, and is not needed.
_PLAIN_ESTIMATORS = ("sklearn.pipeline.Pipeline", "sklearn.preprocessing._data.StandardScaler")


def name_of(function: Any) -> str:
    return f"{function.__module__}.{function.__qualname__}"


class Writer:
    """Turns objects into JSON, and collects the arrays and the dotted names that it refers to."""

    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self.names: set[str] = set()

    def encode(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, str):
            return value
        if type(value) is float:
            return value if math.isfinite(value) else self._array(value)
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return self._array(value)
        if type(value) is list:
            return [self.encode(item) for item in value]
        if type(value) is tuple:
            return {"tuple": self.encode(list(value))}
        if type(value) is dict and all(type(key) is str for key in value):
            return {"dict": self._each(value)}
        if isinstance(value, partial) and not value.args:
            return {"function": self.encode(value.func), "parameters": self._each(value.keywords)}
        if isinstance(value, type) or isroutine(value) or hasattr(value, "__wrapped__"):
            return self._reference(value)
        if step_version(type(value)) or name_of(type(value)) in _PLAIN_ESTIMATORS:
            fitted = {key: item for key, item in vars(value).items() if _is_fitted_attribute(key)}
            parameters = value.get_params(deep=False)
            # What only training needs is not stored, so that loading needs no trust in it.
            parameters |= dict.fromkeys(getattr(value, "only_for_training", ()))
            return {
                "estimator": self._reference(type(value)),
                "parameters": self._each(parameters),
                "fitted": self._each(fitted),
            }
        return self._with_skops(value)

    def _each(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {key: self.encode(value) for key, value in values.items()}

    def _array(self, value: Any) -> dict[str, str]:
        key = str(len(self.arrays))
        self.arrays[key] = np.asarray(value)
        return {"array": key}

    def _reference(self, function: Any) -> dict[str, Any]:
        if "." in function.__qualname__ or "<" in function.__qualname__:
            raise _not_importable(name_of(function))
        self.names.add(name_of(function))
        return {"name": name_of(function), "version": step_version(function)}

    def _with_skops(self, value: Any) -> dict[str, Any]:
        import skops.io

        try:
            data = skops.io.dumps(value)
        except Exception as error:  # whatever the object's own __getstate__ raises
            raise InputError(f"skops cannot store {name_of(type(value))} ({error})") from error
        names = skops.io.get_untrusted_types(data=data)
        if nameless := [name for name in names if "<" in name]:
            raise _not_importable(nameless[0])
        self.names.update(names)
        return {"skops": self._array(np.frombuffer(data, np.uint8)), "class": name_of(type(value))}


class Reader:
    """Builds the objects that a Writer has described, from trusted classes and functions only."""

    def __init__(self, arrays: Mapping[str, np.ndarray], trust: Trust) -> None:
        self.arrays, self.trust = arrays, trust

    def decode(self, value: Any) -> Any:
        match value:
            case list():
                return [self.decode(item) for item in value]
            case {"array": key}:
                array = self.arrays[key]
                return array[()] if array.ndim == 0 else array
            case {"tuple": items}:
                return tuple(self.decode(items))
            case {"dict": items}:
                return self._each(items)
            case {"function": function, "parameters": parameters}:
                return partial(self.decode(function), **self._each(parameters))
            case {"name": name, "version": version}:
                return self._resolve(name, version)
            case {
                "estimator": {"name": name, "version": version},
                "parameters": parameters,
                "fitted": fitted,
            }:
                return self._estimator(self._resolve(name, version), parameters, fitted)
            case {"skops": data}:
                return self._with_skops(with_current_names(self.decode(data).tobytes()))
            case dict():
                raise ValueError(f"an entry with the keys {', '.join(value)}")
        return value

    def _each(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {key: self.decode(value) for key, value in values.items()}

    def _resolve(self, name: str, version: int | None) -> Any:
        found = self.trust.resolve(current_name(name))
        if step_version(found) != version:
            raise InputError(
                f"it needs version {version} of {name}, from another gesturelab: upgrade this one"
            )
        return found

    def _estimator(self, kind: Any, parameters: dict, fitted: dict) -> Any:
        is_plain = step_version(kind) or name_of(kind) in _PLAIN_ESTIMATORS
        if not (
            is_plain and hasattr(kind, "get_params") and all(map(_is_fitted_attribute, fitted))
        ):
            raise ValueError(f"{name_of(kind)} is not stored as an estimator")
        estimator = kind(**self._each(parameters))
        vars(estimator).update(self._each(fitted))
        return estimator

    def _with_skops(self, data: bytes) -> Any:
        import skops.io

        names = skops.io.get_untrusted_types(data=data)
        for name in names:
            self.trust.resolve(name)
        return skops.io.loads(data, trusted=names)


def _is_fitted_attribute(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _not_importable(name: str) -> InputError:
    return InputError(f"{name} is not defined at the top of a module: move it to a file in src/")
