"""Hands and other points in a frame of reference that keeps their direction, which is the gesture."""

import numpy as np

from gesturelab.skeleton.recording import View
from gesturelab.skeleton.tracking import hand_order

SECOND_HAND_SHARE = 0.25  # of the first one's frames; a hand that is seen less is a false detection


def standard_hands(view: View) -> tuple[np.ndarray, np.ndarray]:
    """Frames × hands × joints × 3 in sizes of the palm, and frames × hands: whether each is seen.

    The origin is the mean over the clip. Frames before the first hand and after the last are left
    out, and other gaps bridged. Where only one of two hands appears, it stands in both places.
    """
    joints = view.values.reshape(len(view.values), view.hands, -1, 3)
    if view.hands == 2:
        joints = np.take_along_axis(joints, hand_order(joints)[..., None, None], axis=1)
    seen = np.isfinite(joints[..., 0]).any(axis=2)
    frames = np.flatnonzero(seen.any(axis=1))
    kept = slice(frames[0], frames[-1] + 1) if len(frames) else slice(None)
    joints, seen = joints[kept], seen[kept]
    counts = seen.sum(axis=0)
    is_real = counts >= SECOND_HAND_SHARE * counts.max()
    sources = np.where(is_real, np.arange(view.hands), counts.argmax())
    bridged = np.stack([_bridged(view, joints[:, hand]) for hand in sources], axis=1)
    centred = bridged - bridged.mean(axis=(0, 1, 2))
    return centred / _size(centred, view), seen & is_real


def _bridged(view: View, joints: np.ndarray) -> np.ndarray:
    return View(
        joints, view.rate_hz, tracked=np.isfinite(joints[..., 0]), skeleton=view.skeleton
    ).joints


def _size(joints: np.ndarray, view: View) -> float:
    """The palm's radius, taken where it faces the camera; of other points, their spread."""
    part = joints[:, :, view.skeleton.palm] if view.skeleton.kind == "hand" else joints
    radii = np.linalg.norm(part - part.mean(axis=2, keepdims=True), axis=3).mean(axis=2)
    return float(np.quantile(radii, 0.7) or joints.std() or 1)
