"""What a run's metrics say, in words."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gesturelab.data.index import titled
from gesturelab.evaluation.metrics import BASELINES

FEWEST_TESTED = 10  # with fewer, the baseline itself is a guess
Metrics = Mapping[str, Any]


class ConfusedPair(NamedTuple):
    label: str
    predicted: str
    recordings: int
    share: float  # of the recordings with that label


def named(label: str, metrics: Metrics) -> str:
    return titled(label, metrics.get("class_names", {}))


def confused_pairs(metrics: Metrics) -> list[ConfusedPair]:
    """The errors of the confusion matrix, the most frequent first."""
    labels, counts = metrics["confusion"]["labels"], metrics["confusion"]["counts"]
    pairs = [
        ConfusedPair(label, predicted, count, count / sum(row))
        for label, row in zip(labels, counts, strict=True)
        for predicted, count in zip(labels, row, strict=True)
        if count and predicted != label
    ]
    return sorted(pairs, key=lambda pair: -pair.recordings)


def against_controls(metrics: Metrics) -> str:
    """How the accuracy stands to the best of what sees no gesture."""
    baseline = metrics[_best_baseline(metrics)]
    if metrics["accuracy_low"] > baseline and metrics["tested"] >= FEWEST_TESTED:
        return "clearly above"
    if metrics["accuracy"] > baseline:
        return "not clearly above"
    return "no better than"


def verdict(metrics: Metrics) -> str:
    """One sentence."""
    baseline = _best_baseline(metrics)
    simulated = "simulated " if metrics["simulated"] else ""
    sentence = (
        f"{metrics['accuracy']:.1%} of {metrics['tested']} {simulated}recordings were named "
        f"correctly, which is {against_controls(metrics)} the {metrics[baseline]:.0%} "
        f"from {BASELINES[baseline]}"
    )
    if pairs := confused_pairs(metrics):
        label, predicted = (named(label, metrics) for label in pairs[0][:2])
        sentence += f"; the most frequent error is “{label}” taken for “{predicted}”"
    if share := metrics.get("untracked_share"):
        sentence += f". That leaves out {share:.0%} of the clips, in which the tracker finds nobody"
    return sentence + "."


def _best_baseline(metrics: Metrics) -> str:
    """A saved model's score has no controls."""
    return max((key for key in BASELINES if key in metrics), key=metrics.__getitem__)


def with_own_interval(score: Metrics) -> str:
    """Of a direction, or of a cell of the train × test matrix."""
    return f"{score['accuracy']:.1%} ({100 * score['low']:.0f}-{100 * score['high']:.0f})"
