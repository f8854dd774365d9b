"""The charts of a study. A colour always stands for a model; other settings get a pattern."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from gesturelab.evaluation.study import Study
from gesturelab.report.panels import CONTROLS, Panel, event_means, panels_of
from gesturelab.report.style import model_colours

Legends = dict[str, dict[str, Artist]]  # for each legend's title, its entries

CHART_IN = 2.0  # the least height
BAR_IN = 0.105
AXIS_IN = 0.8  # for a chart's title and its axis
GROUP_WIDTH = 0.8  # of the bars at one tick
NO_MODEL = "0.55"  # the grey of what belongs to no one model
AUROC = "unknown_auroc"
_HATCHES = ("", "/////", ".....", "xxxxx", "|||||", "\\\\\\\\\\")
_LINES = (("o", "-"), ("s", "--"), ("^", "-."), ("D", ":"), ("v", "-"), ("x", "--"))
_CONTROL_LINES = {
    "control_onset": {"color": "black", "linestyle": "-", "linewidth": 1.3},
    "control_length": {"color": "black", "linestyle": "--", "linewidth": 0.9},
    "chance": {"color": "0.4", "linestyle": ":", "linewidth": 0.9},
}
_EVENT_SCORES = {"event_precision": "precision", "event_recall": "recall", "event_f1": "F1"}
_ACCURACY_LABEL = "accuracy, %"


@dataclass(frozen=True)
class Chart:
    title: str
    metric: str
    height_in: float
    draw: Callable[[Axes], Legends]


def charts_of(study: Study, rows: pd.DataFrame) -> list[Chart]:
    """The accuracy on each panel, and then each further metric that a panel has."""
    colours = model_colours(rows["params.model"])
    if study.plot == "events":
        rows = event_means(rows)
        height = _bars_height(len(rows), len(_EVENT_SCORES))
        return [Chart("", "events", height, partial(_events, rows, colours))]
    charts, panels = [], panels_of(study, rows)
    for metric in ("accuracy", *study.also):
        for number, panel in enumerate(panels):
            profiles = json.loads(panel.runs["tags.profiles"].iloc[0] or "{}")
            height = CHART_IN
            if metric in profiles:
                draw = partial(_profile, profiles[metric], study.label(metric))
            elif not panel.has(metric) or _repeats(panel, panels[:number], metric):
                continue
            elif study.plot == "heatmap":
                draw = partial(_heatmap, study, panel, metric)
            elif study.plot == "curve":
                draw = partial(_curves, study, panel, metric, colours)
            else:
                draw = partial(_bars, study, panel, metric, colours)
                height = _bars_height(len(panel.xs), len(panel.series))
            charts.append(Chart(panel.title, metric, height, draw))
    return charts


def _repeats(panel: Panel, earlier: list[Panel], metric: str) -> bool:
    """Whether another split has shown the same values of a metric that no split changes."""
    others = (one.means(metric) for one in earlier if one.data == panel.data)
    return metric != "accuracy" and any(panel.means(metric).equals(one) for one in others)


def _bars_height(groups: int, bars: int) -> float:
    return max(CHART_IN, AXIS_IN + BAR_IN * groups * max(bars + 1, 2))


def _scores(panel: Panel, metric: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The means, and the ends of their intervals. Only the accuracy has one, and is in per cent."""
    if metric != "accuracy":
        means = panel.means(metric)
        return means, means, means
    mean, low, high = (100 * panel.means(f"accuracy{end}") for end in ("", "_low", "_high"))
    return mean, low, high


def _bars(
    study: Study, panel: Panel, metric: str, colours: Mapping[str, str], axes: Axes
) -> Legends:
    mean, low, high = _scores(panel, metric)
    at, width = np.arange(len(panel.xs)), GROUP_WIDTH / len(panel.series)
    patterns: dict[str, Artist] = {}
    for i, name in enumerate(panel.series):
        runs = panel.runs[panel.runs["series"] == name]
        hatch = "" if panel.has_a_series_for_each_model else _HATCHES[i % len(_HATCHES)]
        axes.barh(
            at + (i + 0.5) * width - GROUP_WIDTH / 2,
            mean[name],
            width,
            xerr=np.abs([mean[name] - low[name], high[name] - mean[name]]),
            color=[_colour(runs[runs["x"] == x], colours) for x in panel.xs],
            hatch=hatch,
            edgecolor="white",
            linewidth=0,
            error_kw={"linewidth": 0.7, "ecolor": "0.25"},
        )
        patterns[name] = Patch(facecolor=NO_MODEL, edgecolor="white", hatch=hatch)
    axes.set(yticks=at, yticklabels=panel.xs, ylim=(len(at) - 0.5, -0.5))
    axes.set(ylabel=study.label(panel.x_key), xlabel=study.label(metric))
    if metric == "accuracy":
        axes.set(xlim=(0, 102), xlabel=_ACCURACY_LABEL)
        for control, line in _CONTROL_LINES.items():
            axes.vlines(100 * panel.control(control), at - 0.5, at + 0.5, **line)  # type: ignore[arg-type]
    elif metric == AUROC:
        axes.set(xlim=(0, 1), xlabel=f"{study.label(metric)} (dotted: guessing)")
        axes.axvline(0.5, **_CONTROL_LINES["chance"])  # type: ignore[arg-type]
    return _legends(study, panel, metric, colours, patterns)


