"""Turn tables with a row for each landmark into tables with a row for each frame."""

import math
import re
from dataclasses import replace

import numpy as np

from gesturelab.core.errors import InputError, NobodyInView
from gesturelab.core.files import check_count
from gesturelab.io.arrays import Array
from gesturelab.io.tables import LEVEL
from gesturelab.sensors.skeleton.formats.headers import SCORE_NAME, states_of

# The names of the columns, in lower case and with nothing between their words.
_ID = "(id|idx|index|no|nr|num|number|name|type)?"
_LANDMARK = f"(landmark|lm|joint|keypoint|kp|point|node|marker|bodypart|bone)s?{_ID}"
_ANY_NUMBER = "id|idx|index|name"  # the landmark's, if no other column is
_PERSON = f"(person|body|track|individual){_ID}"
_HAND_NUMBER = "hand(id|idx|index|no|nr|num|number)"
_PART = "type|part|component|side|handedness|hand(label|side|type|name)?"
_FRAME = f"frames?{_ID}|framecount"
_COORDINATE = "(?:pos|position|landmark|norm|pixel)?({})(?:pos|coord|norm|px|pixel|m|cm|mm)?"
_HOLISTIC_PARTS = re.compile(r"(pose|body|face|(left|right).?hand|left|right)(.?landmarks)?")


def is_long(array: Array) -> bool:
    """Return whether the header has one x, one y, and a column that names their landmark."""
    if not array.names or len(array.names) > 30:
        return False
    columns = _columns(array)
    return {"x", "y"} <= _fields(columns).keys() and _landmarks(columns) is not None


def widened(array: Array) -> Array:
    """Return a row for each frame, with columns such as `left_hand 4 > x` or `2 > nose > x`."""
    columns = _columns(array)
    fields, landmarks = _fields(columns), _landmarks(columns)
    assert landmarks is not None
    if "score" in fields and fields["score"].dtype.kind != "f":
        fields["score"] = states_of(fields["score"])
    for field, values in fields.items():
        if values.dtype.kind != "f":
            raise InputError(f"its column {field} holds text that is no number")
    # A tracker may call both hands left, but gives each its own number.
    has_numbers = _first(columns, _HAND_NUMBER) is not None
    groups = f"{_PERSON}|{_HAND_NUMBER if has_numbers else _PART}"
    parts = [_as_text(values) for name, values in columns.items() if re.fullmatch(groups, name)]
    keys = list(zip(*parts, landmarks, strict=True))
    names = {key: _joint_name(key) for key in set(keys)}
    joints = sorted({name for name in names.values() if name}, key=_naturally)
    if not joints:
        raise NobodyInView("no frame is tracked")
    numbers = {joint: number for number, joint in enumerate(joints)}
    places = np.array([numbers.get(names[key], -1) for key in keys])
    frames, times = _frames(array, columns, places)

    check_count((int(frames.max()) + 1) * len(joints) * len(fields))
    grid = np.full((frames.max() + 1, len(joints), len(fields)), np.nan)
    rows = np.flatnonzero(places >= 0)
    _check_once_each(frames[rows], places[rows], joints)
    grid[frames[rows], places[rows]] = np.column_stack(list(fields.values()))[rows]
    return replace(
        Array(grid.reshape(len(grid), -1), array.format, times=times, clock=array.clock),
        names=[f"{joint}{LEVEL}{field}" for joint in joints for field in fields],
    )


def _columns(array: Array) -> dict[str, np.ndarray]:
    columns = dict(zip(array.names, array.values.real.T, strict=False))
    columns |= {**array.bookkeeping, **array.words}
    return {re.sub(r"[\W_]", "", name.lower()): values for name, values in columns.items()}


def _fields(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    patterns = {axis: _COORDINATE.format(axis) for axis in "xyz"} | {"score": SCORE_NAME}
    fields = {field: _first(columns, pattern) for field, pattern in patterns.items()}
    return {field: values for field, values in fields.items() if values is not None}


def _landmarks(columns: dict[str, np.ndarray]) -> list[str] | None:
    """Return each row's landmark, by number if possible: every tool spells names its own way."""
    numeric_first = dict(sorted(columns.items(), key=lambda item: item[1].dtype.kind != "f"))
    values = _first(numeric_first, _LANDMARK)
    if values is None:
        values = _first(numeric_first, _ANY_NUMBER)
        if values is None or len(set(values.tolist())) == len(values):  # it counts the rows
            return None
    return _as_text(values)


def _first(columns: dict[str, np.ndarray], pattern: str) -> np.ndarray | None:
    return next((values for name, values in columns.items() if re.fullmatch(pattern, name)), None)


def _as_text(values: np.ndarray) -> list[str]:
    if values.dtype.kind != "f":
        return [cell.strip() for cell in values.tolist()]
    return ["" if math.isnan(value) else f"{value:.15g}" for value in values.tolist()]


def _joint_name(key: tuple[str, ...]) -> str:
    """Name a joint.

    A part such as `left_hand` goes before it, and any other names an individual.
    """
    landmark = key[-1]
    groups = [group.lower() for group in key[:-1]]
    parts = [group for group in groups if _HOLISTIC_PARTS.fullmatch(group)]
    others = [group for group in groups if group and group not in parts]
    joint = " ".join([*parts, landmark.rpartition(".")[2]])  # as in HandLandmark.WRIST
    if not landmark:
        return ""
    return f"{' '.join(others)}{LEVEL}{joint}" if others else joint


def _naturally(name: str) -> list[str]:
    return [word.zfill(12) for word in re.split(r"(\d+)", name)]


def _frames(
    array: Array, columns: dict[str, np.ndarray], places: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return each row's frame, from 0, and the frames' times.

    Frames with nobody in view have no rows.
    """
    numbers = _first(columns, _FRAME)
    if numbers is not None and (numbers.dtype.kind != "f" or not np.isfinite(numbers).all()):
        raise InputError("its frame column must hold a number in every row")
    if array.times is not None:
        keys = array.times if numbers is None else numbers
        _, firsts, frames = np.unique(keys, return_index=True, return_inverse=True)
        return frames, array.times[firsts]
    if numbers is not None:
        step = np.diff(np.unique(numbers)).min(initial=np.ptp(numbers) or 1)
        check_count(int(np.ptp(numbers) / step))
        return np.round((numbers - numbers.min()) / step).astype(int), None
    counts = np.bincount(places + 1)[1:]
    if counts.min() < counts.max():
        raise InputError("its rows are landmarks, but no column gives their frame or time")
    frames = np.zeros(len(places), int)
    for place, count in enumerate(counts):
        frames[places == place] = np.arange(count)
    return frames, None


def _check_once_each(frames: np.ndarray, places: np.ndarray, joints: list[str]) -> None:
    cells, counts = np.unique(frames * len(joints) + places, return_counts=True)
    if counts.max() > 1:
        joint = joints[cells[counts.argmax()] % len(joints)]
        raise InputError(
            f"the landmark {joint} stands {counts.max()} times in one frame. Keep one take in a "
            "file, and tell hands or people apart by a column named `hand` or `person`"
        )
