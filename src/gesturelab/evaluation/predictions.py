"""A row for each tested recording, and the metrics of such rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from gesturelab.core.errors import InputError
from gesturelab.data.examples import Examples
from gesturelab.data.index import name_of
from gesturelab.evaluation.metrics import accuracy_by, calibration_error, scores
from gesturelab.recognizer import Prediction

PredictionRow = dict[str, Any]
REFUSED = Prediction("(refused)", 0.0, True, -1e9)  # for a recording that does not fit the model


def prediction_rows(
    examples: Examples,
    tested: np.ndarray,
    answers: Sequence[Prediction],
    learnt: Sequence[str],
    *,
    fold: str,
    groups: Sequence[str],
    score_unlearnt: bool,
) -> list[PredictionRow]:
    """The rows of predictions.csv.

    Args:
        tested, answers, groups: for each tested example, its position, the model's answer, and
            its unit of the interval, such as its person.
        learnt: the labels that the model knows.
        score_unlearnt: whether a recording of another label counts, as an error.
    """
    rows = []
    for i, answer, group in zip(tested, answers, groups, strict=True):
        row = examples.rows[i]
        rows.append(
            {
                "file": name_of(row),
                "label": row["label"],
                "predicted": answer.label,
                "confidence": round(answer.confidence, 4),
                "familiarity": round(answer.familiarity, 4),
                "learnt": row["label"] in learnt,
                "scored": row["label"] in learnt or score_unlearnt,
                "person": row.get("person", ""),
                "fold": fold,
                "group": group,
                "content": examples.info[examples.members[i][0]].digest[:16],
            }
        )
    return rows


def metrics_of(predictions: Sequence[PredictionRow]) -> dict[str, Any]:
    """Rows that are not scored count toward `unknown_auroc` alone."""
    table = {key: np.array([row[key] for row in predictions]) for key in predictions[0]}
    if not table["learnt"].any():
        raise InputError("no tested gesture has a recording to train on")
    found = {} if table["scored"].all() else _unknown_auroc(table)
    table = {key: values[table["scored"]] for key, values in table.items()}
    correct = table["label"] == table["predicted"]
    found["calibration_error"] = calibration_error(correct, table["confidence"])
    found["per_person"] = accuracy_by(correct, table["person"]) if any(table["person"]) else {}
    found["per_fold"] = accuracy_by(correct, table["fold"])
    return scores(table["label"], table["predicted"], table["group"]) | found


def _unknown_auroc(table: dict[str, np.ndarray]) -> dict[str, Any]:
    folds = [table["fold"] == name for name in dict.fromkeys(table["fold"])]
    areas = [
        roc_auc_score(table["learnt"][fold], table["familiarity"][fold])
        for fold in folds
        if len(set(table["learnt"][fold])) == 2
    ]
    return {"unknown_auroc": float(np.mean(areas))} if areas else {}
