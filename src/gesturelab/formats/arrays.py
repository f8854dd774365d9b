"""Plain arrays in .npy, .mat and text files, with their clocks and counters set apart."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.base.files import check_count, check_size, read_text
from gesturelab.formats.matlab import read_mat
from gesturelab.formats.tables import REMARKS, header_and_rows, stacked, stream_lines

SUFFIXES = (".npy", ".mat", ".csv", ".tsv", ".txt")
_COUNTERS = {"", "index", "frame", "packet", "id", "n", "no", "#"}
_CLOCK = re.compile(r"t|t[_ (\[].*|.*time.*|sec(ond)?s?|ms|us")
_SURE_ROWS = 33  # no noisy measurement only ever rises over so many


@dataclass(frozen=True)
class Array:
    values: np.ndarray
    format: str
    times: np.ndarray | None = None  # seconds, where a table has a column of them
    counter: np.ndarray | None = None  # the rows' own numbers, in a table with no header
    name: str = ""  # of a MATLAB variable


@dataclass(frozen=True)
class _Columns:
    """Which of a table's columns hold what."""

    measured: list[int]
    clock: int | None = None
    ticks_per_s: float | None = None  # None if the clock is of no use
    counter: int | None = None

    def of(self, table: np.ndarray, format: str) -> Array:
        return Array(
            table.take(self.measured, axis=1),
            format,
            table[:, self.clock].real / self.ticks_per_s if self.ticks_per_s else None,
            None if self.counter is None else table[:, self.counter].real,
        )


def read_array(path: Path, widths: Collection[int] = ()) -> Array:
    """`widths` are the numbers of measurements that a row may have, if the sensor knows them."""
    check_size(path)
    suffix = path.suffix.lower()
    if suffix not in (".npy", ".mat"):
        header, rows = header_and_rows(read_text(path).splitlines())
        table = stacked(list(rows))
        array = _text_columns(table, header, widths).of(table, "csv")
    else:
        name, values = read_mat(path) if suffix == ".mat" else ("", _read_npy(path))
        array = Array(values, suffix[1:], name=name)
        if values.ndim == 2 and values.size:
            columns = _unnamed_columns(values, list(range(values.shape[1])), widths)
            array = replace(columns.of(values, array.format), name=name)
    if array.values.size == 0:
        raise InputError("the array is empty")
    return array


def stream_table(file: BinaryIO, widths: Collection[int] = ()) -> Iterator[Array]:
    """A text's rows a few at a time, with the columns that its first rows settle."""
    header, rows = header_and_rows(stream_lines(file))
    first = list(islice(rows, _SURE_ROWS))
    table, rows, last = stacked(first), chain(first, rows), -np.inf
    columns = _text_columns(table, header, widths)
    while batch := list(islice(rows, 3)):
        array = columns.of(stacked(batch, table.shape[1]), "csv")
        if array.times is not None:
            steps, last = np.diff(array.times, prepend=last), array.times[-1]
            if not (steps >= 0).all() or not np.isfinite(last):
                raise InputError(f"near line {batch[-1][0]}, the time runs backward or is missing")
        yield array


def _read_npy(path: Path) -> np.ndarray:
    try:
        mapped = np.lib.format.open_memmap(path, mode="r")  # never unpickles, allocates nothing
    except Exception as error:  # NumPy lets its header parser's errors through
        raise InputError(f"not a whole .npy array of numbers ({error})") from None
    if mapped.dtype.kind not in "iufc":
        raise InputError(f"the array holds {mapped.dtype}, not numbers")
    check_count(mapped.size)
    return np.array(mapped)


def _text_columns(table: np.ndarray, header: list[str], widths: Collection[int]) -> _Columns:
    filled = np.flatnonzero(~np.isnan(table).all(axis=0))
    if len(filled) == 0:
        raise InputError("it holds no numbers")
    used = list(range(filled[0], filled[-1] + 1))
    if len(header) <= used[-1]:
        return _unnamed_columns(table, used, widths)
    clocks = [i for i in used if _CLOCK.fullmatch(header[i])]
    measured = [
        i
        for i in used
        if i not in clocks
        and header[i] not in _COUNTERS | REMARKS
        and not header[i].startswith("unnamed")
    ]
    if clocks:
        return _Columns(measured, clocks[0], _ticks_per_s(table[:, clocks[0]].real))
    return _unnamed_columns(table, measured, widths)  # the names may be mere numbers


def _unnamed_columns(table: np.ndarray, used: list[int], widths: Collection[int]) -> _Columns:
    """Leading columns that only rise: whole numbers count the rows, and fractions time them."""
    columns = _Columns(used)
    for extra, i in enumerate(used[: min(2, len(used) // 2)], 1):
        first, middle = table[:, i].real, table[:, used[len(used) // 2]]
        whole = (first == first.round()).all()
        if widths:
            sure = len(used) - extra in widths or len(used) - 2 in widths
        else:  # where all is smooth, other columns rise too
            sure = len(first) >= (9 if whole else _SURE_ROWS) and not _rises(middle)
        if not (sure and _rises(table[:, i])):
            break
        if whole:
            columns = replace(columns, measured=used[extra:], counter=i)
        else:
            columns = _Columns(used[extra:], i, _ticks_per_s(first), columns.counter)
    return columns


def _rises(column: np.ndarray) -> bool:
    now, before = column.real[1:], column.real[:-1]
    return bool(
        not column.imag.any() and (now >= before).all() and np.sum(now > before) >= 0.6 * len(now)
    )


def _ticks_per_s(clock: np.ndarray) -> float | None:
    """A rate of 2 to 2,000 Hz tells a clock's unit."""
    steps = np.diff(clock)
    if len(steps) == 0 or not np.isfinite(clock).all() or (steps < 0).any() or (steps == 1).all():
        return None
    usual = np.median(steps[steps > 0]) if (steps > 0).mean() > 0.5 else 0
    return next((unit for unit in (1, 1e3, 1e6, 1e9) if 0 < usual / unit < 0.5), None)
