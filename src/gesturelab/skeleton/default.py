"""The default model's view of a body: its motion, its posture and its joints' speeds."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gesturelab.base.sensor import Features
from gesturelab.base.timeline import sample_at
from gesturelab.models.ensemble import KernelEnsemble, Shape, variants
from gesturelab.skeleton.recording import (
    HIP,
    LEFT_ARM,
    LEFT_LEG,
    NECK,
    PARENT,
    RIGHT_ARM,
    RIGHT_LEG,
    View,
)
from gesturelab.skeleton.settings import Settings

BANKS = {
    "motion": Shape(width=24, level_free=1.0, rescale=False),
    "posture": Shape(width=8, level_free=0.3, rescale=False),
    "speed": Shape(width=8, level_free=0.3, rescale=False),
}
_LANDMARKS = [0, 2, 3, 5, 7, 9, 11, 13, 14, 17, 18]  # hip, neck, head, elbows, hands, knees, ankles
_ANKLES = [LEFT_LEG[2], RIGHT_LEG[2]]


def standard_body(view: View) -> np.ndarray:
    """Joints about the clip's mean hip, turned to face the camera, in units of total bone length."""
    joints = gaussian_filter1d(view.joints, view.rate / 60, axis=0, mode="nearest")
    joints = joints - joints[:, HIP].mean(axis=0)
    across = joints[:, [RIGHT_ARM[0], RIGHT_LEG[0]]] - joints[:, [LEFT_ARM[0], LEFT_LEG[0]]]
    x, _, z = across.mean(axis=(0, 1))
    bones = np.median(np.linalg.norm(joints[:, :20] - joints[:, PARENT[:20]], axis=2), axis=0)
    return turned(joints, np.arctan2(z, x)) / (bones.sum() + 1e-6)


def turned(joints: np.ndarray, yaw: float) -> np.ndarray:
    """Turn about the vertical, so that the direction at `yaw` from x toward z becomes x."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    return joints @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]], joints.dtype)


def extract(view: View, settings: Settings) -> Features:
    body = standard_body(view)
    first, second = (np.take(_LANDMARKS, i) for i in np.triu_indices(len(_LANDMARKS), 1))
    arms = [*LEFT_ARM[1:], *RIGHT_ARM[1:], *range(21, body.shape[1])]

    def render(progress: np.ndarray, jitter: np.ndarray) -> Features:
        joints = turned(sample_at(body, progress * (len(body) - 1)), 0.15 * jitter[0])
        from_hip = joints - joints[:, [HIP]]
        motion = [joints[:, [HIP]], from_hip[:, 1:], joints[:, arms] - joints[:, [NECK]]]
        posture = [  # none of these depends on where the camera stands
            np.linalg.norm(joints[:, first] - joints[:, second], axis=2),
            joints[..., 1] - joints[:, _ANKLES, 1].mean(),
            np.linalg.norm(from_hip[..., ::2], axis=2),
            np.linalg.norm((joints - joints[0])[..., ::2], axis=2),
        ]
        return {
            "motion": np.concatenate(motion, axis=1).reshape(len(joints), -1),
            "posture": np.concatenate(posture, axis=1),
            "speed": np.linalg.norm(np.gradient(joints, axis=0), axis=2),
        }

    return variants(3, render)


def build(settings: Settings, seed: int) -> KernelEnsemble:
    return KernelEnsemble.of(BANKS, settings.kernels, seed)


def motion(view: View, settings: Settings) -> np.ndarray:
    """The speed of the fastest landmark that is tracked, in units of 0.3 m/s."""
    joints = gaussian_filter1d(view.joints, 0.1 * view.rate, axis=0, mode="nearest", order=1)
    return (
        (np.linalg.norm(joints, axis=2) * view.tracked)[:, _LANDMARKS].max(axis=1) * view.rate / 0.3
    )
