"""Bring views into one frame of reference (sec. 3.1). Arrays are frames × joints × 3."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from gesturelab.sensors.skeleton.layouts import JointLayout

BONES_M = 4.0  # the sum of an adult's bones, as a Kinect measures them


def lengths(vectors: np.ndarray) -> np.ndarray:
    """Return the length of each vector. linalg.norm is slow on short axes."""
    return np.sqrt(np.einsum("...k,...k->...", vectors, vectors))


def distances(joints: np.ndarray, landmarks: Sequence[int]) -> np.ndarray:
    """Return the distance between each pair of landmarks, as frames × pairs."""
    first, second = _pairs(tuple(landmarks))
    return lengths(joints.take(first, axis=1) - joints.take(second, axis=1))


@cache
def _pairs(landmarks: tuple[int, ...]) -> np.ndarray:
    return np.take(landmarks, np.triu_indices(len(landmarks), 1))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (lengths(vectors)[..., None] + 1e-9)


def mean_of(joints: np.ndarray, which: Sequence[int]) -> np.ndarray:
    """Return the point between some joints, as frames × 3."""
    return joints[:, which[0]] if len(which) == 1 else joints[:, list(which)].mean(axis=1)


def turned(joints: np.ndarray, yaw: float) -> np.ndarray:
    """Turn about the vertical, so that the direction at `yaw` from x toward z becomes x."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    return joints @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]], joints.dtype)


def without_pan(joints: np.ndarray, skeleton: JointLayout) -> np.ndarray:
    """Turn the clip so that its mean line from left to right shoulder and hip lies along x."""
    left, right = (skeleton.find("shoulder", "hip", side=side) for side in "lr")
    x, _, z = (joints[:, right] - joints[:, left]).mean(axis=(0, 1))
    return turned(joints, np.arctan2(z, x))


def without_tilt(joints: np.ndarray, skeleton: JointLayout) -> np.ndarray:
    """Tip the clip about the camera's x, so that the body is upright when it is tallest."""
    lowest = skeleton.find("ankle") or skeleton.centre("hip")
    up = mean_of(joints, skeleton.centre("shoulder")) - mean_of(joints, lowest)
    heights = np.linalg.norm(up, axis=1)
    _, y, z = up[heights >= np.quantile(heights, 0.7)].mean(axis=0)
    return turned(joints[..., [1, 0, 2]], np.arctan2(z, y))[..., [1, 0, 2]]


def standard_size(joints: np.ndarray, skeleton: JointLayout) -> np.ndarray:
    """Scale a skeleton so that its bones add up to 4, as an adult's do in metres."""
    bones = skeleton.bones(joints[:, : len(skeleton)])[:, : skeleton.sizing]
    return joints * (BONES_M / (np.median(bones, axis=0).sum() + 1e-6))


def front(joints: np.ndarray, skeleton: JointLayout, per_frame: bool) -> np.ndarray:
    """Undo the camera's pan and tilt, and the body's place.

    Per frame, as printed, the body faces along the cross product of the vectors from its spine to
    its shoulders, which also erases its own turns and bows. Per clip, those are kept, bodies are
    given one size, and the origin is the joints' centre, which jitters less than any one joint.
    """
    if not per_frame:
        centred = joints - joints.mean(axis=1, keepdims=True)
        upright = without_pan(without_tilt(centred, skeleton), skeleton)
        return standard_size(upright, skeleton).astype(np.float32)
    hip = mean_of(joints, skeleton.centre("hip"))
    spine = mean_of(
        joints, skeleton.find("spine", "spinemid", "spinenavel") or skeleton.centre("hip")
    )
    left, right = (mean_of(joints, skeleton.find("shoulder", side=side)) - spine for side in "lr")
    back = unit(np.cross(right, left))
    sideways = unit(np.cross([0, 1, 0], back))  # the camera stands level, so there is no roll
    axes = np.stack([sideways, np.cross(back, sideways), back], axis=-1)
    return ((joints - hip[:, None]) @ axes).astype(np.float32)


def mirrored(joints: np.ndarray, other_side: np.ndarray) -> np.ndarray:
    """Mirror a front-normalised view whose sensor mistook the back for the front."""
    return joints[:, other_side] * np.array([-1, 1, -1], np.float32)


def is_mirrored(
    joints: np.ndarray,
    reference: np.ndarray,
    other_side: np.ndarray,
    neck: np.ndarray,
    swap_below: float,
) -> bool:
    """Return whether mirroring brings the distance to the reference under `swap_below` of it."""

    def distance(view: np.ndarray) -> float:
        gaps = view - reference
        return np.linalg.norm(gaps - gaps[:, neck].mean(axis=1, keepdims=True), axis=2).mean()

    return bool(distance(mirrored(joints, other_side)) < swap_below * distance(joints))
