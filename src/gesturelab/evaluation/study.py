"""A study: a short file in conf/study/ that says what to vary, and what a paper claims of it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import Field

from gesturelab.core.errors import InputError, error_context
from gesturelab.core.files import read_text
from gesturelab.core.project import conf_files
from gesturelab.core.settings import Section


class Claim(Section):
    """`better` and `worse` pick runs by their parameters, as "key=value key=value"."""

    says: str
    better: str
    worse: str
    expect: Literal["difference", "no difference"] = "difference"


class Study(Section):
    title: str
    grids: list[str] = Field(min_length=1)  # each holds the arguments of one sweep
    plot: Literal["bars", "curve", "heatmap", "table", "events"] = "bars"
    x: list[str] = Field(min_length=1)  # the first of these keys that varies is along the axis
    series: str | None = None  # a line, a colour, or the rows of a heat map
    also: tuple[str, ...] = ()  # further metrics or profiles to plot
    winner: bool = False  # whether the sweep chooses a setting, rather than a condition
    against: str | None = None  # a model with which each other one is compared
    claims: tuple[Claim, ...] = ()
    paper: str | None = None  # that makes the claims, if one does
    labels: dict[str, str] = Field(default_factory=dict)  # what to show for a key or a value

    def label(self, name: str) -> str:
        """Return a key or a value as figures and tables show it."""
        if name in ("null", "None"):  # as it is typed, and as it is logged
            return self.labels.get("null", "not set")
        return self.labels.get(name, name)

    def sweeps(self, overrides: Sequence[str]) -> list[list[str]]:
        """Return the grids with the user's arguments. A data set takes its own, or the first."""
        grids = [grid.split() for grid in self.grids]
        for dataset in (
            arg.removeprefix("dataset=") for arg in overrides if arg.startswith("dataset=")
        ):
            own = [
                grid for grid in grids if dataset in settings_of(grid).get("dataset", "").split(",")
            ]
            grids = own or grids[:1]
        return [["refit=false", *grid, *overrides] for grid in grids]


def settings_of(arguments: Sequence[str]) -> dict[str, str]:
    parts = (argument.partition("=") for argument in arguments)
    return {key.lstrip("+"): value for key, _, value in parts}


def point_settings(point: str) -> dict[str, str]:
    """Parse "key=value key=value", where a value may be quoted and hold spaces."""
    arguments = re.split(r"\s+(?=\+*[\w.]+=)", point.strip()) if point.strip() else []
    return {key: value.strip("'\"") for key, value in settings_of(arguments).items()}


def read_study(root: Path, name: str) -> Study:
    files = conf_files(root, "study")
    if name not in files:
        raise InputError(f"study={name}: there are only {', '.join(files)}")
    with error_context(files[name]):
        try:
            values: Any = yaml.safe_load(read_text(files[name]))
        except yaml.YAMLError as error:
            raise InputError(" ".join(str(error).split())) from None
        return Study.checked(values)
