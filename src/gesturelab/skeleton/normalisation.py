"""Bringing views into one frame of reference (sec. 3.1). Arrays are frames × joints × 3."""

import numpy as np

from gesturelab.skeleton.recording import HIP, LEFT_ARM, NECK, OTHER_SIDE, RIGHT_ARM, SPINE


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def front(joints: np.ndarray, per_frame: bool) -> np.ndarray:
    """Centre each frame on the hip, and undo the camera's pan and tilt.

    The body faces along the cross product of the vectors from its spine to its shoulders.
    """
    left, right = (joints[:, arm[0]] - joints[:, SPINE] for arm in (LEFT_ARM, RIGHT_ARM))
    back = unit(np.cross(right, left))
    if not per_frame:
        back = unit(back.mean(axis=0, keepdims=True))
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
