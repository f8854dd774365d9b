"""A data set is an index: a row of text per file."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from gesturelab.base.errors import InputError
from gesturelab.base.files import digest_of, file_digest

Row = dict[str, str]  # `file`, `label`, and where known `person`, `take`, `recording`, `view`, …


@dataclass(frozen=True)
class Dataset:
    name: str
    root: Path
    rows: list[Row]
    rate_hz: float | None = None  # of arrays with no time stamps
    simulated: bool = False

    @cached_property
    def digest(self) -> str:
        """Changes with any file's bytes or any row, but not with where the set is kept."""
        paths = [self.root / row["file"] for row in self.rows]
        contents = [file_digest(path) if path.is_file() else None for path in paths]
        return digest_of([self.rows, contents, self.rate_hz])

    def rate_of(self, row: Row) -> float | None:
        return float(row.get("rate_hz") or 0) or self.rate_hz

    def where(self, conditions: Mapping[str, object]) -> Self:
        """Only the rows that have these values, or one of a list."""
        rows = self.rows
        for column, value in conditions.items():
            wanted = {str(one) for one in (value if isinstance(value, list) else [value])}
            rows = [row for row in rows if row.get(column) in wanted]
            if not rows:
                raise InputError(f"dataset.where.{column}={value}: no row of {self.name} has that")
        return replace(self, rows=rows)


def files_in(root: Path) -> list[str]:
    """All below `root` that are not hidden, in their natural order. Links are followed once."""
    found, visited = [], set()
    for folder, folders, names in os.walk(root, followlinks=True):
        if Path(folder).resolve() in visited:
            folders.clear()
            continue
        visited.add(Path(folder).resolve())
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        prefix = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        found += [prefix + name for name in names if name[0] != "."]
    return sorted(found, key=natural)


def natural(text: str) -> list[str | int]:
    """A sort key that puts take 2 before take 10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]{1,30})", text))]


def range_of(row: Row, seconds: float = math.inf) -> tuple[float, float] | None:
    """The part of its file that a row is cut from, if it is; `seconds` is the file's length."""
    if not (row.get("start_s") or row.get("end_s")):
        return None
    return float(row.get("start_s") or 0), float(row.get("end_s") or seconds)


def name_of(row: Row) -> str:
    """Tells a row from every other, even those cut from the same file."""
    cut = range_of(row)
    return f"{row['file']}@{cut[0]:g}-{cut[1]:g}" if cut else row["file"]
