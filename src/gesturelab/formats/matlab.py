"""The one numeric array of a MATLAB file."""

import math
import struct
import warnings
import zlib
from pathlib import Path

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.base.files import check_count

_MATRIX, _COMPRESSED = 14, 15
_NUMERIC_CLASSES = range(6, 16)
_ITEM_BYTES = {1: 1, 2: 1, 3: 2, 4: 2, 5: 4, 6: 4, 7: 4, 9: 8, 12: 8, 13: 8}


def read_mat(path: Path) -> tuple[str, np.ndarray]:
    """The matrix's name and values."""
    from scipy.io import loadmat

    data = path.read_bytes()
    if data[124:128] == b"\x00\x02IM":
        raise InputError("MATLAB's v7.3 format is not read: save it with the option -v7")
    if data[124:128] != b"\x00\x01IM" or 0 in data[:4]:
        raise InputError("not a MATLAB file of version 5 to 7")
    try:
        names = _matrices(data)
        if len(names) != 1:
            raise InputError(f"it must hold one numeric matrix, but holds {names or 'none'}")
        with warnings.catch_warnings(action="ignore"):
            return names[0], loadmat(path, variable_names=names)[names[0]]
    except InputError:
        raise
    except Exception as error:  # SciPy raises many kinds on a damaged file
        raise InputError(f"a damaged MATLAB file ({error})") from None


def _matrices(data: bytes) -> list[str]:
    """Names of the numeric matrices, checked: SciPy's reader crashes on a damaged type or size."""
    names, at = [], 128
    while at < len(data):
        kind, element, at = _element(data, at)
        if kind == _COMPRESSED:
            head = zlib.decompressobj().decompress(element, 8)
            size = struct.unpack("<II", head)[1]
            check_count(size // 16)
            kind, element, _ = _element(zlib.decompressobj().decompress(element, size + 8), 0)
        if kind != _MATRIX:
            raise ValueError("an element is no variable")
        _, flags, inner = _element(element, 0)
        if flags[0] not in _NUMERIC_CLASSES:
            continue
        _, sizes, inner = _element(element, inner)
        _, name, inner = _element(element, inner)
        shape = struct.unpack(f"<{len(sizes) // 4}i", sizes)
        check_count(math.prod(shape))
        for _part in range(2 if flags[1] & 8 else 1):  # real, imaginary
            kind, values, inner = _element(element, inner)
            if len(values) != math.prod(shape) * _ITEM_BYTES.get(kind, -1):
                raise ValueError("a variable's size does not match its shape")
        if name and sum(size > 1 for size in shape) > 1:
            names.append(name.decode("latin-1"))
    return names


def _element(data: bytes, at: int) -> tuple[int, bytes, int]:
    """The type and content of the element at `at`, and where the next one starts."""
    kind, size = struct.unpack_from("<II", data, at)
    if kind >> 16:  # up to four bytes are packed into the tag
        return kind & 0xFFFF, data[at + 4 : at + 4 + min(kind >> 16, 4)], at + 8
    if at + 8 + size > len(data):
        raise ValueError("it is cut short")
    padding = 0 if kind == _COMPRESSED else -size % 8
    return kind, data[at + 8 : at + 8 + size], at + 8 + size + padding
