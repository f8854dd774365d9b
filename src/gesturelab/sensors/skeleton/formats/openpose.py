"""Read OpenPose's JSON: for one frame, the x, y and score of each joint of each person."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError, NobodyInView
from gesturelab.core.files import check_count
from gesturelab.io.arrays import Array
from gesturelab.sensors.skeleton.formats.following import followed

LAYOUTS = {25: "openpose_body25", 17: "coco"}  # by the number of joints
# OpenPose's own COCO model has a neck too, and another order.
_COCO_IN_18 = [0, 15, 14, 17, 16, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10]


def is_frame(content: Any) -> bool:
    return isinstance(content, dict) and isinstance(content.get("people"), list)


def people_in(content: Any) -> list[np.ndarray]:
    """Return joints × (x, y, score) of each body."""
    try:
        lists = [
            person.get("pose_keypoints_2d", person.get("pose_keypoints", []))
            for person in content["people"]
        ]
        bodies = [np.array(values, float).reshape(-1, 3) for values in lists if values]
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
        raise InputError(
            "not OpenPose's JSON, with pose_keypoints_2d for each of its people"
        ) from None
    return [body[_COCO_IN_18] if len(body) == 18 else body for body in bodies]


def take_of(frames: Sequence[list[np.ndarray]]) -> Array:
    """Return frames × people × joints × (x, y, score). OpenPose lists the people in any order."""
    counts = {len(body) for bodies in frames for body in bodies}
    if not counts:
        raise NobodyInView("no frame is tracked")
    if len(counts) > 1:
        raise InputError(f"its bodies have {min(counts)} and {max(counts)} joints")
    shape = (len(frames), max(map(len, frames)), counts.pop(), 3)
    check_count(int(np.prod(shape)))
    people = np.full(shape, np.nan)
    for frame, bodies in enumerate(frames):
        for slot, body in enumerate(bodies):
            people[frame, slot] = np.where(body[:, 2:] > 0, body, np.nan)
    people[..., 2] = people[..., 2].clip(0, 1)  # a score can pass 1 by a little
    return Array(followed(people), "openpose")
