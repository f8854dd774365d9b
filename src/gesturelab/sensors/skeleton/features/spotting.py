"""What the spotter sees of a skeleton. All the windows of a recording are described at once.

Arrays of joints are steps × windows × joints × 3. Their unit is a palm's radius or, for a body,
the length by which it jitters as much as a hand does in that unit.
"""

import numpy as np

from gesturelab.core.steps import STEPS as KERNEL_STEPS
from gesturelab.core.steps import Features, step
from gesturelab.core.timeline import sample_at, slope, smoothed, stretched
from gesturelab.estimators.kernels import LARGEST_FEATURE
from gesturelab.estimators.rocket import KernelShape, fixed_kernels
from gesturelab.sensors.skeleton import holistic
from gesturelab.sensors.skeleton.features.default import body_landmarks
from gesturelab.sensors.skeleton.features.hands import MOST_ENDS, SECOND_HAND_SHARE
from gesturelab.sensors.skeleton.features.normalisation import lengths, unit
from gesturelab.sensors.skeleton.layouts import JointLayout
from gesturelab.sensors.skeleton.recording import SkeletonRecording

STEPS = 24  # of a window
SMOOTHING = 0.6  # steps
JITTER = 0.3  # a movement of this size is not scaled up to look like a gesture
BODY_UNIT = 1 / 24  # of the sum of a body's bones
LEAST_SIZE = 1e-3  # of points that all lie in one place

# How much the mean squared difference in each bank counts. They were fitted to the public sets.
HAND_WEIGHTS = {
    "bones": 0.6,
    "gap extremes": 0.35,
    "gap speed extremes": 0.08,
    "heading": 0.4,
    "path": 0.25,
    "place kernels": 1.8,
    "gap kernels": 5.5,
    "velocity kernels": 12.0,
}
BODY_WEIGHTS = {
    "bones": 1.5,
    "slopes": 3.6,
    "heading": 2.1,
    "either side": 2.4,
    "bone kernels": 10.0,
    "velocity kernels": 14.0,
}
KERNELS = 80  # of each bank that has some
USUAL_GAP = 2.5  # between two fingertips
PLACE_KERNELS = KernelShape(width=8, level_free=0.5, spread=0.8, level=0.7, hold_ends=True)
GAP_KERNELS = KernelShape(width=6, level_free=0.4, spread=0.6, level=1.5, hold_ends=True)
BONE_KERNELS = KernelShape(width=8, level_free=0.3, spread=0.2, level=0.6, hold_ends=True)
VELOCITY_KERNELS = KernelShape(width=6, level_free=0.3, spread=0.6, level=0.2, hold_ends=True)


@step(version=1)
def window_features(view: SkeletonRecording, windows: np.ndarray) -> np.ndarray:
    """Return windows × features, for windows × (start, end) in seconds.

    Their scale is fixed, and fitted to no take. Different gestures lie about 1.5 apart.
    """
    if view.skeleton.name == holistic.NAME:
        body, hands = holistic.body_of(view), holistic.hands_of(view)
        both = [window_features(body, windows), window_features(hands, windows)]
        return np.hstack(both) / np.float32(np.sqrt(2))

    first_rows, last_rows = (windows * view.rate - [0, 1]).T
    rows = np.linspace(first_rows, last_rows, 2 * STEPS)
    if view.skeleton.kind == "body":
        banks, weights = _body_banks(view, rows), BODY_WEIGHTS
    else:
        banks, weights = _hand_banks(view, rows), HAND_WEIGHTS
    weighted = [bank * (weights[name] / bank.shape[1]) ** 0.5 for name, bank in banks.items()]
    return np.hstack(weighted, dtype=np.float32)


def _body_banks(view: SkeletonRecording, rows: np.ndarray) -> Features:
    landmarks, bones = _body(view, rows)
    velocity = _velocity(landmarks)
    path = _evenly_by_distance(landmarks, velocity)
    velocity = _at_one_size(velocity, JITTER / 10)
    sides = [view.skeleton.keys[joint][0] for joint in body_landmarks(view.skeleton)]
    left, right = (velocity[:, :, np.equal(sides, side), 1:] for side in "lr")
    either_side = np.concatenate([np.maximum(left, right), np.minimum(left, right)], axis=2)
    return {
        "bones": _phases(bones, 3),
        "slopes": _phases(bones[..., 1], 6),
        "heading": _phases(_at_one_size(_velocity(path), JITTER / 10), 8),
        "either side": _phases(either_side, 8),
        "bone kernels": _convolved(bones, BONE_KERNELS),
        "velocity kernels": _convolved(velocity, VELOCITY_KERNELS),
    }


def _hand_banks(view: SkeletonRecording, rows: np.ndarray) -> Features:
    ends, bones = _hands(view, rows)
    velocity = _velocity(ends)
    path = _evenly_by_distance(ends, velocity)
    first, second = np.triu_indices(ends.shape[2], 1)
    gaps = lengths(ends[:, :, first] - ends[:, :, second])
    return {
        "bones": _phases(bones, 3),
        "gap extremes": _extremes(gaps),
        "gap speed extremes": np.arcsinh(_extremes(_velocity(gaps)) / (JITTER / 5)),
        "heading": _phases(_at_one_size(_velocity(path), JITTER / 10), 8),
        "path": _phases(np.arcsinh((path - path.mean(axis=0)) / (3 * JITTER)), 8),
        "place kernels": _convolved(ends - ends.mean(axis=(0, 2), keepdims=True), PLACE_KERNELS),
        "gap kernels": _convolved(gaps - USUAL_GAP, GAP_KERNELS),
        "velocity kernels": _convolved(_at_one_size(velocity, JITTER / 10), VELOCITY_KERNELS),
    }


