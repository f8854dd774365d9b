"""Decide what a data set's files leave open, once, from a sample of them."""

from collections import Counter
from collections.abc import Sequence
from statistics import median_low
from typing import Literal

import numpy as np
from pydantic import Field

from gesturelab.core.description import FileDescription
from gesturelab.core.settings import Section
from gesturelab.sensors.skeleton.layouts import JointLayout

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
PLAINLY_OTHER = 3  # times an adult's size; the units are at least ten times apart


class Settled(Section):
    """Holds a description's `settled`, for skeletons.

    Attributes:
        joints: the layout's name.
        form: the number of a joint's values, or the order of Holistic's parts.
        dimensions: 2 or 3. It says whether a joint's third value is a score or a depth.
        units: of a depth camera's coordinates.
        aspect: of MediaPipe's image, if the bones show it.
        mirrored_videos: whether the set is of videos that show a mirror image already.
    """

    joints: str
    form: str = "3"
    dimensions: Literal[2, 3] = 3
    units: Literal["m", "cm", "mm"] = "m"
    aspect: float | None = Field(default=None, gt=0)
    mirrored_videos: bool | None = None

    def has_size_of(self, frames: np.ndarray, layout: JointLayout) -> bool:
        """Return False if frames × skeletons × joints × 2 or 3 plainly have another unit."""
        if not (layout.camera and layout.lengths):
            return True
        skeletons = frames.reshape(-1, *frames.shape[2:])
        fullest = skeletons[(np.abs(skeletons[..., 0]) > 0).sum(axis=1).argmax()]
        with np.errstate(all="ignore"):
            sizes = layout.bones(fullest.astype(float)) * METRES[self.units] / layout.lengths
        usual = (sizes > 1 / PLAINLY_OTHER) & (sizes < PLAINLY_OTHER)
        return bool(2 * usual.sum() >= np.isfinite(sizes).sum())


def settled_in(description: FileDescription) -> Settled | None:
    return Settled.checked(description.settled, "settled") if description.settled else None


def most_usual(found: Sequence[Settled]) -> Settled:
    """Return what most files hold, with the middle one of their aspects."""
    readings = Counter(file.model_copy(update={"aspect": None}) for file in found)
    [(usual, _)] = readings.most_common(1)
    aspects = [file.aspect for file in found if file.aspect]
    return usual.model_copy(update={"aspect": median_low(aspects) if aspects else None})
