"""Compute the input that a general time-series model usually gets of a skeleton."""

import numpy as np

from gesturelab.core.steps import STEPS, step
from gesturelab.core.timeline import stretched
from gesturelab.sensors.skeleton.recording import SkeletonRecording


@step(version=1)
def centred_joints(view: SkeletonRecording, steps: int = STEPS) -> np.ndarray:
    """Return the joints about the clip's centre, as (joints · 3) × steps."""
    joints = view.joints
    centred = joints - joints.mean(axis=(0, 1))
    return stretched(centred.reshape(len(centred), -1), steps).T
