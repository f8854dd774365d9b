"""Rows of numbers in text, as people and programs write them."""

import csv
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


def stream_lines(file: BinaryIO) -> Iterator[str]:
    """Serial logs hold stray bytes, which are replaced."""
    while line := file.readline(2**20):
        yield line.decode("utf-8-sig", errors="replace")


def header_and_rows(lines: Iterable[str]) -> tuple[list[str], Iterator[NumberedRow]]:
    """The last line of words above the numbers, in lower case, and the rows as they come."""
    numbered, header = enumerate(lines, 1), []
    for number, line in numbered:
        cells = _cells(line)
        filled, words = sum(map(bool, cells)), len(_words(cells))
        if _numbers_columns(cells) or (words and filled <= max(4, 2 * words)):
            header = [cell.lower() for cell in _cells(line.lstrip("#% "))]
        elif filled > 1:  # a lone number above the table is a title
            return header, chain([_row(number, cells)], _rows(numbered))
    raise InputError("it holds no rows of numbers")


def stacked(rows: Sequence[NumberedRow], width: int | None = None) -> np.ndarray:
    """The rows as one array. All must have `width` values, or else as many as most have."""
    width = width or Counter(len(values) for _, values in rows).most_common(1)[0][0]
    for number, values in rows:
        if len(values) != width:
            raise InputError(f"line {number} has {len(values)} values, where most have {width}")
    check_count(len(rows) * width)
    return np.array([values for _, values in rows])


def _rows(numbered: Iterable[tuple[int, str]]) -> Iterator[NumberedRow]:
    for number, line in numbered:
        if any(cells := _cells(line)) and not line.lstrip().startswith("#"):
            yield _row(number, cells)


def _row(number: int, cells: list[str]) -> NumberedRow:
    if (values := _numbers(cells)) is None:
        raise InputError(f"line {number}: {_words(cells)[0][:40]!r} is not a number")
    return number, np.array(values)


def _cells(line: str) -> list[str]:
    """Split at semicolons, tabs, commas or else spaces. A comma that is left is a decimal mark."""
    line = line.replace("−", "-")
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


def _words(cells: list[str]) -> list[str]:
    return [cell for cell in cells if _numbers([cell]) is None]


def _numbers_columns(cells: list[str]) -> bool:
    """Whether a row is the header 0, 1, 2, … that pandas writes, or 1, 2, 3, …"""
    names = [cell for cell in cells if cell and _numbers([cell])]
    return len(names) > 3 and any(
        names == [str(first + i) for i in range(len(names))] for first in (0, 1)
    )
