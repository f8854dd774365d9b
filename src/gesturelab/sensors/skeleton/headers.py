"""Joints from a table whose header names them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.io.arrays import Array
from gesturelab.sensors.skeleton.layouts import JointLayout, joint_key

_SCORE = (
    "conf|confidence|confidencelevel|score|c|v|vis|visibility|prob|likelihood"
    "|state|trackingstate|tracked|tracking"
)
_FIELDS = {"x": "x", "y": "y", "z": "z", "score": _SCORE, "inferred": "(is)?inferred"}
_OTHER = re.compile(r"orient|quat|rot|colou?r|depth|pixel|vel|presence|(?<![a-z])q[wxyz]?(?![a-z])")
_FILLER = {
    "joint",
    "joints",
    "type",
    "landmark",
    "landmarks",
    "lm",
    "keypoint",
    "kp",
    "k",
    "abt",
    "k4abt",
    "pose",
    "position",
    "pos",
    "world",
    "camera",
    "j",
    "p",
    "point",
    "m",
    "mm",
    "cm",
}
_STATES = {"tracked": 2, "true": 2, "high": 2, "medium": 2, "inferred": 1, "low": 1}
_BODY_ID = re.compile(
    r"(body|skeleton|tracking|track|hand|player)?[_ ]?(id|index|idx|no)|hand(edness)?|body|side"
)


@dataclass(frozen=True)
class NamedJoints:
    values: np.ndarray  # rows × skeletons × joints × (x, y, perhaps z)
    scores: np.ndarray | None  # rows × skeletons × joints
    skeleton: JointLayout | None  # None if the names are numbers, or of no known layout
    used: list[int]  # the array's columns


def named_joints(array: Array, layouts: Sequence[JointLayout]) -> NamedJoints | None:
    """None if the header names no joint's x and y."""
    columns: list[tuple[str, np.ndarray, int | None]]
    columns = [(name, array.values[:, i].real, i) for i, name in enumerate(array.names)]
    columns += [(name, _states(cells), None) for name, cells in array.words.items()]
    found: dict[tuple[str, ...], dict[str, tuple[np.ndarray, int | None]]] = defaultdict(dict)
    for name, values, position in columns:
        if parsed := _joint_and_field(name):
            found[parsed[0]].setdefault(parsed[1], (values, position))
    joints = {words: fields for words, fields in found.items() if {"x", "y"} <= set(fields)}
    if len(joints) < 2:
        return None
    for words, fields in found.items():
        if len({"x", "y"} & set(fields)) == 1 and "z" in fields:
            raise InputError(f"its header lacks the x or the y of the joint {' '.join(words)}")
    skeleton, order = _in_order(tuple(joints), tuple(layouts))
    chosen = [joints[words] for side in order for words in side]
    axes = "xyz" if all("z" in fields for fields in chosen) else "xy"
    shape = (len(array.values), len(order), len(order[0]))
    values = np.stack([fields[axis][0] for fields in chosen for axis in axes], axis=1).reshape(
        *shape, len(axes)
    )
    scores = None
    if all("inferred" in fields for fields in chosen):
        scores = np.stack(
            [np.where(fields["inferred"][0] > 0, 1.0, 2.0) for fields in chosen], 1
        ).reshape(shape)
    elif all("score" in fields for fields in chosen):
        scores = np.stack([fields["score"][0] for fields in chosen], axis=1).reshape(shape)
    used = [
        position for fields in chosen for _, position in fields.values() if position is not None
    ]
    return NamedJoints(values, scores, skeleton, used)


def body_ids(array: Array) -> np.ndarray | None:
    """The column that tells bodies or hands apart, where each has a row of its own."""
    columns = [*zip(array.names, array.values.T, strict=False), *array.words.items()]
    for name, values in columns:
        if _BODY_ID.fullmatch(name.lower()) and len(set(values.tolist())) <= len(values) / 2:
            return np.unique(values, return_inverse=True)[1]
    return None


def _states(cells: np.ndarray) -> np.ndarray:
    return np.array([_STATES.get(cell.lower(), 0) for cell in cells], float)


@lru_cache(maxsize=4096)
def _joint_and_field(name: str) -> tuple[tuple[str, ...], str] | None:
    """`HandLeft_X` gives (("hand", "left"), "x"), and `x12` gives (("12",), "x")."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower()
    words = [
        word
        for word in re.findall(r"[a-z]+|\d+", spaced.replace("k4abt", ""))
        if word not in _FILLER
    ]
    if _OTHER.search(spaced) or not words:
        return None
    for taken in (
        slice(-2, None),
        slice(-1, None),
        slice(0, 1),
        *(slice(i, i + 1) for i in range(1, len(words))),
    ):
        for field, spellings in _FIELDS.items():
            if len(words[taken]) < len(words) and re.fullmatch(spellings, "".join(words[taken])):
                del words[taken]
                return tuple(words), field
    if len(words[-1]) > 3 and words[-1][-1] in "xyz":  # headx
        return (*words[:-1], words[-1][:-1]), words[-1][-1]
    return None


@lru_cache(maxsize=16)
def _in_order(
    joints: Sequence[tuple[str, ...]], layouts: Sequence[JointLayout]
) -> tuple[JointLayout | None, list[list[tuple[str, ...]]]]:
    """The layout that has these names, and for each skeleton in a row its joints in that order."""
    for layout in layouts:
        groups = _by_hand(joints) if layout.kind == "hand" else [{words: words for words in joints}]
        keyed = [
            {joint_key("_".join(rest)): words for words, rest in group.items()} for group in groups
        ]
        if all(set(layout.keys) <= set(keys) for keys in keyed) and len(keyed[0]) < len(layout) + 5:
            return layout, [[keys[key] for key in layout.keys] for keys in keyed]
    groups = _by_hand(joints)
    if all(rest and rest[-1].isdecimal() for group in groups for rest in group.values()):
        if len({len(group) for group in groups}) > 1 or any(
            len({rest[:-1] for rest in group.values()}) > 1 for group in groups
        ):
            raise InputError(
                "its header names several sets of joints: "
                "keep the columns of one body, or of the hands"
            )
        return None, [sorted(group, key=lambda words: int(words[-1])) for group in groups]
    return None, [list(joints)]


def _by_hand(joints: Sequence[tuple[str, ...]]) -> list[dict[tuple[str, ...], tuple[str, ...]]]:
    """For one hand or two, each joint's words with and without those that name the hand."""
    groups: dict[str, dict] = defaultdict(dict)
    for words in joints:
        hand, rest = re.fullmatch(
            r"((?:(?:hand|h) \d (?=.)|(?:left|right|l|r|lh|rh) (?:hand )?|hand )?)(.*)",
            " ".join(words),
        ).groups()  # type: ignore[union-attr]
        groups[hand][words] = tuple(rest.split())
    return list(groups.values()) if len(groups) <= 2 else [{words: words for words in joints}]
