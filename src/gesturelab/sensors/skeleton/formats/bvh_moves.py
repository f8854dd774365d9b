"""Take the position channels of joints other than the root out of a BVH file, and apply them.

pybvh reads only files in which every bone keeps its length. Many exporters give each joint six
channels.
"""

import re
from typing import Any, NamedTuple

import numpy as np

_CHANNELS = re.compile(r"CHANNELS[ \t]+\d+([^\n}]*)")
_BEFORE_ROWS = re.compile(r"Frame Time:[^\n]*\n", re.IGNORECASE)


class Channels(NamedTuple):
    """Holds one joint's channels: the names, such as `Xposition`, and frames × their values."""

    names: list[str]
    values: np.ndarray

    def of_kind(self, kind: str) -> tuple[str, np.ndarray]:
        """Return the axes and the values of the kind "position" or "rotation"."""
        places = [i for i, name in enumerate(self.names) if name[1:].lower() == kind]
        return "".join(self.names[i][0].upper() for i in places), self.values[:, places]


def without_moves(text: str) -> tuple[str, list[Channels]]:
    """Return a file that pybvh reads. If that is another, return all the joints' channels too."""
    names = [found.split() for found in _CHANNELS.findall(text)]
    start = _BEFORE_ROWS.search(text)
    if not start or not any("position" in name.lower() for own in names[1:] for name in own):
        return text, []
    rows = np.loadtxt(text[start.end() :].splitlines(), ndmin=2)
    parts = np.split(rows, np.cumsum([len(own) for own in names])[:-1], axis=1)
    joints = [Channels(*joint) for joint in zip(names, parts, strict=True)]

    kept, columns = [names[0]], [parts[0]]
    for joint in joints[1:]:
        axes, angles = joint.of_kind("rotation")
        kept.append([f"{axis}rotation" for axis in axes])
        columns.append(angles)
    lines = (f"CHANNELS {len(own)} {' '.join(own)}" for own in kept)
    head = _CHANNELS.sub(lambda _: next(lines), text[: start.end()])
    return head + "".join(" ".join(map(str, row)) + "\n" for row in np.hstack(columns)), joints


def shifts_of(motion: Any, joints: list[Channels]) -> np.ndarray:
    """Return frames × nodes × 3: how far the position channels move each of pybvh's nodes.

    Those channels replace a joint's offset. Where they are zero throughout, the offset holds.
    """
    from scipy.spatial.transform import Rotation

    shifts = np.zeros((len(joints[0].values), len(motion.nodes), 3))
    parents, remaining = dict(motion.node_edges), iter(joints)
    turns: dict[int, Any] = {}
    for number, node in enumerate(motion.nodes):
        parent = parents.get(number)
        if parent is not None:
            shifts[:, number] = shifts[:, parent]
        if node.is_end_site():
            continue
        joint = next(remaining)
        turn = Rotation.from_euler(*joint.of_kind("rotation"), degrees=True)
        turns[number] = turn if parent is None else turns[parent] * turn
        axes, places = joint.of_kind("position")
        if parent is not None and places.any():
            moves = places[:, [axes.index(axis) for axis in "XYZ"]] - node.offset
            shifts[:, number] += turns[parent].apply(moves)
    return shifts
