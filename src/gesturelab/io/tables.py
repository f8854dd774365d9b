"""Tables of text, as people and programs write them. pandas parses the rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from gesturelab.core.errors import InputError, Unrecognised
from gesturelab.core.files import check_count

if TYPE_CHECKING:
    import pandas as pd

Line = tuple[int, str]  # with its number in the file
TITLE_LINES = 100  # at most, above the first row
LONGEST_LINE = 2**20


def stream_lines(file: BinaryIO) -> Iterator[str]:
    """Serial logs hold stray bytes, which are replaced."""
    text = io.TextIOWrapper(file, "utf-8-sig", errors="replace")
    try:
        while line := text.readline(LONGEST_LINE):
            yield line
    finally:
        if not file.closed:
            text.detach()  # or it would close the caller's file


def holds_something(line: str) -> bool:
    return bool(line.strip(' \t\r\n,;"'))


def _separator(line: str) -> str | None:
    """None stands for spaces. A comma that separates nothing is a decimal mark."""
    unquoted = re.sub(r'"[^"]*"', "…", line).strip()
    return next((separator for separator in ";\t," if separator in unquoted), None)


def split_cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.replace('"', "").split()
    if '"' in line and len(line) < csv.field_size_limit():
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
    return [cell.strip() for cell in line.split(separator)]


def number(cell: str) -> complex | None:
    """A cell's value, real or complex. NaN if it is empty, and None if it is no number."""
    try:
        return float(cell.replace(",", ".").replace("−", "-") or "nan")
    except ValueError:
        spelt = re.sub(r"\s*([+-])\s*", r"\1", cell.replace(",", ".").replace("−", "-"))
        try:
            return (
                complex(re.sub(r"(?<=\d)i\b", "j", spelt)) if re.search(r"\d[ij]", spelt) else None
            )
        except ValueError:
            return None


@dataclass(frozen=True)
class TextTable:
    """A table's header, if it has one, and its rows as text."""

    names: list[str]
    separator: str | None
    rows: list[Line]

    def parsed(self) -> "pd.DataFrame":
        """Columns are numbered from 0, and the index holds the lines' numbers."""
        import pandas as pd

        width = self._width()
        check_count(width * len(self.rows))
        text = "\n".join(line for _, line in self.rows).replace("−", "-")
        has_decimal_commas = self.separator != "," and "," in text
        try:
            frame = pd.read_csv(
                io.StringIO(text.replace(",", ".") if has_decimal_commas else text),
                sep=self.separator or r"\s+",
                header=None,
                names=range(width),
                skipinitialspace=True,
                low_memory=False,
            )
        except ValueError as error:
            raise InputError(f"its rows cannot be parsed ({str(error).strip()})") from None
        if len(frame) != len(self.rows):
            raise InputError("a quotation mark in it is never closed")
        return frame.set_axis([line for line, _ in self.rows])

    def _width(self) -> int:
        """Rows may differ in their trailing separators, and in nothing else."""
        widths: list[int] = []
        filled: list[int] = []
        for _, line in self.rows:
            plain = self.separator and '"' not in line
            trimmed = line.rstrip(f" {self.separator}") if self.separator else line
            for found, text in ((widths, line), (filled, trimmed)):
                found.append(
                    text.count(str(self.separator)) + 1
                    if plain
                    else len(split_cells(text, self.separator))
                )
        usual = Counter(widths).most_common(1)[0][0]
        needed = max(one for one, width in zip(filled, widths, strict=True) if width == usual)
        for (line_number, _), width, last in zip(self.rows, widths, filled, strict=True):
            if width < needed or last > usual:
                raise InputError(f"line {line_number} has {width} values, where most have {usual}")
        return max(widths)


def find_table(lines: Sequence[Line]) -> TextTable:
    """The table among lines that hold something. Titles, comments and repeated headers go."""
    header = ""
    for position, (_, line) in enumerate(lines[:TITLE_LINES]):
        following = lines[position + 1][1] if position + 1 < len(lines) else ""
        if not _is_row(line) or (_numbers_columns(line) and not _numbers_columns(following)):
            is_remark = line.lstrip().startswith("#") and _filled(line) < _filled(header)
            header = header if is_remark else line
            continue
        rows = [one for one in lines[position:] if one[1] != header and not is_comment(one[1])]
        separator = _separator(line)
        names = split_cells(header.lstrip("#% "), _separator(header))
        is_title = 2 * sum(map(bool, names)) <= _filled(line)  # a spreadsheet pads one with commas
        return TextTable([] if is_title else names, separator, rows)
    raise Unrecognised("it holds no rows of numbers")


def is_comment(line: str) -> bool:
    return line.lstrip(' "').startswith(("# ", "##", "%", "//")) or (
        line.startswith("#") and line[1:2].islower()
    )


def _filled(line: str) -> int:
    return sum(map(bool, split_cells(line, _separator(line))))


def _is_row(line: str) -> bool:
    """Whether at least half of a line's cells are numbers. A lone number is a title."""
    cells = [cell for cell in split_cells(line, _separator(line)) if cell]
    numbers = sum(number(cell) is not None for cell in cells)
    is_sentence = _separator(line) is None and numbers < len(cells) <= 8
    return (
        len(cells) > 1
        and 2 * numbers >= len(cells)
        and not is_sentence
        and not is_comment(line)
        and (numbers > 2 or numbers == len(cells))
    )


def _numbers_columns(line: str) -> bool:
    """Whether a line is a header such as pandas writes: 0, 1, 2, …, with or without gaps."""
    values = [number(cell) for cell in split_cells(line, _separator(line)) if cell]
    whole = [value.real for value in values if value is not None]
    if len(whole) < 4 or any(np.isnan(value) or value % 1 for value in whole):
        return False
    steps = [after - before for before, after in pairwise(whole)]
    return min(steps) > 0 or steps.count(1) > 0.9 * len(steps)
