"""A data set from a Python list of paths, arrays and recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, error_context
from gesturelab.core.handed_out import recording_with
from gesturelab.core.recording import Recording
from gesturelab.core.sensor import Sensor
from gesturelab.data.index import Dataset, Row
from gesturelab.data.sources import as_array
from gesturelab.io.arrays import Array
from gesturelab.io.bundles import without_padding


@dataclass(frozen=True)
class InMemory(Dataset):
    """A row's `bundle_item` is its place in `items`."""

    items: Sequence[Path | Array | Recording] = ()

    @classmethod
    def of(cls, X: Any, description: FileDescription, **columns: Any) -> Self:
        """`columns` have a value for each item of X, or are None. A tuple in X holds views."""
        if isinstance(X, str | Path | Recording) or len(X) == 0:
            raise InputError("X must be a list with a path, an array or a recording for each take")
        texts = {
            name: np.asarray(values).astype(str).tolist()
            for name, values in columns.items()
            if values is not None
        }
        rows: list[Row] = []
        items: list[Path | Array | Recording] = []
        for number, performance in enumerate(X):
            views = performance if isinstance(performance, tuple) else (performance,)
            for view, item in enumerate(views, 1):
                is_path = isinstance(item, str | Path)
                row = {"file": str(item) if is_path else "X", "bundle_item": str(len(items))}
                row |= {"label": "", "recording": str(number), "view": str(view)}
                rows.append(row | {name: values[number] for name, values in texts.items()})
                with error_context(f"X[{number}]"):
                    items.append(_source(item, description))
        return cls("X", Path("X"), rows, description, items=items)

    def settled_by(self, sensor: Sensor) -> Self:
        """Decide once what the items leave open, as for a folder."""
        sources = [
            Array(item.values, "array") if type(item) is Recording else item for item in self.items
        ]
        unread = [source for source in sources if not isinstance(source, Recording)]
        return (
            replace(self, description=sensor.settle(unread, self.description)) if unread else self
        )

    def source(self, row: Row) -> Any:
        return self.items[int(row["bundle_item"])]

    def content_digest(self, row: Row) -> str | None:
        item = self.source(row)
        if not isinstance(item, Recording):
            return super().content_digest(row)
        digest = sha256(type(item).__name__.encode())
        for value in (getattr(item, field.name) for field in fields(item)):
            if isinstance(value, np.ndarray):
                digest.update(np.ascontiguousarray(value).data)
                value = value.shape, value.dtype
            digest.update(repr(value).encode())
        return digest.hexdigest()


def _source(item: Any, description: FileDescription) -> Path | Array | Recording:
    if isinstance(item, str | Path):
        return Path(item)
    if recording := recording_with(item, description.rate_hz):
        return recording
    if isinstance(item, Recording):
        return item
    axes = description.axes or ()
    time = axes.index("time") if "time" in axes else 0
    return as_array(without_padding(as_array(item).values, time))
