"""Captures from files and pipes. The content tells the format: Intel and Atheros share `.dat`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gesturelab.base.description import UNDESCRIBED, FileDescription
from gesturelab.base.errors import InputError
from gesturelab.base.files import check_size, peek
from gesturelab.formats import arrays
from gesturelab.wifi import captures
from gesturelab.wifi.formats import DAMAGED
from gesturelab.wifi.recording import Capture

SUFFIXES = (*captures.SUFFIXES, *arrays.SUFFIXES)
MAX_SUBCARRIERS, MAX_ANTENNAS = 1024, 8
# Subcarriers of the known cards, with and without the null ones, and times their antennas.
_USUAL_WIDTHS = {30, 52, 56, 60, 64, 90, 108, 114, 128, 168, 180, 192, 234, 242, 256, 270, 342}


def read(path: Path, description: FileDescription = UNDESCRIBED) -> Capture:
    check_size(path)
    if path.suffix.lower() not in (".npy", ".mat"):
        with path.open("rb") as file:
            if format := captures.detect(file.read(2**18)):
                file.seek(0)
                return captures.read(format, file)
        if path.suffix.lower() not in arrays.SUFFIXES:
            raise InputError(captures.UNKNOWN)
    array = arrays.read_array(path)
    rows, columns = (*array.values.shape, 0, 0)[:2]
    if rows < columns and rows in _USUAL_WIDTHS and columns not in _USUAL_WIDTHS:
        raise InputError(f"its shape {array.values.shape} looks transposed: packets come first")
    capture = _from_array(array, description.rate_hz)
    if (damaged := capture.skipped.get(DAMAGED, 0)) > rows / 4:
        raise InputError(f"{damaged} of its {rows} packets are zero or not finite")
    return capture


def stream(file: BinaryIO, description: FileDescription = UNDESCRIBED) -> Iterator[Capture]:
    """Pieces of a capture, as they arrive. The first packets settle the sender and the shape."""
    head, file = peek(file, 16384)
    if not (format := captures.detect(head)):
        for rows in arrays.stream_table(file):
            piece = _from_array(rows, description.rate_hz)
            yield piece if rows.times is not None else replace(piece, stamps=None)
        return
    yield from captures.stream(format, file)


def _from_array(array: arrays.Array, rate_hz: float | None) -> Capture:
    values = array.values
    if not 2 <= values.ndim <= 4 or (
        values.shape[1] > MAX_SUBCARRIERS or max(values.shape[2:], default=1) > MAX_ANTENNAS
    ):
        raise InputError(
            f"its shape {values.shape} is not packets × subcarriers (up to {MAX_SUBCARRIERS}), "
            f"optionally × receive × transmit antennas (up to {MAX_ANTENNAS})"
        )
    values = values.reshape(values.shape + (1,) * (4 - values.ndim))
    with np.errstate(all="ignore"):
        values = values.astype(np.complex64 if np.iscomplexobj(values) else np.float32)
        values[:, ~np.isfinite(values).any(axis=0)] = 0  # a null subcarrier
        whole = (np.abs(values) < 1e15).all(axis=(1, 2, 3)) & values.any(axis=(1, 2, 3))
    values = values[whole]
    if not np.iscomplexobj(values) and (values < 0).any():
        raise InputError("amplitudes cannot be negative: convert decibels with 10 ** (x / 20)")
    skipped = {} if whole.all() else {DAMAGED: int(np.sum(~whole))}
    if array.times is not None:
        return Capture.stamped(values, array.times[whole], array.format, skipped)
    stamps = np.flatnonzero(whole) / rate_hz if rate_hz else None
    return Capture(values, rate_hz, array.format, skipped, stamps=stamps)