def _body(view: SkeletonRecording, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the landmarks about the hip, and the bones' directions."""
    skeleton = view.skeleton
    joints = _in_steps(view.joints, rows)
    if view.dimensions == 3:
        joints = joints @ _turns_to_front(joints, skeleton)
    bones = joints - joints[:, :, list(skeleton.parents)]
    size = BODY_UNIT * lengths(bones[:, :, : skeleton.sizing]).sum(axis=2).mean(axis=0)
    joints = joints / (size[:, None, None] + 1e-9)
    hip = joints[:, :, skeleton.centre("hip")].mean(axis=2, keepdims=True)
    return joints[:, :, body_landmarks(skeleton)] - hip, unit(bones)


def _turns_to_front(joints: np.ndarray, skeleton: JointLayout) -> np.ndarray:
    """Return windows × 3 × 3: the turns that lay the line from left to right along x."""
    left, right = (skeleton.find("shoulder", "hip", side=side) for side in "lr")
    x, _, z = (joints[:, :, right] - joints[:, :, left]).sum(axis=(0, 2)).T
    yaw = np.arctan2(z, x)
    cos, sin, zero = np.cos(yaw), np.sin(yaw), np.zeros_like(yaw)
    return np.array([[cos, zero, -sin], [zero, zero + 1, zero], [sin, zero, cos]]).transpose(
        2, 0, 1
    )


def _hands(view: SkeletonRecording, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each palm's centre and fingertips, and the bones' directions."""
    skeleton = view.skeleton
    joints = _in_steps(_held_where_lost(view.values), rows)
    joints = joints.reshape(*joints.shape[:2], view.hands, -1, 3)
    if view.hands == 2:
        joints = joints[:, np.arange(rows.shape[1])[:, None], _real_hands(view, rows)]
    if skeleton.kind == "hand":
        palm, tips = skeleton.palm, skeleton.tips
    else:
        palm = list(range(len(skeleton)))
        tips = palm[:: -(-len(palm) // MOST_ENDS)]
    centre = joints[..., palm, :].mean(axis=3, keepdims=True)
    size = lengths(joints[..., palm, :] - centre).mean(axis=(0, 2, 3)) + LEAST_SIZE
    ends = np.concatenate([centre, joints[..., tips, :]], axis=3) / size[:, None, None, None]
    bones = joints - joints[..., list(skeleton.parents), :]
    shape = (*joints.shape[:2], -1, 3)
    return ends.reshape(shape), unit(bones).reshape(shape)


def _real_hands(view: SkeletonRecording, rows: np.ndarray) -> np.ndarray:
    """Return windows × 2 hands. Where only one appears, it stands in both places."""
    is_seen = np.isfinite(view.values[..., 0]).reshape(len(view.values), 2, -1).any(axis=2)
    counts = sample_at(is_seen.astype(np.float32), rows).sum(axis=0)
    is_real = counts > SECOND_HAND_SHARE * counts.max(axis=1, keepdims=True)
    return np.where(is_real, [0, 1], counts.argmax(axis=1, keepdims=True))


def _held_where_lost(joints: np.ndarray) -> np.ndarray:
    """Keep a lost joint where it was last seen, or where it will first be seen."""
    is_seen = np.isfinite(joints[..., 0])
    if is_seen.all():
        return joints
    frames = np.where(is_seen, np.arange(len(joints))[:, None], is_seen.argmax(axis=0))
    return np.nan_to_num(joints[np.maximum.accumulate(frames), np.arange(joints.shape[1])])


def _in_steps(joints: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Sample the joints at two rows for each step."""
    sampled = sample_at(joints, rows)
    return smoothed((sampled[::2] + sampled[1::2]) / 2, SMOOTHING)


def _velocity(values: np.ndarray) -> np.ndarray:
    return slope(smoothed(values, 1))


def _evenly_by_distance(ends: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """Resample each window so that the ends travel equally far in every step."""
    steps, speed = np.arange(STEPS), lengths(velocity).mean(axis=2)
    travelled = np.cumsum(speed + 0.1 * speed.mean(axis=0) + 1e-9, axis=0)
    marks = np.linspace(travelled[0], travelled[-1], STEPS)
    at = np.array([np.interp(*pair, steps) for pair in zip(marks.T, travelled.T, strict=True)])
    weights = np.maximum(1 - np.abs(at[..., None] - steps), 0).astype(np.float32)
    by_window = ends.reshape(STEPS, len(at), -1).swapaxes(0, 1)
    return (weights @ by_window).swapaxes(0, 1).reshape(ends.shape)


def _at_one_size(vectors: np.ndarray, floor: float) -> np.ndarray:
    size = np.sqrt(np.vecdot(vectors, vectors).mean(axis=(0, 2)))
    return vectors / (size + floor)[:, None, None]


def _phases(values: np.ndarray, count: int) -> np.ndarray:
    """Return windows × features: the means over `count` equal parts of each window."""
    means = values.reshape(count, STEPS // count, values.shape[1], -1).mean(axis=1)
    return means.swapaxes(0, 1).reshape(values.shape[1], -1)


def _extremes(values: np.ndarray) -> np.ndarray:
    return np.hstack([values.max(axis=0), values.min(axis=0)])


def _convolved(values: np.ndarray, shape: KernelShape) -> np.ndarray:
    """Return windows × the features of random kernels, each from 0 to 1."""
    series = stretched(values.reshape(*values.shape[:2], -1), KERNEL_STEPS).transpose(1, 2, 0)
    return fixed_kernels(series.shape[1], KERNELS, 0, shape).transform(series) / LARGEST_FEATURE
