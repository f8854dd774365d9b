"""Whether two runs differ by more than noise, judged on the same recordings."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit

from gesturelab.core.errors import InputError
from gesturelab.evaluation.metrics import clustered_error

Predictions = Sequence[Mapping[str, Any]]


class Comparison(NamedTuple):
    recordings: int
    difference: float  # the first run's accuracy less the second's
    low: float
    high: float
    p_value: float

    @property
    def more_than_noise(self) -> bool:
        return self.p_value < 0.05

    def __str__(self) -> str:
        verdict = "more than noise" if self.more_than_noise else "cannot be told apart from noise"
        return (
            f"{100 * self.difference:+.1f} points (95% interval {100 * self.low:+.1f} to "
            f"{100 * self.high:+.1f}, p = {self.p_value:.2g}) over {self.recordings} recordings: "
            f"{verdict}"
        )


def compare(first: Predictions, second: Predictions) -> Comparison:
    """Pair predictions by content. Those of one recording, as from several seeds, are averaged.

    Where groups were held out, the groups are the units of a paired t-test: a gain on one person
    is no evidence about the next. The result is never bolder than an exact sign test (McNemar's).
    """
    a, b = _by_content(first), _by_content(second)
    shared = [key for key in a if key in b]
    if len(shared) < 2:
        raise InputError("the two runs were not tested on the same recordings")
    gains = np.array([np.mean(a[key]) - np.mean(b[key]) for key in shared])
    held_out = {row["content"]: row["group"] for row in (*second, *first) if row["group"]}
    groups = np.array([held_out.get(key, "") for key in shared])
    error, freedom = clustered_error(
        gains, groups if len(set(groups)) > 1 else np.arange(len(gains))
    )
    error = max(error, clustered_error(gains, np.arange(len(gains)))[0])
    by_t = 2 * stdtr(freedom, -abs(gains.mean()) / error) if error else 0
    wins, losses = int(np.sum(gains > 0)), int(np.sum(gains < 0))
    by_sign = min(1, 2 * bdtr(min(wins, losses), wins + losses, 0.5))
    mean, half = float(gains.mean()), float(stdtrit(freedom, 0.975) * error)
    return Comparison(len(shared), mean, mean - half, mean + half, float(max(by_t, by_sign)))


def _by_content(predictions: Predictions) -> dict[str, list[bool]]:
    hits: dict[str, list[bool]] = {}
    for row in predictions:
        if row.get("scored", True):
            hits.setdefault(row["content"], []).append(row["label"] == row["predicted"])
    return hits
