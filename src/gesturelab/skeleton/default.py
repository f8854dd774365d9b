"""The default model's view of a body: its motion, its posture and its joints' speeds."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gesturelab.base.steps import STEPS, Features, step
from gesturelab.base.timeline import resampled, sample_at
from gesturelab.models.ensemble import variants
from gesturelab.skeleton.normalisation import standard_size, turned, without_pan
from gesturelab.skeleton.recording import (
    ANKLES,
    HIP,
    LEFT_ARM,
    NECK,
    RIGHT_ARM,
    View,
)

_LANDMARKS = [0, 2, 3, 5, 7, 9, 11, 13, 14, 17, 18]  # trunk, elbows, hands, knees, ankles


@step(version=1)
def extract(view: View, landmarks: Sequence[int]) -> Features:
    """Three banks of series, each 1 × channels × 64 steps. The distances are between `landmarks`."""
    smooth = gaussian_filter1d(view.joints, view.rate / 60, axis=0, mode="nearest")
    body = standard_size(without_pan(smooth - smooth[:, HIP].mean(axis=0)))
    first, second = (np.take(landmarks, i) for i in np.triu_indices(len(landmarks), 1))
    arms = [*LEFT_ARM[1:], *RIGHT_ARM[1:], *range(21, body.shape[1])]

    def render(progress: np.ndarray, jitter: np.ndarray) -> Features:
        joints = turned(sample_at(body, progress * (len(body) - 1)), 0.15 * jitter[0])
        from_hip = joints - joints[:, [HIP]]
        motion = [joints[:, [HIP]], from_hip[:, 1:], joints[:, arms] - joints[:, [NECK]]]
        posture = [  # none of these depends on where the camera stands
            _length(joints[:, first] - joints[:, second]),
            joints[..., 1] - joints[:, ANKLES, 1].mean(),
            _length(from_hip[..., ::2]),
            _length((joints - joints[0])[..., ::2]),
        ]
        return {
            "motion": np.concatenate(motion, axis=1).reshape(len(joints), -1),
            "posture": np.concatenate(posture, axis=1),
            "speed": _length(np.gradient(joints, axis=0)),
        }

    return variants(1, render)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("tjk,tjk->tj", vectors, vectors))  # linalg.norm is slow on short axes


def motion(view: View) -> np.ndarray:
    """The speed of the fastest landmark that is tracked, in m/s."""
    joints = gaussian_filter1d(view.joints, 0.1 * view.rate, axis=0, mode="nearest", order=1)
    return (np.linalg.norm(joints, axis=2) * view.tracked)[:, _LANDMARKS].max(axis=1) * view.rate


@step(version=1)
def series(view: View) -> np.ndarray:
    """(Joints · 3) × 64 steps: the body at a standard size, turned to the front."""
    joints = view.joints
    body = standard_size(without_pan(joints - joints[:, HIP].mean(axis=0)))
    return resampled(body.reshape(len(body), -1), STEPS).T.astype(np.float32)


def fingerprint(view: View) -> np.ndarray:
    """The joints' distances from their centre, sorted: no turn, shift or mirror changes them."""
    joints = view.joints
    return np.sort(_length(joints - joints.mean(axis=1, keepdims=True)), axis=1)
