"""One file that holds all the recordings of a data set, and their labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import check_size
from gesturelab.io.arrays import Array, with_used_columns
from gesturelab.io.containers import NUMBERS, main_variable, read_variables
from gesturelab.io.kinds import CONTAINERS, OTHER, kind_of
from gesturelab.io.labelled_tables import read_labelled_table

MAX_BUNDLE_BYTES, MAX_BUNDLE_VALUES = 8 * 2**30, 2_000_000_000


@dataclass(frozen=True)
class Bundle:
    recordings: list[np.ndarray]
    columns: dict[str, list[str]]  # the variables that have a value for each recording
    format: str
    description: FileDescription  # of one of the recordings
    names: Sequence[str] = ()  # of a table's measurements
    notes: Sequence[str] = ()

    def array(self, item: int) -> Array:
        return Array(self.recordings[item], self.format, self.names)


def read_bundle(
    path: Path,
    description: FileDescription,
    declared: Mapping[str, str] | None = None,
    optional: Collection[int] = (),
) -> Bundle:
    """Take apart the axis `recording` of the main variable, a MATLAB cell array, or a table.

    Args:
        declared: `dataset.columns`.
        optional: the numbers of last values that a table's row may lack.
    """
    check_size(path, MAX_BUNDLE_BYTES)
    kind = kind_of(path)
    if kind in (OTHER, "parquet"):
        table = read_labelled_table(path, kind, description, declared or {}, optional)
        axes_of_a_row = tuple(axis for axis in description.axes or () if axis != "recording")
        own = description.model_copy(
            update={"axes": axes_of_a_row if len(axes_of_a_row) > 1 else None}
        )
        format = "csv" if kind == OTHER else kind
        return Bundle(table.recordings, table.columns, format, own, table.names, table.notes)
    if kind not in CONTAINERS:
        raise InputError("a bundle must be an .npz, .mat or .h5 file, or a table")
    variables = read_variables(path, kind, MAX_BUNDLE_VALUES)
    axes = list(description.axes or ())
    one_hot = {name for name, values in variables.items() if _is_one_hot(values)}
    name = main_variable(
        {k: v for k, v in variables.items() if k not in one_hot}, description.variable
    )
    values = variables.pop(name)
    if "recording" not in axes or (values.ndim != len(axes) and not values.dtype.hasobject):
        raise InputError(
            f"{name or 'its array'} has the shape {values.shape}. Name each of those axes, as in "
            "dataset.axes=[recording,time,subcarrier]"
        )
    if not values.size:
        raise InputError("it holds no recording")
    stack = (
        values.ravel()
        if values.dtype.hasobject
        else np.moveaxis(values, axes.index("recording"), 0)
    )
    axes.remove("recording")
    recordings = [without_padding(one, axes.index("time")) for one in stack]
    own = description.model_copy(update={"axes": tuple(axes), "variable": None})
    recordings = [with_used_columns(Array(take, kind), own).values for take in recordings]
    columns = {key: _column(one, len(recordings)) for key, one in variables.items()}
    return Bundle(
        recordings, {key: one for key, one in columns.items() if one}, kind.removesuffix("73"), own
    )


def without_padding(values: np.ndarray, time: int) -> np.ndarray:
    """Cut off the zeros or NaN with which recordings of different lengths make one array."""
    if values.dtype.kind not in NUMBERS or values.ndim <= time:
        return values
    rows = np.moveaxis(values, time, 0)
    filled = np.flatnonzero(np.nan_to_num(rows).reshape(len(rows), -1).any(axis=1))
    return np.moveaxis(rows[filled[0] : filled[-1] + 1], 0, time) if len(filled) else values


def _is_one_hot(values: np.ndarray) -> bool:
    if values.ndim != 2 or min(values.shape) < 2 or values.dtype.kind not in "biuf":
        return False
    return bool(np.isin(values, (0, 1)).all() and values.sum() == max(values.shape))


def _column(values: np.ndarray, count: int) -> list[str] | None:
    if _is_one_hot(values) and count in values.shape:
        values = values.argmax(axis=int(values.shape[0] == count))
    return (
        [_text(value) for value in values.flat]
        if values.size == count and count in values.shape
        else None
    )


def _text(value: object) -> str:
    if isinstance(value, np.ndarray):  # a cell
        return _text(value.flat[0]) if value.size == 1 else ""
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if isinstance(value, np.floating):
        return "" if np.isnan(value) else f"{value:.12g}"
    return str(value).strip()
