"""Read skeletons and compute features as earlier releases did, for their stored models."""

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
from gesturelab.sensors.skeleton.formats.following import TWO_IN_TURN, alternation
from gesturelab.sensors.skeleton.formats.frames import Framer, interpolated
from gesturelab.sensors.skeleton.formats.settled import Settled
from gesturelab.sensors.skeleton.recording import SkeletonRecording


@step(version=1)
def extract(view: SkeletonRecording, landmarks: Sequence[int]) -> Features:
    """Return a body's banks in format 1, each 1 × channels × 64 steps."""
    banks = body_banks(stretched(standard_body(view), STEPS), view.skeleton, landmarks)
    return {name: in_half_precision(values.T[None]) for name, values in banks.items()}


class _GuessingArranger(Arranger):
    """Guesses the size of points from a table's width, and the hands of a take on one line."""

    def size_of_points(self, settled: Settled | None) -> int:
        sizes = [size for size in (2, 3) if self.values.shape[1] % size == 0]
        return sizes[0] if len(sizes) == 1 else super().size_of_points(settled)

    def are_pairs(self, hands: np.ndarray) -> bool:
        return len(hands) % 2 == 0 and alternation(hands) > TWO_IN_TURN

    def check_hands_are_clear(self, reading: Arrangement) -> None:
        pass

    def check_joint_by_joint(self, error: float, reading: Arrangement) -> None:
        pass


class GuessingFramer(Framer):
    """Reads as 0.3 did, which needed two points in a header to heed it."""

    arranger = _GuessingArranger
    reads_one_point = False


class _OldArranger(_GuessingArranger):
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


class OldFramer(GuessingFramer):
    """Reads as 0.2 did: each file by itself, ignoring its clock's rate and bridging its gaps."""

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
