"""Tables of text, as people and programs write them. NumPy or pandas parses the rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from gesturelab.core.errors import InputError, Unrecognised
from gesturelab.core.files import check_count
from gesturelab.io.columns import is_measurement

if TYPE_CHECKING:
    import pandas as pd

Line = tuple[int, str]  # with its number in the file
TITLE_LINES = 100  # at most, above the first row
LONGEST_LINE = 2**20
MOST_BARE_CELLS = 8  # of numbers, times and labels before a row's measurements
MOST_ODD_ROWS = 0.25  # as a share of the rows, that may have another length
LEVEL = " > "  # joins the rows of a header that has several, as in `nose > x`
_UNIT = re.compile(r"[(\[]?([mcµu]?[ms]|px|pixels?|deg|rad|hz|%|-)[)\]]?", re.IGNORECASE)
_COMPLEX = re.compile(r"\d[ij]")
_NEGATIVE = re.compile(r"\((\d+[.,]?\d*)\)|(\d+[.,]?\d*)-")  # as spreadsheets may show one
_DEEPLABCUT_ROWS = ("individuals", "bodyparts", "coords")  # the first cell of each


def stream_lines(file: BinaryIO) -> Iterator[str]:
    """Serial logs hold stray bytes, which are replaced."""
    text = io.TextIOWrapper(file, "utf-8-sig", errors="replace")
    try:
        while line := text.readline(LONGEST_LINE):
            yield line
    finally:
        if not file.closed:
            text.detach()  # or it would close the caller's file


def lines_of(text: str) -> list[Line]:
    return [line for line in enumerate(text.splitlines(), 1) if holds_something(line[1])]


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
        if negative := _NEGATIVE.fullmatch(cell):
            return -float((negative[1] or negative[2]).replace(",", "."))
        if not _COMPLEX.search(cell):
            return None
        spelt = re.sub(r"\s*([+-])\s*", r"\1", cell.replace(",", ".").replace("−", "-"))
        try:
            return complex(re.sub(r"(?<=\d)i\b", "j", spelt))
        except ValueError:
            return None


@dataclass(frozen=True)
class TextTable:
    """A table's header, if it has one, and its rows as text."""

    names: list[str]
    separator: str | None
    rows: list[Line]

    def plain_numbers(self) -> np.ndarray | None:
        """The quick way, for rows that hold nothing but numbers, and equally many."""
        lines = [line for _, line in self.rows]
        if self.is_bare(lines[0]):
            return None
        check_count(len(split_cells(lines[0], self.separator)) * len(lines))
        has_stray_separator = all(line[-1] == self.separator for line in lines)
        lines = [f"{line}nan" for line in lines] if has_stray_separator else lines
        try:
            return np.loadtxt(lines, delimiter=self.separator, comments=None, ndmin=2)
        except ValueError:
            return None

    def parsed(self) -> "pd.DataFrame":
        """Columns are numbered from 0, and the index holds the lines' numbers."""
        import pandas as pd

        width = max(self._count_cells(line) for _, line in self.rows)
        if all(self.is_bare(line) for _, line in self.rows):
            width = max(width, len(self.names))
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
            raise InputError("a quotation mark in it is never closed: close or remove it")
        return frame.set_axis([line for line, _ in self.rows])

    def is_bare(self, line: str) -> bool:
        """Whether a row holds only its number, time or label, as when nobody is in view."""
        cells = split_cells(line, self.separator)
        if not self.names:
            return not any(cells[1:])
        named = zip(cells, self.names, strict=False)
        is_measured = any(cell and is_measurement(name) for cell, name in named)
        return not is_measured and not any(cells[len(self.names) :])

    def without_odd_rows(self, optional: Collection[int]) -> "TextTable":
        """Leave out a few rows of another length, or refuse the table if they are many.

        A row may have further separators at its end, be bare, or lack an `optional` second half.
        """
        sizes: dict[int, tuple[int, int]] = {}  # of each line: all its cells, and up to the last
        for line_number, line in self.rows:
            trimmed = line.rstrip(f" {self.separator}") if self.separator else line
            last = self._count_cells(trimmed)
            if last > MOST_BARE_CELLS or not self.is_bare(line):
                sizes[line_number] = self._count_cells(line), last
        if not sizes:
            return self
        usual = Counter(width for width, _ in sizes.values()).most_common(1)[0][0]
        needed = max(last for width, last in sizes.values() if width == usual)
        odd = {
            line_number: width
            for line_number, (width, last) in sizes.items()
            if (width < needed or last > usual) and not differ_by_half(last, needed, optional)
        }
        if len(odd) > MOST_ODD_ROWS * len(sizes):
            line_number, width = next(iter(odd.items()))
            raise InputError(
                f"line {line_number} has {width} values, where most have {usual}, and {len(odd)} "
                f"of its {len(sizes)} rows differ so: mend or remove those lines"
            )
        return replace(self, rows=[row for row in self.rows if row[0] not in odd])

    def _count_cells(self, line: str) -> int:
        if self.separator and '"' not in line:
            return line.count(self.separator) + 1
        return len(split_cells(line, self.separator))


