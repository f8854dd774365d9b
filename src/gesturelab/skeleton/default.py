"""The default model's view of a body: its motion, its posture and its joints' speeds."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gesturelab.base.sensor import Features
from gesturelab.base.timeline import sample_at
from gesturelab.models.ensemble import KernelEnsemble, Shape, variants
from gesturelab.skeleton.normalisation import standard_size, turned, without_pan
from gesturelab.skeleton.recording import (
    ANKLES,
    HIP,
    LEFT_ARM,
    NECK,
    RIGHT_ARM,
    View,
)
from gesturelab.skeleton.settings import Settings

BANKS = {
    "motion": Shape(width=40, level_free=1.0, rescale=False),
    "posture": Shape(width=8, level_free=0.3, rescale=False),
    "speed": Shape(width=8, level_free=0.3, rescale=False),
}
_LANDMARKS = [0, 2, 3, 5, 7, 9, 11, 13, 14, 17, 18]  # trunk, elbows, hands, knees, ankles


def extract(view: View, settings: Settings) -> Features:
    smooth = gaussian_filter1d(view.joints, view.rate / 60, axis=0, mode="nearest")
    body = standard_size(without_pan(smooth - smooth[:, HIP].mean(axis=0)))
    first, second = (np.take(_LANDMARKS, i) for i in np.triu_indices(len(_LANDMARKS), 1))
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


def build(settings: Settings, seed: int) -> KernelEnsemble:
    return KernelEnsemble.of(BANKS, settings.kernels, seed)


def build_spotter(settings: Settings, seed: int) -> KernelEnsemble:
    """A third of the kernels, since it judges about 15 windows a second."""
    fewer = settings.kernels.model_copy(update={"count": settings.kernels.count // 3})
    return KernelEnsemble.of(BANKS, fewer, seed)


def motion(view: View, settings: Settings) -> np.ndarray:
    """The speed of the fastest landmark that is tracked, in m/s."""
    joints = gaussian_filter1d(view.joints, 0.1 * view.rate, axis=0, mode="nearest", order=1)
    return (np.linalg.norm(joints, axis=2) * view.tracked)[:, _LANDMARKS].max(axis=1) * view.rate
