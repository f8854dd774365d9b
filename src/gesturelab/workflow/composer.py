"""Hydra over one project: params.yaml, the project's conf/, and then gesturelab's own."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gesturelab.core.errors import InputError
from gesturelab.core.project import SHIPPED, conf_files
from gesturelab.model.config import PATH_KEY, flat, no_such_key, read_params

VERSION_BASE = "1.3"
# Hydra finds a primary config in no added folder, so this stored one names it.
_PRIMARY = "gesturelab"
_TEXT_KEY = re.compile(r"dataset\.(pattern|variable|time_column|columns\.\w+)")
# The columns of an index and the arguments of a class are not known beforehand.
_OPEN_KEY = re.compile(r"(dataset\.(where|columns|joints)|model\.(features|estimator))\.")


def as_overrides(arguments: Sequence[str]) -> list[str]:
    """Quote what the user typed for Hydra's grammar, which rejects many paths and patterns."""
    overrides = []
    for argument in arguments:
        key, is_set, value = argument.partition("=")
        if not is_set and not key.startswith("~"):
            raise InputError(f"{argument}: expected key=value")
        unquoted = re.sub(r"""^(['"])(.*)\1$""", r"\2", value)
        if (swept := key.lstrip("+").removeprefix("hydra.sweeper.params.")) != key.lstrip("+"):
            key, value = swept, unquoted  # Hydra would take the dots in that key for nesting
        elif PATH_KEY.fullmatch(key) and value != "null":
            value = quoted(Path(unquoted).expanduser().absolute())
        elif _TEXT_KEY.fullmatch(key) and value != "null":
            value = quoted(unquoted)
        key = f"++{key}" if _OPEN_KEY.match(key) else key
        overrides.append(f"{key}{is_set}{value}")
    return overrides


def quoted(text: str | Path) -> str:
    """Quote a value so that Hydra takes it as it is, with no sweep and no interpolation in it."""
    literal = re.sub(r"(\\*)\$\{", r"\1\1\\${", str(text))
    return QuotedString(literal, Quote.single).with_quotes()


def typed(value: Any) -> str:
    """Write a value as it would be typed on the command line."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{typed(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(typed, value))}]"
    if isinstance(value, Path) or (isinstance(value, str) and not value.isidentifier()):
        return quoted(value)
    return "null" if value is None else str(value)


class Composer:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._params = read_params(root)
        self._folder = root / "conf" if (root / "conf").is_dir() else SHIPPED / "conf"
        self._search_path = f"hydra.searchpath=[{quoted('file://' + str(SHIPPED / 'conf'))}]"

    def compose(self, overrides: Sequence[str]) -> DictConfig:
        """Compose the config of one run, with Hydra's own section."""
        arguments = [self._search_path, *overrides]
        try:
            with self._own_hydra():
                return hydra.compose(_PRIMARY, arguments, return_hydra_config=True)
        except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
            raise InputError(self._explained(error, overrides)) from None

    def multirun(self, task: Callable[[DictConfig], Any], overrides: Sequence[str]) -> None:
        """Let Hydra's sweeper and launcher call a task with each config of a sweep."""
        arguments = [self._search_path, *overrides]
        try:
            with self._own_hydra() as application:
                application.multirun(_PRIMARY, task, arguments, with_log_configuration=False)
        except (HydraException, OmegaConfBaseException) as error:
            raise InputError(_first_sentences(error)) from None

    def show(self, overrides: Sequence[str], part: str, package: str | None, resolve: bool) -> None:
        """Print a part of the config, as Hydra's `--cfg` does."""
        self.compose(overrides)  # which explains a mistake
        with self._own_hydra() as application:
            application.show_cfg(_PRIMARY, [self._search_path, *overrides], part, package, resolve)

    @contextmanager
    def _own_hydra(self) -> Iterator[Any]:
        """Hydra is global, and the caller may be a Hydra application too."""
        ConfigStore.instance().store("params", self._params)
        ConfigStore.instance().store(_PRIMARY, {"defaults": ["config", "_self_"]})
        callers = GlobalHydra.instance().hydra
        GlobalHydra.instance().clear()
        try:
            with hydra.initialize_config_dir(str(self._folder), "gesturelab", VERSION_BASE):
                yield GlobalHydra.instance().hydra
        finally:
            GlobalHydra.instance().clear()
            if callers is not None:
                GlobalHydra.instance().initialize(callers)

    def _explained(self, error: Exception, overrides: Sequence[str]) -> str:
        if isinstance(error, MissingConfigException) and error.missing_cfg_file:
            group, _, name = error.missing_cfg_file.rpartition("/")
            options = ", ".join(error.options or conf_files(self.root, group))
            hint = "; split.by=COLUMN holds out any column" if group == "split" else ""
            return f"{group}={name}: there are only {options}{hint}"
        if found := re.match(r"Could not override '(.*?)'", str(error)):
            values: Any = OmegaConf.to_container(self.compose([]))
            keys = flat({key: value for key, value in values.items() if key != "hydra"})
            return no_such_key(found[1], [*keys, "dataset", "model", "split", "study"])
        if found := re.match(
            r"Ambiguous value for argument '(.*?)'|Sweep parameters '(.*?)'", str(error)
        ):
            return f"{found[1] or found[2]}: several values need -m, for a sweep"
        return f"{' '.join(overrides)}: {_first_sentences(error)}"


def _first_sentences(error: Exception) -> str:
    return " ".join(str(error).split("See http")[0].split())
