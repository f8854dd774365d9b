"""Scores of a set of predictions, with intervals that respect who was tested."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import stdtrit

from gesturelab.data.index import natural

FEWEST_GROUPS = 4  # from which an interval says something of the next group
BASELINES = {
    "majority": "always guessing the most common gesture",
    "control_onset": "the first 0.1 s alone",
    "control_length": "the clip's length alone",
}


def wilson(hits: int, count: int) -> tuple[float, float]:
    """Return the 95% interval of a proportion of independent trials."""
    from scipy.stats import binomtest  # slow to import, and the report needs none of it

    low, high = binomtest(hits, count).proportion_ci(method="wilson")
    return float(low), float(high)


def clustered_error(values: np.ndarray, clusters: np.ndarray) -> tuple[float, int]:
    """Return the mean's standard error over whole clusters, and its degrees of freedom."""
    codes = np.unique(clusters, return_inverse=True)[1]
    sums = np.bincount(codes, values - values.mean())
    freedom = len(sums) - 1
    return float(np.sqrt((sums**2).sum() * len(sums) / max(freedom, 1)) / len(values)), freedom


def interval(correct: np.ndarray, clusters: np.ndarray) -> tuple[float, float]:
    """Return Student's 95% interval over the held-out groups, never narrower than Wilson's.

    So few groups that their spread cannot be estimated give the span of their own intervals.
    """
    low, high = wilson(int(correct.sum()), len(correct))
    if are_few(clusters):
        own = [direction(correct[clusters == name]) for name in np.unique(clusters)]
        return min(bounds["low"] for bounds in own), max(bounds["high"] for bounds in own)
    error, freedom = clustered_error(correct.astype(float), clusters)
    half = stdtrit(freedom, 0.975) * error if freedom else 0
    mean = correct.mean()
    return float(max(0, min(low, mean - half))), float(min(1, max(high, mean + half)))


def are_few(groups: np.ndarray) -> bool:
    return 1 < len(set(groups.tolist())) < FEWEST_GROUPS


def direction(correct: np.ndarray) -> dict[str, Any]:
    """Return the accuracy on one held-out group, with its interval over recordings."""
    low, high = wilson(int(correct.sum()), len(correct))
    return {"accuracy": float(correct.mean()), "low": low, "high": high, "tested": len(correct)}


def accuracy_by(correct: np.ndarray, groups: np.ndarray) -> dict[str, float]:
    names = sorted(set(groups.tolist()), key=natural)
    return {name: float(correct[groups == name].mean()) for name in names}


def calibration_error(correct: np.ndarray, confidence: np.ndarray) -> float:
    """Return the mean gap between confidence and accuracy, over ten even bins of confidence."""
    bins = np.minimum((confidence * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, confidence - correct)).sum() / len(correct))


def scores(true: np.ndarray, predicted: np.ndarray, clusters: np.ndarray) -> dict[str, Any]:
    from sklearn.metrics import confusion_matrix, f1_score

    labels = sorted({*true.tolist(), *predicted.tolist()}, key=natural)
    with warnings.catch_warnings(action="ignore"):  # of few recordings for each label
        confusion = confusion_matrix(true, predicted, labels=labels)
        macro_f1 = float(f1_score(true, predicted, average="macro"))
    correct, per_class = true == predicted, accuracy_by(true == predicted, true)
    low, high = interval(correct, clusters)
    return {
        "accuracy": float(correct.mean()),
        "accuracy_low": low,
        "accuracy_high": high,
        "balanced_accuracy": float(np.mean(list(per_class.values()))),
        "macro_f1": macro_f1,
        "majority": float(confusion.sum(axis=1).max() / len(true)),
        "tested": len(true),
        "per_class": per_class,
        "confusion": {"labels": labels, "counts": confusion.tolist()},
    }


def numbers(metrics: Mapping[str, Any]) -> dict[str, float]:
    """Return the metrics that are single numbers."""
    return {key: value for key, value in metrics.items() if type(value) in (int, float)}
