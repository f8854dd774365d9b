"""What can be scored, under the same split, without seeing the gesture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

from gesturelab.data.examples import Examples
from gesturelab.evaluation.metrics import wilson
from gesturelab.evaluation.splits import Split
from gesturelab.evaluation.splitters import Fold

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


def controls(examples: Examples, folds: Sequence[Fold], split: Split) -> dict[str, float]:
    """Scored on the same recordings as the accuracy is."""
    info, labels = examples.first_views(range(len(examples.rows))), examples.labels
    width = min(len(one.onset) for one in info)
    onsets = np.array([one.onset[:width] for one in info], float)
    lengths = np.array([[one.seconds] for one in info])
    found = {}
    for name, X, model in (
        ("control_onset", onsets, RidgeClassifier()),
        ("control_length", lengths, DecisionTreeClassifier(min_samples_leaf=5, random_state=0)),
    ):
        hits = []
        for _, train, test, *_ in (fold for fold in folds if len(fold.test)):
            scaled = (X - X[train].mean(axis=0)) / (X[train].std(axis=0) + 1e-9)
            right = model.fit(scaled[train], labels[train]).predict(scaled[test]) == labels[test]
            hits.append(right[np.isin(labels[test], labels[train])] if split.unknown else right)
        found[name] = float(np.concatenate(hits).mean())
    return found


def control_notes(metrics: dict[str, Any]) -> list[str]:
    """A sentence for each control that surely beats always guessing one label by ten points."""
    count = metrics["tested"]
    return [
        meaning.format(metrics[name])
        for name, meaning in _MEANINGS.items()
        if wilson(round(metrics[name] * count), count)[0] > metrics["majority"] + 0.1
    ]
