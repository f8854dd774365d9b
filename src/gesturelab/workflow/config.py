"""From a composed config to a checked experiment."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gesturelab.core.errors import InputError
from gesturelab.core.project import conf_files, find_root
from gesturelab.core.user_code import is_user_module, use_project
from gesturelab.recipe import Recipe
from gesturelab.sensors import BUILT_IN, get_sensor
from gesturelab.workflow.composer import PATH_KEY, Composer, as_overrides
from gesturelab.workflow.experiment import Config, Experiment

_PARTS = ("features", "estimator", "spotter")


def read_experiment(*arguments: str) -> Experiment:
    """The experiment that `gesturelab run` would run with these arguments. Nothing is run.

    Args:
        arguments: each a "key=value", as on the command line.

    Example:
        >>> experiment = read_experiment("dataset=sim_wifi", "model=paper", "wifi.hampel.h=3")
        >>> experiment.recipe, experiment.config.split, experiment.open_dataset()
    """
    root, overrides = find_root(), as_overrides(arguments)
    if any(one.startswith(("study=", "hydra/launcher=", "hydra/sweeper=")) for one in overrides):
        raise InputError("a study, a launcher or a sweeper needs -m, for a sweep")
    config = Composer(root).compose(overrides)
    if config.hydra.sweeper.get("params"):
        raise InputError("hydra.sweeper.params needs -m, for a sweep")
    return experiment_of(config, root, overrides)


def experiment_of(composed: DictConfig, root: Path, overrides: Sequence[str] = ()) -> Experiment:
    """Check a config, and build its model once to check that too."""
    use_project(root)
    unresolved = plain(composed)
    values = _resolved(unresolved, root)
    own = _own_sections(values, unresolved, root)
    config = Config.checked({key: values[key] for key in values if key in Config.model_fields})
    if config.out and Path(config.out).is_file():
        raise InputError(f"out={config.out}: a file is in the way")
    sensor = get_sensor(str(config.dataset.sensor))
    settings = sensor.settings.checked(values.get(sensor.name) or {}, sensor.name)
    _check_overrides(overrides, config, sensor.name)

    model = model_parts(unresolved["model"], sensor.name, root)
    parts = _resolved(unresolved | {"model": model}, root, only="model")["model"]
    recipe = Recipe(
        sensor, settings, parts["features"], parts["estimator"], config.seed, parts.get("spotter")
    )
    recipe.extractor()
    recipe.build()
    referenced = frozenset(re.findall(r"\$\{([\w.]+)\}", str(model)))
    return Experiment(root, config, recipe, own, referenced)


def plain(config: DictConfig) -> dict[str, Any]:
    """Without Hydra's own section, and with interpolations as they are written."""
    values: Any = OmegaConf.to_container(
        OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    )
    return values


def model_parts(model: Mapping[str, Any], sensor: str, root: Path) -> dict[str, Any]:
    """The model's config, with its method's features and estimator wherever it gives none."""
    parts = _method(model["method"], sensor, root) if model.get("method") else {}
    for key in _PARTS:
        own = model.get(key)
        if isinstance(own, dict) and "_target_" not in own and isinstance(parts.get(key), dict):
            parts[key] = OmegaConf.to_container(OmegaConf.merge(parts[key], own))
        elif own is not None:
            parts[key] = own
    if model.get("spotter") is None and "_target_" in (model.get("estimator") or {}):
        parts.pop("spotter", None)  # the method's goes with the method's estimator
    for key in ("features", "estimator"):
        if key not in parts:
            raise InputError(f"model={model['name']}: it needs model.{key}, or a model.method")
    return {"name": model["name"], "method": model.get("method")} | parts


def _method(name: str, sensor: str, root: Path) -> dict[str, Any]:
    files = conf_files(root, "method") | conf_files(root, f"method/{sensor}")
    if name not in files:
        raise InputError(f"model: {sensor} has no method {name!r}, only {', '.join(files)}")
    try:
        return dict(yaml.safe_load(files[name].read_bytes()))
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"{files[name]}: {' '.join(str(error).split())}") from None


def _resolved(values: Mapping[str, Any], root: Path, only: str | None = None) -> dict[str, Any]:
    """Paths typed as arguments are absolute by now, and those in files start from the root."""
    try:
        if only:
            return {
                only: OmegaConf.to_container(OmegaConf.create(dict(values))[only], resolve=True)
            }
        resolved: Any = OmegaConf.to_container(OmegaConf.create(dict(values)), resolve=True)
    except OmegaConfBaseException as error:
        raise InputError(" ".join(str(error).split())) from None
    for key, section, name in _leaves(resolved):
        if (
            PATH_KEY.fullmatch(key)
            and section[name] is not None
            and not Path(str(section[name])).is_absolute()
        ):
            section[name] = os.path.relpath(root / str(section[name]))
    return resolved


def _leaves(section: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, Any], str]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", section, name


def _own_sections(
    values: Mapping[str, Any], unresolved: Mapping[str, Any], root: Path
) -> dict[str, Any]:
    """The user's additions to the config. One that nothing refers to is a misspelling."""
    own = {key: values[key] for key in values if key not in (*Config.model_fields, *BUILT_IN)}
    texts = [
        str(unresolved),
        *(file.read_text("utf-8") for file in root.glob("conf/**/*.yaml") if own),
    ]
    for key in own:
        referred = any(f"${{{key}" in text for text in texts)
        if not referred and not is_user_module(str(key)):
            raise InputError(f"{key}: no such key, and no file of conf/ refers to it as ${{{key}}}")
    return own


def _check_overrides(overrides: Sequence[str], config: Config, sensor: str) -> None:
    for override in overrides:
        section, _, rest = override.lstrip("+~").partition(".")
        if section in BUILT_IN and section != sensor:
            raise InputError(f"{override}: the data set is {sensor}, so this would change nothing")
        if rest.startswith("simulator.") and config.dataset.source != "simulated":
            raise InputError(f"{override}: the data set is not simulated")


def job_config(arguments: Sequence[str], resolve: bool) -> str:
    """What `--cfg job` prints: the composed config, with the model's method filled in."""
    root = find_root()
    values = plain(Composer(root).compose(as_overrides(arguments)))
    values["model"] = model_parts(values["model"], str(values["dataset"]["sensor"]), root)
    return OmegaConf.to_yaml(values, resolve=resolve)
