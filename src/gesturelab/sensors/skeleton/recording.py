"""One tracker's view of a body, of one or two hands, or of any other points."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from gesturelab.core.errors import NobodyInView
from gesturelab.core.recording import ONSET_S, Layout, Layouts, Quality, Recording
from gesturelab.sensors.skeleton.layouts import KINECT_V1, JointLayout

VOLUMES, MOST_FRAMES = 128, 16  # from which a mirror image is told


@dataclass(frozen=True)
class SkeletonRecording(Recording):
    """`values`: frames × joints × (x, y up, z away), NaN if missing. Two hands stand end to end.

    A depth camera's values are metres from the camera. Image coordinates keep their unit, and
    have z = 0 where they are 2D.
    """

    tracked: np.ndarray = field(kw_only=True)  # frames × joints; False if inferred or missing
    skeleton: JointLayout = field(default=KINECT_V1, kw_only=True)
    dimensions: int = field(default=3, kw_only=True)
    source_hz: float | None = field(default=None, kw_only=True)  # before the frames were made even

    @property
    def hands(self) -> int:
        """How many skeletons a frame holds: 2 for two hands, and otherwise 1."""
        return self.values.shape[1] // len(self.skeleton)

    @property
    def layout(self) -> Layout:
        return {
            "joints": len(self.skeleton),
            "layout": self.skeleton.name,
            "dimensions": self.dimensions,
            "hands": self.hands,
        }

    def details(self) -> dict[str, Any]:
        return {key: value for key, value in self.layout.items() if key != "joints"}

    @property
    def joints(self) -> np.ndarray:
        """`values` with gaps bridged over time. A joint never seen stays at its parent."""
        present = ~np.isnan(self.values[..., 0])
        if not self.tracked.any():
            raise NobodyInView("no frame is tracked")
        joints, frames, size = self.values.copy(), np.arange(len(present)), len(self.skeleton)
        for joint in np.flatnonzero(~present.all(axis=0)):
            seen, parent = (
                present[:, joint],
                joint - joint % size + self.skeleton.parents[joint % size],
            )
            if seen.any():
                for axis in range(3):
                    joints[:, joint, axis] = np.interp(
                        frames, frames[seen], joints[seen, joint, axis]
                    )
            else:
                joints[:, joint] = (
                    joints[:, parent] if parent < joint else np.nanmean(self.values, (0, 1))
                )
        return joints

    def onset(self) -> np.ndarray:
        return self.joints[: max(1, round(ONSET_S * self.rate))].mean(axis=0).ravel()

    def quality(self) -> Quality:
        """Time before the first and after the last tracked frame is not lost."""
        frames = np.flatnonzero(self.tracked.any(axis=1))
        lost = 1 - len(frames) / (np.ptp(frames) + 1) if len(frames) else 1
        return Quality(self.source_hz or self.rate, float(lost))

    def health(self) -> dict[str, str]:
        seen = sum(bool(one.any()) for one in np.split(self.tracked[-1], self.hands))
        return {f"{'hands' if self.skeleton.kind == 'hand' else 'people'} in view": str(seen)}

    def traits(self) -> dict[str, np.ndarray]:
        joints = self._one_skeleton()
        bones = np.linalg.norm(joints - joints[:, list(self.skeleton.parents)], axis=2)
        lengths = np.median(bones, axis=0) + 1e-9
        return {"the size": np.log([lengths.sum()]), "the proportions": 2 * lengths / lengths.sum()}

    def handedness(self) -> np.ndarray:
        """Signed volumes, or in 2D areas, among fixed choices of joints. No turn changes them."""
        joints = self._one_skeleton()[..., : self.dimensions]
        corners = np.random.RandomState(0).randint(joints.shape[1], size=(VOLUMES, 4))
        edges = joints[:, corners[:, 1 : self.dimensions + 1]] - joints[:, corners[:, :1]]
        volumes = np.linalg.det(edges).mean(axis=0)
        return volumes / (np.linalg.norm(volumes) + 1e-30)

    def _one_skeleton(self) -> np.ndarray:
        """In a few frames. Of two hands, the one that is seen more."""
        joints = (convert(self, 1) if self.hands == 2 else self).joints
        return joints[:: -(-len(joints) // MOST_FRAMES)]

    def mirrored(self) -> Self:
        size = len(self.skeleton)
        order = [hand * size + i for hand in range(self.hands) for i in self.skeleton.other_side]
        values = self.values[:, order] * np.array([-1, 1, 1], np.float32)
        return replace(self, values=values, tracked=self.tracked[:, order])

    def bones(self, frame: int) -> np.ndarray:
        """Bones × 2 ends × (x, y) of one frame, where both ends are in view."""
        pose = self.values[frame, :, :2].reshape(self.hands, -1, 2)
        ends = np.stack([pose, pose[:, list(self.skeleton.parents)]], axis=2).reshape(-1, 2, 2)
        return ends[np.isfinite(ends).all(axis=(1, 2))]

    def with_values(self, values: np.ndarray, rate_hz: float | None) -> Self:
        return replace(super().with_values(values, rate_hz), tracked=np.isfinite(values[..., 0]))

    def rows(self, which: slice | np.ndarray) -> Self:
        return replace(super().rows(which), tracked=self.tracked[which])

    def followed_by(self, later: "SkeletonRecording") -> "SkeletonRecording":
        if self.hands != later.hands:  # a second hand has come
            first, second = (one if one.hands == 2 else convert(one, 2) for one in (self, later))
            return first.followed_by(second)
        return replace(super().followed_by(later), tracked=np.r_[self.tracked, later.tracked])


def is_one_frame(shape: tuple[int, ...], layouts: Layouts) -> bool:
    """An array is one frame if its rows are too small to be frames, or are a model's two hands."""
    joints = layouts["joints"][0]
    has_two_hands = max(layouts.get("hands", [1])) == 2
    return math.prod(shape[1:]) < 2 * joints or (has_two_hands and shape[:-1] == (2, joints))


def conversion(layout: Layout, seen: Layouts) -> dict[str, Any]:
    """A set may mix files of one hand and of two."""
    most = max(seen.get("hands", [1]))
    return {} if layout["hands"] == most else {"hands": most}


def convert(view: SkeletonRecording, hands: int) -> SkeletonRecording:
    """Add a hand that is never seen, or keep the one that is seen more."""
    if hands > view.hands:
        values = np.concatenate([view.values, np.full_like(view.values, np.nan)], axis=1)
        return replace(
            view, values=values, tracked=np.c_[view.tracked, np.zeros_like(view.tracked)]
        )
    first, second = np.split(np.arange(view.values.shape[1]), 2)
    kept = first if view.tracked[:, first].sum() >= view.tracked[:, second].sum() else second
    return replace(view, values=view.values[:, kept], tracked=view.tracked[:, kept])
