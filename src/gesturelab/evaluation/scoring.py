"""From a model's answers to its predictions and metrics, for folds and for a saved model alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from gesturelab.core.errors import InputError
from gesturelab.data.index import name_of, natural
from gesturelab.evaluation.controls import control_notes, controls
from gesturelab.evaluation.events import event_metrics, stream_notes
from gesturelab.evaluation.folds import FoldResult
from gesturelab.evaluation.metrics import (
    FEWEST_GROUPS,
    accuracy_by,
    calibration_error,
    direction,
    scores,
)
from gesturelab.evaluation.notes import near_copies, reading_notes, split_notes
from gesturelab.evaluation.splits import Split
from gesturelab.evaluation.splitters import Fold
from gesturelab.features.survey import Survey

PredictionRow = dict[str, Any]


class Scores(NamedTuple):
    metrics: dict[str, Any]  # as in metrics.json
    predictions: list[PredictionRow]  # as in predictions.csv


def score_split(survey: Survey, split: Split, results: Sequence[FoldResult]) -> Scores:
    """Return the scores that any model has, and those that depend on the split."""
    folds = [result.fold for result in results]
    units = _interval_units(survey, split, folds)
    metrics, predictions = score_results(survey, results, units, not split.hides_gestures)
    metrics |= controls(survey, folds, only_learnt=split.hides_gestures)
    metrics |= {"split": split.title, "held_out": _held_out(survey, split, folds, predictions)}
    if "person" in split.columns and survey.dataset.other_reading:
        metrics["other_reading"] = survey.dataset.other_reading
    metrics |= _training_sizes(survey, folds)
    notes = [
        *control_notes(metrics, survey.begins_in_motion),
        *metrics["notes"],
        *split_notes(survey, split, folds, predictions),
    ]
    return Scores(metrics | {"notes": notes}, predictions)


def _training_sizes(survey: Survey, folds: Sequence[Fold]) -> dict[str, float]:
    """Return on how many people and recordings a fold trains, on average."""
    people = [{survey.rows[i].get("person") for i in fold.train} - {None, ""} for fold in folds]
    return {
        "train_people": float(np.mean(list(map(len, people)))),
        "train_recordings": float(np.mean([len(fold.train) for fold in folds])),
    }


def _interval_units(survey: Survey, split: Split, folds: Sequence[Fold]) -> list[str]:
    """Return the held-out group or, if one is tested, the person. A take's copies count as one."""
    rows = survey.rows
    is_single = split.columns == ["part"] or (split.held_out == "last" and not split.names_values)
    if split.columns and not is_single:
        return [row[split.columns[-1]] for row in rows]
    if split.columns and len({rows[i].get("person") for i in folds[0].test}) > 1:
        return [row.get("person", "") for row in rows]
    if split.by == "clusters":
        fold_of = {i: fold.name for fold in folds for i in fold.test.tolist()}
        return [f"{row['label']} {fold_of.get(i)}" for i, row in enumerate(rows)]
    if len(set(survey.families)) < len(rows):
        return [name_of(rows[first]) for first in survey.families]
    return [""] * len(rows)


def _held_out(
    survey: Survey, split: Split, folds: Sequence[Fold], predictions: list[PredictionRow]
) -> dict[str, dict[str, float]]:
    """Return the accuracy on each value of each column that was held out."""
    scored = np.array([row["scored"] for row in predictions])
    correct = np.array([row["label"] == row["predicted"] for row in predictions])[scored]
    tested = np.concatenate([fold.test for fold in folds])[scored]
    return {
        name: accuracy_by(correct, np.array([survey.rows[i][name] for i in tested]))
        for name in split.columns
    }


