"""Read any table or array of time × channels, from a file, a pipe or a serial port."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import check_count
from gesturelab.core.timeline import sample_at
from gesturelab.io import arrays, number_lines
from gesturelab.io.arrays import Array
from gesturelab.io.links import Link, of_table
from gesturelab.io.streams import stream_table
from gesturelab.sensors.channels.recording import Channels

SUFFIXES = arrays.SUFFIXES
MOST_CHANNELS = 4096
LARGEST = 1e15  # of a measurement; its square must fit in single precision
FIRST_PIECES = 3  # of a stream, whose time stamps give its rate
LONGEST_STEP_S = 0.35  # between two rows; in a longer one, measurements are missing
RATE_DIGITS = 3
SLACK = 1e-3  # of a step, since times are rounded


def read(path: Path, description: FileDescription = UNDESCRIBED) -> Channels:
    return from_array(arrays.read_array(path, description), description)


def from_array(array: Array, description: FileDescription) -> Channels:
    if not description.axes and not array.names and array.times is None:
        _check_not_transposed(array.values.shape)
    return _Grid(description, array.times).piece(array)


def piece_reader(description: FileDescription) -> Callable[[Array], Channels]:
    return _Grid(description, None).piece


def stream(file: BinaryIO, description: FileDescription = UNDESCRIBED) -> Iterator[Channels]:
    pieces = stream_table(file, description)
    first = list(islice(pieces, FIRST_PIECES))
    times = [piece.times for piece in first if piece.times is not None]
    grid = _Grid(description, np.concatenate(times) if times else None)
    yield from map(grid.piece, chain(first, pieces))


def of_lines(lines: Iterable[number_lines.TimedLine], description: FileDescription) -> Link:
    read_table = partial(stream, description=number_lines.described(description))
    return of_table(number_lines.as_table(lines), read_table)


def _check_not_transposed(shape: tuple[int, ...]) -> None:
    """No gesture has so few moments, beside so many channels."""
    if len(shape) == 2 and 1 < shape[0] < 10 and shape[1] > 3 * shape[0]:
        raise InputError(
            f"its shape {shape} looks transposed: time comes first. Give "
            "dataset.axes=[channel,time], or [time,channel] if it is right"
        )


class _Grid:
    """Puts rows that have time stamps on an even grid, which runs on from piece to piece."""

    def __init__(self, description: FileDescription, first_times: np.ndarray | None) -> None:
        self._axes, self._rate = description.axes or ("time",), description.rate_hz
        if self._rate is None and first_times is not None:
            self._rate = _rate_of(first_times)
        self._last: tuple[np.ndarray, np.ndarray] | None = None  # the last time and row
        self._origin, self._steps = 0.0, 0

    def piece(self, array: Array) -> Channels:
        values = self._rows(array.values)
        recording = Channels(values, self._rate, array.format, dict(array.skipped))
        if array.times is not None and self._rate:
            recording = replace(recording, values=self._even(values, array.times, self._rate))
        return replace(recording, remarks=array.remarks())

    def _rows(self, values: np.ndarray) -> np.ndarray:
        """Return rows × channels. Further axes are flattened, and phases are dropped."""
        values = np.moveaxis(values, min(self._axes.index("time"), values.ndim - 1), 0)
        values = (np.abs(values) if np.iscomplexobj(values) else values).reshape(len(values), -1)
        if values.shape[1] > MOST_CHANNELS:
            raise InputError(
                f"its {values.shape[1]} channels are past the limit of {MOST_CHANNELS}"
            )
        return np.where(np.abs(values) < LARGEST, values, np.nan).astype(np.float32)

    def _even(self, values: np.ndarray, times: np.ndarray, rate: float) -> np.ndarray:
        if self._last is None:
            self._origin = times[0]
        else:
            times, values = np.r_[self._last[0], times], np.r_[self._last[1], values]
        self._last = times[-1:], values[-1:]
        steps = int((times[-1] - self._origin) * rate + SLACK) + 1
        check_count((steps - self._steps) * values.shape[1])
        grid = self._origin + np.arange(self._steps, steps) / rate
        self._steps = steps

        positions = np.interp(grid, times, np.arange(len(times)))
        even = sample_at(values, positions)
        gaps = np.append(np.diff(times), 0)[positions.astype(int)]
        even[(gaps > max(LONGEST_STEP_S, 2 / rate)) & (positions % 1 > 0)] = np.nan
        return even


def _rate_of(times: np.ndarray) -> float | None:
    """Return the mean rate, without the gaps. Rows may come in bursts that share a time."""
    steps = np.diff(times)
    if not steps.any():
        return None
    usual = steps[steps <= max(LONGEST_STEP_S, 2 * np.median(steps[steps > 0]))]
    return float(f"{1 / usual.mean():.{RATE_DIGITS}g}")
