"""Plan what a simulated person does during a continuous stream. Nothing in it jumps."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gesturelab.core.timeline import minimum_jerk, through

STREAM_S = 60
FIDGET, WALK = "fidget", "walk"
BACKGROUND = "nothing"  # the label of both
FIDGET_SHARE, WALK_SHARE = 0.35, 0.15  # of the acts; the rest are gestures
PAUSE_S, FIDGET_S, WALK_S = (0.8, 3.0), (0.5, 3.0), (4.0, 6.0)  # the least and the most
FIDGET_M = (0.02, 0.12)  # the least and the most spread of a fidget's waypoints
WALK_M = 5.0  # from one side of the room to the other


class Act(NamedTuple):
    kind: str  # a gesture's label, FIDGET or WALK
    start: float
    seconds: float

    def progress(self, times: np.ndarray) -> np.ndarray:
        return (times - self.start) / self.seconds


def script(labels: Sequence[str], gesture_s: float, rng: np.random.Generator) -> list[Act]:
    """Plan a stream: the gestures in a random order, with other acts and pauses between them."""
    acts: list[Act] = []
    turns: list[str] = []
    now = rng.uniform(*PAUSE_S)
    while now < STREAM_S - WALK_S[1]:
        draw = rng.random()
        if draw < WALK_SHARE:
            act = Act(WALK, now, rng.uniform(*WALK_S))
        elif draw < WALK_SHARE + FIDGET_SHARE:
            act = Act(FIDGET, now, rng.uniform(*FIDGET_S))
        else:
            turns = turns or rng.permutation(labels).tolist()
            act = Act(turns.pop(), now, gesture_s * rng.uniform(0.85, 1.15))
        acts.append(act)
        now += act.seconds + rng.uniform(*PAUSE_S)
    return acts


def hand_path(
    acts: Sequence[Act],
    waypoints: Mapping[str, np.ndarray],
    times: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return times × 3, in metres from the hand's rest.

    Each gesture's `waypoints` begin and end there.
    """
    path = np.zeros((len(times), 3))
    for act in acts:
        if act.kind == FIDGET:
            points = rng.normal(0, rng.uniform(*FIDGET_M), (rng.integers(3, 7), 3))
        elif act.kind in waypoints:
            points = waypoints[act.kind] + rng.normal(0, 0.007, waypoints[act.kind].shape)
        else:
            continue
        points[[0, -1]] = 0
        path += through(points, act.progress(times))
    return path


def walker_path(acts: Sequence[Act], times: np.ndarray, distance_m: float) -> np.ndarray:
    """Return times × 3 for someone who walks past along x at this y, and back at the next walk."""
    path = np.tile([-WALK_M / 2, distance_m, 0], (len(times), 1))
    for number, act in enumerate(act for act in acts if act.kind == WALK):
        path[:, 0] += (-1) ** number * WALK_M * minimum_jerk(act.progress(times))
    return path


def manifest_rows(acts: Sequence[Act], **columns: Any) -> list[dict[str, Any]]:
    """Return a range for each act, from its first movement to its last."""
    return [
        columns
        | {"label": BACKGROUND if act.kind in (FIDGET, WALK) else act.kind}
        | {"start_s": round(act.start, 3), "end_s": round(act.start + act.seconds, 3)}
        for act in acts
    ]
