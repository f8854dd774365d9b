"""From a composed config to a checked experiment."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from gesturelab.core.errors import InputError
from gesturelab.core.project import find_root
from gesturelab.core.user_code import is_user_module, use_project
from gesturelab.model.config import idle_key, plain, recipe_of, references, resolved
from gesturelab.sensors import BUILT_IN
from gesturelab.workflow.composer import Composer, as_overrides
from gesturelab.workflow.experiment import Config, Experiment


def read_experiment(*arguments: str) -> Experiment:
    """Return the experiment that `gesturelab run` would run with these arguments.

    Args:
        arguments: each a "key=value", as on the command line.

    Example:
        >>> experiment = read_experiment("dataset=sim_wifi", "model=paper", "wifi.hampel.h=3")
        >>> experiment.recipe, experiment.config.split, experiment.open_dataset()
    """
    root, overrides = find_root(), as_overrides(arguments)
    if any(key.startswith(("study=", "hydra/launcher=", "hydra/sweeper=")) for key in overrides):
        raise InputError("a study, a launcher or a sweeper needs -m, for a sweep")
    composer = Composer(root)
    config = composer.compose(overrides)
    if config.hydra.sweeper.get("params"):
        raise InputError("hydra.sweeper.params needs -m, for a sweep")
    return experiment_of(root, config, overrides)


def experiment_of(root: Path, composed: DictConfig, overrides: Sequence[str]) -> Experiment:
    use_project(root)
    unresolved = plain(composed, root)
    values = resolved(unresolved, root)
    experiment = experiment_from(values, root, references(unresolved))
    _check_own_sections(experiment.own_sections, unresolved, root)
    _check_overrides(overrides, experiment.config, experiment.recipe.sensor.name)
    return experiment


def experiment_from(
    values: dict[str, Any], root: Path, referenced: frozenset[str] = frozenset()
) -> Experiment:
    """Build an Experiment from a resolved config. Its model is built once, to check it too."""
    config = Config.checked({key: values[key] for key in values if key in Config.model_fields})
    if config.out and Path(config.out).is_file():
        raise InputError(f"out={config.out}: a file is in the way. Name a folder")
    recipe = recipe_of(values)
    recipe.extractors()
    recipe.build()
    return Experiment(root, config, recipe, values, referenced)


def _check_own_sections(own: Mapping[str, Any], unresolved: Mapping[str, Any], root: Path) -> None:
    """Refuse a section that nothing refers to, since it is a misspelling."""
    texts = [
        str(unresolved),
        *(file.read_text("utf-8") for file in root.glob("conf/**/*.yaml") if own),
    ]
    for key in own:
        referred = any(f"${{{key}" in text for text in texts)
        if not referred and not is_user_module(str(key)):
            raise InputError(f"{key}: no such key, and no file of conf/ refers to it as ${{{key}}}")


def _check_overrides(overrides: Sequence[str], config: Config, sensor: str) -> None:
    for override in overrides:
        section, _, rest = override.lstrip("+~").partition(".")
        if section in BUILT_IN and section != sensor:
            raise InputError(idle_key(override, f"a data set of {sensor}"))
        if rest.startswith("simulator.") and config.dataset.source != "simulated":
            raise InputError(f"{override}: the data set is not simulated")


def job_config(arguments: Sequence[str], resolve: bool) -> str:
    """Return what `--cfg job` prints: the composed config, with the model's method filled in."""
    composer, overrides = Composer(find_root()), as_overrides(arguments)
    values = plain(composer.compose(overrides), composer.root)
    return OmegaConf.to_yaml(values, resolve=resolve)
