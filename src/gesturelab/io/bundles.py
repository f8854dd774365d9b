"""One file that holds all the recordings of a data set, and their labels."""

import fnmatch
import re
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
_PART_FILE = re.compile("[xy]_(train|val|valid|validation|test)", re.IGNORECASE)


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

    A folder is a bundle too, if it holds files such as X_train.npy and y_train.npy.

    Args:
        declared: `dataset.columns`.
        optional: the numbers of last values that a table's row may lack.
    """
    if path.is_dir():
        return _from_parts(path, description)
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
    names = _main_variables(variables, description.variable)
    stacks = {name: _recordings(name, variables.pop(name), description) for name in names}
    recordings = [recording for stack in stacks.values() for recording in stack]
    columns = {key: _column(values, len(recordings)) for key, values in variables.items()}
    if len(names) > 1:
        columns["variable"] = [name for name, stack in stacks.items() for _ in stack]
    filled = {key: column for key, column in columns.items() if column}
    return Bundle(recordings, filled, kind.removesuffix("73"), _of_one(description))


def _main_variables(variables: Mapping[str, np.ndarray], wanted: str | None) -> list[str]:
    """Return the one that holds the recordings, or all that fit a pattern such as `csi*`."""
    if wanted and "*" in wanted and (names := fnmatch.filter(variables, wanted)):
        return sorted(names, key=lambda name: (len(name), name))  # csi2 before csi10
    candidates = {name: values for name, values in variables.items() if not _is_one_hot(values)}
    return [main_variable(candidates, wanted)]


def _recordings(name: str, values: np.ndarray, description: FileDescription) -> list[np.ndarray]:
    axes = list(description.axes or ())
    if "recording" not in axes or (values.ndim != len(axes) and not values.dtype.hasobject):
        raise InputError(
            f"{name or 'its array'} has the shape {values.shape}. Name each of those axes, as in "
            "dataset.axes=[recording,time,subcarrier]"
        )
    if not values.size:
        raise InputError("it holds no recording")
    is_cells = values.dtype.hasobject
    stack = values.ravel() if is_cells else np.moveaxis(values, axes.index("recording"), 0)
    axes.remove("recording")
    takes = (Array(without_padding(take, axes.index("time")), "array") for take in stack)
    own = _of_one(description)
    return [with_used_columns(take, own).values for take in takes]


def _of_one(description: FileDescription) -> FileDescription:
    """Describe one recording of a bundle."""
    axes = tuple(axis for axis in description.axes or () if axis != "recording")
    return description.model_copy(update={"axes": axes, "variable": None})


def _parts_in(folder: Path) -> dict[str, Path]:
    """Return the files in or just below a folder that are named as X_train.npy is, by that stem."""
    parts: dict[str, Path] = {}
    for file in _part_files(folder):
        if (first := parts.setdefault(file.stem.lower(), file)) != file:
            both = " and ".join(str(path.relative_to(folder)) for path in (first, file))
            raise InputError(f"{both} are the same part: keep one, or name a folder that has one")
    return parts


def holds_parts(folder: Path) -> bool:
    """Tell whether a folder has recordings in a file such as X_test.npy."""
    return any(file.stem.lower().startswith("x_") for file in _part_files(folder))


def _part_files(folder: Path) -> list[Path]:
    files = sorted([*folder.glob("[XxYy]_*.*"), *folder.glob("*/[XxYy]_*.*")])
    return [file for file in files if is_part(file)]


def is_part(file: str | Path) -> bool:
    """Tell whether a file is named as X_train.npy or y_test.csv is."""
    return bool(_PART_FILE.fullmatch(Path(file).stem))


def _from_parts(folder: Path, description: FileDescription) -> Bundle:
    files, recordings = _parts_in(folder), []
    columns: dict[str, list[str]] = {"label": [], "part": []}
    for part in (stem.removeprefix("x_") for stem in files if stem.startswith("x_")):
        name = files[f"x_{part}"].name
        if f"y_{part}" not in files:
            raise InputError(f"{name} has no y_{part} with its labels")
        stack = _recordings(name, _only_array(files[f"x_{part}"]), description)
        if not (labels := _column(_only_array(files[f"y_{part}"]), len(stack))):
            raise InputError(f"y_{part} must hold a label for each of {name}'s {len(stack)} takes")
        recordings += stack
        columns["label"] += labels
        columns["part"] += [part] * len(stack)
    return Bundle(recordings, columns, "npy", _of_one(description))


def _only_array(path: Path) -> np.ndarray:
    check_size(path, MAX_BUNDLE_BYTES)
    if kind_of(path) != "npy":
        raise InputError(f"{path.name} must be an array that NumPy's `save` has written")
    return read_variables(path, "npy", MAX_BUNDLE_VALUES)[""]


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
