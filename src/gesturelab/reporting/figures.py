"""A study's figure: a panel for each data set, and one for each further metric."""

import json
import re

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from gesturelab.evaluation.study import Study
from gesturelab.reporting.findings import value_of, with_points
from gesturelab.reporting.style import png, styled

_ACCURACY = ["metrics.accuracy", "metrics.accuracy_low", "metrics.accuracy_high"]
_EVENT_SCORES = {"event_precision": "precision", "event_recall": "recall", "event_f1": "F1"}


def study_figure(study: Study, rows: pd.DataFrame) -> bytes:
    if study.plot == "events":
        return _events_figure(with_points(rows))
    panels = [
        (data, runs, name)
        for name in ("accuracy", *study.also)
        for data, runs in with_points(rows).groupby("data", sort=True)
        if name in _profiles(runs) or runs.get(f"metrics.{name}", pd.Series()).notna().any()
    ]
    columns = min(len(panels), 2 if len(panels) == 4 else 3)
    lines = -(-len(panels) // columns)
    with styled(min(11, 8 * columns), 3.2 * lines + 0.3) as figure:
        legend: dict[str, Artist] = {}
        for number, (data, runs, name) in enumerate(panels, 1):
            axes = figure.add_subplot(lines, columns, number, title=str(data), ylabel=name)
            if profile := _profiles(runs).get(name):
                axes.bar(range(1, len(profile) + 1), profile, color="0.5")
            else:
                _panel(axes, study, runs, name)
            handles, labels = axes.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
        if legend:
            figure.legend(legend.values(), list(legend), loc="outside lower center", ncols=6)
        return png(figure)


def _events_figure(rows: pd.DataFrame) -> bytes:
    at, width = np.arange(len(rows)), 0.8 / len(_EVENT_SCORES)
    with styled() as figure:
        axes = figure.add_subplot(ylim=(0, 1), ylabel="events")
        for i, (key, title) in enumerate(_EVENT_SCORES.items()):
            axes.bar(at + (i + 0.5) * width - 0.4, rows[f"metrics.{key}"], width, label=title)
        axes.set_xticks(at, rows["data"].str.replace(" (", "\n("))
        figure.legend(title="score", loc="outside right center")
        return png(figure)


def _profiles(runs: pd.DataFrame) -> dict[str, list[float]]:
    return json.loads(runs["tags.profiles"].iloc[0] or "{}")


def _order(values: pd.Series) -> list[str]:
    """Numbers by size, and names as the study lists them."""
    names = list(values.unique())
    numbers = pd.to_numeric(pd.Series(names).replace("null", "inf"), errors="coerce")
    return [names[i] for i in np.argsort(numbers)] if numbers.notna().all() else names


def _panel(axes: Axes, study: Study, runs: pd.DataFrame, metric: str) -> None:
    """Seeds are averaged, and so are the ends of their 95% intervals."""
    key = next((key for key in study.x if value_of(runs, key).nunique() > 1), study.x[0])
    x, series = value_of(runs, key), value_of(runs, study.series or "")
    if "seed" not in (key, study.series):  # whatever else varies must not be averaged away
        pattern = rf"(^|\s)({re.escape(key)}|{re.escape(study.series or key)})=\S+"
        rest = runs["setting"].str.replace(pattern, "", regex=True).str.strip()
        x = (
            (x + "\n" + rest.str.replace(r"\S+\.(?=\w+=)", "", regex=True)).str.strip()
            if rest.nunique() > 1
            else x
        )
    xs, names = _order(x), _order(series)
    columns = _ACCURACY if metric == "accuracy" else [f"metrics.{metric}"] * 3
    means = pd.DataFrame(runs[columns].to_numpy(float), runs.index).groupby([series, x]).mean()
    grid = means.reindex(pd.MultiIndex.from_product([names, xs])).to_numpy()
    grid = grid.reshape(len(names), len(xs), 3) * (100 if metric == "accuracy" else 1)
    at = np.arange(len(xs))
    crowded = sum(max(map(len, re.split("[,\n]", name))) for name in xs) > 30 and "," not in xs[-1]
    axes.set_xticks(
        at,
        [name.replace(",", ",\n") for name in xs],
        rotation=20 * crowded,
        ha="right" if crowded else "center",
    )
    axes.set_xlabel(key)
    if study.plot == "heatmap":
        axes.imshow(grid[..., 0], cmap="Blues", aspect="auto", origin="lower", alpha=0.6)
        axes.set(yticks=range(len(names)), yticklabels=names, ylabel=study.series)
        for i, j in np.argwhere(~np.isnan(grid[..., 0])):
            axes.text(
                j, i, "{:.1f}%\n({:.0f}-{:.0f})".format(*grid[i, j]), ha="center", va="center"
            )
        return
    for i, (name, (mean, low, high)) in enumerate(zip(names, grid.swapaxes(1, 2), strict=True)):
        if study.plot == "curve":
            (line,) = axes.plot(at, mean, marker="o", markersize=3, label=name)
            axes.fill_between(at, low, high, color=line.get_color(), alpha=0.13, linewidth=0)
        else:
            width = 0.8 / len(names)
            error = np.abs([mean - low, high - mean]) if metric == "accuracy" else None
            style = {"linewidth": 0.8, "ecolor": "0.25"}
            axes.bar(
                at + (i + 0.5) * width - 0.4, mean, width, yerr=error, label=name, error_kw=style
            )
    if metric == "accuracy":
        axes.axhline(
            100 * runs["metrics.chance"].mean(), color="0.3", linestyle=":", label="chance"
        )
        axes.set(ylim=(0, 102), ylabel="accuracy, % (95% interval)")
