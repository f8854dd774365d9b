"""Turn a tracker's numbers into joints, minding gaps, scores, units and the vertical axis."""

from dataclasses import dataclass, replace

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, Unrecognised
from gesturelab.sensors.skeleton.formats import aspect
from gesturelab.sensors.skeleton.formats.arrangement import PIXELS
from gesturelab.sensors.skeleton.formats.bones import usual_bones
from gesturelab.sensors.skeleton.formats.settled import METRES, Settled, settled_in
from gesturelab.sensors.skeleton.layouts import JointLayout

FARTHEST = 1e6  # a larger coordinate is a tracker's mark for none
SURE_SCORE = 0.5  # above which a joint counts as tracked, and not as inferred
SURE_IN_IMAGE = 0.2  # pose estimators score lower, for joints that are fine
ALONG, ALWAYS = 0.9, 0.9  # a trunk's cosine with an axis, and the share of the frames with it
STATES = (0, 1, 2, 3)  # of tracking
_AXES = {"y": [0, 1, 2], "z": [0, 2, 1], "x": [1, 0, 2]}  # the vertical axis trades places with y


@dataclass(frozen=True)
class Coordinates:
    """Brings a file's values to metres, or to heights of its image, with y up."""

    up: str
    units: str = "m"
    aspect: float = 1.0  # by which x and z are multiplied
    best_aspect: float | None = None  # by this file's bones alone

    @classmethod
    def of(
        cls,
        frames: np.ndarray,
        scores: np.ndarray | None,
        skeleton: JointLayout,
        description: FileDescription,
    ) -> "Coordinates":
        """Find the unit, vertical axis and aspect of frames × skeletons × joints × 2 or 3."""
        if description.units not in (None, *METRES):
            raise Unrecognised(f"dataset.units={description.units}: joints are in m, cm or mm")
        settled = settled_in(description)
        settled = settled if settled and settled.joints == skeleton.name else None
        up = description.up or ("-y" if frames.shape[-1] == 2 else skeleton.up)
        if up == "-y" and _were_turned_up(frames, description, settled):
            return Coordinates("y")
        units = description.units or _units(frames, skeleton, settled)
        found = cls(up, units)
        if description.aspect:
            is_in_pixels = (np.abs(frames[..., :2]) > PIXELS).any()
            return found if is_in_pixels else replace(found, aspect=description.aspect)
        if skeleton.camera:
            return found
        return found.with_aspect(frames, scores, skeleton, (settled and settled.aspect) or 1.0)

    def with_aspect(
        self, frames: np.ndarray, scores: np.ndarray | None, skeleton: JointLayout, expected: float
    ) -> "Coordinates":
        joints = Coordinates("y").standard(frames)
        if not aspect.is_in_shares(joints, skeleton):
            return self
        joints[~tracked_joints(np.isfinite(joints[..., 0]), scores, skeleton)] = np.nan
        # Without a depth, a hand or a body that is turned would pass for another aspect.
        misfits = aspect.misfits_of_aspects(joints, skeleton) if frames.shape[-1] == 3 else None
        if misfits is None:
            return replace(self, aspect=expected)
        chosen = aspect.chosen_aspect(misfits, expected)
        return replace(self, aspect=chosen, best_aspect=aspect.best_aspect(misfits))

    def standard(self, frames: np.ndarray) -> np.ndarray:
        """Return frames × skeletons × joints × 3 as float32, NaN where a joint is missing."""
        with np.errstate(all="ignore"):
            joints = np.zeros((*frames.shape[:-1], 3), np.float32)
            joints[..., : frames.shape[-1]] = frames
        # A joint at the origin is lost, unless the file is centred on it.
        origin = ~joints.any(axis=-1)
        absent = (origin | ~np.isfinite(joints).all(axis=-1)).all(axis=-1, keepdims=True)
        centre = (origin | absent).all(axis=0) & (np.arange(joints.shape[2]) < 3)
        centre &= self.can_be_centred(joints[..., : frames.shape[-1]])
        present = (np.abs(joints) < FARTHEST).all(axis=-1) & (~origin | centre) & ~absent
        joints[~present] = np.nan
        if self.aspect != 1:
            joints[..., ::2] *= np.float32(self.aspect)
        joints = joints[..., _AXES[self.up[-1]]]
        joints[..., 1] *= -1 if self.up[0] == "-" else 1
        return joints if self.units == "m" else joints * np.float32(METRES[self.units])

    def can_be_centred(self, frames: np.ndarray) -> bool:
        """Return whether a joint may be the origin. An image has no negative x, and no centre."""
        return frames.shape[-1] == 3 or bool((frames[..., 0] < 0).any())

    def drop_lost(self, joints: np.ndarray, scores: np.ndarray) -> None:
        """Set the joints in the tracking state 0 to NaN, unless the states were never set."""
        given = np.nan_to_num(scores[np.isfinite(joints[..., 0])])
        if given.any() and np.isin(given, STATES).all():
            joints[scores == 0] = np.nan


