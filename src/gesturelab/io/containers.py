"""The named arrays of .npy, .npz, .mat and .h5 files. Nothing is ever unpickled."""

import io
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.files import MAX_VALUES, check_count
from gesturelab.io.kinds import PICKLE
from gesturelab.io.matlab import read_mat

LONGEST_NPY_HEADER = 2**14  # bytes; NumPy reads up to 10,000
Variables = dict[str, np.ndarray]
NUMBERS = "biufc"  # NumPy's kinds
# Variables that show a file to hold something else than measurements.
_NOT_READ = {
    "velocity_spectrum_ro": "it is one of Widar's velocity profiles (BVP), which are computed "
    "features: use the .dat captures of Widar's CSI folder, or give dataset.sensor=channels and "
    "dataset.variable=velocity_spectrum_ro",
    "df_with_missing/table": "DeepLabCut's .h5 keeps its column names in a pickle: use its .csv, "
    "from save_as_csv=True",
}


def read_variables(path: Path, kind: str, limit: int = MAX_VALUES) -> Variables:
    """`kind` is the file's `kind_of`. A MATLAB cell array is an array of arrays."""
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
    for name in _NOT_READ.keys() & variables.keys():
        raise InputError(_NOT_READ[name])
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
    with path.open("rb") as file:
        if _npy_header(file)[1].hasobject:
            raise InputError(f"its array holds Python objects, not numbers: {PICKLE}")
    mapped = np.lib.format.open_memmap(path, mode="r")  # allocates nothing
    check_count(mapped.size, limit)
    return np.array(mapped)


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    head = io.BytesIO(file.read(LONGEST_NPY_HEADER))  # NumPy would allocate any length it states
    if np.lib.format.read_magic(head) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(head)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(head)
    return shape, dtype


def _npz(path: Path, limit: int) -> Variables:
    """An array of Python objects is a pickle, and is left out."""
    variables, total = {}, 0
    with zipfile.ZipFile(path) as archive:
        entries = [name for name in archive.namelist() if name.endswith(".npy")]
        if any(name.endswith("/data.pkl") for name in archive.namelist()):  # from torch.save
            raise InputError(PICKLE)
        if not entries:
            is_workbook = "xl/workbook.xml" in archive.namelist()
            raise InputError(
                "a recording in a workbook is not read: save the sheet as CSV"
                if is_workbook
                else "it is a zip archive with no arrays: unpack it first"
            )
        for name in entries:
            with archive.open(name) as entry:
                shape, dtype = _npy_header(entry)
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
