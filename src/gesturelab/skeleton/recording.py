"""One Kinect's view of a body. The first 20 joints of Kinect v2 are those of v1."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.base.recording import ONSET_S, Layout, Recording

HIP, SPINE, NECK, HEAD = range(4)
LEFT_ARM, RIGHT_ARM, LEFT_LEG, RIGHT_LEG = (list(range(i, i + 4)) for i in (4, 8, 12, 16))
ANKLES = [LEFT_LEG[2], RIGHT_LEG[2]]
PARENT = np.array(
    [0, 0, 1, 2, 2, 4, 5, 6, 2, 8, 9, 10, 0, 12, 13, 14, 0, 16, 17, 18, 1, 7, 7, 11, 11]
)
OTHER_SIDE = np.array(
    [0, 1, 2, 3, *RIGHT_ARM, *LEFT_ARM, *RIGHT_LEG, *LEFT_LEG, 20, 23, 24, 21, 22]
)


@dataclass(frozen=True)
class View(Recording):
    """`values`: frames × joints × (x, y up, z away) in metres from the camera; NaN if missing."""

    tracked: np.ndarray = field(kw_only=True)  # frames × joints; False if inferred or missing

    @property
    def layout(self) -> Layout:
        return {"joints": self.values.shape[1]}

    @property
    def joints(self) -> np.ndarray:
        """`values` with gaps bridged over time. A joint never seen stays at its parent."""
        present = ~np.isnan(self.values[..., 0])
        if not self.tracked.any():
            raise InputError("no frame is tracked")
        joints, frames = self.values.copy(), np.arange(len(present))
        for joint in np.flatnonzero(~present.all(axis=0)):
            seen = present[:, joint]
            if seen.any():
                for axis in range(3):
                    joints[:, joint, axis] = np.interp(
                        frames, frames[seen], joints[seen, joint, axis]
                    )
            else:
                joints[:, joint] = (
                    joints[:, PARENT[joint]] if joint else np.nanmean(self.values, (0, 1))
                )
        return joints

    def onset(self) -> np.ndarray:
        return self.joints[: max(1, round(ONSET_S * self.rate))].mean(axis=0).ravel()

    def rows(self, which: slice | np.ndarray) -> Self:
        return replace(super().rows(which), tracked=self.tracked[which])

    def followed_by(self, later: Self) -> Self:
        return replace(super().followed_by(later), tracked=np.r_[self.tracked, later.tracked])
