"""Read MediaPipe Holistic's body and hands, as people store them. The face is left out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from gesturelab.sensors.skeleton.layouts import joint_key, known_layout
from gesturelab.sensors.skeleton.recording import SkeletonRecording

NAME = "mediapipe_holistic"
BODY_JOINTS, HAND_JOINTS = 33, 21
# The joints of each part of a row, and the values of a joint: x, y, z, and perhaps a visibility.
_PARTS = {
    "pose": (BODY_JOINTS, 3),
    "pose+visibility": (BODY_JOINTS, 4),
    "face": (468, 3),
    "face+irises": (478, 3),
    "left": (HAND_JOINTS, 3),
    "right": (HAND_JOINTS, 3),
    "face+visibility": (468, 4),
    "left+visibility": (HAND_JOINTS, 4),
    "right+visibility": (HAND_JOINTS, 4),
}
_ORDERS = (
    "pose+visibility face left right",
    "pose+visibility face+irises left right",
    "pose+visibility left right",
    "pose face left right",
    "face left pose right",
    "left right pose+visibility",
    "left right pose",
    "pose+visibility face+visibility left+visibility right+visibility",
    "face+visibility left+visibility pose+visibility right+visibility",
)
# The values in a row, for each order of its parts. `pose left right` is the layout's own order.
WIDTHS = {
    order: sum(_PARTS[part][0] * _PARTS[part][1] for part in order.split()) for order in _ORDERS
}


def values_per_joint(order: str) -> int:
    return min(_PARTS[part][1] for part in order.split())


def unpacked(rows: np.ndarray, order: str) -> np.ndarray:
    """Return frames × 75 × (x, y, z, score), from rows whose parts are in this order."""
    parts, start = {}, 0
    for part in order.split():
        joints, size = _PARTS[part]
        values = np.ones((len(rows), joints, 4))
        values[..., :size] = rows[:, start : start + joints * size].reshape(-1, joints, size)
        parts[part.partition("+")[0]] = values
        start += joints * size
    frames = np.concatenate([parts["pose"], parts["left"], parts["right"]], axis=1)
    frames[:, BODY_JOINTS:, 3] = 1  # MediaPipe gives a hand no visibility
    frames[np.isfinite(frames[..., 0]) & np.isnan(frames[..., 2]), 2] = 0  # saved without depth
    return frames


def places_of(names: Sequence[str], is_expected: bool) -> list[int] | None:
    """Return each joint's place among the 75, if these are Holistic's.

    A whole part may be absent.
    """
    keys = [joint_key(name) for name in names]
    if not set(keys) <= _places().keys():
        return None
    places = [_places()[key] for key in keys]
    body = [key for key, place in zip(keys, places, strict=True) if place < BODY_JOINTS]
    if body and body[0][1][-1].isdecimal() and len(body) < BODY_JOINTS:
        return None  # bare numbers, such as those of one hand
    return places if is_expected or 0 < len(body) < len(places) else None


@cache
def _places() -> dict[tuple[str, str], int]:
    """Return the place of a joint, for each way to name or to number it."""
    places = {key: place for place, key in enumerate(known_layout(NAME).keys)}
    for start, count, prefixes in (
        (0, BODY_JOINTS, ("", "body")),
        (BODY_JOINTS, HAND_JOINTS, ("left_hand", "left", "lh")),
        (BODY_JOINTS + HAND_JOINTS, HAND_JOINTS, ("right_hand", "right", "rh")),
    ):
        for prefix in prefixes:
            places |= {joint_key(f"{prefix}_{i}"): start + i for i in range(count)}
    return places


def body_of(view: SkeletonRecording) -> SkeletonRecording:
    return replace(
        view,
        values=view.joints[:, :BODY_JOINTS],
        tracked=np.ones((len(view.values), BODY_JOINTS), bool),
        skeleton=known_layout("mediapipe_pose"),
    )


def hands_of(view: SkeletonRecording) -> SkeletonRecording:
    """Return both hands. If neither is ever seen, they are one point that never moves."""
    values = view.values[:, BODY_JOINTS:]
    if np.isnan(values).all():
        values = np.zeros_like(values)
    tracked = np.isfinite(values[..., 0])
    return replace(view, values=values, tracked=tracked, skeleton=known_layout("mediapipe_hand"))
