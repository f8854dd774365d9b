"""Read joints from a table whose header names them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError
from gesturelab.io.arrays import Array
from gesturelab.io.tables import LEVEL
from gesturelab.sensors.skeleton import holistic
from gesturelab.sensors.skeleton.formats.arrangement import candidate_layouts
from gesturelab.sensors.skeleton.layouts import JointLayout, joint_key, known_layout, points

Words = tuple[str, ...]  # of a joint's name
Joint = dict[str, int]  # the columns of its x, y, z and score

SCORE_NAME = (
    "conf|confidence|confidencelevel|score|c|v|vis|visibility|prob|likelihood"
    "|state|trackingstate|tracked|tracking"
)
_FIELDS = {"x": "x", "y": "y", "z": "z", "score": SCORE_NAME, "inferred": "(is)?inferred"}
_OTHER = re.compile(
    r"orient|quat|rot|colou?r|depth|pixel|(?<!na)vel|presence|(?<![a-z])q[wxyz]?(?![a-z])"
)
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
    "xr",
    "ext",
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


class _Plan(NamedTuple):
    """Says which columns hold what. -1 stands for a column that the table lacks."""

    skeleton: JointLayout | None
    places: np.ndarray  # skeletons × joints × (x, y, perhaps z)
    scores: np.ndarray | None  # skeletons × joints
    says_inferred: bool  # whether a score of 1 means that the joint is not tracked
    used: list[int]


def named_joints(
    array: Array, description: FileDescription, reads_one_point: bool
) -> NamedJoints | None:
    """Return the joints that the header names, or None if it names no joint's x and y."""
    layouts = candidate_layouts(description)
    if layouts and isinstance(description.joints, str):  # a header may state another layout
        layouts += candidate_layouts(UNDESCRIBED)
    expected = description.joints or (description.settled or {}).get("joints")
    plan = _plan(
        (*array.names, *array.words),
        tuple(layouts),
        is_declared=description.joints not in (None, "points"),
        expects_holistic=expected == holistic.NAME,
        may_be_one=reads_one_point and description.joints == "points",
    )
    if plan is None:
        return None
    states = [states_of(cells) for cells in array.words.values()]
    table = np.column_stack([array.values.real, *states, np.full(len(array.values), np.nan)])
    scores = None if plan.scores is None else np.where(plan.scores < 0, 1.0, table[:, plan.scores])
    if scores is not None and plan.says_inferred:
        scores = np.where(scores > 0, 1.0, 2.0)
    return NamedJoints(table[:, plan.places], scores, plan.skeleton, plan.used)


@lru_cache(maxsize=16)
def _plan(
    names: tuple[str, ...],
    layouts: tuple[JointLayout, ...],
    is_declared: bool,
    expects_holistic: bool,
    may_be_one: bool,
) -> _Plan | None:
    """Work out which columns hold what. It is cached, since a data set's files share a header."""
    is_tracker = any(LEVEL in name for name in names)  # its format says that these are joints
    individuals = _individuals(names)
    if may_be_one and not individuals:  # a bare x, y, z
        individuals = _individuals([f"tip {name}" for name in names])
    if not individuals or (len(individuals[0]) < 2 and not (is_tracker or may_be_one)):
        return None
    everyone = tuple(dict.fromkeys(words for joints in individuals for words in joints))
    skeleton, order = _in_order(everyone, layouts, expects_holistic, is_tracker)
    counts = {len(layout) for layout in layouts}
    is_numbered = all(words and words[-1].isdecimal() for words in order[0])
    may_be_known = is_declared or (is_numbered and len(order[0]) in counts)
    if skeleton is None and is_tracker and not may_be_known:
        skeleton, order = points(len(everyone)), [list(everyone)]
    chosen = [
        [joints.get(words, {}) for words in side]
        for joints in individuals
        for side in order
        if any(words in joints for words in side)
    ]
    present = [joint for joints in chosen for joint in joints if joint]

    def columns(field: str) -> np.ndarray:
        return np.array([[joint.get(field, -1) for joint in joints] for joints in chosen])

    without_z = [joint for joint in present if "z" not in joint]
    if 0 < len(without_z) < len(present) / 2:
        raise InputError(f"its header lacks the z beside {names[without_z[0]['x']]}")
    axes = "xy" if without_z else "xyz"
    says_inferred = all("inferred" in joint for joint in present)
    scores: np.ndarray | None = columns("inferred" if says_inferred else "score")
    if scores is not None and skeleton and skeleton.name == holistic.NAME:
        scores[:, holistic.BODY_JOINTS :] = -1  # MediaPipe leaves a hand's visibility at zero
    elif not (says_inferred or all("score" in joint for joint in present)):
        scores = None
    used = [column for joint in present for column in joint.values()]
    places = np.stack([columns(axis) for axis in axes], axis=-1)
    return _Plan(skeleton, places, scores, says_inferred, used)


