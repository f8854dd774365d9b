"""manifest.csv, as people and spreadsheets write it."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

from gesturelab.base.errors import InputError
from gesturelab.base.files import read_text, unguarded
from gesturelab.datasets.index import Row

_OTHER_NAMES = {"filename": "file", "file_name": "file", "path": "file", "gesture": "label"}
_OTHER_NAMES |= dict.fromkeys(("subject", "participant", "user"), "person")
_OTHER_NAMES |= {"start": "start_s", "end": "end_s"}  # as `spot` prints them


def read_manifest(path: Path) -> list[Row]:
    columns, lines = _table(read_text(path))
    rows = []
    for number, cells in lines:
        if any(cells[len(columns) :]):
            raise InputError(f"line {number} has more cells than the header")
        row = dict(zip(columns, cells + [""] * len(columns), strict=False))
        row.pop("", None)
        if not row["file"] or not row["label"]:
            raise InputError(f"line {number} lacks a {'label' if row['file'] else 'file'}")
        row["file"] = Path(row["file"].replace("\\", "/")).as_posix()
        for key in ("start_s", "end_s", "rate_hz"):
            if row.get(key):
                row[key] = _number(row[key], f"line {number}: {key}")
        rows.append(row)
    if not rows:
        raise InputError("it lists no file")
    filled = [column for column in rows[0] if any(row[column] for row in rows)]
    return one_spelling([{column: row[column] for column in filled} for row in rows])


def _table(text: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header's columns, and the numbered lines below it that are not empty."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            lines = [(reader.line_num, [unguarded(c.strip()) for c in cells]) for cells in reader]
        except csv.Error as error:
            raise InputError(f"line {reader.line_num}: {error}") from None
        for position, (_, header) in enumerate(lines[:50]):
            columns = _columns(header)
            if {"file", "label"} <= set(columns):
                if twice := [name for name, n in Counter(columns).items() if name and n > 1]:
                    raise InputError(f"the column {twice[0]!r} stands twice")
                return columns, [
                    (number, cells)
                    for number, cells in lines[position + 1 :]
                    if any(cells) and cells != header and not _is_comment(cells)
                ]
    raise InputError("no header row names the columns `file` and `label`")


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not any(cells[1:])


def _columns(header: list[str]) -> list[str]:
    names = [re.sub(r"[\s-]+", "_", cell.lower()) for cell in header]
    return [
        name if _OTHER_NAMES.get(name) in names else _OTHER_NAMES.get(name, name) for name in names
    ]


def _number(text: str, where: str) -> str:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value < 1e7:
        raise InputError(f"{where} is {text!r}, not a plain number")
    return repr(value)


def one_spelling(rows: list[Row]) -> list[Row]:
    """Give values that differ only in case, spacing or a trailing `.0` their usual spelling.

    "Ann" and "ann" as two people would put one person on both sides of a split. Labels of a
    single letter keep their case: people draw both A and a.
    """

    def plain(column: str, value: str) -> str:
        value = " ".join(unicodedata.normalize("NFC", value).split())
        if column == "label":
            return value if len(value) == 1 else value.casefold()
        return re.sub(r"^0*(\d+)(?:[.,]0+)?$", r"\1", value.casefold())

    for column in set(rows[0]) - {"file"}:
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        for row in rows:
            spellings[plain(column, row[column])][row[column]] += 1
        for row in rows:
            row[column] = spellings[plain(column, row[column])].most_common(1)[0][0]
    return rows
