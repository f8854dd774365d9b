"""Treat a card's values in a plain table as those in its log, and notice where that is needed."""

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.sensors.wifi.formats import esp32_values, nexmon

BAND = 64  # subcarriers in 20 MHz
ESP32_WIDTHS = (64, 128, 192)  # subcarriers, if none was left out
FEWEST_SUBCARRIERS = 30  # among which a status word stands out
STRONG_SHARE = 0.75  # the quantile of the subcarriers' levels, with which each is compared
STATUS_TIMES = 4  # that level; no subcarrier of a channel stands so far above the others


def as_logged(values: np.ndarray, card: str) -> np.ndarray:
    """Return packets × subcarriers × antennas, with zeros in place of what is no measurement."""
    if card == "nexmon":
        return _as_nexmon(values)
    if {values.shape[1] - 1, values.shape[1] - 2} & {*ESP32_WIDTHS}:
        raise InputError(
            f"its {values.shape[1]} subcarriers are too many for an ESP32: name the columns that "
            "hold its values with dataset.use_columns"
        )
    if values.shape[1] in ESP32_WIDTHS:
        values[:, : esp32_values.HEADER_SUBCARRIERS] = 0
    return values


def _as_nexmon(values: np.ndarray) -> np.ndarray:
    """Put the subcarriers in the order of their frequencies, and clear those that carry nothing.

    Tools save them in that order, or in the order of the Fourier transform. In the wrong one,
    guards and status words lie among the measurements, and make their levels jump.
    """
    count = values.shape[1]
    if count not in nexmon.WIDTHS:
        raise InputError(
            f"dataset.card=nexmon needs all 64, 128 or 256 subcarriers, but it has {count}. Name "
            "them with dataset.use_columns, or name only those that hold measurements and no card"
        )
    if len(values) == 0:
        return values
    levels, is_measured = _levels(values), nexmon.measured(count)
    if _roughness(np.fft.fftshift(levels)[is_measured]) < _roughness(levels[is_measured]):
        values, levels = np.fft.fftshift(values, axes=1), np.fft.fftshift(levels)
    start, width = nexmon.occupied((levels * is_measured)[:, None, None])
    values[:, ~(is_measured & nexmon.carried_by(start, width, count))] = 0
    return values


def _levels(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(np.abs(values), posinf=0).mean(axis=(0, 2, 3), dtype=float)


def _roughness(levels: np.ndarray) -> float:
    return float(np.abs(np.diff(np.log(levels + 0.01 * np.median(levels) + 1e-30))).sum())


def check_no_status_words(values: np.ndarray) -> None:
    """Refuse packets × subcarriers × antennas, if a few columns are far too large."""
    if values.shape[1] < FEWEST_SUBCARRIERS or len(values) == 0:
        return
    levels = np.median(np.abs(values[:: 1 + len(values) // 50]), axis=0).max(axis=(1, 2))
    strong = np.quantile(levels, STRONG_SHARE)
    if 0 < STATUS_TIMES * strong < levels.max():
        raise InputError(
            f"its subcarrier {levels.argmax()} is about {levels.max():.0f}, among values of "
            f"{strong:.0f}, as a card's status word is. Give dataset.card=nexmon or esp32, "
            "or name the columns that hold measurements with dataset.use_columns"
        )