def score_results(
    survey: Survey, results: Sequence[FoldResult], units: Sequence[str], score_unlearnt: bool
) -> Scores:
    """Score the answers of some folds.

    Args:
        units: for each example, its unit of the interval, such as its person.
        score_unlearnt: whether a recording of a label that was not learnt counts, as an error.
    """
    dataset = survey.dataset
    predictions = [
        row for result in results for row in _rows(survey, result, units, score_unlearnt)
    ]
    metrics: dict[str, Any] = metrics_of(predictions) | _further_scores(survey, results)
    metrics |= {
        "chance": float(np.mean([1 / len(result.learnt) for result in results])),
        "held_out": {},
        "recordings": int(survey.is_gesture.sum()),
        "gestures": len(set(survey.labels[survey.is_gesture])),
        "people": len({row.get("person") for row in survey.rows} - {None, ""}),
        "dataset": dataset.name,
        "simulated": dataset.simulated,
        "data_digest": survey.digest,
        "unusable": survey.unusable,
        "duplicates": survey.duplicates,
        "near_copies": near_copies(survey),
        "notes": reading_notes(survey),
    }
    if dataset.class_names:
        metrics["class_names"] = dict(dataset.class_names)
    if dataset.holds_video:
        metrics["untracked_share"] = survey.untracked_share
    if "directions" in metrics:
        metrics["notes"].append(
            f"With so few groups ({', '.join(metrics['directions'])}), the intervals cover other "
            "recordings of those, and not another person, room or day."
        )
    if streams := [stream for result in results for stream in result.streams]:
        metrics |= event_metrics(streams)
        metrics["notes"] += stream_notes(streams)
    return Scores(metrics, predictions)


def _rows(
    survey: Survey, result: FoldResult, units: Sequence[str], score_unlearnt: bool
) -> list[PredictionRow]:
    rows = []
    for i, answer in zip(result.fold.test.tolist(), result.answers, strict=True):
        row = survey.rows[i]
        rows.append(
            {
                "file": name_of(row),
                "label": row["label"],
                "predicted": answer.label,
                "confidence": round(answer.confidence, 4),
                "familiarity": round(answer.familiarity, 4),
                "learnt": row["label"] in result.learnt,
                "scored": row["label"] in result.learnt or score_unlearnt,
                "person": row.get("person", ""),
                "fold": result.fold.name,
                "group": units[i],
                "content": survey.info[survey.members[i][0]].digest[:16],
            }
        )
    return rows


def _further_scores(survey: Survey, results: Sequence[FoldResult]) -> dict[str, float]:
    """Return the share of learnt gestures called unknown, and the accuracy long after the shots."""
    unknown, late = [], []
    for result in results:
        last_third = set(result.fold.last_third.tolist())
        for i, answer in zip(result.fold.test.tolist(), result.answers, strict=True):
            if survey.labels[i] in result.learnt:
                unknown.append(answer.unknown)
                late += [answer.label == survey.labels[i]] if i in last_third else []
    found = {"accuracy_last_third": late}
    if all(result.has_threshold for result in results):
        found["unknown_share"] = unknown
    return {name: float(np.mean(values)) for name, values in found.items() if values}


def metrics_of(predictions: Sequence[PredictionRow]) -> dict[str, Any]:
    """Rows that are not scored count toward `unknown_auroc` alone."""
    table = {key: np.array([row[key] for row in predictions]) for key in predictions[0]}
    if not table["learnt"].any():
        raise InputError(
            "no tested gesture has a recording to train on: "
            "record each gesture in more groups, or choose another split"
        )
    found = {} if table["scored"].all() else _unknown_auroc(table)
    table = {key: values[table["scored"]] for key, values in table.items()}
    correct = table["label"] == table["predicted"]
    found["calibration_error"] = calibration_error(correct, table["confidence"])
    found["per_person"] = accuracy_by(correct, table["person"]) if any(table["person"]) else {}
    found["per_fold"] = accuracy_by(correct, table["fold"])
    if len(set(table["group"])) < FEWEST_GROUPS and all(table["group"]):
        names = sorted(set(table["group"].tolist()), key=natural)
        found["directions"] = {name: direction(correct[table["group"] == name]) for name in names}
    return scores(table["label"], table["predicted"], table["group"]) | found


def _unknown_auroc(table: dict[str, np.ndarray]) -> dict[str, Any]:
    folds = [table["fold"] == name for name in dict.fromkeys(table["fold"])]
    areas = [
        roc_auc_score(table["learnt"][fold], table["familiarity"][fold])
        for fold in folds
        if len(set(table["learnt"][fold])) == 2
    ]
    return {"unknown_auroc": float(np.mean(areas))} if areas else {}