def _curves(
    study: Study, panel: Panel, metric: str, colours: Mapping[str, str], axes: Axes
) -> Legends:
    mean, low, high = _scores(panel, metric)
    at = np.arange(len(panel.xs))
    patterns: dict[str, Artist] = {}
    for i, name in enumerate(panel.series):
        colour = _colour(panel.runs[panel.runs["series"] == name], colours)
        marker, dashes = _LINES[0 if panel.has_a_series_for_each_model else i % len(_LINES)]
        (patterns[name],) = axes.plot(
            at, mean[name], color=colour, marker=marker, linestyle=dashes, markersize=3
        )
        axes.fill_between(at, low[name], high[name], color=colour, alpha=0.12, linewidth=0)
    axes.set(xticks=at, xticklabels=panel.xs)
    axes.set(xlabel=study.label(panel.x_key), ylabel=study.label(metric))
    if metric == "accuracy":
        axes.set(ylim=(0, 102), ylabel=_ACCURACY_LABEL)
        for control, line in _CONTROL_LINES.items():
            axes.hlines(100 * panel.control(control), at - 0.5, at + 0.5, **line)  # type: ignore[arg-type]
    else:
        axes.update_datalim([(0, 0)])  # or a tiny difference would fill the chart
        axes.autoscale_view()
    return _legends(study, panel, metric, colours, patterns)


def _heatmap(study: Study, panel: Panel, metric: str, axes: Axes) -> Legends:
    mean, low, high = (scores.to_numpy().T for scores in _scores(panel, metric))
    cells = axes.pcolormesh(mean, cmap="Greys", alpha=0.4)
    for row, column in np.argwhere(~np.isnan(mean)):
        text = f"{mean[row, column]:.3g}"
        if metric == "accuracy":
            text += f"\n({low[row, column]:.0f}-{high[row, column]:.0f})"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontsize="small")
    axes.set(xticks=np.arange(len(panel.xs)) + 0.5, xticklabels=panel.xs)
    axes.set(yticks=np.arange(len(panel.series)) + 0.5, yticklabels=panel.series)
    axes.set(xlabel=study.label(panel.x_key), ylabel=study.label(study.series or ""))
    label = study.label(metric)
    if metric == "accuracy":
        label = _ACCURACY_LABEL
        controls = (f"{title} {panel.control(key).mean():.0%}" for key, title in CONTROLS.items())
        axes.set_title(f"{axes.get_title()}\n{', '.join(controls)}", fontsize="medium")
    models = ", ".join(panel.runs["params.model"].unique())
    axes.figure.colorbar(cells, ax=axes, label=f"{models}: {label}")
    return {}


def _profile(values: list[float], label: str, axes: Axes) -> Legends:
    axes.bar(range(1, len(values) + 1), values, color=NO_MODEL)
    axes.set(xlabel="subcarrier, counted from 1", ylabel=label)
    return {}


def _events(runs: pd.DataFrame, colours: Mapping[str, str], axes: Axes) -> Legends:
    at, width = np.arange(len(runs)), GROUP_WIDTH / len(_EVENT_SCORES)
    patterns: dict[str, Artist] = {}
    for i, (key, title) in enumerate(_EVENT_SCORES.items()):
        axes.barh(
            at + (i + 0.5) * width - GROUP_WIDTH / 2,
            runs[f"metrics.{key}"],
            width,
            color=runs["params.model"].map(colours),
            hatch=_HATCHES[i],
            edgecolor="white",
            linewidth=0,
        )
        patterns[title] = Patch(facecolor=NO_MODEL, edgecolor="white", hatch=_HATCHES[i])
    names = (runs["data"].str.replace(" (", "\n(") + "\n" + runs["tags.point"]).str.strip()
    axes.set(yticks=at, yticklabels=names, ylim=(len(at) - 0.5, -0.5))
    axes.set(xlim=(0, 1), xlabel="score of the events")
    return {"model": _model_entries(runs, colours), "score": patterns}


def _colour(runs: pd.DataFrame, colours: Mapping[str, str]) -> str:
    models = runs["params.model"].unique()
    return colours[models[0]] if len(models) == 1 else NO_MODEL


def _model_entries(runs: pd.DataFrame, colours: Mapping[str, str]) -> dict[str, Artist]:
    return {name: Patch(color=colours[name]) for name in runs["params.model"].unique()}


def _legends(
    study: Study,
    panel: Panel,
    metric: str,
    colours: Mapping[str, str],
    patterns: dict[str, Artist],
) -> Legends:
    legends = {}
    if panel.x_key != "model":  # or else the axis names them
        legends["model"] = _model_entries(panel.runs, colours)
    names_only_models = set(panel.series) <= {"", *panel.runs["params.model"]}
    if not names_only_models:
        legends[study.label(study.series or "setting")] = patterns
    if metric == "accuracy":
        legends["controls"] = {
            CONTROLS[key]: Line2D([], [], **line)  # type: ignore[arg-type]
            for key, line in _CONTROL_LINES.items()
        }
    return legends
