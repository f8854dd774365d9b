"""Read skeletons and compute features as releases 0.1 and 0.2 did, for their stored models."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gesturelab.core.steps import STEPS, Features, step
from gesturelab.core.timeline import stretched
from gesturelab.core.variants import in_half_precision
from gesturelab.sensors.skeleton.features.default import body_banks, standard_body
from gesturelab.sensors.skeleton.formats.arrangement import Arrangement, Arranger, Ranking
from gesturelab.sensors.skeleton.formats.bones import bone_misfit
from gesturelab.sensors.skeleton.formats.coordinates import Coordinates
from gesturelab.sensors.skeleton.formats.frames import Framer, interpolated
from gesturelab.sensors.skeleton.formats.settled import Settled
from gesturelab.sensors.skeleton.recording import SkeletonRecording


@step(version=1)
def extract(view: SkeletonRecording, landmarks: Sequence[int]) -> Features:
    """Return a body's banks in format 1, each 1 × channels × 64 steps."""
    banks = body_banks(stretched(standard_body(view), STEPS), view.skeleton, landmarks)
    return {name: in_half_precision(values.T[None]) for name, values in banks.items()}


class _OldArranger(Arranger):
    """Judges a layout by all of its bones, whatever their scores, and never doubts the best."""

    def misfit_of(self, reading: Arrangement) -> float:
        frames, _ = reading.split(self.values)
        return bone_misfit(frames, reading.skeleton)

    def dimensions_of(self, reading: Arrangement, settled: Settled | None) -> int:
        if self.values.shape == reading.shape[1:]:  # a single frame
            return min(3, reading.shape[2])
        return super().dimensions_of(reading, settled)

    def are_visibilities(self, thirds: np.ndarray) -> bool:
        return False

    def check_declared(self, error: float, reading: Arrangement) -> None:
        pass

    def check_no_rival(self, ranked: Ranking) -> None:
        pass


class _OldCoordinates(Coordinates):
    """Finds no aspect and no centre in an image, and keeps the joints in the tracking state 0."""

    def with_aspect(self, *_: Any) -> Coordinates:
        return self

    def can_be_centred(self, frames: np.ndarray) -> bool:
        return frames.shape[-1] == 3

    def drop_lost(self, joints: np.ndarray, scores: np.ndarray) -> None:
        pass


class OldFramer(Framer):
    """Reads each file by itself, ignores the rate of its clock, and bridges its gaps."""

    arranger = _OldArranger
    coordinates = _OldCoordinates
    slack = 0.01
    settles_data_sets = False

    def rate_for(self, times: np.ndarray) -> float:
        return self.rate

    def continued(self, rows: np.ndarray) -> np.ndarray:
        return rows

    def sampled(self, rows: np.ndarray, times: np.ndarray, grid: np.ndarray) -> np.ndarray:
        at = np.interp(grid, times, np.arange(len(times)))
        has_two_hands = rows.shape[1] > 1
        return rows[at.round().astype(int)] if has_two_hands else interpolated(rows, at)
