"""The tables of a study, which the report, `export` and docs/results.md share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import pandas as pd

from gesturelab.evaluation.study import Study
from gesturelab.report.outputs import with_interval
from gesturelab.report.panels import CONTROLS, Panel, event_means, panels_of, seeds_sentence
from gesturelab.tracking.points import DECIMALS

Records = Sequence[Mapping[str, Any]]
CONTROLS_SENTENCE = (
    "The controls are the accuracy from the first 0.1 s alone, from the clip's length alone, "
    "and by chance."
)
EVENTS_SENTENCE = (
    "The events found in held-out streams. Runs that differ only in their gestures, their person "
    "or their seed are averaged."
)
_ACCURACY = ("accuracy", "accuracy_low", "accuracy_high")
_CLAIM_COLUMNS = {"says": "claim", "better": "first_accuracy", "worse": "second_accuracy"}
_EVENT_COLUMNS = {  # each metric's title and format
    "event_f1": ("F1", ".2f"),
    "event_precision": ("Precision", ".2f"),
    "event_recall": ("Recall", ".2f"),
    "false_alarms_per_minute": ("False alarms a minute", ".1f"),
    "unlearnt_fired": ("Other gestures that fire", ".0%"),
    "event_delay_s": ("Median delay, s", ".1f"),
    "events_within_1_s": ("Within 1 s", ".0%"),
    "accuracy": ("Accuracy on cut clips", ".1%"),
    **{key: (title, ".0%") for key, title in CONTROLS.items()},
}


@dataclass(frozen=True)
class Table:
    """
    Attributes:
        name: such as "scores" or "claims". It ends the name of an exported file.
        cells: as text. The first row is the header.
        records: the same as numbers, for a CSV file.
    """

    name: str
    caption: str
    cells: list[list[str]]
    records: Records


def study_tables(study: Study, rows: pd.DataFrame, found: Mapping[str, Records]) -> list[Table]:
    tables = []
    if found["claims"]:
        tables.append(_claims(study, found["claims"]))
    if found["winners"]:
        tables.append(_winners(found["winners"]))
    tables.append(_events(rows) if study.plot == "events" else _scores(study, rows))
    places = groupby(found.get("models", ()), lambda record: (record["data"], record["split"]))
    tables += [_models(number, list(records)) for number, (_, records) in enumerate(places, 1)]
    return tables


def _models(number: int, records: Records) -> Table:
    """Tabulate the models of one data set and split."""
    first = records[0]
    place, against = f"{first['data']}, {first['split']} split", first["against"]
    cells = [[place, "Accuracy", f"Less {against}'s", "p", "Training time", "Size"]]
    for record in records:
        gain, p_value = "", ""
        if "difference" in record:
            mean, low, high = (100 * record[f"difference{end}"] for end in ("", "_low", "_high"))
            gain, p_value = (
                f"{mean:+.1f} ({low:+.1f} to {high:+.1f})",
                f"{record['p_value_holm']:g}",
            )
        size = f"{record['model_mb']:g} MB" if record["model_mb"] else "-"
        time = f"{record['training_time_ratio']:g}×"
        cells.append([record["model"], f"{record['accuracy']:.1%}", gain, p_value, time, size])
    caption = (
        f"The difference from {against} is in points, with its uncorrected 95% interval. p is of a "
        "paired test, after Holm's correction. The time is that of fitting one fold to its "
        f"features, over {against}'s. The size is that of the saved model."
    )
    return Table(f"models-{number}", caption, cells, records)


def _scores(study: Study, rows: pd.DataFrame) -> Table:
    """A line for each data set, split and value along the axis, and a column for each series."""
    panels = panels_of(study, rows)
    series = list(dict.fromkeys(name for panel in panels for name in panel.series))
    x_title = " or ".join(dict.fromkeys(study.label(panel.x_key) for panel in panels))
    places = ["Data", "Split", x_title] if panels[0].split else ["Data", x_title]
    # With one series, there is room for the study's further metrics.
    further = [one for one in study.also if len(series) == 1 and panels[0].has(one)]
    titles = [*(_series_title(study, name) for name in series), *map(study.label, further)]
    cells = [[*places, *titles, *CONTROLS.values()]]
    records = []
    for panel in panels:
        for x in panel.xs:
            runs = panel.runs[panel.runs["x"] == x]
            means = {name: _mean(study, panel, some) for name, some in runs.groupby("series")}
            place = [part for part in (panel.data, panel.split) if part] + [x.replace("\n", ", ")]
            scores = [with_interval(means[name]) if name in means else "" for name in series]
            scores += [f"{runs[f'metrics.{one}'].mean():.2f}" for one in further]
            controls = [f"{runs[f'metrics.{key}'].mean():.0%}" for key in CONTROLS]
            cells.append([*place, *scores, *controls])
            records += [means[name] for name in series if name in means]
    caption = f"Accuracy, with its 95% interval. {seeds_sentence(panels)} {CONTROLS_SENTENCE}"
    return Table("scores", caption, cells, records)


def _series_title(study: Study, name: str) -> str:
    if study.series in (None, "model"):
        return name or "Accuracy"
    return f"{study.label(str(study.series))}: {name}"


def _mean(study: Study, panel: Panel, runs: pd.DataFrame) -> dict[str, Any]:
    """Of runs that differ only in their seed."""
    first = runs.iloc[0]
    record = {
        "data": panel.data,
        "split": first["params.split"],
        "model": first["params.model"],
        "setting": first["setting"],
        "seeds": runs["params.seed"].nunique(),
    }
    for metric in (*_ACCURACY, *CONTROLS, *study.also):
        mean = runs.get(f"metrics.{metric}", pd.Series(dtype=float)).mean()
        if not math.isnan(mean):
            record[metric] = round(mean, DECIMALS)
    return record


def _events(rows: pd.DataFrame) -> Table:
    """A line for each data set, split and model: the mean of its runs that spotted streams."""
    columns = {key: one for key, one in _EVENT_COLUMNS.items() if f"metrics.{key}" in rows}
    cells = [["Data", "Split", "Model", "Runs", *(title for title, _ in columns.values())]]
    records = []
    for _, run in event_means(rows).iterrows():
        place = {"data": run["data"], "split": run["params.split"], "model": run["params.model"]}
        scores = {key: run[f"metrics.{key}"] for key in columns}
        texts = [
            "-" if math.isnan(score) else format(score, columns[key][1])
            for key, score in scores.items()
        ]
        cells.append([*place.values(), str(run["runs"]), *texts])
        records.append(place | {"setting": run["tags.point"], "runs": run["runs"]} | scores)
    return Table("scores", f"{EVENTS_SENTENCE} {CONTROLS_SENTENCE}", cells, records)


def _claims(study: Study, claims: Records) -> Table:
    title = f"Claim of {study.paper}" if study.paper else "Claim"
    cells = [
        [
            title,
            "Verdict",
            "Data, split; model",
            "Accuracy",
            "Difference",
            "Mean over",
            "Best control",
        ]
    ]
    for claim in claims:
        difference = f"p = {claim['p_value']:g}"
        if "difference_low" in claim:  # 0.1.0 did not store it
            low, high = (100 * claim[f"difference_{end}"] for end in ("low", "high"))
            difference = f"{low:+.1f} to {high:+.1f}, {difference}"
        cells.append(
            [
                claim["says"],
                claim["verdict"],
                f"{claim['data']}, {claim['split']}; {claim['models']}",
                f"{claim['better']:.1%} against {claim['worse']:.1%}",
                difference,
                claim["mean_over"],
                f"{claim['best_control']:.0%}",
            ]
        )
    caption = (
        "Each claim is judged by a paired test at p < 0.05. The difference is a 95% interval, in "
        "points. The best control is the highest of the controls on either side."
    )
    records = [
        {_CLAIM_COLUMNS.get(key, key): value for key, value in one.items()} for one in claims
    ]
    return Table("claims", caption, cells, records)


def _winners(winners: Records) -> Table:
    header = ["Data", "Split", "Best setting", "Its accuracy", "Chosen without the test fold"]
    cells = [[*header, "Mean over", "Best control"]]
    for best in winners:
        cells.append(
            [
                best["data"],
                best["split"],
                best["setting"],
                f"{best['accuracy']:.1%}",
                f"{best['chosen_blind']:.1%}",
                best["mean_over"],
                f"{best['best_control']:.0%}",
            ]
        )
    caption = (
        "The best setting's own accuracy is too high, since the test data chose it. Report the "
        "next column, for which each fold's setting is chosen on the other folds."
    )
    return Table("best", caption, cells, winners)
