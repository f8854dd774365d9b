"""From a composed config to an untrained model."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from copy import deepcopy
from os.path import relpath
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gesturelab.core.errors import InputError
from gesturelab.model.recipe import Recipe
from gesturelab.sensors import get_sensor
from gesturelab.workflow.composer import PATH_KEY

_PARTS = ("features", "estimator")
_STEPS = ("preprocess", "augment")


def plain(config: DictConfig) -> dict[str, Any]:
    """Without Hydra's own section, with interpolations as written, and with the model filled in.

    A part of the model that has a `_target_` replaces the method's. Other keys change it.
    """
    keys = [str(key) for key in config if key != "hydra"]
    values: Any = OmegaConf.to_container(OmegaConf.masked_copy(config, keys))
    model, method = values["model"], values.pop("method", {})
    for key in _PARTS:
        own, given = model.get(key), method.get(key)
        if isinstance(own, dict) and "_target_" not in own and isinstance(given, dict):
            model[key] = OmegaConf.to_container(OmegaConf.merge(given, own))
        elif own is None:
            model[key] = given
    for key in _STEPS:
        model[key] = model.get(key) or method.get(key) or []
    return values


def resolved(values: Mapping[str, Any], root: Path) -> dict[str, Any]:
    """Paths typed as arguments are absolute by now, and those in files start from the root."""
    try:
        found: Any = OmegaConf.to_container(OmegaConf.create(dict(values)), resolve=True)
    except OmegaConfBaseException as error:
        raise InputError(" ".join(str(error).split())) from None
    return with_paths(found, lambda path: path if path.is_absolute() else relpath(root / path))


def with_paths(values: Mapping[str, Any], change: Callable[[Path], Any]) -> dict[str, Any]:
    """A copy of a resolved config, with this change to each of its paths."""
    changed = deepcopy(dict(values))
    for key, section, name in _leaves(changed):
        if PATH_KEY.fullmatch(key) and section[name] is not None:
            section[name] = str(change(Path(str(section[name]))))
    return changed


def _leaves(section: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, Any], str]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", section, name


def recipe_of(values: Mapping[str, Any]) -> Recipe:
    """Of a resolved config."""
    sensor, model = get_sensor(str(values["dataset"]["sensor"])), values["model"]
    settings = sensor.settings.checked(values.get(sensor.name) or {}, sensor.name)
    for key in ("features", "estimator"):
        if model[key] is None:
            raise InputError(f"model={model['name']}: it needs model.{key}, or a model.method")
    return Recipe(
        sensor, settings, seed=values["seed"], **{key: model[key] for key in (*_PARTS, *_STEPS)}
    )


def references(unresolved: Any) -> frozenset[str]:
    """The dotted keys that a config's interpolations name."""
    return frozenset(re.findall(r"\$\{([\w.]+)\}", str(unresolved)))


def is_referenced(key: str, referenced: Collection[str]) -> bool:
    """Also true of a key's section, and of the keys within it."""
    return any(f"{key}.".startswith(f"{one}.") or one.startswith(f"{key}.") for one in referenced)


def prepares(recipe: Recipe, name: str) -> bool:
    """Whether this key of the sensor's section changes the recordings before any model."""
    return any(name in recipe.settings.preparation(phase) for phase in ("train", "test"))