def _were_turned_up(
    frames: np.ndarray, description: FileDescription, settled: Settled | None
) -> bool:
    """Return whether these values were read and turned up before. An image has no negative y."""
    is_of_image = description.tracker or (settled and (settled.aspect or settled.dimensions == 2))
    x, y = np.nansum(frames[..., :2], axis=(0, 1)).T
    is_seen = np.isfinite(frames[..., 0]).any(axis=(0, 1))
    return bool(is_of_image and x.sum() > 0 and y.sum() < 0 and (y[is_seen] <= 0).all())


def _units(frames: np.ndarray, skeleton: JointLayout, settled: Settled | None) -> str:
    """Return the settled unit, or else the one in which the bones are nearest to an adult's."""
    if not (skeleton.camera and skeleton.lengths):
        return "m"
    if settled and settled.has_size_of(frames, skeleton):
        return settled.units
    lengths = usual_bones(frames, skeleton)
    size = np.nansum(lengths) / (np.sum(skeleton.lengths, where=np.isfinite(lengths)) + 1e-9)
    return min(METRES, key=lambda unit: abs(np.log(size * METRES[unit] + 1e-9))) if size else "m"


def tracked_joints(
    present: np.ndarray, scores: np.ndarray | None, skeleton: JointLayout
) -> np.ndarray:
    """Return which joints are tracked.

    Scores are tracking states, or confidences from 0 to 1. If all are zero, they were never set.
    """
    if scores is None or not np.nan_to_num(scores[present]).any():
        return present
    given = np.nan_to_num(scores[present])
    if np.isin(given, STATES).all():
        # The Kinects write 2 or more for tracked and 1 for inferred; other tools 1 for tracked.
        return present & (scores >= min(2, given.max()))
    if given.min() < 0 or given.max() > 1.1:
        raise InputError(
            "a joint's last value must be a tracking state, or a confidence from 0 to 1"
        )
    return present & (scores > (SURE_SCORE if skeleton.camera else SURE_IN_IMAGE))


def wrong_way_up(joints: np.ndarray, skeleton: JointLayout) -> str | None:
    """Return a message if a body's trunk (frames × joints × 3) always points down or along z."""
    direction = _trunk_directions(joints, skeleton)
    down = "y" if skeleton.up == "-y" else "-y"
    for axis, along in (("z", direction[:, 2]), ("-z", -direction[:, 2]), (down, -direction[:, 1])):
        if _is_always(along):
            return (
                f"the body's trunk points along {axis}. If that is up, give dataset.up={axis} or "
                f"--up={axis}; if the person is lying, give {skeleton.up} there"
            )
    return None


def check_upright(joints: np.ndarray, skeleton: JointLayout) -> None:
    """Refuse a body that lies on its side throughout, as it does if x and y are swapped."""
    if _is_always(np.abs(_trunk_directions(joints, skeleton)[:, 0])):
        raise InputError(
            "the trunk points along x. If y comes before x, as in MoveNet's output, give "
            "dataset.coordinates=[y,x,score] or --coordinates y,x,score; if the person is lying, "
            f"give dataset.up={skeleton.up}"
        )


def _trunk_directions(joints: np.ndarray, skeleton: JointLayout) -> np.ndarray:
    """Return a unit vector for each frame that shows a trunk."""
    if skeleton.kind != "body":
        return np.empty((0, 3))
    neck = joints[:, skeleton.centre("shoulder")].mean(axis=1)
    trunk = neck - joints[:, skeleton.centre("hip")].mean(axis=1)
    trunk = trunk[np.isfinite(trunk).all(axis=1) & trunk.any(axis=1)]
    return trunk / np.linalg.norm(trunk, axis=1, keepdims=True)


def _is_always(cosines: np.ndarray) -> bool:
    return bool(len(cosines) and np.mean(cosines > ALONG) > ALWAYS)
