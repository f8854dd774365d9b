"""Read JSON whose landmarks are objects, such as {"x": 0.5, "y": 0.7, "z": 0}."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, NobodyInView
from gesturelab.core.files import check_count
from gesturelab.io.arrays import Array
from gesturelab.io.clocks import CLOCK_NAME, TICKS_PER_S, clock_unit
from gesturelab.io.tables import LEVEL
from gesturelab.sensors.skeleton.formats.following import MOST_BODIES

DEEPEST = 6  # levels of lists and objects, in which landmarks are looked for
_SCORES = ("visibility", "score", "confidence")


def holds_landmarks(content: Any, depth: int = DEEPEST) -> bool:
    if isinstance(content, dict):
        if "x" in content and "y" in content and not isinstance(content["x"], list):
            return True
        content = list(content.values())
    if not isinstance(content, list) or depth == 0:
        return False
    return any(
        holds_landmarks(item, depth - 1) for item in content if isinstance(item, dict | list)
    )


def landmarks_in(content: Any, description: FileDescription) -> tuple[Array, list[str]]:
    """Return frames × skeletons × joints × values, and what each of those values is."""
    frames = _inside(content, description.variable)
    is_one_point = description.joints == "points"  # a flat list is then its path, and no pose
    if not isinstance(frames, list) or (_is_skeleton(frames) and not is_one_point):
        frames = [frames]
    found = [_skeletons(frame, description.variable) for frame in frames]
    seen = [skeleton for skeletons in found for skeleton in skeletons]
    if not seen:
        raise NobodyInView("no frame is tracked")
    if max(map(len, found)) > MOST_BODIES:
        raise InputError(
            "each of its items holds many poses, as a take does: give each take a file"
        )
    sizes = sorted({len(skeleton) for skeleton in seen})
    if len(sizes) > 1:
        raise InputError(f"its lists have {sizes[0]} and {sizes[-1]} landmarks: save one kind")

    given = [key for key, value in seen[0][0].items() if value is not None]
    keys = ["x", "y", *{"z"}.intersection(given), *[key for key in _SCORES if key in given][:1]]
    shape = (len(found), max(map(len, found)), sizes[0], len(keys))
    check_count(int(np.prod(shape)))
    values = np.full(shape, np.nan)
    joint_names = [joint.get("name") for joint in seen[0] if isinstance(joint, dict)]
    try:
        for number, skeletons in enumerate(found):
            for slot, skeleton in enumerate(skeletons):
                values[number, slot] = [[joint.get(key) for key in keys] for joint in skeleton]
    except (ValueError, TypeError, AttributeError, OverflowError):
        raise InputError(f"in frame {number}, a landmark's x, y or z is no number") from None
    names = ["score" if key in _SCORES else key for key in keys]
    array = Array(values, "json", times=_times(frames, description))
    if all(isinstance(name, str) for name in joint_names):  # they are read as a header's are
        header = product(map(str, range(shape[1])), joint_names, names)
        columns = [LEVEL.join(parts) for parts in header]
        array = replace(array, values=values.reshape(len(values), -1), names=columns)
    return array, names


def _inside(item: Any, variable: str | None) -> Any:
    """Return the one value of an object that holds landmarks, or anything else as it is."""
    while isinstance(item, dict) and not {"x", "y"} <= item.keys():
        keys = [key for key, value in item.items() if holds_landmarks(value)]
        if variable in item:
            keys = [str(variable)]
        if len(keys) > 1:
            raise InputError(
                f"it has landmarks under {' and '.join(keys)}: choose with dataset.variable"
            )
        item = item[keys[0]] if keys else []
    return item


def _is_skeleton(items: list) -> bool:
    return bool(items) and isinstance(items[0], dict) and {"x", "y"} <= items[0].keys()


def _skeletons(frame: Any, variable: str | None, depth: int = DEEPEST) -> list[list[dict]]:
    frame = _inside(frame, variable)
    if not isinstance(frame, list) or depth == 0:
        return [[frame]] if isinstance(frame, dict) else []
    if _is_skeleton(frame):
        return [frame]
    return [skeleton for item in frame for skeleton in _skeletons(item, variable, depth - 1)]


def _times(frames: list, description: FileDescription) -> np.ndarray | None:
    """Return the frames' times in seconds, if each is an object with a time stamp."""
    if not all(isinstance(frame, dict) for frame in frames) or description.time_column == "none":
        return None
    declared = [str(description.time_column)] if description.time_column else []
    for key in declared or filter(CLOCK_NAME.fullmatch, frames[0]):
        if all(isinstance(frame.get(key), int | float) for frame in frames):
            ticks = np.array([frame[key] for frame in frames], float)
            if unit := clock_unit(key, ticks, description):
                return ticks / TICKS_PER_S[unit]
    return None
