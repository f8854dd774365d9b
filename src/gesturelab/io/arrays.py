"""Plain arrays in binary files and in text, with their clocks and counters set apart."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import check_size, read_text
from gesturelab.io import tables
from gesturelab.io.clocks import CLOCK_NAME, TICKS_PER_S, seconds_of_dates, with_gaps_filled
from gesturelab.io.columns import ANY_WIDTH, Columns, Widths, choose_columns, declared_columns
from gesturelab.io.containers import NUMBERS, main_variable, read_variables
from gesturelab.io.kinds import CONTAINERS, kind_of
from gesturelab.io.parquet import read_parquet

SUFFIXES = (".npy", ".npz", ".mat", ".h5", ".hdf5", ".csv", ".tsv", ".txt", ".parquet")
MOST_NAMED = 6  # columns in a remark
ODD_ROWS = "rows of another length"


class Table(NamedTuple):
    """Holds a table as it was parsed.

    Attributes:
        names: of all its columns, or none.
        numbers: rows × columns, NaN where a cell holds no number.
        words: the columns of text, by their places.
        line_numbers: of its rows, if the file is text that is more than plain numbers.
        skipped: the rows that were left out, counted by their cause.
        blank_lines: the numbers of the lines that hold nothing.
    """

    names: list[str]
    numbers: np.ndarray
    words: dict[int, np.ndarray]
    line_numbers: Sequence[int] = ()
    skipped: Mapping[str, int] = {}
    blank_lines: Sequence[int] = ()


@dataclass(frozen=True)
class Array:
    """Measurements that no sensor has interpreted yet.

    Attributes:
        values: for a table, rows × the columns that may be measurements.
        names: of those columns, if the table has a header.
        variable: the array's name in its file.
        times: in seconds, where a table has a usable clock.
        counter: the rows' own numbers.
        words: the columns of text, by name.
        bookkeeping: the columns of numbers that are no measurements, by name.
        set_aside: the names of the columns that are neither measurements nor the clock.
        clock: what to tell the user about the clock.
        skipped: what was left out of a stream, counted by its cause.
    """

    values: np.ndarray
    format: str
    names: Sequence[str] = ()
    variable: str = ""
    times: np.ndarray | None = None
    counter: np.ndarray | None = None
    words: Mapping[str, np.ndarray] = field(default_factory=dict)
    bookkeeping: Mapping[str, np.ndarray] = field(default_factory=dict)
    set_aside: Sequence[str] = ()
    clock: str = ""
    skipped: Mapping[str, int] = field(default_factory=dict)

    def remarks(self, used: Sequence[int] | None = None) -> tuple[str, ...]:
        """Which columns were used and which set aside, if the sensor used only those of `used`."""
        names = list(self.names)
        chosen = set(range(len(names)) if used is None else used)
        aside = [*self.set_aside, *(name for i, name in enumerate(names) if i not in chosen)]
        kept = [name for i, name in enumerate(names) if i in chosen]
        parts = [f"used the {len(kept)} columns from {kept[0]} to {kept[-1]}"] if kept else []
        parts += [self.clock] if self.clock else []
        if aside:
            more = f" and {len(aside) - MOST_NAMED} more" if len(aside) > MOST_NAMED else ""
            parts.append(f"set aside {', '.join(aside[:MOST_NAMED])}{more}")
        return ("; ".join(parts),) if parts else ()


def read_array(
    path: Path, description: FileDescription = UNDESCRIBED, widths: Widths = ANY_WIDTH
) -> Array:
    """Read the one array or table in a file."""
    check_size(path)
    if (kind := kind_of(path)) in CONTAINERS:
        variables = read_variables(path, kind)
        name = main_variable(variables, description.variable)
        array = from_values(variables[name], kind.removesuffix("73"), description, widths.usual)
        return replace(array, variable=name)
    if path.suffix.lower() in (".npy", ".npz", ".mat", ".h5", ".hdf5"):
        raise InputError(f"it does not begin as a {path.suffix.lower()} file does")
    table = read_table(path, kind, optional=widths.optional)
    format = "parquet" if kind == "parquet" else "csv"
    if description.axes and description.axes[0] != "time":
        is_filled = ~np.isnan(table.numbers).all(axis=0)
        if table.skipped:  # its rows are channels, of which none may be lost
            raise InputError("its rows differ in length, and are no moments that could be skipped")
        return with_used_columns(Array(table.numbers[:, is_filled], format), description)
    columns = columns_of(table, widths.usual, description)
    return array_of(table, columns, format)


def read_table(
    path: Path,
    kind: str,
    is_text: Callable[[str], bool] | None = None,
    optional: Collection[int] = (),
) -> Table:
    """Parse a Parquet file or text.

    Args:
        is_text: chooses columns to keep as text, by their names or else by their numbers.
        optional: the numbers of last values that a row may lack.
    """
    if kind == "parquet":
        return Table(*read_parquet(path, is_text))
    lines = tables.lines_of(read_text(path))
    if is_text and (unclosed := [number for number, line in lines if line.count('"') % 2]):
        raise InputError(f"line {unclosed[0]}: a cell runs over several lines: put it on one")
    table = numbers_of(tables.find_table(lines), is_text, optional)
    blank_lines = set(range(1, lines[-1][0])).difference(number for number, _ in lines)
    return table._replace(blank_lines=sorted(blank_lines))


def from_values(
    values: np.ndarray, format: str, description: FileDescription, widths: Collection[int] = ()
) -> Array:
    """An array with two axes is a table, unless the description names them."""
    if values.dtype.kind not in NUMBERS:
        raise InputError(f"the array holds {values.dtype}, not numbers")
    if values.size == 0:
        raise InputError("the array is empty")
    if values.ndim != 2 or (description.axes and description.time_column is None):
        return with_used_columns(Array(values, format), description)
    table = values if values.dtype.kind in "fc" else values.astype(float)
    return array_of(Table([], table, {}), choose_columns(table, [], widths, description), format)


def with_used_columns(array: Array, description: FileDescription) -> Array:
    """Keep the columns of `dataset.use_columns`, in an array whose columns are not yet chosen."""
    if not description.use_columns:
        return array
    values = array.values
    if values.ndim != 2:
        raise InputError(f"dataset.use_columns needs a table, not the shape {values.shape}")
    across = 1 if (description.axes or ("time",))[0] == "time" else 0
    used = declared_columns(description.use_columns, array.names, values.shape[across])
    names = [array.names[i] for i in used] if array.names else ()
    return replace(array, values=values.take(used, axis=across), names=names)


def in_order(values: np.ndarray, axes: Sequence[str], wanted: Sequence[str]) -> np.ndarray:
    """The values with the `wanted` axes, in that order. One that `axes` lacks gets the size 1."""
    if strange := [axis for axis in axes if axis not in wanted]:
        raise InputError(
            f"dataset.axes: this sensor has no axis {strange[0]}, only {', '.join(wanted)}"
        )
    if values.ndim > len(axes):
        values = values.squeeze()
    if values.ndim > len(axes) or values.ndim < min(2, len(axes)):
        raise InputError(f"its shape {values.shape} does not have the axes {', '.join(axes)}")
    order = [*axes, *(axis for axis in wanted if axis not in axes)]
    padded = values.reshape(values.shape + (1,) * (len(order) - values.ndim))
    return np.ascontiguousarray(padded.transpose([order.index(axis) for axis in wanted]))


def numbers_of(
    text: tables.TextTable,
    is_text: Callable[[str], bool] | None = None,
    optional: Collection[int] = (),
) -> Table:
    """Parse the rows. Dates become seconds."""
    numbers = None if is_text else text.plain_numbers()
    if numbers is not None:
        return Table(_fitted(text.names, ~np.isnan(numbers).all(axis=0)), numbers, {})
    count, text = len(text.rows), text.without_odd_rows(optional)
    skipped = {ODD_ROWS: count - len(text.rows)} if len(text.rows) < count else {}
    frame = text.parsed()
    names = _fitted(text.names, frame.notna().any().to_numpy())
    words = {}
    kept = [i for i in frame if is_text and is_text(names[i] if names else str(i))]
    rows = [tables.split_cells(line, text.separator) for _, line in text.rows] if kept else []
    for i in kept:  # as they are written: a label may be 01 or NA
        words[i], frame[i] = np.array([row[i] if i < len(row) else "" for row in rows]), np.nan
    for i in frame.select_dtypes(exclude=["number", "bool"]):
        cells = frame[i].fillna("").astype(str)
        parsed = {cell: tables.number(cell) for cell in cells.unique()}
        values = [parsed[cell] for cell in cells.tolist()]
        is_word = np.array([value is None for value in values])
        if (seconds := seconds_of_dates(cells.tolist()) if is_word.all() else None) is not None:
            words[i], frame[i] = cells.to_numpy(str), seconds
        elif is_word.sum() > (cells != "").sum() / 2:
            words[i], frame[i] = cells.to_numpy(str), np.nan
        elif is_word.any():
            line = cells.index[is_word.argmax()]
            raise InputError(f"line {line}: {cells[line][:40]!r} is not a number")
        else:
            frame[i] = np.array(values)
    is_complex = any(dtype.kind == "c" for dtype in frame.dtypes)
    numbers = np.ascontiguousarray(frame.to_numpy(complex if is_complex else float))
    return Table(names, numbers, words, frame.index.tolist(), skipped)


def _fitted(names: list[str], is_filled: np.ndarray) -> list[str]:
    """A name for each column, or none at all."""
    width = len(is_filled)
    if len(names) == width - 1 and is_filled[-1] and names:
        names = ["", *names]  # R writes no name for the rows' numbers
    if names and is_filled[len(names) :].any():
        raise InputError(f"its header names {len(names)} columns, but its rows have {width}")
    return (names + [""] * width)[:width] if names else []


def columns_of(parsed: Table, widths: Collection[int], description: FileDescription) -> Columns:
    """Choose the columns. A column of dates is the clock, unless another is declared."""
    names, table, words, *_ = parsed
    dates = [i for i in words if not np.isnan(table[0, i])]
    named_clocks = [
        i for i, name in enumerate(names) if CLOCK_NAME.fullmatch(name) and i not in words
    ]
    if dates and description.time_column is None and not named_clocks:
        description = description.updated(time_column=dates[0])
    columns = choose_columns(table, names, widths, description)
    is_fine = (
        columns.clock is not None and np.mean(np.diff(table[:, columns.clock].real) > 0) > 0.3
        if len(table) > 1
        else False
    )
    if columns.clock in dates:
        columns = replace(columns, time_unit="s" if is_fine else None)
    return replace(columns, measured=[i for i in columns.measured if i not in words])


def array_of(parsed: Table, columns: Columns, format: str) -> Array:
    names, table, words, *_ = parsed

    def title(i: int) -> str:
        return names[i] if names and names[i] else f"column {i}"

    if not columns.measured:
        raise InputError("none of its columns holds measurements")
    times, clock = None, ""
    if columns.clock is not None and columns.time_unit:
        times = (
            with_gaps_filled(table[:, columns.clock].real.astype(float))
            / TICKS_PER_S[columns.time_unit]
        )
        clock = f"took the time from {title(columns.clock)}, in {columns.time_unit}"
        if not np.isfinite(times).all() or (np.diff(times) < 0).any():
            raise InputError(
                f"the time in {title(columns.clock)} runs backward or is missing: "
                "sort the rows by time, or give dataset.time_column=none and dataset.rate_hz"
            )
    elif columns.clock is not None:
        clock = f"{title(columns.clock)} is of no use as a clock"
    taken = {*columns.measured, columns.clock}
    aside = [
        i
        for i in range(table.shape[1])
        if i not in taken and (i in words or not np.isnan(table[:, i]).all())
    ]
    return Array(
        table
        if columns.measured == list(range(table.shape[1]))
        else table.take(columns.measured, axis=1),
        format,
        names=[names[i] for i in columns.measured] if names else (),
        times=times,
        counter=None if columns.counter is None else table[:, columns.counter].real,
        words={title(i): cells for i, cells in words.items()},
        bookkeeping={title(i): table[:, i].real for i in aside if i not in words},
        set_aside=[title(i) for i in aside],
        clock=clock,
        skipped=parsed.skipped,
    )
