"""Plain arrays of numbers in .npy, .mat and text files."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.base.files import check_count, check_size, read_text
from gesturelab.base.matlab import read_mat

SUFFIXES = (".npy", ".mat", ".csv", ".tsv", ".txt")
_COUNTERS = {"", "index", "frame", "packet", "id", "n", "no", "#"}
_CLOCK = re.compile(r"t|t[_ (\[].*|.*time.*|sec(ond)?s?|ms|us")
_REMARKS = {"label", "class", "gesture", "activity", "person", "subject", "take", "rssi"}


@dataclass(frozen=True)
class Array:
    values: np.ndarray
    format: str
    times: np.ndarray | None = None  # seconds, where a text file has a column of them
    counter: np.ndarray | None = None  # the rows' own numbers, in a text file with no header
    name: str = ""  # of a MATLAB variable


def read_array(path: Path) -> Array:
    check_size(path)
    suffix = path.suffix.lower()
    if suffix == ".npy":
        array = Array(_read_npy(path), "npy")
    elif suffix == ".mat":
        name, values = read_mat(path)
        array = Array(values, "mat", name=name)
    else:
        array = parse_table(read_text(path).splitlines())
    if array.values.size == 0:
        raise InputError("the array is empty")
    return array


def _read_npy(path: Path) -> np.ndarray:
    try:
        mapped = np.lib.format.open_memmap(path, mode="r")  # never unpickles, allocates nothing
    except Exception as error:  # NumPy lets its header parser's errors through
        raise InputError(f"not a whole .npy array of numbers ({error})") from None
    if mapped.dtype.kind not in "iufc":
        raise InputError(f"the array holds {mapped.dtype}, not numbers")
    check_count(mapped.size)
    return np.array(mapped)


def _cells(line: str) -> list[str]:
    """Split at semicolons, tabs, commas or else spaces. A comma that is left is a decimal mark."""
    for separator in ";\t,":
        if separator in line:
            quoted = '"' in line and len(line) < csv.field_size_limit()
            cells = (
                next(csv.reader([line.strip("\r\n").replace("\r", " ")], delimiter=separator))
                if quoted
                else line.split(separator)
            )
            return [cell.strip().replace(",", ".") for cell in cells]
    return line.replace('"', "").split()


def _numbers(cells: list[str]) -> list[complex] | list[float] | None:
    try:
        return [float(cell) if cell else math.nan for cell in cells]
    except ValueError:
        try:
            spelt = (re.sub(r"\s*([+-])\s*", r"\1", cell) or "nan" for cell in cells)
            return [complex(re.sub(r"(?<=\d)i\b", "j", cell)) for cell in spelt]
        except ValueError:
            return None


def parse_table(lines: Iterable[str]) -> Array:
    """Rows of numbers under any title and header. Counters and clocks are set apart."""
    header: list[str] = []
    rows: list[np.ndarray] = []
    line_numbers = []
    for number, line in enumerate(lines, 1):
        cells = _cells(line.replace("−", "-"))
        if not any(cells) or (line.lstrip().startswith("#") and rows):
            continue
        values = _numbers(cells)
        if values is None:
            words = [cell for cell in cells if _numbers([cell]) is None]
            numeric = sum(map(bool, cells)) > max(4, 2 * len(words))
            if rows or (numeric and not _numbers_columns(cells)):
                raise InputError(f"line {number}: {words[0][:40]!r} is not a number")
        if values is None or (not rows and _numbers_columns(cells)):
            header = [cell.lower() for cell in _cells(line.lstrip("#% "))]
        elif rows or sum(map(bool, cells)) > 1:  # a lone number above the table is a title
            rows.append(np.array(values))
            line_numbers.append(number)
    if not rows:
        raise InputError("it holds no rows of numbers")
    width = Counter(map(len, rows)).most_common(1)[0][0]
    for number, row in zip(line_numbers, rows, strict=True):
        if len(row) != width:
            raise InputError(f"line {number} has {len(row)} values, where most have {width}")
    check_count(len(rows) * width)
    table = np.array(rows)
    filled = np.flatnonzero(~np.isnan(table).all(axis=0))
    if len(filled) == 0:
        raise InputError("it holds no numbers")
    table = table[:, filled[0] : filled[-1] + 1]
    names = header[filled[0] : filled[-1] + 1] if len(header) > filled[-1] else []
    return _by_names(table, names) if names else _by_values(table)


def _numbers_columns(cells: list[str]) -> bool:
    """Whether a row is the header 0, 1, 2, … that pandas writes, or 1, 2, 3, …"""
    names = [cell for cell in cells if cell and _numbers([cell])]
    return len(names) > 3 and any(
        names == [str(first + i) for i in range(len(names))] for first in (0, 1)
    )


def _by_names(table: np.ndarray, names: list[str]) -> Array:
    clocks = [i for i, name in enumerate(names) if _CLOCK.fullmatch(name)]
    measured = [
        i
        for i, name in enumerate(names)
        if i not in clocks and name not in _COUNTERS | _REMARKS and not name.startswith("unnamed")
    ]
    times = seconds_of(table[:, clocks[0]].real) if clocks else None
    return Array(table[:, measured], "csv", times)


def _by_values(table: np.ndarray) -> Array:
    first, steps = table[:, 0].real, np.diff(table[:, 0].real)
    rising = len(steps) >= 8 and (steps >= 0).all() and (steps > 0).mean() > 0.6
    if rising and (first % 1 == 0).all():
        return Array(table[:, 1:], "csv", counter=first)
    return Array(table, "csv")


def seconds_of(clock: np.ndarray) -> np.ndarray | None:
    """A clock in seconds, or None if it is none. A rate of 2 to 2,000 Hz tells its unit."""
    steps = np.diff(clock)
    if len(steps) == 0 or not np.isfinite(clock).all() or (steps < 0).any() or (steps == 1).all():
        return None
    usual = np.median(steps[steps > 0]) if (steps > 0).mean() > 0.5 else 0
    return next((clock / unit for unit in (1, 1e3, 1e6, 1e9) if 0 < usual / unit < 0.5), None)


def stream_table(file: BinaryIO) -> Iterator[Array]:
    """A table's rows a few at a time, with the columns that its first rows settle."""
    lines = (line for line in stream_lines(file) if any(_cells(line)))
    first = list(islice(lines, 16))
    yield parse_table(first)
    while batch := list(islice(lines, 3)):
        array, new = parse_table(first + batch), slice(-len(batch), None)
        times, counter = (x if x is None else x[new] for x in (array.times, array.counter))
        yield Array(array.values[new], "csv", times, counter)


def stream_lines(file: BinaryIO) -> Iterator[str]:
    """Serial logs hold stray bytes, which are replaced."""
    while line := file.readline(2**20):
        yield line.decode("utf-8-sig", errors="replace")
