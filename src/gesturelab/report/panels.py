"""A study's runs, arranged for its figures and tables: a panel for each data set and split."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from gesturelab.evaluation.study import Study, point_settings
from gesturelab.tracking.points import SPLIT_KEYS, grouped, value_of, without

CONTROLS = {"control_onset": "First 0.1 s", "control_length": "Length", "chance": "Chance"}
REPEATS = ("split.gestures", "dataset.where.person", "seed")


@dataclass(frozen=True)
class Panel:
    """Runs that share a data set and, unless an axis shows it, a split.

    Attributes:
        split: empty if an axis shows it.
        x_key: the setting along the axis.
        runs: with the columns `x` and `series`. Runs that share both differ only in their seed.
    """

    data: str
    split: str
    x_key: str
    runs: pd.DataFrame

    @property
    def title(self) -> str:
        return f"{self.data}, {self.split} split" if self.split else self.data

    @property
    def xs(self) -> list[str]:
        return _in_order(self.runs["x"])

    @property
    def series(self) -> list[str]:
        return _in_order(self.runs["series"])

    @property
    def has_a_series_for_each_model(self) -> bool:
        """Whether the models' colours are enough to tell the series apart."""
        pairs = self.runs[["series", "params.model"]].drop_duplicates()
        return len(pairs) == len(self.series) == pairs["params.model"].nunique()

    def has(self, metric: str) -> bool:
        return bool(self.runs.get(f"metrics.{metric}", pd.Series()).notna().any())

    def means(self, metric: str) -> pd.DataFrame:
        """The mean over seeds, with a row for each of `xs` and a column for each of `series`."""
        means = self.runs.groupby(["x", "series"])[f"metrics.{metric}"].mean()
        return means.unstack().reindex(index=self.xs, columns=self.series)

    def control(self, name: str) -> pd.Series:
        """For each of `xs`. A control does not depend on the model."""
        return self.means(name).mean(axis="columns")


def panels_of(study: Study, rows: pd.DataFrame) -> list[Panel]:
    shows_split = not SPLIT_KEYS.isdisjoint([*study.x, study.series])
    panels = []
    for data, split, runs in grouped(rows, by_split=not shows_split):
        varied = (key for key in study.x if value_of(runs, key).nunique() > 1)
        x_key = next(varied, study.x[0])
        shown = {x_key, study.series or x_key}
        if split or "split" in shown:
            shown |= SPLIT_KEYS
        x = _shown_values(study, runs, x_key)
        series = _shown_values(study, runs, study.series or "")
        rest = runs["setting"].map(lambda setting, shown=shown: without(setting, shown))
        if rest.nunique() > 1:  # whatever else varies must not be averaged away
            rest = _relabelled(rest, lambda setting: _shown_setting(study, setting))
            if study.plot == "curve":  # a line must not join different settings
                series = (series + ", " + rest).str.strip(", ")
            else:
                x = (x + "\n" + rest).str.strip()
        panels.append(Panel(data, split, x_key, runs.assign(x=x, series=series)))
    return panels


def event_means(rows: pd.DataFrame) -> pd.DataFrame:
    """Average the runs that repeat one trial. Their number is in the column `runs`."""
    points = [without(point, REPEATS) for point in rows["tags.point"]]
    keys = ["data", "params.split", "params.model", "tags.point"]
    groups = rows.assign(**{"tags.point": points}).groupby(keys, sort=False)
    metrics = [column for column in rows if column.startswith("metrics.")]
    return groups[metrics].mean().assign(runs=groups.size()).reset_index()


def seeds_sentence(panels: Iterable[Panel]) -> str:
    """Says so if scores are means."""
    counts: set[int] = set()
    for panel in panels:
        counts.update(panel.runs.groupby(["x", "series"])["params.seed"].nunique())
    if max(counts) == 1:
        return "Each score is from one run."
    if len(counts) == 1:
        return f"Each score is the mean over {max(counts)} seeds."
    return f"Each score is the mean over {min(counts)} to {max(counts)} seeds."


def _shown_values(study: Study, runs: pd.DataFrame, key: str) -> pd.Series:
    if key == "split":  # its title says what `auto` came to
        return runs["params.split"]
    return _relabelled(value_of(runs, key), study.label)


def _relabelled(values: pd.Series, label: Callable[[str], str]) -> pd.Series:
    """Unless two values would get the same label, and be taken for one."""
    labels = values.map(label)
    return labels if labels.nunique() == values.nunique() else values


def _shown_setting(study: Study, setting: str) -> str:
    return " ".join(
        study.labels.get(f"{key}={value}", f"{key.rpartition('.')[2]}={study.label(value)}")
        for key, value in point_settings(setting).items()
    )


def _in_order(values: pd.Series) -> list[str]:
    """Numbers by size, and then names as the study lists them."""
    names = pd.Series(values.unique())
    sizes = pd.to_numeric(names, errors="coerce")
    return names[sizes.sort_values(kind="stable", na_position="last").index].tolist()
