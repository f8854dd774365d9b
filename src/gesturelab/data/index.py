"""A data set is an index: a row of text per file."""

import hashlib
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from gesturelab.core.cache import CACHE_NAME
from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import VIDEO_SUFFIXES, digest_of, file_digest, printable
from gesturelab.core.outputs import MODEL_FILES, RUN_FILES, is_own_output
from gesturelab.core.recording import USUAL_BACKGROUND
from gesturelab.data.columns import Row, comparable
from gesturelab.io.arrays import Array
from gesturelab.io.bundles import Bundle

MOST_LISTED = 30  # names in a message
_NO_CONTENT = {"rate_hz", "settled", "tracker_model"}  # keys that the digest treats apart
_OWN_FOLDERS = ("mlruns", CACHE_NAME)
_NO_GROUPS = ("file", "bundle_item", "label", "person", "take", "recording")


@dataclass(frozen=True)
class Dataset:
    """An index of recordings.

    Attributes:
        name: as runs show it.
        root: the folder from which the rows' files are named.
        rows: for each recording, its `file`, its `label`, and any further columns, all as text.
        description: what the files do not say about themselves.
    """

    name: str
    root: Path
    rows: list[Row]
    description: FileDescription = UNDESCRIBED
    simulated: bool = False
    is_pinned: bool = False  # whether it is a public set, which a fixed digest verifies
    background: str | None = None  # the label of recordings that hold no gesture
    bundle: Bundle | None = None  # if one file holds all; a row then has its `bundle_item`
    index_keys: Mapping[str, Any] = field(default_factory=dict)  # by which it was opened
    notes: tuple[str, ...] = ()  # what the user should know about the index
    other_reading: str | None = None  # the pattern for it, if only a convention named the people
    class_names: Mapping[str, str] = field(default_factory=dict)  # of labels that are numbers

    def __post_init__(self) -> None:
        """The label `nothing` is background, unless a classifier needs it as a class.

        That is so beside one gesture, and with several views, which may leave a model no spotter.
        """
        if self.background is None:
            labels = {row["label"] for row in self.rows}
            views = {row.get("view") for row in self.rows}
            if len(labels) > 2 and len(views) == 1:
                object.__setattr__(self, "background", self.never_spotted)

    @property
    def never_spotted(self) -> str | None:
        """Return the label that a spotter learns as background, even if it is also a class."""
        usual = {row["label"] for row in self.rows if row["label"].casefold() == USUAL_BACKGROUND}
        return self.background or (usual.pop() if len(usual) == 1 else None)

    @property
    def digest(self) -> str:
        """Digest the files' bytes and the rows, but not where the set is kept."""
        contents = [self.content_digest(row) for row in self.rows]
        keys = self.description.model_dump(exclude=_NO_CONTENT, exclude_none=True)
        keys |= {"background": self.background} if self.background else {}
        return digest_of([self.rows, contents, self.description.rate_hz, *([keys] if keys else [])])

    @property
    def holds_video(self) -> bool:
        return any(row["file"].lower().endswith(VIDEO_SUFFIXES) for row in self.rows)

    def source(self, row: Row) -> Path | Array:
        """Return what the sensor reads: the row's file, or its part of the bundle."""
        if self.bundle:
            return self.bundle.array(int(row["bundle_item"]))
        return self.root / row["file"]

    def content_digest(self, row: Row) -> str | None:
        """Digest the row's source, if that can be read."""
        source = self.source(row)
        if isinstance(source, Path):
            return _source_digest(source)
        if row["bundle_item"] not in self._digests:
            self._digests[row["bundle_item"]] = _source_digest(source)
        return self._digests[row["bundle_item"]]

    @cached_property
    def _digests(self) -> dict[str, str | None]:
        """Digest the recordings in memory. A file is looked at anew each time."""
        return {}

    def description_of(self, row: Row) -> FileDescription:
        return self.description.updated(rate_hz=float(row.get("rate_hz") or 0) or None)

    def summary(self) -> str:
        """Describe what was found, for the user to check before anything is trained."""
        simulated = " (simulated)" if self.simulated else ""
        lines = [f"{self.name}{simulated}: {len(self.rows)} recordings"]
        titles = {"label": "gestures", "person": "people"}
        for column in (
            "label",
            "person",
            *filter(is_condition, self.rows[0]),
        ):
            values = {row[column] for row in self.rows if row.get(column)}
            if column == "label":
                values = {titled(label, self.class_names) for label in values - {self.background}}
            if column in titles or len(values) <= MOST_LISTED:
                lines.append(
                    f"  {titles.get(column, column)} ({len(values)}): "
                    f"{listed(values) or 'none are named'}"
                )
        if self.background:
            lines.append(f"  background: {self.background}")
        return "\n".join([*lines, *self.notes])

    def with_background(self, label: object) -> Self:
        """Return a copy in which the recordings of this label hold no gesture."""
        if label is None:
            return self
        return replace(
            self, background=spelling_in(self.rows, "label", str(label), "dataset.background")
        )

    def where(self, conditions: Mapping[str, object]) -> Self:
        """Keep the rows that have these values, or one of a list. Each value must occur."""
        rows = self.rows
        for column, value in conditions.items():
            if column not in self.rows[0]:
                raise InputError(
                    f"dataset.where.{column}: {self.name} has only {', '.join(self.rows[0])}"
                )
            wanted = {
                spelling_in(self.rows, column, str(choice), f"dataset.where.{column}")
                for choice in (value if isinstance(value, list) else [value])
            }
            rows = [row for row in rows if row[column] in wanted]
            if not rows or wanted - {row[column] for row in rows}:
                raise InputError(
                    f"dataset.where.{column}={value}: the other conditions leave none. "
                    "Loosen one of them"
                )
        return replace(self, rows=rows)


