"""From the bare frames that a program pushes to pieces of a recording, one for each step."""

import math
from collections.abc import Callable, Iterator, Sized
from typing import Any

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.handed_out import source_of
from gesturelab.core.recording import Recording
from gesturelab.core.timeline import filled_rows
from gesturelab.data.sources import as_array, for_values, in_memory_columns
from gesturelab.io.arrays import Array
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.buffer import rows_in_step


class FrameReader:
    """Frames are read a step at a time, so that what is read does not depend on the pushes.

    Attributes:
        absent: the number of frames before the first one that held anything.
        silent_s: for how long no packet has come, if the sensor leaves lost ones out.
    """

    def __init__(self, model: Recognizer, description: FileDescription) -> None:
        self.model, self.description = model, description
        self.absent, self.silent_s = 0, 0.0
        self._read: Callable[[np.ndarray], Recording] | None = None
        self._lost_frame = np.empty(0)
        self._waiting: list[np.ndarray] = []
        self._rows_read, self._rows_waiting = 0, 0

    @property
    def rate(self) -> float:
        if self.description.rate_hz is None:
            raise InputError("frames have no time stamps: give rate_hz")
        return self.description.rate_hz

    def push(self, frames: Any) -> Iterator[Recording]:
        """Take a frame, several frames, a plain Recording of them, or None for a lost one."""
        if self._is_lost(frames):
            frames = None
        if frames is None and self._read is None:
            self.absent += 1
            return
        rows = self._lost_frame if frames is None else self._rows_of(frames)
        if self._read is None and len(rows):
            filled = filled_rows(rows)
            first = int(filled[0]) if len(filled) else len(rows)
            self.absent, rows = self.absent + first, rows[first:]
            if len(rows) == 0:
                return
            self._begin(frames, rows)
        while len(rows):
            room = rows_in_step(self._rows_read, self.rate) - self._rows_waiting
            taken, rows = rows[:room], rows[room:]
            self._waiting.append(taken.copy())  # a program may fill the same array again
            self._rows_waiting += len(taken)
            if len(taken) == room:
                yield from self.close()

    def close(self) -> Iterator[Recording]:
        """Read the frames that are waiting."""
        if self._read is None or not self._waiting:
            return
        rows = _joined([self._lost_frame[:0], *self._waiting])
        if rows.shape[1:] != self._lost_frame.shape[1:]:  # a second hand has come into view
            self._read_like(rows)
        piece = self._read(rows).delayed(self._rows_read / self.rate)
        self.silent_s = 0.0 if len(piece.values) else self.silent_s + len(rows) / self.rate
        self._rows_read += self._rows_waiting
        self._waiting, self._rows_waiting = [], 0
        yield piece

    def _is_lost(self, frames: Any) -> bool:
        """A tracker that sees nobody returns an empty list."""
        if isinstance(frames, list | tuple):
            return len(frames) == 0 and self.model.sensor.continuous
        return isinstance(frames, float) and math.isnan(frames)

    def _rows_of(self, frames: Any) -> np.ndarray:
        if isinstance(frames, Recording):
            return np.asarray(frames.values)
        if isinstance(frames, Sized) and len(frames) == 0:
            return self._lost_frame[:0]
        values = as_array([frames] if np.isscalar(frames) else frames).values
        axes = None if source_of(frames) else self.description.axes
        if axes and len(axes) == values.ndim:
            return np.moveaxis(values, axes.index("time"), 0)
        is_one_frame = self.model.sensor.is_one_frame(values.shape, self.model.layouts)
        return values[None] if is_one_frame else values

    def _begin(self, frames: Any, rows: np.ndarray) -> None:
        if isinstance(frames, Recording):
            self.description, frames = for_values(frames, self.description), frames.values
        elif axes := self.description.axes:
            time_first = ("time", *(axis for axis in axes if axis != "time"))
            self.description = self.description.updated(axes=time_first)
        self._rows_read = self.absent
        self._read_like(rows, source_of(frames))

    def _read_like(self, rows: np.ndarray, source: Recording | None = None) -> None:
        sensor = self.model.sensor
        dtype = np.result_type(rows, sensor.lost_value)
        self._lost_frame = np.full((1, *rows.shape[1:]), sensor.lost_value, dtype)
        if source:
            self._read = lambda values: source.with_values(values, self.rate)
        elif sensor.piece_reader:
            read = sensor.piece_reader(self.description)
            self._read = lambda values: read(self._array(values))
        else:
            self._read = lambda values: sensor.load(self._array(values), self.description)

    def _array(self, values: np.ndarray) -> Array:
        return in_memory_columns(Array(values, "array"), self.description)


def _joined(pieces: list[np.ndarray]) -> np.ndarray:
    """Join frames. One that holds a single hand among frames of two has its second hand lost."""
    widest = max(pieces, key=lambda rows: math.prod(rows.shape[1:]))
    return np.concatenate([_widened(rows, widest.shape[1:]) for rows in pieces])


def _widened(rows: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    columns, size = rows.reshape(len(rows), math.prod(rows.shape[1:])), math.prod(shape)
    if 2 * columns.shape[1] == size:
        columns = np.hstack([columns, np.full(columns.shape, np.nan)])
    if columns.shape[1] != size:
        raise InputError(f"a frame has the shape {rows.shape[1:]}, and another has {shape}")
    return columns.reshape(len(rows), *shape)
