"""What can be scored, under the same split, without seeing the gesture."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

from gesturelab.evaluation.metrics import wilson
from gesturelab.evaluation.splitters import Fold
from gesturelab.features.survey import Survey

_MEANINGS = {
    "control_onset": (
        "The first tenth of a second alone scores {:.0%}, so the room, the session or the starting "
        "pose gives the label away, and a model can score here without recognising any motion."
    ),
    "control_length": (
        "Clip length alone scores {:.0%}, so the way the clips were cut gives the label away, "
        "and a model that senses length will do worse on clips that are cut otherwise."
    ),
}
_IN_MOTION = (
    "The first tenth of a second alone scores {:.0%}. The clips already move then, so that may be "
    "the gesture's own beginning. Only clips that begin at rest can show if the room gives it away."
)


def controls(survey: Survey, folds: Sequence[Fold], only_learnt: bool = False) -> dict[str, float]:
    """Score the controls on the same recordings as the accuracy."""
    info, labels = survey.first_views(range(len(survey.rows))), survey.labels
    width = min(len(recording.onset) for recording in info)
    onsets = np.array([recording.onset[:width] for recording in info], float)
    lengths = np.array([[recording.seconds] for recording in info])
    found = {}
    for name, X, model in (
        ("control_onset", onsets, RidgeClassifier()),
        ("control_length", lengths, DecisionTreeClassifier(min_samples_leaf=5, random_state=0)),
    ):
        hits = []
        for _, train, test, *_ in (fold for fold in folds if len(fold.test)):
            scaled = (X - X[train].mean(axis=0)) / (X[train].std(axis=0) + 1e-9)
            right = model.fit(scaled[train], labels[train]).predict(scaled[test]) == labels[test]
            hits.append(right[np.isin(labels[test], labels[train])] if only_learnt else right)
        found[name] = float(np.concatenate(hits).mean())
    return found


def gives_label_away(accuracy: float, metrics: Mapping[str, Any]) -> bool:
    """Say whether a control surely beats always guessing one label by ten points."""
    count = int(metrics["tested"])
    return wilson(round(accuracy * count), count)[0] > metrics["majority"] + 0.1


def control_notes(metrics: Mapping[str, Any], begins_in_motion: bool) -> list[str]:
    meanings = _MEANINGS | ({"control_onset": _IN_MOTION} if begins_in_motion else {})
    return [
        meaning.format(metrics[name])
        for name, meaning in meanings.items()
        if gives_label_away(metrics[name], metrics)
    ]
