"""Turn the rows of an array into recordings: one for a file, or one for each piece of a stream."""

from collections import Counter
from dataclasses import replace

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import check_count
from gesturelab.core.timeline import sample_at
from gesturelab.io.arrays import Array
from gesturelab.sensors.skeleton.formats.arrangement import Arrangement, Arranger, candidate_layouts
from gesturelab.sensors.skeleton.formats.axes import declared_dimensions, on_axes
from gesturelab.sensors.skeleton.formats.coordinates import Coordinates, tracked_joints
from gesturelab.sensors.skeleton.formats.following import (
    MOST_BODIES,
    TWO_IN_TURN,
    alternation,
    by_frame,
    hand_order,
    most_moving,
)
from gesturelab.sensors.skeleton.formats.headers import body_ids, named_joints
from gesturelab.sensors.skeleton.formats.settled import Settled
from gesturelab.sensors.skeleton.layouts import JointLayout
from gesturelab.sensors.skeleton.recording import SkeletonRecording

USUAL_HZ = 30.0  # of the Kinects and of webcams
FAST_HZ, FASTEST_HZ = 40, 240  # between these, a file's own clock gives its rate
# UTKinect's frames came at about 15 a second, and their numbers mostly step by four.
UTKINECT_NUMBERS_PER_S = 60
UTKINECT_LONGEST_STEP = 12
LONGEST_S = 86_400
LONGEST_STEP_S = 0.35  # between two rows; in a longer one, the tracker saw nobody
# Shares of the rows, from which a table with no frame numbers or no ids has a row for each body.
LEAST_TURNS, LEAST_SHARED = 0.4, 0.1  # where the id changes; that repeat a time


