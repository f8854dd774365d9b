"""The default model's view of a skeleton, as banks of series of channels × 64 steps."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gesturelab.base.steps import STEPS, Features, step
from gesturelab.base.timeline import resampled, smoothed, stretched
from gesturelab.skeleton.hands import standard_hands
from gesturelab.skeleton.layouts import JointLayout
from gesturelab.skeleton.normalisation import mean_of, standard_size, without_pan
from gesturelab.skeleton.recording import View

SMOOTHING_S = 1 / 60
MOTION_SMOOTHING_S = 0.1
_ARM = ("elbow", "wrist", "hand", "handtip", "thumb", "index", "pinky")
_LANDMARKS = ("head", "nose", "elbow", "hand", "knee", "ankle")


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(
        np.einsum("...k,...k->...", vectors, vectors)
    )  # linalg.norm is slow on short axes


def standard_body(view: View) -> np.ndarray:
    """Frames × joints × 3 about the hip's mean place, at one size, and in 3D turned to the front."""
    joints = smoothed(view.joints, SMOOTHING_S * view.rate)
    joints = joints - mean_of(joints, view.skeleton.centre("hip")).mean(axis=0)
    return standard_size(
        without_pan(joints, view.skeleton) if view.dimensions == 3 else joints, view.skeleton
    )


def body_landmarks(skeleton: JointLayout) -> list[int]:
    """The trunk, the head, and the limbs' middles and ends."""
    wrists = [] if skeleton.find("hand") else skeleton.find("wrist")
    return sorted(
        {
            *skeleton.centre("hip"),
            *skeleton.centre("shoulder"),
            *skeleton.find(*_LANDMARKS),
            *wrists,
        }
    )


def distances(joints: np.ndarray, landmarks: Sequence[int]) -> np.ndarray:
    """Steps × pairs of landmarks."""
    first, second = (np.take(landmarks, i) for i in np.triu_indices(len(landmarks), 1))
    return lengths(joints[:, first] - joints[:, second])


def body_banks(joints: np.ndarray, skeleton: JointLayout, landmarks: Sequence[int]) -> Features:
    """Steps × channels for each bank."""
    hips = skeleton.centre("hip")
    hip, neck = (mean_of(joints, part)[:, None] for part in (hips, skeleton.centre("shoulder")))
    from_hip = joints - hip
    others = [i for i in range(len(skeleton)) if [i] != hips]
    motion = [hip, from_hip[:, others], joints[:, skeleton.find(*_ARM)] - neck]
    posture = [  # none of these depends on where the camera stands
        distances(joints, landmarks),
        joints[..., 1] - joints[:, skeleton.find("ankle") or hips, 1].mean(),
        lengths(from_hip[..., ::2]),
        lengths((joints - joints[0])[..., ::2]),
    ]
    return {
        "motion": np.concatenate(motion, axis=1).reshape(len(joints), -1),
        "posture": np.concatenate(posture, axis=1),
        "speed": lengths(np.gradient(joints, axis=0)),
    }


@step(version=1)
def extract(view: View, landmarks: Sequence[int]) -> Features:
    """A body's banks in format 1: each is 1 × channels × 64 steps."""
    banks = body_banks(stretched(standard_body(view), STEPS), view.skeleton, landmarks)
    return {
        name: values.T[None].clip(-6e4, 6e4).astype(np.float16) for name, values in banks.items()
    }


@step(version=1)
def series(view: View) -> np.ndarray:
    """(Joints · 3) × 64 steps, at a standard size. A body in 3D is turned to the front."""
    joints = standard_body(view) if view.skeleton.kind == "body" else standard_hands(view)[0]
    return resampled(joints.reshape(len(joints), -1), STEPS).T.astype(np.float32)


def motion(view: View) -> np.ndarray:
    """The speed of the fastest landmark that is tracked: in m/s for a depth camera's body."""
    skeleton = view.skeleton
    if skeleton.kind == "body":
        joints = view.joints if skeleton.camera else standard_size(view.joints, skeleton)
        tracked, landmarks = view.tracked, body_landmarks(skeleton)
    else:
        joints = stretched(standard_hands(view)[0], len(view.values)).reshape(view.values.shape)
        tracked, landmarks = np.ones_like(view.tracked), list(range(joints.shape[1]))
    velocity = gaussian_filter1d(
        joints, MOTION_SMOOTHING_S * view.rate, axis=0, mode="nearest", order=1
    )
    return (lengths(velocity) * tracked)[:, landmarks].max(axis=1) * view.rate


def fingerprint(view: View) -> np.ndarray:
    """The joints' distances from their centre, sorted: no turn, shift or mirror changes them."""
    joints = view.joints
    return np.sort(lengths(joints - joints.mean(axis=1, keepdims=True)), axis=1)
