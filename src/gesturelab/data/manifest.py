"""A manifest: a table with a row for each recording, as people and spreadsheets write it."""

import csv
import io
import math
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path, PurePosixPath

from gesturelab.core.errors import InputError
from gesturelab.core.files import check_count, check_size, read_text, unguarded
from gesturelab.data.columns import Row, column_name, could_be, standard_rows

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
_HEADER_WITHIN = 50  # lines; titles and notes may stand above it
_ALIKE = 0.8  # a name this similar to "manifest" is a slip of the hand
_LARGEST_NUMBER = 1e7
_FEWEST_MEASURED = 8  # numbers in a row of measurements
_NUMBER = re.compile(r'(?<![^\s,;"])-?\d[\d.]*(?:e[-+]?\d+)?(?![^\s,;"])')  # a whole cell
_FILE_NAME = re.compile(r"\w\.(?!e[-+]?\d)[a-z]|\w[/\\][a-z]", re.IGNORECASE)
_CLOCK_TIME = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)")  # as in 01:02.5 or 1:00:02
Lines = list[tuple[int, list[str]]]  # each line's number and cells


def find_manifest(root: Path, files: Sequence[str], declared: Mapping[str, str]) -> str | None:
    """Find the manifest among a folder's files. A table that may be one is never passed over."""
    named = [file for file in files if is_named_manifest(file)]
    at_top = [file for file in named if "/" not in file]
    if exact := [file for file in at_top if file.lower() == "manifest.csv"]:
        return exact[0]
    if len(at_top) == 1:
        return at_top[0]
    tables = (file for file in files if "/" not in file and file.lower().endswith(SUFFIXES))
    listing = (
        file for file in islice(tables, _HEADER_WITHIN) if _has_header(root / file, declared)
    )
    if doubtful := named or list(listing):
        raise InputError(
            f"is {' or '.join(doubtful[:3])} the manifest? If so, name that file in dataset.path. "
            "If not, say what the paths mean, as in dataset.pattern='{person}/{label}/*'"
        )
    return None


def is_named_manifest(file: str) -> bool:
    name = PurePosixPath(file).name.lower()
    if name.startswith("~$") or name.endswith(("~", ".bak", ".dvc", ".py", ".json", ".md")):
        return False  # a lock or backup of an editor, or no table at all
    return (
        "manifest" in name
        or SequenceMatcher(None, name.split(".")[0], "manifest").ratio() >= _ALIKE
    )


def _has_header(path: Path, declared: Mapping[str, str]) -> bool:
    with suppress(InputError):
        return bool(_table(path, declared))
    return False


def is_manifest(path: Path, declared: Mapping[str, str]) -> bool:
    """Say whether a table is a manifest. One with measurements is not, even if it names files."""
    if path.suffix.lower() == ".xlsx" or is_named_manifest(path.name):
        return True
    first_lines = read_text(path).splitlines()[:_HEADER_WITHIN] or [""]
    most_numbers = max(len(_NUMBER.findall(line)) for line in first_lines)
    is_narrow, text = most_numbers < _FEWEST_MEASURED, "\n".join(first_lines)
    try:
        columns, _ = _under_header(_splittings(text), declared)
    except InputError:  # a manifest whose columns have other names still lists files
        listing = sum(bool(_FILE_NAME.search(line)) for line in first_lines)
        return is_narrow and (not most_numbers or 3 * listing > len(first_lines))
    in_series = sum(bool(re.search(r"\d|_[xyz]$", name)) for name in columns)
    return is_narrow or in_series < _FEWEST_MEASURED


def read_manifest(path: Path, declared: Mapping[str, str]) -> list[Row]:
    """Read the rows, with standard column names. `declared` is `dataset.columns`."""
    columns, lines = _table(path, declared)
    if not lines:
        raise InputError("it lists no file: give each recording a row below the header")
    rows = []
    for number, cells in lines:
        if any(cells[len(columns) :]):
            raise InputError(
                f"line {number} has more cells than the header: "
                "put quotes around a cell that holds the separator"
            )
        row = dict(zip(columns, cells + [""] * len(columns), strict=False))
        row.pop("", None)
        rows.append(row)
    rows = standard_rows(rows, declared)
    for (number, _), row in zip(lines, rows, strict=True):
        if not row["file"] or not row["label"]:
            raise InputError(f"line {number} lacks a {'label' if row['file'] else 'file'}")
        row["file"] = Path(row["file"].replace("\\", "/")).as_posix()
        for key in ("start_s", "end_s", "rate_hz"):
            if row.get(key):
                row[key] = _number(row[key], f"line {number}: {key}")
    return rows


def _table(path: Path, declared: Mapping[str, str]) -> tuple[list[str], Lines]:
    is_workbook = path.suffix.lower() == ".xlsx"
    return _under_header(_sheets(path) if is_workbook else _splittings(read_text(path)), declared)


def _under_header(tables: Iterator[Lines], declared: Mapping[str, str]) -> tuple[list[str], Lines]:
    """Return the header's columns, and the lines below it that hold something."""
    for lines in tables:
        for position, (_, header) in enumerate(lines[:_HEADER_WITHIN]):
            columns = [column_name(cell) for cell in header]
            if not (could_be("file", columns, declared) and could_be("label", columns, declared)):
                continue
            if twice := [name for name, count in Counter(columns).items() if name and count > 1]:
                raise InputError(f"the column {twice[0]!r} stands twice: rename or remove one")
            return columns, [
                (number, cells)
                for number, cells in lines[position + 1 :]
                if any(cells) and cells != header and not _is_comment(cells)
            ]
    raise InputError(
        "no header row names the columns `file` and `label`. If they have other names, give "
        "dataset.columns.file and dataset.columns.label"
    )


def _splittings(text: str) -> Iterator[Lines]:
    """Return the text split into cells by each separator in turn."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
        try:
            yield [
                (reader.line_num, [unguarded(cell.strip()) for cell in cells]) for cells in reader
            ]
        except csv.Error as error:
            raise InputError(f"line {reader.line_num}: {error}") from None


def _sheets(path: Path) -> Iterator[Lines]:
    import openpyxl

    check_size(path)
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and the like
            workbook = openpyxl.load_workbook(path, data_only=True)
    except Exception as error:  # openpyxl raises many kinds on a damaged file
        raise InputError(
            f"not a whole .xlsx workbook ({error}): save it again, or as CSV"
        ) from None
    for sheet in workbook.worksheets:
        check_count(sheet.max_row * sheet.max_column)
        rows = [[_cell_text(value) for value in row] for row in sheet.iter_rows(values_only=True)]
        for merged in sheet.merged_cells.ranges:  # only the first of its cells holds the value
            for row in rows[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
        yield list(enumerate(rows, 1))


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not any(cells[1:])


def _number(text: str, where: str) -> str:
    value = math.nan
    if clock := _CLOCK_TIME.fullmatch(text.replace(",", ".")):
        hours, minutes, seconds = map(float, clock.groups("0"))
        value = round(3600 * hours + 60 * minutes + seconds, 6)
    with suppress(ValueError):
        value = float(text.replace(",", "."))
    if not 0 <= value < _LARGEST_NUMBER:
        raise InputError(f"{where} is {text!r}, not a plain number or a time such as 01:02.5")
    return repr(value)
