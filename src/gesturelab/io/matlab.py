"""The variables of a MATLAB file of version 5 to 7."""

import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.files import check_count

_MATRIX, _COMPRESSED = 14, 15
_CELL, _STRUCT, _CHAR = 1, 2, 4
_NUMERIC_CLASSES = range(6, 16)
_COMPLEX_FLAG = 8
_ITEM_BYTES = {1: 1, 2: 1, 3: 2, 4: 2, 5: 4, 6: 4, 7: 4, 9: 8, 12: 8, 13: 8}
_TEXT_TYPES = (1, 2, 4, 16, 17, 18)
_DEEPEST = 4  # levels of cells and structs


def read_mat(path: Path, limit: int) -> dict[str, np.ndarray]:
    """Arrays of numbers, of text, or of arrays. A struct's fields are named `struct/field`."""
    from scipy.io import loadmat

    try:
        names = list(_sound_variables(path.read_bytes(), limit))
        with warnings.catch_warnings(action="ignore"):
            loaded = loadmat(path, variable_names=names) if names else {}
        return dict(pair for name in names for pair in _flattened(name, loaded[name]))
    except InputError:
        raise
    except Exception as error:  # SciPy raises many kinds on a damaged file
        raise InputError(f"a damaged MATLAB file ({error})") from None


def _flattened(name: str, value: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    if value.dtype.names is None:
        yield name, value
    for field in value.dtype.names or ():
        yield from _flattened(
            f"{name}/{field}", value[field].item() if value.size == 1 else value[field]
        )


def _sound_variables(data: bytes, limit: int) -> Iterator[str]:
    """SciPy's reader crashes on a damaged type or size, so it is given only checked variables."""
    if 0 in data[:4]:  # SciPy would take it for version 4, whose sizes it trusts
        raise ValueError("its header is damaged")
    at = 128
    while at < len(data):
        kind, element, at = _element(memoryview(data), at)
        if kind == _COMPRESSED:
            size = struct.unpack("<II", zlib.decompressobj().decompress(element, 8))[1]
            check_count(size // 16, limit)
            kind, element, _ = _element(
                memoryview(zlib.decompressobj().decompress(element, size + 8)), 0
            )
        if name := _checked_name(kind, element, limit, _DEEPEST):
            yield name


def _checked_name(kind: int, element: memoryview, limit: int, depth: int) -> str | None:
    """The variable's name, or None if it holds a class that is not read."""
    if kind != _MATRIX:
        raise ValueError("an element is no variable")
    if len(element) == 0:  # an empty cell
        return ""
    _, flags, at = _element(element, 0)
    if depth == 0 or flags[0] not in (_CELL, _STRUCT, _CHAR, *_NUMERIC_CLASSES):
        return None
    _, sizes, at = _element(element, at)
    _, name, at = _element(element, at)
    shape = struct.unpack(f"<{len(sizes) // 4}i", sizes)
    count = math.prod(shape)
    check_count(count, limit)
    if min(shape) < 0 or len(flags) != 8:
        raise ValueError("a variable's header is damaged")
    if flags[0] == _STRUCT:
        _, name_length, at = _element(element, at)
        _, field_names, at = _element(element, at)
        count *= len(field_names) // struct.unpack("<i", name_length)[0]
    if flags[0] in (_CELL, _STRUCT):
        for _ in range(count):
            kind, inner, at = _element(element, at)
            if _checked_name(kind, inner, limit, depth - 1) is None:
                return None
    else:
        for _part in range(2 if flags[1] & _COMPLEX_FLAG else 1):  # real, imaginary
            kind, values, at = _element(element, at)
            is_text = flags[0] == _CHAR and kind in _TEXT_TYPES and len(values) >= count
            if not is_text and len(values) != count * _ITEM_BYTES.get(kind, -1):
                raise ValueError("a variable's size does not match its shape")
    return bytes(name).decode("latin-1")


def _element(data: memoryview, at: int) -> tuple[int, memoryview, int]:
    """The type and content of the element at `at`, and where the next one starts."""
    kind, size = struct.unpack_from("<II", data, at)
    if kind >> 16:  # up to four bytes are packed into the tag
        return kind & 0xFFFF, data[at + 4 : at + 4 + min(kind >> 16, 4)], at + 8
    if at + 8 + size > len(data):
        raise ValueError("it is cut short")
    padding = 0 if kind == _COMPRESSED else -size % 8
    return kind, data[at + 8 : at + 8 + size], at + 8 + size + padding
