"""From params.yaml, conf/ and `key=value` arguments to a checked experiment."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import hydra.version
import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_store import ConfigStore
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gesturelab.base.errors import InputError
from gesturelab.base.params import read_params
from gesturelab.base.project import SHIPPED, conf_files, find_root
from gesturelab.sensors import sensor_names
from gesturelab.workflow.experiment import Experiment, flat

_PATH_KEY = re.compile(r"out|.*\.(path|file)")


class Composer:
    """Hydra over one project. Paths bypass its grammar, which rejects many that people have."""

    def __init__(self, root: Path, arguments: Sequence[str] = ()) -> None:
        self.root, self.paths, self.overrides = root, {}, []
        for argument in arguments:
            key, is_set, value = argument.partition("=")
            if not is_set:
                raise InputError(f"{argument}: expected key=value")
            if _PATH_KEY.fullmatch(key) and value != "null":
                unquoted = re.sub(r"""^(['"])(.*)\1$""", r"\2", value)
                self.paths[key] = str(Path(unquoted).expanduser().absolute())
            else:
                self.overrides.append(argument)
        hydra.version.setbase("1.3")
        setup_globals()
        ConfigStore.instance().store("params", read_params(root))
        search = create_config_search_path(str(SHIPPED / "conf"))
        if (root / "conf").is_dir():
            search.prepend("project", str(root / "conf"))
        self.loader = ConfigLoaderImpl(search)

    def compose(self, overrides: Sequence[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        try:
            return self.loader.load_configuration("config", for_loader(overrides), mode)
        except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
            raise InputError(self._explained(error, overrides)) from None

    def experiment(self, overrides: Sequence[str]) -> Experiment:
        experiment = checked(self.compose(overrides), self.root, self.paths)
        sensor = experiment.recipe.sensor.name
        for override in (*overrides, *self.paths):
            section, _, rest = override.lstrip("+~").partition(".")
            if section in sensor_names() and section != sensor:
                raise InputError(
                    f"{override}: the data set is {sensor}, so this would change nothing"
                )
            if rest.startswith("simulator.") and experiment.config.dataset.source != "simulated":
                raise InputError(f"{override}: the data set is not simulated")
        return experiment

    def _explained(self, error: Exception, overrides: Sequence[str]) -> str:
        if isinstance(error, MissingConfigException) and error.missing_cfg_file:
            group, _, name = error.missing_cfg_file.rpartition("/")
            options = ", ".join(error.options or conf_files(self.root, group))
            hint = "; split.by=COLUMN holds out any column" if group == "split" else ""
            return f"{group}={name}: there are only {options}{hint}"
        if found := re.match(r"Could not override '(.*?)'", str(error)):
            keys = flat({k: v for k, v in plain(self.compose([])).items() if k != "hydra"})
            close = get_close_matches(found[1], [*keys, "dataset", "model", "split", "study"], 1)
            return f"{found[1]}: no such key" + "".join(f"; did you mean {key}?" for key in close)
        if found := re.match(r"Ambiguous value for argument '(.*?)'", str(error)):
            return f"{found[1]}: several values need -m, for a sweep"
        return f"{' '.join(overrides)}: {' '.join(str(error).split('See http')[0].split())}"


def for_loader(overrides: Sequence[str]) -> list[str]:
    """The columns of an index are not known beforehand, so Hydra is told to add them."""
    return [re.sub(r"^(?=dataset\.where\.)", "++", one) for one in overrides]


def plain(config: DictConfig) -> dict[str, Any]:
    return OmegaConf.to_container(config)  # type: ignore[return-value]


def checked(config: DictConfig, root: Path, paths: Mapping[str, str]) -> Experiment:
    """Paths typed as arguments start from the current folder, and those in files from the root."""
    try:
        values = plain(
            OmegaConf.masked_copy(config, [str(k) for k in config if k not in ("hydra", "point")])
        )
        resolved = OmegaConf.create(values)
        OmegaConf.resolve(resolved)
    except OmegaConfBaseException as error:
        raise InputError(" ".join(str(error).split())) from None
    values, unused = plain(resolved), dict(paths)
    for key, section, name in _leaves(values):
        if key in unused:
            section[name] = unused.pop(key)
        elif _PATH_KEY.fullmatch(key) and section[name] is not None:
            section[name] = os.path.relpath(root / str(section[name]))
    if unused:
        raise InputError(f"{min(unused)}: no such key")
    return Experiment.of(values, root)


def _leaves(section: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, Any], str]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", section, name


def read_experiment(*arguments: str) -> Experiment:
    """The experiment that `gesturelab run` would run with these arguments."""
    composer = Composer(find_root(), arguments)
    return composer.experiment(composer.overrides)
