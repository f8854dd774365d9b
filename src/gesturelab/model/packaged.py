"""A recipe from the package's own defaults, wherever it is asked for. It needs no Hydra app."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from omegaconf import DictConfig, OmegaConf

from gesturelab.core.errors import InputError
from gesturelab.core.project import SHIPPED, conf_files, find_root
from gesturelab.core.user_code import use_project
from gesturelab.model import config
from gesturelab.model.recipe import Recipe
from gesturelab.sensors import BUILT_IN


def packaged_recipe(
    sensor: str, model: str, settings: Mapping[str, Any], parts: Mapping[str, Any]
) -> Recipe:
    """Build a model. A project is consulted only for a sensor or a model that the package lacks.

    Args:
        settings: values for dotted keys. One that the model does not read is refused.
        parts: those of the Recipe that are given as objects.
    """
    settings = {key.lstrip("+"): _as_plain(value) for key, value in settings.items()}
    if sensor in BUILT_IN and model in conf_files(SHIPPED, "model"):
        root, values = SHIPPED, _packaged(sensor, model).copy()
    else:
        use_project(root := find_root())
        values = _declared(sensor, model, root)
    known = config.flat(OmegaConf.to_container(values))  # type: ignore[arg-type]
    for key, value in settings.items():
        if not (config.has_key(known, key) or key.startswith(("model.", "dataset."))):
            raise InputError(config.no_such_key(key, known))
        OmegaConf.update(values, key, value)

    unresolved = config.plain(values, root)
    recipe = replace(config.recipe_of(config.resolved(unresolved, Path.cwd())), **parts)
    kept = {name: part for name, part in unresolved["model"].items() if name not in parts}
    for key in settings:
        section, _, rest = key.partition(".")
        is_of_a_part = section == "model" and rest.partition(".")[0] in kept
        if not (is_of_a_part or config.is_read(key, recipe, config.references(kept))):
            advice = "leave it out, or choose a model that reads it"
            raise InputError(f"{config.idle_key(key, 'this model')}: {advice}")
    return recipe


@cache
def _packaged(sensor: str, model: str) -> DictConfig:
    return _declared(sensor, model, SHIPPED)


def _declared(sensor: str, model: str, root: Path) -> Any:
    """Merge the package's params.yaml, the project's own sections of it, and the model's file."""
    files = conf_files(root, "model")
    if model not in files:
        raise InputError(f"model={model}: there are only {', '.join(files)}")
    params = config.read_params(root) | config.read_params(SHIPPED)
    own = config.read_yaml(files[model])
    if "defaults" in own:
        raise InputError(f"{files[model]} has a defaults list, which only `gesturelab.run` follows")
    is_global = "_global_" in files[model].read_text("utf-8")
    return OmegaConf.merge(
        params, {"dataset": {"sensor": sensor}}, own if is_global else {"model": own}
    )


def _as_plain(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value.absolute())
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value
