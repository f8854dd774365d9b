"""Rows of numbers in text, as people and programs write them."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import BinaryIO

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.base.files import check_count

NumberedRow = tuple[int, np.ndarray]  # a line's number and its values
# Columns that are not read, and so may hold text.
REMARKS = {"label", "class", "gesture", "activity", "person", "subject", "take", "rssi", "mac"}
REMARKS |= {"note", "notes", "comment", "comments"}


def stream_lines(file: BinaryIO) -> Iterator[str]:
    """Serial logs hold stray bytes, which are replaced."""
    text = io.TextIOWrapper(file, "utf-8-sig", errors="replace")
    try:
        while line := text.readline(2**20):
            yield line
    finally:
        if not file.closed:
            text.detach()  # or it would close the caller's file


def header_and_rows(lines: Iterable[str]) -> tuple[list[str], Iterator[NumberedRow]]:
    """The columns' names in lower case, if they have any, and the rows as they come."""
    numbered, header = enumerate(lines, 1), []
    for number, line in numbered:
        cells = _cells(line)
        filled, words = sum(map(bool, cells)), len(_words(cells))
        if _numbers_columns(cells) or (words and filled <= max(4, 2 * words)):
            header = [cell.lower() for cell in _cells(line.lstrip("#% "))]
        elif filled > 1 and not line.lstrip().startswith("#"):  # a lone number is a title
            named = sum(map(bool, header)) > filled / 2  # a spreadsheet pads a title with commas
            header = header if named else []
            return header, _rows(chain([(number, line)], numbered), header)
    raise InputError("it holds no rows of numbers")


def stacked(rows: Sequence[NumberedRow], width: int | None = None) -> np.ndarray:
    """The rows as one array. All must have `width` values, or else as many as most have."""
    width = width or Counter(len(values) for _, values in rows).most_common(1)[0][0]
    for number, values in rows:
        if len(values) != width:
            raise InputError(f"line {number} has {len(values)} values, where most have {width}")
    check_count(len(rows) * width)
    return np.array([values for _, values in rows])


def _rows(numbered: Iterable[tuple[int, str]], header: list[str]) -> Iterator[NumberedRow]:
    remarks = {i for i, name in enumerate(header) if name in REMARKS}
    for number, line in numbered:
        if any(cells := _cells(line)) and not line.lstrip().startswith("#"):
            cells = ["" if i in remarks else cell for i, cell in enumerate(cells)]
            if (values := _numbers(cells)) is None:
                raise InputError(f"line {number}: {_words(cells)[0][:40]!r} is not a number")
            yield number, np.array(values)


def _cells(line: str) -> list[str]:
    """Split at semicolons, tabs, commas or else spaces. A comma that is left is a decimal mark."""
    line = line.replace("−", "-")
    for separator in ";\t,":
        if separator in line:
            quoted = '"' in line and len(line) < csv.field_size_limit()
            cells = (
                next(csv.reader([line], delimiter=separator)) if quoted else line.split(separator)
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


def _words(cells: list[str]) -> list[str]:
    return [cell for cell in cells if _numbers([cell]) is None]


def _numbers_columns(cells: list[str]) -> bool:
    """Whether a row is the header 0, 1, 2, … that pandas writes, or 1, 2, 3, …"""
    names = [cell for cell in cells if cell and _numbers([cell])]
    return len(names) > 3 and any(
        names == [str(first + i) for i in range(len(names))] for first in (0, 1)
    )
