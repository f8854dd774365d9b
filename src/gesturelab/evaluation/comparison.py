"""Whether two runs differ by more than noise, judged on the same recordings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit

from gesturelab.core.errors import InputError
from gesturelab.core.files import read_csv
from gesturelab.data.index import natural
from gesturelab.evaluation.metrics import are_few, clustered_error

SIGNIFICANT = 0.05
Predictions = Sequence[Mapping[str, Any]]


class Gain(NamedTuple):
    difference: float
    low: float
    high: float
    p_value: float

    def __str__(self) -> str:
        return (
            f"{100 * self.difference:+.1f} points (95% interval {100 * self.low:+.1f} to "
            f"{100 * self.high:+.1f}, p = {self.p_value:.2g})"
        )


class Comparison(NamedTuple):
    recordings: int
    difference: float  # the first run's accuracy less the second's
    low: float
    high: float
    p_value: float
    unshared: int = 0  # recordings that only one run tested
    relabelled: int = 0  # of those that both tested
    directions: Mapping[str, Gain] = {}  # for each held-out group, if there are only two or three

    @property
    def more_than_noise(self) -> bool:
        return self.p_value < SIGNIFICANT

    def __str__(self) -> str:
        verdict = "more than noise" if self.more_than_noise else "cannot be told apart from noise"
        if self.unshared:
            verdict += f". {self.unshared} recordings that only one run tested are left out"
        if self.relabelled:
            verdict += f". {self.relabelled} recordings have another label in each run"
        gain = Gain(self.difference, self.low, self.high, self.p_value)
        lines = [f"{gain} over {self.recordings} recordings: {verdict}"]
        lines += [f"  tested on {name}: {result}" for name, result in self.directions.items()]
        if self.directions:
            lines.append("So few groups do not show what another person, room or day would give.")
        return "\n".join(lines)


def compare(first: Predictions, second: Predictions) -> Comparison:
    """Pair predictions by content. Those of one recording, as from several seeds, are averaged.

    Where groups were held out, the groups are the units of a paired t-test: a gain on one person
    is no evidence about the next. Two or three groups are each tested by themselves. The result
    is never bolder than an exact sign test (McNemar's).
    """
    a, b = _by_content(first), _by_content(second)
    labels = [{row["content"]: row["label"] for row in rows} for rows in (first, second)]
    shared = [key for key in a if key in b]
    relabelled = sum(labels[0][key] != labels[1][key] for key in shared)
    if len(shared) < 2:
        raise InputError(
            "the two runs were not tested on the same recordings: "
            "run both with the same data and split"
        )
    gains = np.array([np.mean(a[key]) - np.mean(b[key]) for key in shared])
    held_out = {row["content"]: row["group"] for row in (*second, *first) if row["group"]}
    groups = np.array([held_out.get(key, "") for key in shared])
    directions = {}
    if are_few(groups):
        names = sorted(set(groups.tolist()), key=natural)
        directions = {name: _gain(gains[groups == name]) for name in names}
    gain = _in_all_directions(gains, directions) if directions else _gain(gains, groups)
    return Comparison(len(shared), *gain, len(a.keys() ^ b.keys()), relabelled, directions)


def _gain(gains: np.ndarray, groups: np.ndarray | None = None) -> Gain:
    error, freedom = clustered_error(gains, np.arange(len(gains)))
    if groups is not None and len(set(groups)) > 1:
        of_groups, freedom = clustered_error(gains, groups)
        error = max(error, of_groups)
    by_t = 2 * stdtr(freedom, -abs(gains.mean()) / error) if error else 0
    wins, losses = int(np.sum(gains > 0)), int(np.sum(gains < 0))
    by_sign = min(1, 2 * bdtr(min(wins, losses), wins + losses, 0.5))
    mean, half = float(gains.mean()), float(stdtrit(freedom, 0.975) * error) if freedom else 2
    return Gain(mean, max(-1, mean - half), min(1, mean + half), float(max(by_t, by_sign)))


def _in_all_directions(gains: np.ndarray, directions: Mapping[str, Gain]) -> Gain:
    """A difference counts only if each of the few groups shows it."""
    differences, lows, highs, p_values = zip(*directions.values(), strict=True)
    agree = min(differences) > 0 or max(differences) < 0
    return Gain(float(gains.mean()), min(lows), max(highs), max(p_values) if agree else 1.0)


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Adjust p-values for the number of tests, by Holm's method."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)]


def read_predictions(source: Path) -> list[dict[str, str]]:
    """Read the predictions that count toward the accuracy, from a run's folder or its CSV file."""
    file = source if source.is_file() else source / "predictions.csv"
    if not file.is_file():
        raise InputError(f"{source}: not a run's folder: it has no predictions.csv")
    rows, needed = read_csv(file), {"content", "label", "predicted", "group", "scored"}
    if not rows or not all(needed <= set(row) for row in rows):
        raise InputError(f"{file} is not as a run wrote it: run it again, or give its runs:/ID")
    return [row for row in rows if row["scored"].lower() == "true"]


def _by_content(predictions: Predictions) -> dict[str, list[bool]]:
    hits: dict[str, list[bool]] = {}
    for row in predictions:
        if row.get("scored", True):
            hits.setdefault(row["content"], []).append(row["label"] == row["predicted"])
    return hits
