"""From the config of a model's parts to objects, by Hydra's `instantiate`."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from gesturelab.core.errors import InputError
from gesturelab.core.user_code import passed_through_user_code
from gesturelab.models.adapters import StepsFirst
from gesturelab.models.classifier import Classifier, EachView

Config = Mapping[str, Any]


def build_function(config: Config, key: str) -> Callable[..., Any]:
    """The function that `_target_` names, with the other keys as its keyword arguments."""
    function = _instantiate({**config, "_partial_": True}, key)
    _check_arguments(function, key)
    return partial(
        function.func, *function.args, **function.keywords
    )  # Hydra's own adds 3 ms a call


def build_classifier(config: Config, seed: int, key: str) -> Classifier:
    """An unfitted classifier. Each `random_state` that the config leaves open becomes `seed`."""
    estimator = _instantiate(config, key)
    predicts = hasattr(estimator, "predict") or hasattr(estimator, "predict_proba")
    if not (predicts and hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
        raise InputError(
            f"{key}: {config['_target_']} is no scikit-learn classifier. For a PyTorch module, "
            "use {_target_: gesturelab.Network, module: {_target_: …}}"
        )
    for name, value in estimator.get_params().items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            estimator.set_params(**{name: seed})
        _check_arguments(value, f"{key}.{name}")
    first = (
        estimator.steps[0][1] if isinstance(getattr(estimator, "steps", None), list) else estimator
    )
    if type(first).__module__.startswith("tslearn."):  # it would take the channels for time
        from sklearn.pipeline import make_pipeline

        estimator = make_pipeline(StepsFirst(), estimator)
    return estimator if isinstance(estimator, Classifier) else EachView(estimator)


def targets_in(config: Any) -> Iterator[Any]:
    """Every class and function that a config names."""
    from hydra.utils import get_object

    if isinstance(config, Mapping):
        if "_target_" in config:
            target = config["_target_"]
            yield get_object(target) if isinstance(target, str) else target
        config = list(config.values())
    if isinstance(config, list):
        for item in config:
            yield from targets_in(item)


def _instantiate(config: Config, key: str) -> Any:
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    if "_target_" not in config:
        raise InputError(f"{key}: it needs a _target_, the dotted name of a class or function")
    try:
        return instantiate(_with_modules_unbuilt(config), _convert_="all")
    except InstantiationException as error:
        cause: BaseException = error
        if passed_through_user_code(error):
            raise
        while cause.__cause__:
            cause = cause.__cause__
        first_line = str(error).splitlines()[0].partition(", set env var")[0].rstrip(":")
        raise InputError(f"{key}: {first_line}: {cause}") from None


def _with_modules_unbuilt(config: Any, key: str = "") -> Any:
    """A Network builds its `module` itself, once it knows the channels and the classes."""
    if isinstance(config, list):
        return [_with_modules_unbuilt(item) for item in config]
    if not isinstance(config, Mapping):
        return config
    inner = {name: _with_modules_unbuilt(value, name) for name, value in config.items()}
    return inner | {"_partial_": True} if key == "module" and "_target_" in inner else inner


def _check_arguments(function: Any, key: str) -> None:
    """A misspelt argument is named now, and not after the features have been extracted."""
    if isinstance(function, partial):
        try:
            inspect.signature(function.func).bind_partial(*function.args, **function.keywords)
        except TypeError as error:
            raise InputError(f"{key}: {error}") from None
        except ValueError:  # compiled functions may have no signature
            return
