"""Find the rate of packets that have time stamps."""

import numpy as np

USUAL_SHARE = 0.95  # of the steps of even traffic; the longer ones span lost packets
LOST_FACTOR = 1.9  # times the longest usual step, from which a step spans a lost packet
FEW_STEPS = 10
GAP_FACTOR = 4  # a gap is this many times longer than the third longest step, so it is rare
MIN_TRAFFIC = 0.1  # of a gap's length; with less traffic around them, two gaps divide bursts
PAUSE_FACTOR = 1.5  # a pause is this many times longer than the mean step
BURST_SHARE = 0.4  # of the time spent in pauses; real even captures reach 0.36


def packet_rate(stamps: np.ndarray) -> float | None:
    """Return packets a second, or None if no time passes. `stamps` are sorted seconds.

    Even traffic has the rate of its usual steps, so lost packets do not lower it. Traffic in
    bursts has its mean rate. One or two long gaps lower neither.
    """
    steps = np.sort(np.diff(stamps))
    if not steps.any():
        return None
    recurring = _without_gaps(steps)
    if _in_bursts(recurring):
        return float(1 / recurring.mean())
    usual = steps[steps <= np.quantile(steps, USUAL_SHARE)]
    if len(usual) > FEW_STEPS:  # in a short capture, that share may still hold two lost packets
        usual = usual[: max(len(usual) - 2, np.searchsorted(usual, LOST_FACTOR * usual[-3]))]
    return float(1 / usual.mean()) if usual.any() else None


def _without_gaps(steps: np.ndarray) -> np.ndarray:
    """Return sorted steps, without the one or two that are far longer than all others."""
    if len(steps) < 3:
        return steps
    others = steps[steps <= GAP_FACTOR * steps[-3]]
    return steps if others.sum() < MIN_TRAFFIC * steps[-2] else others


def _in_bursts(steps: np.ndarray) -> bool:
    pauses = steps[steps > PAUSE_FACTOR * steps.mean()]
    return len(pauses) > 1 and pauses.sum() > BURST_SHARE * steps.sum()