def _source_digest(source: Path | Array) -> str | None:
    if isinstance(source, Array):
        values = np.ascontiguousarray(source.values)
        names = digest_of(source.names) if source.names else ""
        return f"{values.shape} {values.dtype} {hashlib.sha256(values.data).hexdigest()}{names}"
    if source.is_dir():  # a take with a file for each frame
        return digest_of({file: _source_digest(source / file) for file in files_in(source)})
    return file_digest(source) if source.is_file() and os.access(source, os.R_OK) else None


def spelling_in(rows: Sequence[Row], column: str, value: str, key: str) -> str:
    """Return the index's own spelling of a value. Hydra reads a typed `01` as the number 1."""
    present = {row[column] for row in rows}
    alike = [spelling for spelling in present if comparable("", spelling) == comparable("", value)]
    if value in present or len(alike) == 1:
        return value if value in present else alike[0]
    raise InputError(f"{key}={value}: no row has that; there are {listed(present)}")


def is_condition(column: str) -> bool:
    """Say whether a column is such as the room or the day."""
    return column not in _NO_GROUPS and not column.endswith("_s")


def titled(label: str, class_names: Mapping[str, str]) -> str:
    """Return a label as people read it: with its class's name, if it is only a number."""
    return f"{label} {class_names[label]}" if label in class_names else label


def data_title(name: str, simulated: bool) -> str:
    return f"{name} (simulated)" if simulated else name


def listed(names: Iterable[str], most: int = MOST_LISTED) -> str:
    """List distinct names in their natural order, for a message."""
    names = sorted(set(names), key=natural)
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def files_in(root: Path) -> list[str]:
    """List the files below `root` in natural order, except hidden ones and gesturelab's outputs.

    Links are followed once.
    """
    found, visited = [], set()
    for top, folders, names in os.walk(root, followlinks=True):
        folder = Path(top)
        if folder.resolve() in visited:
            folders.clear()
            continue
        visited.add(folder.resolve())
        folders[:] = sorted(name for name in folders if not _is_passed_over(folder, name))
        prefix = "".join(f"{part}/" for part in folder.relative_to(root).parts)
        found += [prefix + name for name in names if not _is_passed_over(folder, name)]
    return sorted(found, key=natural)


def _is_passed_over(folder: Path, name: str) -> bool:
    if name.startswith((".", "__MACOSX", "__pycache__", "mlflow.db")) or name in _OWN_FOLDERS:
        return True
    if name == "build":  # of a project whose root holds the recordings
        return (folder / "build" / "cache").is_dir()
    return name in (*RUN_FILES, *MODEL_FILES) and is_own_output(folder / name)


def natural(text: str) -> list[str | int]:
    """Return a sort key that puts take 2 before take 10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]{1,30})", text))]


def range_of(row: Row, seconds: float = math.inf) -> tuple[float, float] | None:
    """Return the part of its file that a row is cut from, if any. The file lasts `seconds`."""
    if not (row.get("start_s") or row.get("end_s")):
        return None
    return float(row.get("start_s") or 0), float(row.get("end_s") or seconds)


def file_of(row: Row) -> tuple[str, str | None]:
    """Return a key shared by all rows that are cut from one file, or one item of a bundle."""
    return row["file"], row.get("bundle_item")


def name_of(row: Row) -> str:
    """Return a name that tells a row from every other, even those cut from the same file."""
    name = f"{row['file']}[{row['bundle_item']}]" if "bundle_item" in row else row["file"]
    cut = range_of(row)
    return printable(f"{name}@{cut[0]:g}-{cut[1]:g}" if cut else name)
