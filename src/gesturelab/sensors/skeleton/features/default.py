"""Compute the default model's features of a skeleton, as banks of channels × 64 steps."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gesturelab.core.steps import STEPS, Features, step
from gesturelab.core.timeline import resampled, smoothed, stretched
from gesturelab.core.variants import in_half_precision
from gesturelab.sensors.skeleton import holistic
from gesturelab.sensors.skeleton.features.hand_shape import shape_banks
from gesturelab.sensors.skeleton.features.hands import hand_banks, standard_hands
from gesturelab.sensors.skeleton.features.normalisation import (
    distances,
    lengths,
    mean_of,
    standard_size,
    unit,
    without_pan,
)
from gesturelab.sensors.skeleton.layouts import JointLayout
from gesturelab.sensors.skeleton.recording import SkeletonRecording

SMOOTHING_S = 1 / 60
MOTION_SMOOTHING_S = 0.1
_ARM = ("elbow", "wrist", "hand", "handtip", "thumb", "index", "pinky")
_LANDMARKS = ("head", "nose", "elbow", "hand", "knee", "ankle")


def standard_body(view: SkeletonRecording) -> np.ndarray:
    """Return frames × joints × 3 about the hip's mean place, at one size, in 3D facing front."""
    joints = smoothed(view.joints, SMOOTHING_S * view.rate)
    joints = joints - mean_of(joints, view.skeleton.centre("hip")).mean(axis=0)
    if view.dimensions == 3:
        joints = without_pan(joints, view.skeleton)
    return standard_size(joints, view.skeleton)


def body_landmarks(skeleton: JointLayout) -> list[int]:
    """Return the joints of the trunk, the head, and the limbs' middles and ends."""
    wrists = [] if skeleton.find("hand") else skeleton.find("wrist")
    trunk = skeleton.centre("hip") + skeleton.centre("shoulder")
    return sorted({*trunk, *skeleton.find(*_LANDMARKS), *wrists})


def body_banks(joints: np.ndarray, skeleton: JointLayout, landmarks: Sequence[int]) -> Features:
    """Return steps × channels for each bank."""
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
def all_banks(view: SkeletonRecording) -> Features:
    """Return banks of channels × 64 steps. Bodies, hands and other points each have their own."""
    if view.skeleton.name == holistic.NAME:
        return all_banks(holistic.body_of(view)) | all_banks(holistic.hands_of(view))
    found = banks_with_angles(view)
    if view.skeleton.kind == "hand":
        joints = smoothed(view.remembered(standard_hands)[0], SMOOTHING_S * view.rate)
        for name, values in shape_banks(joints, view.skeleton).items():
            found[name] = in_half_precision(values.T)
        del found["opening"]  # `gaps` shows more of it
    return found


@step(version=1)
def banks_with_angles(view: SkeletonRecording) -> Features:
    """Return the banks without a hand's shape. Models of format 3 use only these."""
    if view.skeleton.name == holistic.NAME:
        body, hands = holistic.body_of(view), holistic.hands_of(view)
        return banks_with_angles(body) | banks_with_angles(hands)
    if view.skeleton.kind != "body":
        return banks(view)
    angles = _angles(stretched(view.remembered(standard_body), STEPS), view.skeleton)
    return banks(view) | {"angles": in_half_precision(angles.T)}


def _angles(joints: np.ndarray, skeleton: JointLayout) -> np.ndarray:
    """Return steps × cosines: of each bone with the one before it, and with the vertical."""
    parents = list(skeleton.parents)
    bones = unit(joints - joints[:, parents])
    return np.c_[np.vecdot(bones, bones[:, parents]), bones[..., 1]]


@step(version=1)
def banks(view: SkeletonRecording) -> Features:
    """Return the banks without the angles. Models of format 2 use only these."""
    if view.skeleton.name == holistic.NAME:
        return banks(holistic.body_of(view)) | banks(holistic.hands_of(view))
    if view.skeleton.kind == "body":
        body = view.remembered(standard_body)
        joints, landmarks = stretched(body, STEPS), body_landmarks(view.skeleton)
        found = body_banks(joints, view.skeleton, landmarks)
        found["limbs"] = _limbs(joints, view.skeleton, len(body) / view.rate)
        del found["speed"]
    else:
        found = hand_banks(view)
    return {name: in_half_precision(values.T) for name, values in found.items()}


def _limbs(joints: np.ndarray, skeleton: JointLayout, seconds: float) -> np.ndarray:
    """Return steps × channels that are the same whichever hand or leg a person uses."""
    landmarks = body_landmarks(skeleton)
    left, right = ([i for i in landmarks if skeleton.keys[i][0] == side] for side in "lr")
    trunk = [i for i in landmarks if i not in left + right]
    hip = mean_of(joints, skeleton.centre("hip"))[:, None]
    head = mean_of(joints, skeleton.find("head", "nose") or skeleton.centre("shoulder"))[:, None]
    heights = joints[..., 1] - joints[:, skeleton.find("ankle") or skeleton.centre("hip"), 1].mean()
    speeds = lengths(np.gradient(smoothed(joints - hip, 1.5), axis=0))
    slopes = unit(joints - joints[:, list(skeleton.parents)])[..., 1]
    values = np.stack([heights, lengths(joints - head), lengths(joints - hip), speeds, slopes], 1)
    sides = values[..., left], values[..., right]
    columns = [np.stack([np.maximum(*sides), np.minimum(*sides)], axis=2).reshape(len(joints), -1)]
    walking = lengths(np.gradient(smoothed(hip[..., ::2], 2), axis=0))
    columns += [
        heights[:, trunk],
        lengths(joints[:, left] - joints[:, right]),
        walking,
        walking / seconds,
    ]
    return np.concatenate(columns, axis=1)


@step(version=1)
def series(view: SkeletonRecording) -> np.ndarray:
    """Return (joints · 3) × 64 steps, at a standard size. A body in 3D is turned to the front."""
    if view.skeleton.name == holistic.NAME:
        return np.r_[series(holistic.body_of(view)), series(holistic.hands_of(view))]
    joints = standard_body(view) if view.skeleton.kind == "body" else standard_hands(view)[0]
    return resampled(joints.reshape(len(joints), -1), STEPS).T.astype(np.float32)


def motion(view: SkeletonRecording) -> np.ndarray:
    """Return the speed of the fastest tracked landmark: in m/s for a depth camera's body."""
    skeleton = view.skeleton
    if skeleton.kind == "body":
        joints = view.joints if skeleton.camera else standard_size(view.joints, skeleton)
        tracked, landmarks = view.tracked, body_landmarks(skeleton)
        if skeleton.name == holistic.NAME:
            landmarks += [tip for tip in skeleton.tips if tip >= holistic.BODY_JOINTS]
    else:
        joints = stretched(standard_hands(view)[0], len(view.values)).reshape(view.values.shape)
        tracked, landmarks = np.ones_like(view.tracked), list(range(view.tracked.shape[1]))
    velocity = gaussian_filter1d(
        joints, MOTION_SMOOTHING_S * view.rate, axis=0, mode="nearest", order=1
    )
    return (lengths(velocity) * tracked)[:, landmarks].max(axis=1) * view.rate


def fingerprint(view: SkeletonRecording) -> np.ndarray:
    """Return the joints' sorted distances from their centre, which no turn or mirror changes."""
    joints = view.joints
    return np.sort(lengths(joints - joints.mean(axis=1, keepdims=True)), axis=1)
