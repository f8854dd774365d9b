"""Compute a graph network's input: each joint's series, and which joint is its parent."""

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.steps import step
from gesturelab.core.timeline import resampled
from gesturelab.sensors.skeleton import holistic
from gesturelab.sensors.skeleton.features.default import series
from gesturelab.sensors.skeleton.recording import SkeletonRecording


@step(version=1)
def joints_with_parents(view: SkeletonRecording, steps: int = 32) -> np.ndarray:
    """Return joints × (x, y, z, the parent's number) × steps. A root is its own parent."""
    is_holistic = view.skeleton.name == holistic.NAME
    parts = [holistic.body_of(view), holistic.hands_of(view)] if is_holistic else [view]
    parents: list[int] = []
    for part in parts:
        for _ in range(part.hands):
            parents += [len(parents) + parent for parent in part.skeleton.parents]
    if parents == list(range(len(parents))):
        raise InputError("a graph network needs bones: give them in dataset.joints")
    joints = resampled(series(view).T, steps).T.reshape(len(parents), 3, steps)
    numbers = np.broadcast_to(np.array(parents)[:, None, None], (len(parents), 1, steps))
    return np.concatenate([joints, numbers], axis=1, dtype=np.float32)
