"""From a model's answers to its predictions and metrics, for folds and for a saved model alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from gesturelab.core.errors import InputError
from gesturelab.data.index import name_of, natural
from gesturelab.evaluation.events import event_metrics, stream_notes
from gesturelab.evaluation.folds import FoldResult
from gesturelab.evaluation.metrics import (
    FEWEST_GROUPS,
    accuracy_by,
    calibration_error,
    direction,
    scores,
)
from gesturelab.evaluation.notes import near_copies, reading_notes
from gesturelab.features.survey import Examples

PredictionRow = dict[str, Any]


class Scores(NamedTuple):
    metrics: dict[str, Any]  # as in metrics.json
    predictions: list[PredictionRow]  # as in predictions.csv


def score_results(
    examples: Examples, results: Sequence[FoldResult], units: Sequence[str], score_unlearnt: bool
) -> Scores:
    """
    Args:
        units: for each example, its unit of the interval, such as its person.
        score_unlearnt: whether a recording of a label that was not learnt counts, as an error.
    """
    dataset = examples.dataset
    predictions = [row for one in results for row in _rows(examples, one, units, score_unlearnt)]
    metrics: dict[str, Any] = metrics_of(predictions) | _further_scores(examples, results)
    metrics |= {
        "chance": float(np.mean([1 / len(one.learnt) for one in results])),
        "held_out": {},
        "recordings": int(examples.is_gesture.sum()),
        "gestures": len(set(examples.labels[examples.is_gesture])),
        "people": len({row.get("person") for row in examples.rows} - {None, ""}),
        "dataset": dataset.name,
        "simulated": dataset.simulated,
        "data_digest": examples.digest,
        "unusable": examples.unusable,
        "duplicates": examples.duplicates,
        "near_copies": near_copies(examples),
        "notes": reading_notes(examples),
    }
    if dataset.holds_video:
        metrics["untracked_share"] = examples.untracked_share
    if "directions" in metrics:
        metrics["notes"].append(
            f"With so few groups ({', '.join(metrics['directions'])}), the intervals cover other "
            "recordings of those, and not another person, room or day."
        )
    if streams := [stream for result in results for stream in result.streams or ()]:
        metrics |= event_metrics(streams)
        metrics["notes"] += stream_notes(streams)
    return Scores(metrics, predictions)


def _rows(
    examples: Examples, result: FoldResult, units: Sequence[str], score_unlearnt: bool
) -> list[PredictionRow]:
    rows = []
    for i, answer in zip(result.fold.test.tolist(), result.answers, strict=True):
        row = examples.rows[i]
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
                "content": examples.info[examples.members[i][0]].digest[:16],
            }
        )
    return rows


def _further_scores(examples: Examples, results: Sequence[FoldResult]) -> dict[str, float]:
    """The share of learnt gestures called unknown, and the accuracy long after the shots."""
    unknown, late = [], []
    for result in results:
        last_third = set(result.fold.last_third.tolist())
        for i, answer in zip(result.fold.test.tolist(), result.answers, strict=True):
            if examples.labels[i] in result.learnt:
                unknown.append(answer.unknown)
                late += [answer.label == examples.labels[i]] if i in last_third else []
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
