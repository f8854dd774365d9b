"""Hydra over one project: params.yaml, the project's conf/, and then gesturelab's own."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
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

VERSION_BASE = "1.3"
_PRIMARY = (
    "gesturelab"  # Hydra finds a primary config in no added folder, so this stored one names it
)
_NOT_IN_PARAMS = ("dataset", "model", "out", "refit", "spotting", "sensitivity", "cache_gb")
PATH_KEY = re.compile(
    r"out|dataset\.(path|exclude|tracker_model)|(?!dataset\.|model\.|hydra\.).*\.file"
)
_TEXT_KEY = re.compile(r"dataset\.(pattern|variable|time_column|columns\.\w+)")
# The columns of an index and the arguments of a class are not known beforehand.
_OPEN_KEY = re.compile(r"(dataset\.(where|columns|joints)|model\.(features|estimator))\.")


def read_params(root: Path) -> dict[str, Any]:
    """The project's params.yaml over gesturelab's, which supplies any key that it lacks."""
    params = OmegaConf.load(SHIPPED / "params.yaml")
    path = root / "params.yaml"
    if (root / "conf").is_dir() and path.is_file():
        try:
            own = OmegaConf.load(path)
            _check_sections(own, path)
            if OmegaConf.select(own, "experiments.datasets") is not None:
                params.experiments.datasets = {}  # the project's list replaces ours
            params = OmegaConf.merge(params, own)
        except (yaml.YAMLError, OmegaConfBaseException, TypeError, UnicodeError) as error:
            raise InputError(f"{path}: {' '.join(str(error).split())}") from None
    return OmegaConf.to_container(params)  # type: ignore[return-value]


def _check_sections(params: Any, path: Path) -> None:
    """conf/config.yaml comes after params.yaml, and would overrule these."""
    for key in _NOT_IN_PARAMS:
        if key in params:
            raise InputError(
                f"{path}: `{key}` has no effect there. Give it on the command line, or in a file "
                "of conf/model/ or conf/dataset/"
            )


def flat(values: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Nested values under dotted keys. A list of sections, such as a pipeline, is numbered."""
    found: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
            value = dict(enumerate(value))
        if isinstance(value, dict):
            found |= flat(value, f"{prefix}{key}.")
        else:
            found[f"{prefix}{key}"] = value
    return found


def as_overrides(arguments: Sequence[str]) -> list[str]:
    """What the user typed, quoted for Hydra's grammar, which rejects many paths and patterns."""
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
    """A value that Hydra takes as it is, with no sweep and no interpolation in it."""
    literal = re.sub(r"(\\*)\$\{", r"\1\1\\${", str(text))
    return QuotedString(literal, Quote.single).with_quotes()


def typed(value: Any) -> str:
    """As one would type it on the command line."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{typed(one)}" for key, one in value.items()) + "}"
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
        """The config of one run, with Hydra's own section."""
        try:
            with (
                self._own_hydra(),
                hydra.initialize_config_dir(str(self._folder), version_base=VERSION_BASE),
            ):
                return hydra.compose(
                    _PRIMARY, [self._search_path, *overrides], return_hydra_config=True
                )
        except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
            raise InputError(self._explained(error, overrides)) from None

    def with_method(self, config: DictConfig, overrides: Sequence[str]) -> DictConfig:
        """The config, composed again with the option of conf/method/ that it asks for.

        A defaults list cannot choose by values, such as `model.method` and `dataset.sensor`.
        """
        method, sensor = config.model.get("method"), config.dataset.get("sensor")
        if not (method and sensor):
            return config
        options = {name: name for name in conf_files(self.root, "method")}
        options |= {name: f"{sensor}/{name}" for name in conf_files(self.root, f"method/{sensor}")}
        if method not in options:
            raise InputError(f"model: {sensor} has no method {method!r}, only {', '.join(options)}")
        return self.compose([*overrides, f"method={quoted(options[method])}"])

    def main(self, task: Callable[[DictConfig], Any], arguments: Sequence[str]) -> None:
        """Run a task as a Hydra application that has been given this command line."""
        saved_argv, saved_setting = sys.argv, os.environ.get("HYDRA_FULL_ERROR", "")
        sys.argv = ["gesturelab", self._search_path, *arguments]
        os.environ["HYDRA_FULL_ERROR"] = "1"  # raise errors, where Hydra would print and exit
        try:
            with self._own_hydra():
                hydra.main(str(self._folder), _PRIMARY, VERSION_BASE)(task)()
        except (HydraException, OmegaConfBaseException) as error:
            raise InputError(_first_sentences(error)) from None
        finally:
            sys.argv, os.environ["HYDRA_FULL_ERROR"] = saved_argv, saved_setting

    @contextmanager
    def _own_hydra(self) -> Iterator[None]:
        """Hydra is global, and the caller may be a Hydra application too."""
        ConfigStore.instance().store("params", self._params)
        ConfigStore.instance().store(_PRIMARY, {"defaults": ["config", "_self_"]})
        callers = GlobalHydra.instance().hydra
        GlobalHydra.instance().clear()
        try:
            yield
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
            close = get_close_matches(found[1], [*keys, "dataset", "model", "split", "study"], 1)
            return f"{found[1]}: no such key" + "".join(f"; did you mean {key}?" for key in close)
        if found := re.match(
            r"Ambiguous value for argument '(.*?)'|Sweep parameters '(.*?)'", str(error)
        ):
            return f"{found[1] or found[2]}: several values need -m, for a sweep"
        return f"{' '.join(overrides)}: {_first_sentences(error)}"


def _first_sentences(error: Exception) -> str:
    return " ".join(str(error).split("See http")[0].split())
