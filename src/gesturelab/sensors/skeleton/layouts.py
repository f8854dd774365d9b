"""Describe a joint layout: its names, bones and sides, and whether it is a body or a hand."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any, Literal

import numpy as np
from pydantic import Field

from gesturelab.core.errors import InputError
from gesturelab.core.settings import Section
from gesturelab.sensors.skeleton.known_layouts import KNOWN

Kind = Literal["body", "hand", "points"]
_SIDE = re.compile(r"left|right|(?<![a-z])[lr](?![a-z])")
_CENTRES = {
    "hip": ("hipcenter", "spinebase", "pelvis", "midhip"),
    "shoulder": ("shouldercenter", "neck"),
}


@lru_cache(maxsize=4096)
def joint_key(name: str) -> tuple[str, str]:
    """Return the side and the rest, the same for `HandTipLeft`, `LEFT_HAND_TIP` and `l_handtip`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    side = _SIDE.search(spaced)
    rest = re.sub(r"[^a-z0-9]", "", _SIDE.sub("", spaced, 1))
    rest = rest.replace("centre", "center").replace("joint", "")
    return side[0][0] if side else "", rest


@dataclass(frozen=True)
class JointLayout:
    """Describes the joints of one skeleton.

    Attributes:
        parents: for each joint, the one at the other end of its bone; for a root, itself.
        lengths: of those bones in an adult, in metres, if they are known.
        up: the vertical axis in the tracker's files.
        camera: whether those hold lengths measured from the camera, and not image coordinates.
        sizing: how many of the first joints measure a body's size; None for all.
    """

    name: str
    kind: Kind
    names: tuple[str, ...]
    parents: tuple[int, ...]
    lengths: tuple[float, ...] | None = None
    up: str = "y"
    camera: bool = False
    sizing: int | None = None

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def keys(self) -> list[tuple[str, str]]:
        return [joint_key(name) for name in self.names]

    @cached_property
    def other_side(self) -> list[int]:
        """Return each joint's mirror image, or the joint itself."""
        mirrored = (({"l": "r", "r": "l"}.get(side, side), rest) for side, rest in self.keys)
        return [self.keys.index(key) if key in self.keys else i for i, key in enumerate(mirrored)]

    def find(self, *parts: str, side: str | None = None) -> list[int]:
        """Return the joints that are one of these parts, such as "wrist", in the layout's order."""
        if (parts, side) not in self._found:
            self._found[parts, side] = [
                i for i, key in enumerate(self.keys) if key[1] in parts and side in (None, key[0])
            ]
        return list(self._found[parts, side])

    @cached_property
    def _found(self) -> dict[tuple, list[int]]:
        """Cache the answers of `find`, since spotting asks the same for every window."""
        return {}

    def centre(self, part: str) -> list[int]:
        """Return the joint between the two of a `part`, "hip" or "shoulder", or else those two."""
        return self.find(*_CENTRES[part])[:1] or self.find(part)

    @cached_property
    def tips(self) -> list[int]:
        """Return the joints from which no other hangs."""
        return [i for i in range(len(self)) if i not in self.parents]

    @cached_property
    def palm(self) -> list[int]:
        """Return a hand's rigid part: where its bones branch, and the joints next to those."""
        branching = {i for i in self.parents if self.parents.count(i) > 1}
        return [i for i, parent in enumerate(self.parents) if i in branching or parent in branching]

    def bones(self, joints: np.ndarray) -> np.ndarray:
        """Return the length of each joint's bone, for … × joints × coordinates."""
        return np.linalg.norm(joints - joints[..., list(self.parents), :], axis=-1)


class _OwnLayout(Section):
    """Holds what a user gives as `dataset.joints`."""

    kind: Kind
    names: list[str] = Field(min_length=1)
    bones: list[tuple[str, str]] = Field(default_factory=list)
    up: Literal["x", "y", "z", "-x", "-y", "-z"] = "y"
    camera: bool = False


@cache
def known_layout(name: str) -> JointLayout:
    if name not in KNOWN:
        raise InputError(f"dataset.joints={name}: there are only {', '.join(KNOWN)} and points")
    keys = dict(KNOWN[name])
    names, parents, cm = zip(*keys.pop("joints"), strict=True)
    return JointLayout(
        name,
        names=names,
        parents=tuple(map(names.index, parents)),
        lengths=tuple(length / 100 for length in cm),
        **keys,
    )


def points(count: int) -> JointLayout:
    """Return a layout for joints of which nothing is known."""
    return JointLayout("points", "points", tuple(map(str, range(count))), tuple(range(count)))


def own_layout(definition: Mapping[str, Any]) -> JointLayout:
    own = _OwnLayout.checked(definition, "dataset.joints")
    parents = list(range(len(own.names)))
    for parent, child in own.bones:
        if not {parent, child} <= set(own.names):
            raise InputError(
                f"dataset.joints.bones: [{parent}, {child}] names a joint that is not in names"
            )
        parents[own.names.index(child)] = own.names.index(parent)
    layout = JointLayout(
        "own", own.kind, tuple(own.names), tuple(parents), up=own.up, camera=own.camera
    )
    has_trunk = all(layout.find(part, side=side) for part in ("shoulder", "hip") for side in "lr")
    if own.kind == "body" and not (has_trunk and own.bones):
        raise InputError(
            "dataset.joints: a body needs bones, and a left and a right shoulder and hip; "
            "or use kind: points"
        )
    if own.kind == "hand" and len(layout.palm) < 2:
        raise InputError("dataset.joints: a hand needs bones from its wrist or palm to each finger")
    return layout


KINECT_V1 = known_layout("kinect_v1")
