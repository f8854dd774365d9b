"""From params.yaml and the files of conf/ to an untrained model."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from copy import deepcopy
from difflib import get_close_matches
from os.path import relpath
from pathlib import Path
from typing import Any

import yaml
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gesturelab.core.errors import InputError, NotForThisSensor
from gesturelab.core.project import SHIPPED, conf_files
from gesturelab.model.legacy.configs import upgraded_model
from gesturelab.model.recipe import Recipe
from gesturelab.sensors import BUILT_IN, get_sensor

PATH_KEY = re.compile(
    r"out|dataset\.(path|exclude|tracker_model)|(?!dataset\.|model\.|hydra\.).*\.file"
)
_PARTS = ("features", "estimator")
_LISTS = ("preprocess", "augment", "files")
_NOT_IN_PARAMS = ("dataset", "model", "out", "refit", "spotting", "sensitivity", "cache_gb")


def has_mixed_units(sensor: str) -> bool:
    """Say whether the channels of a sensor's series need scaling. Configs can ask this."""
    return not get_sensor(sensor).has_one_unit


OmegaConf.register_new_resolver("has_mixed_units", has_mixed_units, replace=True)


def read_yaml(path: Path) -> Any:
    try:
        return OmegaConf.load(path)
    except (yaml.YAMLError, OmegaConfBaseException, UnicodeError, OSError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None


def read_params(root: Path) -> dict[str, Any]:
    """Read the project's params.yaml over gesturelab's, which supplies any key that it lacks."""
    params, path = read_yaml(SHIPPED / "params.yaml"), root / "params.yaml"
    if (root / "conf").is_dir() and path.is_file():
        own = read_yaml(path)
        # conf/config.yaml comes after params.yaml, and would overrule these.
        if misplaced := [key for key in _NOT_IN_PARAMS if key in own]:
            raise InputError(
                f"{path}: `{misplaced[0]}` has no effect there. Give it on the command line, or in "
                "a file of conf/model/ or conf/dataset/"
            )
        try:
            if OmegaConf.select(own, "experiments.datasets") is not None:
                params.experiments.datasets = {}  # the project's list replaces ours
            params = OmegaConf.merge(params, own)
        except (OmegaConfBaseException, TypeError) as error:
            raise InputError(f"{path}: {' '.join(str(error).split())}") from None
    return OmegaConf.to_container(params)  # type: ignore[return-value]


def plain(config: DictConfig, root: Path) -> dict[str, Any]:
    """Return the config with its model filled in from its method, and interpolations as written.

    A part of the model that has a `_target_` replaces the method's. Other keys change it.
    """
    keys = [str(key) for key in config if key != "hydra"]
    values: Any = OmegaConf.to_container(OmegaConf.masked_copy(config, keys))
    model, method = values["model"], _method(config.model.get("method"), config.dataset, root)
    for key in _PARTS:
        own, given = model.get(key), method.get(key)
        if isinstance(own, dict) and "_target_" not in own and isinstance(given, dict):
            model[key] = OmegaConf.to_container(OmegaConf.merge(given, own))
        elif own is None:
            model[key] = given
    for key in _LISTS:
        model[key] = model.get(key) or method.get(key) or []
    return values | {"model": upgraded_model(model)}


def _method(name: str | None, dataset: DictConfig, root: Path) -> Any:
    """Read a file of conf/method/. A defaults list cannot, since values choose it."""
    if not (name and (sensor := dataset.get("sensor"))):
        return {}
    options = conf_files(root, "method") | conf_files(root, f"method/{sensor}")
    if name not in options:
        others = (conf_files(root, f"method/{other}") for other in BUILT_IN)
        kind = NotForThisSensor if any(name in methods for methods in others) else InputError
        raise kind(f"model: {sensor} has no method {name!r}, only {', '.join(options)}")
    return OmegaConf.to_container(read_yaml(options[name]))


def resolved(values: Mapping[str, Any], root: Path) -> dict[str, Any]:
    """Resolve the interpolations. A path that is not absolute starts from the root."""
    try:
        found: Any = OmegaConf.to_container(OmegaConf.create(dict(values)), resolve=True)
    except OmegaConfBaseException as error:
        raise InputError(" ".join(str(error).split())) from None
    return with_paths(found, lambda path: path if path.is_absolute() else relpath(root / path))


def with_paths(values: Mapping[str, Any], change: Callable[[Path], Any]) -> dict[str, Any]:
    """Return a copy of a resolved config, with this change to each of its paths."""
    changed = deepcopy(dict(values))
    for key, section, name in _leaves(changed):
        if PATH_KEY.fullmatch(key) and section[name] is not None:
            section[name] = str(change(Path(str(section[name]))))
        elif key == "model.files" and isinstance(section[name], list):
            section[name] = [str(change(Path(str(file)))) for file in section[name]]
    return changed


def _leaves(section: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, Any], str]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", section, name


def flat(values: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Put nested values under dotted keys. A list of sections, such as a pipeline, is numbered."""
    found: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
            value = dict(enumerate(value))
        if isinstance(value, dict):
            found |= flat(value, f"{prefix}{key}.")
        else:
            found[f"{prefix}{key}"] = value
    return found


def recipe_of(values: Mapping[str, Any]) -> Recipe:
    """Build a Recipe from a resolved config."""
    sensor, model = get_sensor(str(values["dataset"]["sensor"])), values["model"]
    settings = sensor.settings.checked(values.get(sensor.name) or {}, sensor.name)
    for key in _PARTS:
        if model[key] is None:
            raise InputError(f"model={model['name']}: it needs model.{key}, or a model.method")
    parts = {key: model.get(key, []) for key in (*_PARTS, *_LISTS)}
    return Recipe(sensor, settings, seed=values["seed"], **parts)


def references(unresolved: Any) -> frozenset[str]:
    """Return the dotted keys that a config's interpolations name."""
    return frozenset(re.findall(r"\$\{([\w.]+)\}", str(unresolved)))


def is_read(key: str, recipe: Recipe, referenced: Collection[str]) -> bool:
    """Say whether a model reads a key of params.yaml, its section, or a key within it."""
    section, _, rest = key.partition(".")
    prepared = {name for phase in ("train", "test") for name in recipe.settings.preparation(phase)}
    if section == "seed" or (section == recipe.sensor.name and rest.partition(".")[0] in prepared):
        return True
    return any(
        f"{key}.".startswith(f"{name}.") or name.startswith(f"{key}.") for name in referenced
    )


def idle_key(key: str, subject: str) -> str:
    return f"{key} changes nothing for {subject}"


def no_such_key(key: str, keys: Collection[str]) -> str:
    hints = "".join(f"; did you mean {close}?" for close in get_close_matches(key, keys, 1))
    return f"{key}: no such key{hints}"


def has_key(names: Iterable[str], key: str) -> bool:
    """Say whether a dotted key is one of the names, or a section that holds one."""
    return any(f"{name}.".startswith(f"{key}.") for name in names)