def differ_by_half(first: int, second: int, optional: Collection[int]) -> bool:
    """Return whether rows of these sizes are alike, but that one lacks its second half."""
    half = abs(first - second)
    return half in optional and 0 <= min(first, second) - half <= MOST_BARE_CELLS


def find_table(lines: Sequence[Line]) -> TextTable:
    """The table among lines that hold something. Titles, comments and repeated headers go."""
    above: list[str] = []
    for position, (_, line) in enumerate(lines):
        following = lines[position + 1][1] if position + 1 < len(lines) else ""
        header = above[-1] if above else ""
        if _is_first_row_under(header, line):
            return _table(lines[position:], above, _separator(header), has_header=True)
        if _is_row(line) and not (_numbers_columns(line) and not _numbers_columns(following)):
            start = _first_counted(lines, position)
            # A spreadsheet pads a title with separators.
            has_header = start == position and 2 * _filled(header) > _filled(line)
            return _table(lines[start:], above, _separator(line), has_header)
        is_remark = line.lstrip().startswith("#") and _filled(line) < _filled(header)
        if not (is_remark or _gives_units(line) or _lone_number(line) is not None):
            above.append(line)
        if len(above) > TITLE_LINES:
            break
    raise Unrecognised("it holds no rows of numbers")


def _table(
    lines: Sequence[Line], above: list[str], separator: str | None, has_header: bool
) -> TextTable:
    levels = [_names(line) for line in above[-len(_DEEPLABCUT_ROWS) :]]
    levels = [cells for cells in levels if set(map(str.lower, cells)) & set(_DEEPLABCUT_ROWS)]
    if len(levels) > 1:
        names = [_joined(cells) for cells in zip(*levels, strict=False)]
        headers = set(above)
    else:
        names = _names(above[-1]) if has_header else []
        headers = set(above[-1:])
    rows = [one for one in lines if one[1] not in headers and not is_comment(one[1])]
    return TextTable(names, separator, rows)


def _joined(cells: Sequence[str]) -> str:
    """The name of a column under DeepLabCut's header rows."""
    if cells[-1].lower() == _DEEPLABCUT_ROWS[-1]:
        return "frame"
    return LEVEL.join(cells) if all(cells) else ""


def _gives_units(line: str) -> bool:
    return all(_UNIT.fullmatch(cell) for cell in split_cells(line, _separator(line)) if cell)


def _names(header: str) -> list[str]:
    return split_cells(header.lstrip("#% "), _separator(header))


def _is_first_row_under(header: str, line: str) -> bool:
    """Under a header, a row may hold few numbers: only its frame's, if nobody is in view."""
    names, separator = _names(header), _separator(header)
    if len(names) < 3 or is_comment(line):
        return False
    cells = split_cells(line, separator)
    if TextTable(names, separator, []).is_bare(line):
        is_row = any(re.fullmatch(r"\d[\d\s.,:/TZ+-]*", cell) for cell in cells)
    else:
        is_counted = bool(names[0] and cells[0]) and not is_measurement(names[0])
        is_row = is_counted and number(cells[0]) is not None and len(cells) >= len(names)
        if _separator(line) != separator and len(cells) == len(names):  # a `;` in a label
            is_row |= 2 * sum(number(cell) is not None for cell in cells) > len(cells)
    return is_row and sum(map(is_measurement, names)) > 1


def _first_counted(lines: Sequence[Line], position: int) -> int:
    """Lone numbers above a row are rows too, if they count up to its first cell."""
    line = lines[position][1]
    count = number(split_cells(line, _separator(line))[0])
    while position and count and _lone_number(lines[position - 1][1]) == count - 1:
        position, count = position - 1, count - 1
    return position


def _lone_number(line: str) -> complex | None:
    return number(line.rstrip(' \t,;"').lstrip(' "')) if _filled(line) == 1 else None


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
    whole = []
    for cell in split_cells(line, _separator(line)):
        if cell and (value := number(cell)) is not None:
            if not value.real.is_integer():
                return False
            whole.append(value.real)
    if len(whole) < 4:
        return False
    steps = [after - before for before, after in pairwise(whole)]
    return min(steps) > 0 or steps.count(1) > 0.9 * len(steps)
