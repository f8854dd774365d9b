"""The named arrays of .npy, .npz, .mat and .h5 files. Nothing is ever unpickled."""

import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.files import MAX_VALUES, check_count
from gesturelab.io.matlab import read_mat

Variables = dict[str, np.ndarray]
NUMBERS = "biufc"  # NumPy's kinds


def read_variables(path: Path, kind: str, limit: int = MAX_VALUES) -> Variables:
    """`kind` is the file's `array_kind`. A MATLAB cell array is an array of arrays."""
    try:
        if kind == "npy":
            return {"": _npy(path, limit)}
        if kind == "npz":
            return _npz(path, limit)
        return read_mat(path, limit) if kind == "mat" else _hdf5(path, limit, kind == "mat73")
    except (InputError, PermissionError):
        raise
    except Exception as error:  # the libraries let their parsers' errors through
        raise InputError(
            f"not a whole .{kind.removesuffix('73')} file of numbers ({error})"
        ) from None


def main_variable(variables: Mapping[str, np.ndarray], wanted: str | None) -> str:
    """The name of the array that holds the measurements."""
    if list(variables) == [""]:
        return ""
    if wanted is not None:
        if wanted.strip("/").replace(".", "/") not in variables:
            raise InputError(f"it has no variable {wanted}, only {', '.join(variables) or 'none'}")
        return wanted.strip("/").replace(".", "/")
    names = [name for name, values in variables.items() if _holds_measurements(values)]
    if len(names) != 1:
        hint = "; say which with dataset.variable or --variable" if names else ""
        raise InputError(
            f"it must hold one numeric matrix, but holds {', '.join(names) or 'none'}{hint}"
        )
    return names[0]


def _holds_measurements(values: np.ndarray) -> bool:
    if values.dtype.hasobject:
        return values.size > 0 and _holds_measurements(values.flat[0])
    return values.dtype.kind in NUMBERS and sum(size > 1 for size in values.shape) > 1


def _npy(path: Path, limit: int) -> np.ndarray:
    mapped = np.lib.format.open_memmap(path, mode="r")  # allocates nothing
    check_count(mapped.size, limit)
    return np.array(mapped)


def _npz(path: Path, limit: int) -> Variables:
    """An array of Python objects is a pickle, and is left out."""
    variables, total = {}, 0
    with zipfile.ZipFile(path) as archive:
        entries = [name for name in archive.namelist() if name.endswith(".npy")]
        if not entries:
            is_workbook = "xl/workbook.xml" in archive.namelist()
            raise InputError(
                "a recording in a workbook is not read: save the sheet as CSV"
                if is_workbook
                else "it is a zip archive with no arrays: unpack it first"
            )
        for name in entries:
            with archive.open(name) as entry:
                is_first_version = np.lib.format.read_magic(entry) == (1, 0)
                read_header = (
                    np.lib.format.read_array_header_1_0
                    if is_first_version
                    else np.lib.format.read_array_header_2_0
                )
                shape, _, dtype = read_header(entry)
                check_count(total := total + math.prod(shape) * max(1, dtype.itemsize // 16), limit)
                entry.seek(0)
                if not dtype.hasobject:
                    variables[name.removesuffix(".npy")] = np.lib.format.read_array(entry)
    if not variables:
        raise InputError("its arrays hold Python objects, which could run code: save plain numbers")
    return variables


def _hdf5(path: Path, limit: int, from_matlab: bool) -> Variables:
    import h5py

    found = {}

    def visit(name: str, item: Any) -> None:  # h5py follows no link out of the file here
        is_own = isinstance(item, h5py.Dataset) and not item.external and not item.is_virtual
        if is_own and item.shape is not None:
            found[name] = item

    with h5py.File(path, "r") as file:
        file.visititems(visit)
        check_count(sum(item.size for item in found.values()), limit)
        inside = set(found.values())
        return {
            name: _hdf5_array(item, from_matlab, inside)
            for name, item in found.items()
            if name[0] != "#"
        }


def _hdf5_array(item: Any, from_matlab: bool, inside: set[Any]) -> np.ndarray:
    import h5py

    if h5py.check_string_dtype(item.dtype):
        return np.array(item.asstr(errors="replace")[()], str)
    values = np.asarray(item[()])
    if values.dtype.names == ("real", "imag"):
        values = values["real"] + 1j * values["imag"]
    if h5py.check_ref_dtype(item.dtype):  # a cell array
        cells = (item.file[reference] for reference in values.flat)
        values = np.fromiter(
            (_hdf5_array(cell, from_matlab, set()) for cell in cells if cell in inside), object
        )
    if item.attrs.get("MATLAB_class") == b"char":
        return np.array(["".join(map(chr, row)) for row in np.atleast_2d(values.T)])
    return values.T if from_matlab else values  # MATLAB stores its axes in reverse
