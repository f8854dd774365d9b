"""Bringing views into one frame of reference (sec. 3.1). Arrays are frames × joints × 3."""

import numpy as np

from gesturelab.skeleton.recording import (
    ANKLES,
    HIP,
    LEFT_ARM,
    LEFT_LEG,
    NECK,
    OTHER_SIDE,
    PARENT,
    RIGHT_ARM,
    RIGHT_LEG,
    SPINE,
)

BONES_M = 4.0


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def turned(joints: np.ndarray, yaw: float) -> np.ndarray:
    """Turn about the vertical, so that the direction at `yaw` from x toward z becomes x."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    return joints @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]], joints.dtype)


def without_pan(joints: np.ndarray) -> np.ndarray:
    """Turn the clip so that its mean line from left to right shoulder and hip lies along x."""
    across = joints[:, [RIGHT_ARM[0], RIGHT_LEG[0]]] - joints[:, [LEFT_ARM[0], LEFT_LEG[0]]]
    x, _, z = across.mean(axis=(0, 1))
    return turned(joints, np.arctan2(z, x))


def without_tilt(joints: np.ndarray) -> np.ndarray:
    """Tip the clip about the camera's x, so that the body is upright when it is tallest."""
    up = joints[:, NECK] - joints[:, ANKLES].mean(axis=1)
    heights = np.linalg.norm(up, axis=1)
    _, y, z = up[heights >= np.quantile(heights, 0.7)].mean(axis=0)
    return turned(joints[..., [1, 0, 2]], np.arctan2(z, y))[..., [1, 0, 2]]


def standard_size(joints: np.ndarray) -> np.ndarray:
    """Scale the body so that its 19 bones add up to an adult's."""
    bones = np.linalg.norm(joints[:, :20] - joints[:, PARENT[:20]], axis=2)
    return joints * (BONES_M / (np.median(bones, axis=0).sum() + 1e-6))


def front(joints: np.ndarray, per_frame: bool) -> np.ndarray:
    """Undo the camera's pan and tilt, and the body's place.

    Per frame, as printed, the body faces along the cross product of the vectors from its spine to
    its shoulders, which also erases its own turns and bows. Per clip, those are kept, bodies are
    given one size, and the origin is the joints' centre, which jitters less than any one joint.
    """
    if not per_frame:
        centred = joints - joints.mean(axis=1, keepdims=True)
        return standard_size(without_pan(without_tilt(centred))).astype(np.float32)
    left, right = (joints[:, arm[0]] - joints[:, SPINE] for arm in (LEFT_ARM, RIGHT_ARM))
    back = unit(np.cross(right, left))
    sideways = unit(np.cross([0, 1, 0], back))  # the camera stands level, so there is no roll
    axes = np.stack([sideways, np.cross(back, sideways), back], axis=-1)
    return ((joints - joints[:, [HIP]]) @ axes).astype(np.float32)


def mirrored(joints: np.ndarray) -> np.ndarray:
    """A front-normalised view as it would be had the sensor not mistaken the back for the front."""
    return joints[:, OTHER_SIDE[: joints.shape[1]]] * np.array([-1, 1, -1], np.float32)


def is_mirrored(joints: np.ndarray, reference: np.ndarray, swap_below: float) -> bool:
    """Whether mirroring shrinks the distance to the reference to under `swap_below` of it."""
    straight, swapped = (
        np.linalg.norm(x - x[:, [NECK]] - reference + reference[:, [NECK]], axis=2).mean()
        for x in (joints, mirrored(joints))
    )
    return bool(swapped < swap_below * straight)
