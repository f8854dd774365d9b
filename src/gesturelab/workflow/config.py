"""From a composed config to a checked experiment."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from gesturelab.core.composer import Composer, as_overrides
from gesturelab.core.errors import InputError
from gesturelab.core.project import find_root
from gesturelab.core.user_code import is_user_module, use_project
from gesturelab.recognition.config import plain, recipe_of, references, resolved
from gesturelab.sensors import BUILT_IN
from gesturelab.workflow.experiment import Config, Experiment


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
    composer = Composer(root)
    config = composer.compose(overrides)
    if config.hydra.sweeper.get("params"):
        raise InputError("hydra.sweeper.params needs -m, for a sweep")
    return experiment_of(composer, config, overrides)


def experiment_of(composer: Composer, composed: DictConfig, overrides: Sequence[str]) -> Experiment:
    """Check a config, and build its model once to check that too."""
    root = composer.root
    use_project(root)
    unresolved = plain(composer.with_method(composed, overrides))
    values = resolved(unresolved, root)
    own = _own_sections(values, unresolved, root)
    config = Config.checked({key: values[key] for key in values if key in Config.model_fields})
    if config.out and Path(config.out).is_file():
        raise InputError(f"out={config.out}: a file is in the way")
    recipe = recipe_of(values)
    _check_overrides(overrides, config, recipe.sensor.name)
    recipe.extractors()
    recipe.build()
    return Experiment(root, config, recipe, own, references(unresolved))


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
    composer, overrides = Composer(find_root()), as_overrides(arguments)
    values = plain(composer.with_method(composer.compose(overrides), overrides))
    return OmegaConf.to_yaml(values, resolve=resolve)
