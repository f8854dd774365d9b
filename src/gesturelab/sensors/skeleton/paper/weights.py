"""Compute the three weights of sec. 3.2, each frames × joints."""

import numpy as np

EPSILON = 1e-9


def steps(joints: np.ndarray) -> np.ndarray:
    """Return each joint's move since the frame before. The first frame takes the second's."""
    moves = np.diff(joints, axis=0)
    return np.r_[moves[:1], moves] if len(moves) else np.zeros_like(joints)


def viewpoint_sine(joints: np.ndarray) -> np.ndarray:
    """Return the sine between a joint's move and its ray from the camera (Eq. 5, without α)."""
    moves = steps(joints)
    lengths = np.linalg.norm(moves, axis=2) * np.linalg.norm(joints, axis=2)
    return np.linalg.norm(np.cross(moves, joints), axis=2) / (lengths + EPSILON)


def reliability(tracked: np.ndarray) -> np.ndarray:
    """Return whether a joint is tracked now, times how often it is (Eq. 7)."""
    return tracked * tracked.mean(axis=0)


def motion_weight(template: np.ndarray, beta: float) -> np.ndarray:
    """Return each joint's share of the frame's movement, at least β (Eq. 8).

    In a still frame, all joints have the same share.
    """
    moved = np.linalg.norm(steps(template), axis=2) + EPSILON
    return np.maximum(moved / moved.sum(axis=1, keepdims=True), beta)


def shares(weights: np.ndarray, axis: int) -> np.ndarray:
    """Divide weights by their sum along `axis`, with 0/0 taken as 0."""
    total = weights.sum(axis=axis, keepdims=True)
    return weights / np.where(total > 0, total, 1)
