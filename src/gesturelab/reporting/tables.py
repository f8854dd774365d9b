"""The tables that the report and docs/results.md share, as rows of text."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from gesturelab.reporting.findings import with_points
from gesturelab.reporting.outputs import with_interval

Table = list[list[str]]  # the first row is the header
_EVENT_COLUMNS = {  # each metric's title and format
    "accuracy": ("Accuracy on cut clips", ".1%"),
    "event_precision": ("Precision", ".2f"),
    "event_recall": ("Recall", ".2f"),
    "event_f1": ("F1", ".2f"),
    "false_alarms_per_minute": ("False alarms a minute", ".1f"),
    "event_delay_s": ("Median delay, s", ".1f"),
    "events_within_1_s": ("Within 1 s", ".0%"),
}


def leaderboard(rows: pd.DataFrame) -> Table:
    """A line for each data set and split, and a column for each model."""
    rows = with_points(rows).rename(columns=lambda name: name.removeprefix("metrics."))
    extra = rows["setting"].str.replace(r"(^|\s)(model|split|split\.shots)=\S+", "", regex=True)
    rows["protocol"] = (rows["params.split"] + " " + extra.str.strip()).str.strip()
    models = list(rows["params.model"].unique())
    controls = {"chance": "Chance", "control_onset": "First 0.1 s", "control_length": "Length"}
    table = [["Data", "Split", *models, *controls.values()]]
    for (data, protocol), runs in rows.groupby(["data", "protocol"], sort=False):
        means = runs.groupby("params.model").mean(numeric_only=True)
        cells = [with_interval(means.loc[m].to_dict()) if m in means.index else "" for m in models]
        table.append(
            [str(data), str(protocol), *cells, *(f"{runs[k].mean():.0%}" for k in controls)]
        )
    return table


def events(rows: pd.DataFrame) -> Table:
    """A line for each run that spotted streams."""
    table = [["Data", "Split", *(title for title, _ in _EVENT_COLUMNS.values())]]
    for run in with_points(rows).to_dict("records"):
        cells = [
            format(run.get(f"metrics.{key}", math.nan), form)
            for key, (_, form) in _EVENT_COLUMNS.items()
        ]
        table.append([run["data"], run["params.split"], *cells])
    return table


OVERVIEWS = {"table": leaderboard, "events": events}  # by a study's `plot`


def claims(found: Sequence[Mapping[str, Any]]) -> Table:
    return [["The paper's claim", "Data", "Measured", "p", "Verdict"]] + [
        [
            c["says"],
            c["data"],
            f"{c['better']:.1%} against {c['worse']:.1%}",
            f"{c['p_value']:g}",
            c["verdict"],
        ]
        for c in found
    ]


def winners(found: Sequence[Mapping[str, Any]]) -> Table:
    return [["Data", "Best setting", "Its accuracy", "Chosen without the test fold"]] + [
        [w["data"], w["setting"], f"{w['accuracy']:.1%}", f"{w['chosen_blind']:.1%}"] for w in found
    ]


def study_tables(plot: str, rows: pd.DataFrame, found: Mapping[str, Any]) -> list[Table]:
    tables = [claims(found["claims"]), winners(found["winners"])]
    if plot in OVERVIEWS:
        tables.insert(0, OVERVIEWS[plot](rows))
    return [table for table in tables if len(table) > 1]