class Framer:
    """Settles the layout and the unit once someone is in view, and keeps time across pieces."""

    arranger = Arranger
    coordinates = Coordinates
    slack = 0.25  # of a frame, since times are often rounded
    settles_data_sets = True
    reads_one_point = True

    def __init__(self, description: FileDescription) -> None:
        self.description = description
        self.rate = description.rate_hz or USUAL_HZ
        self.found: Settled | None = None  # what it holds, once someone is in view
        self._arrangement: Arrangement | None = None
        self._coordinates: Coordinates | None = None
        self._is_utkinect: bool | None = None
        self._last: tuple[np.ndarray, np.ndarray] | None = None  # the last time and frame
        self._origin, self._steps, self._hands = 0.0, 0, 1

    def view(self, array: Array) -> SkeletonRecording:
        array = self._with_utkinect_times(array)
        frames, scores, skeleton, remarks = self._joints(array)
        coordinates = self._coordinates or self.coordinates.of(
            frames, scores, skeleton, self.description
        )
        joints = coordinates.standard(frames)
        tracked = tracked_joints(np.isfinite(joints[..., 0]), scores, skeleton)
        if scores is not None:
            coordinates.drop_lost(joints, scores)
        if tracked.any() and self._coordinates is None:
            self._settle(coordinates, skeleton, frames.shape[-1])
        if coordinates.aspect != 1 and not self.description.aspect:
            remarks += (f"took the image's width over its height as {coordinates.aspect:.2f}",)

        rows, times = _one_row_a_frame(
            np.concatenate([joints, tracked[..., None]], axis=-1), array, skeleton
        )
        if skeleton.kind == "hand":
            rows = self._in_hand_order(rows)
        elif rows.shape[1] > 1:
            if np.isfinite(rows[..., 0]).any(axis=(0, 2)).sum() > 1:
                remarks += ("several bodies appear, and the one that moves most was taken",)
            rows = rows[:, [most_moving(rows[..., :3])]]
        lost = int(np.sum(~(rows[..., 3] > 0).any(axis=(1, 2))))
        if times is not None:
            rows = self._evenly(rows, times)
        rows = rows.reshape(len(rows), rows.shape[1] * rows.shape[2], 4)
        skipped = dict(+Counter({"untracked frames": lost, **array.skipped}))
        return SkeletonRecording(
            rows[..., :3].astype(np.float32),
            self.rate,
            array.format,
            skipped,
            tracked=rows[..., 3] > 0.5,
            skeleton=skeleton,
            dimensions=frames.shape[-1],
            remarks=remarks,
            source_hz=None if times is None else _mean_rate(times),
        )

    def _settle(self, coordinates: Coordinates, skeleton: JointLayout, dimensions: int) -> None:
        self._coordinates = coordinates
        self.found = Settled.checked(
            {
                "joints": skeleton.name,
                "form": self._arrangement.form if self._arrangement else str(dimensions),
                "dimensions": dimensions,
                "units": coordinates.units,
                "aspect": coordinates.best_aspect,
            }
        )

    def _in_hand_order(self, rows: np.ndarray) -> np.ndarray:
        """Keep each hand in one place.

        Once a stream has shown two hands, it has a place for each.
        """
        if rows.shape[1] < self._hands:
            rows = np.concatenate([rows, np.full_like(rows, np.nan)], axis=1)
        if rows.shape[1] == 1:
            return rows
        self._hands, rows = 2, rows[:, :2]
        return np.take_along_axis(rows, hand_order(rows[..., :3])[..., None, None], axis=1)

    def _with_utkinect_times(self, array: Array) -> Array:
        """Add times to UTKinect's frames, whose numbers are even and rise by small steps."""
        numbers = array.counter
        if (
            numbers is None
            or array.names
            or array.times is not None
            or array.values.shape[1:] != (60,)
        ):
            return array
        if self._is_utkinect is None:
            is_slow = len(numbers) < 2 or np.median(np.diff(numbers)) <= UTKINECT_LONGEST_STEP
            self._is_utkinect = bool(is_slow and not (numbers % 2).any())
        if not self._is_utkinect:
            return array
        return replace(array, times=numbers / UTKINECT_NUMBERS_PER_S, format="utkinect")

    def _joints(
        self, array: Array
    ) -> tuple[np.ndarray, np.ndarray | None, JointLayout, tuple[str, ...]]:
        """Return rows × skeletons × joints × 2 or 3, their scores and layout, and the remarks."""
        description = self.description
        named = named_joints(array, description, self.reads_one_point) if array.names else None
        if named and named.skeleton:
            return named.values, named.scores, named.skeleton, array.remarks(named.used)
        dimensions: int | None
        if named:
            values, dimensions = named.values, named.values.shape[-1]
        else:
            counts = [len(layout) for layout in candidate_layouts(description)]
            values = on_axes(array.values, description, counts)
            dimensions = declared_dimensions(description)
        arranger = self.arranger(values, description, dimensions)
        arrangement = self._arrangement or arranger.arrangement()
        frames, scores = arrangement.split(values)
        self._arrangement = arrangement if (np.abs(frames) > 0).any() else self._arrangement
        if named and named.scores is not None:
            scores = named.scores.reshape(frames.shape[:-1])
        return frames, scores, arrangement.skeleton, array.remarks(named.used if named else None)

    def _evenly(self, rows: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Put frames that have their own times on an even grid that runs on from piece to piece."""
        if self._last is None:
            self._origin, self.rate = times[0], self.rate_for(times)
        elif self._last[1].shape[1:] == rows.shape[1:]:
            times, rows = np.r_[self._last[0], times], np.r_[self._last[1], rows]
        if not (np.diff(times) >= 0).all() or not times[-1] - times[0] < LONGEST_S:
            raise InputError("its frame numbers or times run backward, or leap")
        rows = self.continued(rows)
        self._last = times[-1:], rows[-1:]
        steps = int((times[-1] - self._origin) * self.rate + self.slack) + 1
        check_count((steps - self._steps) * rows[0].size)
        grid = self._origin + np.arange(self._steps, steps) / self.rate
        self._steps = steps
        return self.sampled(rows, times, grid)

    def rate_for(self, times: np.ndarray) -> float:
        return self.description.rate_hz or _rate_of(times)

    def continued(self, rows: np.ndarray) -> np.ndarray:
        """Put two hands in order again, as they may trade places from piece to piece."""
        return self._in_hand_order(rows) if rows.shape[1] > 1 else rows

    def sampled(self, rows: np.ndarray, times: np.ndarray, grid: np.ndarray) -> np.ndarray:
        """Return the frames at the times of the grid, with NaN where nobody was in view."""
        even = interpolated(rows, np.interp(grid, times, np.arange(len(times))))
        even[_is_in_a_gap(grid, times, self.rate)] = np.nan
        return even


def interpolated(rows: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Return the frames at fractional rows. Beside a missing joint, take the nearest row's."""
    between = sample_at(rows, at)
    return np.where(np.isnan(between), rows[at.round().astype(int)], between)


def _is_in_a_gap(grid: np.ndarray, times: np.ndarray, rate: float) -> np.ndarray:
    """Return which moments have no row of their own, and lie between two that are far apart."""
    later = np.searchsorted(times, grid).clip(0, len(times) - 1)
    before, after = times[np.maximum(later - 1, 0)], times[later]
    has_row = np.minimum(grid - before, after - grid) <= 0.5 / rate
    usual = np.median(np.diff(times)) if len(times) > 2 else 0  # a slow tracker has no gaps
    return (after - before > max(LONGEST_STEP_S, 2 * usual)) & ~has_row


def _mean_rate(times: np.ndarray) -> float | None:
    """Return the mean frame rate while somebody is in view."""
    steps = np.diff(times)
    steps = steps[(steps > 0) & (steps <= LONGEST_STEP_S)]
    return float(1 / steps.mean()) if len(steps) else None


def _rate_of(times: np.ndarray) -> float:
    """Return the usual rate, unless that would leave out many frames."""
    steps = np.diff(times)
    step = np.median(steps[steps > 0]) if (steps > 0).any() else np.inf
    return float(round(1 / max(step, 1 / FASTEST_HZ))) if step <= 1 / FAST_HZ else USUAL_HZ


def _one_row_a_frame(
    rows: np.ndarray, array: Array, skeleton: JointLayout
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the frames and their times. Some trackers write a row for each body or hand."""
    frames = array.counter if array.times is None else array.times
    ids = body_ids(array) if rows.shape[1] == 1 else None
    if frames is None or len(set(frames.tolist())) == len(frames):
        if ids is None or not np.mean(np.diff(ids) != 0) > LEAST_TURNS:
            return rows, array.times
        frames = np.r_[0, np.cumsum(np.diff(ids) <= 0)]
    most = max(Counter(frames.tolist()).values())
    if (
        rows.shape[1] > 1
        or most > MOST_BODIES
        or (ids is None and not _rows_alternate(rows, frames))
    ):
        return rows, array.times
    grid, firsts = by_frame(rows[:, 0], frames, None if skeleton.kind == "hand" else ids)
    return grid, None if array.times is None else array.times[firsts]


def _rows_alternate(rows: np.ndarray, frames: np.ndarray) -> bool:
    """Return whether rows that share a time lie much further apart than every second row does."""
    shared = np.flatnonzero(np.diff(frames)[:-1] == 0)
    return (
        len(shared) >= LEAST_SHARED * len(rows) and alternation(rows[..., :3], shared) > TWO_IN_TURN
    )
