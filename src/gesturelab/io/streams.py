"""A table's rows as they arrive. A line that is no row is counted, and the stream goes on."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import BinaryIO

import numpy as np

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError
from gesturelab.io import tables
from gesturelab.io.arrays import Array, Table, array_of, columns_of, numbers_of
from gesturelab.io.clocks import TICKS_PER_S, seconds_of_dates
from gesturelab.io.columns import ANY_WIDTH, Widths

SETTLING_ROWS = 16  # from which the columns are chosen
BATCH_ROWS = 3  # in each piece
LONGEST_STEP_S = 60  # of a clock; a longer one is a leap


def stream_table(
    file: BinaryIO, description: FileDescription = UNDESCRIBED, widths: Widths = ANY_WIDTH
) -> Iterator[Array]:
    """A few rows at a time, with the columns that the first rows settle."""
    lines = (
        one for one in enumerate(tables.stream_lines(file), 1) if tables.holds_something(one[1])
    )
    text = _first_rows((number, line.rstrip("\r\n")) for number, line in lines)
    full_rows = [row for row in text.rows if not text.is_bare(row[1])] or text.rows
    sizes = [len(tables.split_cells(line, text.separator)) for _, line in full_rows]
    width = Counter(sizes).most_common(1)[0][0]
    row_sizes = {width}  # with and without the second half
    for size in [len(text.names), *sizes]:
        if tables.differ_by_half(size, width, widths.optional):
            row_sizes.add(size)
    width = max(row_sizes)
    whole_rows = [row for row, size in zip(full_rows, sizes, strict=True) if size in row_sizes]
    names, first, words, *_ = numbers_of(replace(text, rows=whole_rows), None, widths.optional)
    if first.shape[1] < width:  # only the header has shown the second half so far
        names, first = text.names, np.c_[first, np.full((len(first), width - len(names)), np.nan)]
    width = first.shape[1] if text.is_bare(whole_rows[0][1]) else width
    columns = columns_of(Table(names, first, words), widths.usual, description)
    dates = [i for i in words if not np.isnan(first[0, i])]
    clock = _Clock(first[:, columns.clock].real, columns.time_unit) if columns.time_unit else None

    rows, skipped = chain(text.rows, lines), Counter[str]()
    while batch := [
        _cells(text, line, width, widths.optional, skipped) for _, line in islice(rows, BATCH_ROWS)
    ]:
        cells = [
            (one + [""] * width)[: first.shape[1]] for one in batch if _is_row(one, width, words)
        ]
        table = _numbers(cells, words, dates).reshape(-1, first.shape[1])
        if clock:
            timed = np.isfinite(table[:, columns.clock])
            table, cells = (
                table[timed],
                [one for one, keep in zip(cells, timed, strict=True) if keep],
            )
            table[:, columns.clock], leaps = clock.steady(table[:, columns.clock].real)
            skipped["leaps of the clock, which later times leave out"] += leaps
        skipped["damaged"] += len(batch) - len(table)
        if len(table):
            own_words = {i: np.array([one[i] for one in cells]) for i in words}
            yield array_of(Table(names, table, own_words, skipped=+skipped), columns, "csv")
            skipped.clear()


def _first_rows(lines: Iterator[tables.Line]) -> tables.TextTable:
    first: list[tables.Line] = []
    while more := list(islice(lines, SETTLING_ROWS)):
        first += more
        try:
            if len((text := tables.find_table(first)).rows) > SETTLING_ROWS / 2:
                return text
        except InputError:
            if len(first) > tables.TITLE_LINES:
                raise
    return tables.find_table(first)


def _cells(
    text: tables.TextTable, line: str, width: int, optional: Collection[int], skipped: Counter[str]
) -> list[str]:
    """Split a line. A bare row under a header is filled up, and so is one with no second half.

    A second half for which the first rows left no room is cut off, and counted.
    """
    cells = tables.split_cells(line, text.separator)
    is_bare = len(cells) < width and text.names and text.is_bare(line)
    if is_bare or tables.differ_by_half(len(cells), width, optional):
        skipped["second halves of rows, which no header or first row announced"] += (
            len(cells) > width
        )
        return (cells + [""] * width)[:width]
    return cells


def _is_row(cells: Sequence[str], width: int, words: Collection[int]) -> bool:
    is_whole = len(cells) >= width and not any(cells[width:])
    return is_whole and all(
        tables.number(cell) is not None for i, cell in enumerate(cells) if i not in words
    )


def _numbers(
    rows: Sequence[Sequence[str]], words: Mapping[int, object], dates: Sequence[int]
) -> np.ndarray:
    table = np.array(
        [
            [np.nan if i in words else tables.number(cell) for i, cell in enumerate(row)]
            for row in rows
        ]
    )
    for i in dates if rows else ():
        seconds = seconds_of_dates([row[i] for row in rows])
        table[:, i] = np.nan if seconds is None else seconds
    return table


class _Clock:
    """Goes on by its usual step where the source's clock starts anew or leaps."""

    def __init__(self, first: np.ndarray, unit: str | None) -> None:
        steps = np.diff(first)
        self.usual = float(np.median(steps[steps > 0])) if steps.any() else 0.0
        self.longest = LONGEST_STEP_S * TICKS_PER_S[str(unit)]
        self.last_read = self.last_given = float(first[0])

    def steady(self, ticks: np.ndarray) -> tuple[np.ndarray, int]:
        """The times, and the number of leaps."""
        steps = np.diff(ticks, prepend=self.last_read)
        is_leap = (steps < 0) | (steps > self.longest)
        steady = self.last_given + np.cumsum(np.where(is_leap, self.usual, steps))
        if len(ticks):
            self.last_read, self.last_given = ticks[-1], steady[-1]
        return steady, int(is_leap.sum())