def _individuals(names: Sequence[str]) -> list[dict[Words, Joint]]:
    """Return the joints of each person or animal. A face's landmarks are left out beside others."""
    found: dict[str, dict[Words, Joint]] = defaultdict(lambda: defaultdict(dict))
    for column, name in enumerate(names):
        *individual, last = name.split(LEVEL)
        parsed = _exactly(individual.pop(), last) if individual else _joint_and_field(name)
        if parsed:
            found[" ".join(individual)][parsed[0]].setdefault(parsed[1], column)
    if len(found) > 1:
        found.pop("single", None)  # DeepLabCut's points that belong to no individual
    individuals = []
    for fields in found.values():
        joints = {words: joint for words, joint in fields.items() if {"x", "y"} <= set(joint)}
        for words, joint in fields.items():
            if len(joints) > 1 and len({"x", "y"} & set(joint)) == 1 and "z" in joint:
                raise InputError(f"its header lacks the x or the y of the joint {' '.join(words)}")
        others = {words: joint for words, joint in joints.items() if not _is_of_face(words)}
        if joints:
            individuals.append(others or joints)
    return individuals


def _is_of_face(words: Words) -> bool:
    return len(words) == 2 and words[0] == "face" and words[1].isdecimal()


def _exactly(joint: str, field: str) -> tuple[Words, str] | None:
    """Return the joint's words and the field, from a header that gives the two apart."""
    words = re.findall(r"[^\W\d_]+|\d+", _spaced(joint))
    telling = [word for word in words if word not in _FILLER] or words
    for name, spellings in _FIELDS.items():
        if re.fullmatch(spellings, field.lower()):
            return tuple(telling), name
    return None


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower()


def body_ids(array: Array) -> np.ndarray | None:
    """Return the column that tells bodies or hands apart, where each has a row of its own."""
    columns = [*zip(array.names, array.values.T, strict=False), *array.words.items()]
    for name, values in columns:
        if _BODY_ID.fullmatch(name.lower()) and len(set(values.tolist())) <= len(values) / 2:
            return np.unique(values, return_inverse=True)[1]
    return None


def states_of(cells: np.ndarray) -> np.ndarray:
    return np.array([_STATES.get(cell.lower(), 0) for cell in cells], float)


def _joint_and_field(name: str) -> tuple[Words, str] | None:
    """Split `HandLeft_X` into (("hand", "left"), "x"), and `x12` into (("12",), "x")."""
    spaced = _spaced(name)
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


def _in_order(
    joints: Sequence[Words],
    layouts: Sequence[JointLayout],
    expects_holistic: bool,
    is_tracker: bool,
) -> tuple[JointLayout | None, list[list[Words]]]:
    """Return the layout that has these names, and each skeleton's joints in that layout's order."""
    whole = known_layout(holistic.NAME)
    names = ["_".join(words) for words in joints]
    if whole in layouts and (places := holistic.places_of(names, expects_holistic)):
        by_place = dict(zip(places, joints, strict=True))
        return whole, [[by_place.get(place, ()) for place in range(len(whole))]]
    for layout in layouts:
        groups = _by_hand(joints) if layout.kind == "hand" else [{words: words for words in joints}]
        keyed = [
            {joint_key("_".join(rest)): words for words, rest in group.items()} for group in groups
        ]
        if all(set(layout.keys) <= set(keys) for keys in keyed) and len(keyed[0]) < len(layout) + 5:
            return layout, [[keys[key] for key in layout.keys] for keys in keyed]
    groups = _by_hand(joints)
    if not all(rest and rest[-1].isdecimal() for group in groups for rest in group.values()):
        return None, [list(joints)]
    are_alike = len({len(group) for group in groups}) == 1
    if are_alike and all(len({rest[:-1] for rest in group.values()}) == 1 for group in groups):
        return None, [sorted(group, key=lambda words: int(words[-1])) for group in groups]
    if is_tracker:
        return None, [list(joints)]
    raise InputError(
        "its header names several sets of joints: keep the columns of one body, or of the hands"
    )


def _by_hand(joints: Sequence[Words]) -> list[dict[Words, Words]]:
    """Map each joint's words to those that do not name the hand, for one hand or two."""
    groups: dict[str, dict] = defaultdict(dict)
    for words in joints:
        hand, rest = re.fullmatch(
            r"((?:(?:hand|h) \d (?=.)|(?:left|right|l|r|lh|rh) (?:hand )?|hand )?)(.*)",
            " ".join(words),
        ).groups()  # type: ignore[union-attr]
        groups[hand][words] = tuple(rest.split())
    return list(groups.values()) if len(groups) <= 2 else [{words: words for words in joints}]
