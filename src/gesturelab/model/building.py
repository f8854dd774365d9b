"""From the config of a model's parts to objects, by Hydra's `instantiate`.

In Python, a part may also be given as the function or the estimator itself.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from pydantic import ValidationError

from gesturelab.core.errors import InputError, install_advice
from gesturelab.core.user_code import passed_through_user_code

Config = Mapping[str, Any]


def build_function(config: Any, key: str) -> Callable[..., Any]:
    """Build the function that `_target_` names, with the other keys as its keyword arguments."""
    if not isinstance(config, Mapping):
        return config
    function = _instantiate({**config, "_partial_": True}, key)
    _check_arguments(function, key)
    _check_types(function, key)
    return _plain(function)


def _plain(value: Any) -> Any:
    """Hydra's own kind of partial adds 3 ms to each call."""
    if not isinstance(value, partial):
        return value
    keywords = {name: _plain(argument) for name, argument in value.keywords.items()}
    return partial(value.func, *value.args, **keywords) if keywords or value.args else value.func


def build_step(config: Any, key: str) -> Any:
    """Build a function from a recording to a recording, or a transformer such as `Hampel`."""
    step = build_function(config, key)
    if inspect.isclass(getattr(step, "func", step)):
        step = step()
    if not (callable(step) or hasattr(step, "transform")):
        raise InputError(f"{key}: each step must be {{_target_: …}}, which names a function")
    return step


def build_estimator(config: Any, seed: int, key: str) -> Any:
    """Build an unfitted classifier. Each `random_state` that is left open becomes `seed`."""
    from sklearn.base import clone
    from sklearn.pipeline import Pipeline, make_pipeline

    from gesturelab.estimators.transformers import StepsFirst

    estimator = _instantiate(config, key) if isinstance(config, Mapping) else clone(config)
    predicts = any(hasattr(estimator, name) for name in ("predict", "predict_proba", "assess"))
    if not (predicts and hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
        raise InputError(
            f"{key}: {type(estimator).__name__} is no scikit-learn classifier. For a PyTorch "
            "module, use {_target_: gesturelab.Network, module: {_target_: …}}"
        )
    for name, value in estimator.get_params().items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            estimator.set_params(**{name: seed})
        _check_arguments(value, f"{key}.{name}")
    first = estimator[0] if isinstance(estimator, Pipeline) else estimator
    if type(first).__module__.startswith("tslearn."):  # it would take the channels for time
        estimator = make_pipeline(StepsFirst(), estimator)
    return estimator


def leaves(config: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each plain value or object in a config, with the key that it stands under."""
    if isinstance(config, Mapping):
        for name, value in config.items():
            yield from leaves(value, name)
    elif isinstance(config, list | tuple):
        for value in config:
            yield from leaves(value, key)
    else:
        yield key, config


def is_built_in(config: Any) -> bool:
    """Say whether a config holds only plain values, and names only gesturelab's own code."""
    return all(
        str(value).startswith("gesturelab.")
        if key == "_target_"
        else isinstance(value, str | int | float | None)
        for key, value in leaves(config)
    )


def _instantiate(config: Config, key: str) -> Any:
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    if "_target_" not in config:
        raise InputError(f"{key}: it needs a _target_, the dotted name of a class or function")
    try:
        return instantiate(map_sections(config, _with_unbuilt_parts), _convert_="all")
    except InstantiationException as error:
        cause: BaseException = error
        if passed_through_user_code(error):
            raise
        while cause.__cause__:
            cause = cause.__cause__
        if advice := install_advice(cause):
            raise InputError(f"{key}: {advice}") from None
        first_line = str(error).splitlines()[0].partition(", set env var")[0].rstrip(":")
        raise InputError(f"{key}: {first_line}: {cause}") from None


def map_sections(config: Any, change: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    """Return a copy in which each mapping has gone through `change`, the innermost first."""
    if isinstance(config, list):
        return [map_sections(item, change) for item in config]
    if not isinstance(config, Mapping):
        return config
    return change({name: map_sections(value, change) for name, value in config.items()})


def _with_unbuilt_parts(section: dict[str, Any]) -> dict[str, Any]:
    """Leave unbuilt the parts that a Network builds itself."""
    is_network = str(section.get("_target_")).endswith(".Network")
    for part in ("module", "loss", "optimizer", "augment") if is_network else ():
        if isinstance(section.get(part), dict):
            section[part] |= {"_partial_": True}
    return section


def _check_arguments(function: Any, key: str) -> None:
    """A misspelt argument is named now, and not after the features have been extracted."""
    if isinstance(function, partial):
        try:
            inspect.signature(function.func).bind_partial(*function.args, **function.keywords)
        except TypeError as error:
            raise InputError(f"{key}: {error}") from None
        except ValueError:  # compiled functions may have no signature
            return


def _check_types(function: partial, key: str) -> None:
    """Refuse a wrong value now, if the function declares the types that it validates."""
    for name, adapter in getattr(function.func, "argument_types", {}).items():
        try:
            if name in function.keywords:
                adapter.validate_python(function.keywords[name], strict=True)
        except ValidationError as error:
            cause = error.errors()[0]["msg"]
            raise InputError(f"{key}: {name}={function.keywords[name]}: {cause}") from None
