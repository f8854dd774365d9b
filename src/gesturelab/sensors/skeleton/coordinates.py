"""From a tracker's numbers to joints: missing ones, scores, units and the vertical axis."""

from dataclasses import dataclass

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, Unrecognised
from gesturelab.sensors.skeleton.layouts import JointLayout
from gesturelab.sensors.skeleton.recognition import usual_bones

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
FARTHEST = 1e6  # a larger coordinate is a tracker's mark for none
SURE_SCORE = 0.5  # above which a joint counts as tracked, and not as inferred
SURE_IN_IMAGE = 0.2  # pose estimators score lower, for joints that are fine
_AXES = {"y": [0, 1, 2], "z": [0, 2, 1], "x": [1, 0, 2]}  # the vertical axis trades places with y


@dataclass(frozen=True)
class Coordinates:
    """What brings a file's values to metres, with y up."""

    up: str
    scale: float

    @classmethod
    def of(
        cls, frames: np.ndarray, skeleton: JointLayout, description: FileDescription
    ) -> "Coordinates":
        """`frames` are frames × skeletons × joints × 2 or 3."""
        if description.units not in (None, *METRES):
            raise Unrecognised(f"dataset.units={description.units}: joints are in m, cm or mm")
        up = description.up or ("-y" if frames.shape[-1] == 2 else skeleton.up)
        if description.units or not (skeleton.camera and skeleton.lengths):
            return cls(up, METRES[description.units or "m"])
        lengths = usual_bones(frames, skeleton)
        size = np.nansum(lengths) / (np.sum(skeleton.lengths, where=np.isfinite(lengths)) + 1e-9)
        return cls(
            up,
            min(METRES.values(), key=lambda scale: abs(np.log(size * scale + 1e-9)))
            if size
            else 1.0,
        )

    def standard(self, frames: np.ndarray) -> np.ndarray:
        """Frames × skeletons × joints × 3 in single precision, NaN where a joint is missing."""
        with np.errstate(all="ignore"):
            joints = np.zeros((*frames.shape[:-1], 3), np.float32)
            joints[..., : frames.shape[-1]] = frames
        # A joint at the origin is lost, unless the file is centred on it.
        origin = ~joints.any(axis=-1)
        absent = (origin | ~np.isfinite(joints).all(axis=-1)).all(axis=-1, keepdims=True)
        centre = (
            (origin | absent).all(axis=0)
            & (np.arange(joints.shape[2]) < 3)
            & (frames.shape[-1] == 3)
        )
        present = (np.abs(joints) < FARTHEST).all(axis=-1) & (~origin | centre) & ~absent
        joints[~present] = np.nan
        joints = joints[..., _AXES[self.up[-1]]]
        joints[..., 1] *= -1 if self.up[0] == "-" else 1
        return joints * np.float32(self.scale) if self.scale != 1 else joints


def tracked_joints(
    present: np.ndarray, scores: np.ndarray | None, skeleton: JointLayout
) -> np.ndarray:
    """Scores are tracking states, or confidences from 0 to 1. All zero, they were never filled."""
    if scores is None or not np.nan_to_num(scores[present]).any():
        return present
    given = np.nan_to_num(scores[present])
    if np.isin(given, (0, 1, 2, 3)).all():
        # The Kinects write 2 or more for tracked and 1 for inferred; other tools 1 for tracked.
        return present & (scores >= min(2, given.max()))
    if given.min() < 0 or given.max() > 1.1:
        raise InputError(
            "a joint's last value must be a tracking state, or a confidence from 0 to 1"
        )
    return present & (scores > (SURE_SCORE if skeleton.camera else SURE_IN_IMAGE))


def wrong_way_up(joints: np.ndarray, skeleton: JointLayout) -> str | None:
    """A message if the trunk of a body, frames × joints × 3, always points down or along z."""
    if skeleton.kind != "body":
        return None
    trunk = joints[:, skeleton.centre("shoulder")].mean(axis=1) - joints[
        :, skeleton.centre("hip")
    ].mean(axis=1)
    trunk = trunk[np.isfinite(trunk).all(axis=1) & trunk.any(axis=1)]
    direction = trunk / np.linalg.norm(trunk, axis=1, keepdims=True)
    down = "y" if skeleton.up == "-y" else "-y"
    for axis, along in (("z", direction[:, 2]), ("-z", -direction[:, 2]), (down, -direction[:, 1])):
        if len(along) and np.mean(along > 0.9) > 0.9:
            return (
                f"the body's trunk points along {axis}. If that is up, give dataset.up={axis} or "
                f"--up={axis}; if the person is lying, give {skeleton.up} there"
            )
    return None
