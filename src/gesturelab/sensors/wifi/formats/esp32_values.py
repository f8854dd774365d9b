"""Decode the values in a row of an ESP32 log. No column names their encoding: the row shows it."""

import base64
import binascii
import re

import numpy as np

from gesturelab.sensors.wifi.formats import DAMAGED, Unreadable

BASE64 = re.compile(r"[A-Za-z0-9+/]{64,}={0,2}")
MIN_NUMBERS = 16  # in a row; fewer are the remains of one
MAX_NUMBER = 2**15  # the firmwares print at most 16 bits
LEGACY_SUBCARRIERS = 64  # ESP32-CSI-Tool can print only these, whatever `len` says
HEADER_SUBCARRIERS = 2  # the first four bytes are no measurement, on the original ESP32
MAX_AMPLITUDE = 181  # of two signed bytes
MAX_PHASE = 3.15  # radians, with room for rounding
C5_LEGACY_BYTES = 106  # 26 pairs of 12-bit words, and two bytes of padding
_SEPARATORS = str.maketrans(",;|\"'", "     ")


def from_list(text: str, length: int | None, csi_tool: bool, trimmed: bool) -> np.ndarray | str:
    """Return one value for each subcarrier, complex or an amplitude; or else the reason.

    `length` is the row's `len`: the bytes that the card measured, two for each subcarrier.
    `trimmed` says that the firmware has left out the subcarriers without a measurement.
    """
    try:
        numbers = np.array(text.translate(_SEPARATORS).split(), dtype=float)
    except ValueError:
        return DAMAGED
    if len(numbers) < MIN_NUMBERS or np.abs(numbers).max() > MAX_NUMBER:
        return DAMAGED
    if csi_tool and numbers.min() >= 0 and MAX_AMPLITUDE < numbers.max() < 256:
        numbers = _signed(numbers, bits=8)  # its early versions print bytes unsigned
    one_each = 2 * len(numbers) == length or len(numbers) == LEGACY_SUBCARRIERS
    if one_each and 0 < np.abs(numbers).max() <= MAX_PHASE:
        return Unreadable(
            "its ESP32 rows hold only phases, which are noise without a second antenna: "
            "log with CSI_RAW or CSI_AMPLITUDE in place of CSI_PHASE"
        )
    if one_each and numbers.min() >= 0:
        csi = numbers.astype(np.float32)
    elif len(numbers) % 2:
        return DAMAGED
    elif not csi_tool and _is_12_bit(numbers):
        return _from_12_bit(numbers)
    else:
        csi = _paired(numbers)
    if not trimmed:
        csi[:HEADER_SUBCARRIERS] = 0
    return csi


def from_base64(text: str, length: int | None) -> np.ndarray | str:
    """Decode esp-radar's signed bytes, which leave out the subcarriers without a measurement."""
    try:
        numbers = np.frombuffer(base64.b64decode(text), np.int8).astype(float)
    except binascii.Error:
        return DAMAGED
    if len(numbers) % 2 or (length and len(numbers) < length):
        return DAMAGED
    return _from_12_bit(numbers) if _is_12_bit(numbers) else _paired(numbers)


def _is_12_bit(numbers: np.ndarray) -> bool:
    """Return whether these are the bytes of the C5's 12-bit words, whose high bytes are 0 to 15."""
    low, high = numbers[::2], numbers[1::2]
    if high.min() < 0 or high.max() > 15 or low.min() < -128 or low.max() > 255:
        return False
    # High bytes lie at both ends of their range, and not between. A weak channel's parts do not.
    both_ends = high.min() == 0 and high.max() == 15 and not np.isin(high, (6, 7, 8, 9)).any()
    return len(numbers) == C5_LEGACY_BYTES or bool(both_ends)


def _from_12_bit(numbers: np.ndarray) -> np.ndarray:
    words = _signed(numbers[::2] % 256 + 256 * numbers[1::2], bits=12)
    return _paired(words[: len(words) // 2 * 2])


def _signed(numbers: np.ndarray, bits: int) -> np.ndarray:
    return np.where(numbers < 2 ** (bits - 1), numbers, numbers - 2**bits)


def _paired(numbers: np.ndarray) -> np.ndarray:
    return (numbers[1::2] + 1j * numbers[::2]).astype(np.complex64)  # imaginary part first
