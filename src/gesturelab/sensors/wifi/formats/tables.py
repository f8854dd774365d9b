"""Build captures from plain arrays and tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, Unrecognised
from gesturelab.io.arrays import Array, in_order
from gesturelab.sensors.wifi.formats import DAMAGED, card_tables
from gesturelab.sensors.wifi.recording import Capture

AXES = ("time", "subcarrier", "receive", "transmit", "complex")
ESP32_AXES = ("time", "subcarrier", "complex")
MAX_SUBCARRIERS, MAX_ANTENNAS = 4096, 8
# Subcarriers of the known cards, with and without the null ones, and times their antennas.
USUAL_WIDTHS = frozenset(
    {30, 52, 56, 60, 64, 90, 108, 114, 128, 168, 180, 192, 234, 242, 256, 270, 342, 484, 996, 1992}
)
VELOCITY_CELLS = 20  # along each side of one of Widar's profiles
MOST_NEGATIVE = 0.05  # of amplitudes, which a filter's ringing may leave below zero
DECIBEL_SHARE = 0.8  # of values that are negative, from which they are decibels
LARGEST = 1e15  # of a measurement; its square must fit in single precision
_CSIKIT = re.compile(r"sub (\d+) rxtx (\d+)/(\d+)")  # its tables are in decibels
_SUBCARRIER_NAME = re.compile(
    r"csi|carrier|(?<![a-z])(sc|sub|subc|tone|amp|ampl|amplitude|re|real|im|imag)[\W_]*\d",
    re.IGNORECASE,
)
_PARTS = {
    "real": r"re|real|i",
    "imaginary": r"im|imag|imaginary|q",
    "phase": r"ph|pha|phase|angle|ang",
}


def is_stated_as_wifi(array: Array, description: FileDescription) -> bool:
    """Return whether the keys, the names or complex values show that an array holds a channel."""
    axes = set(description.axes or ())
    if description.units in ("linear", "db") or axes & {"subcarrier", "transmit"}:
        return True
    if description.card or np.iscomplexobj(array.values) or "csi" in array.variable.lower():
        return True
    named = sum(bool(_SUBCARRIER_NAME.search(name)) for name in array.names)
    return 2 * named > len(array.names)


def check_no_velocity_profile(array: Array) -> None:
    """Refuse Widar's profiles, in which a few of 20 × 20 cells hold nearly everything."""
    shape = array.values.shape
    is_flat = len(shape) == 2 and VELOCITY_CELLS**2 in shape and shape[1] not in USUAL_WIDTHS
    if not (is_flat or (len(shape) == 3 and shape.count(VELOCITY_CELLS) >= 2)):
        return
    sizes = np.nan_to_num(np.abs(array.values))
    sizes = sizes[sizes.reshape(len(sizes), -1).any(axis=1)]  # without padding
    if len(sizes) and np.quantile(sizes, 0.75) < 0.5 * sizes.mean():
        raise InputError(
            "it is one of Widar's velocity profiles (BVP), which are computed features and no CSI: "
            "use the .dat captures of Widar's CSI folder, or give dataset.sensor=channels"
        )


def check_not_transposed(array: Array, description: FileDescription) -> None:
    shape = array.values.shape
    if description.axes or array.names or array.times is not None or len(shape) < 2:
        return
    time_is_last = shape[0] in USUAL_WIDTHS and shape[0] < shape[1] and shape[1] not in USUAL_WIDTHS
    if time_is_last or (len(shape) == 2 and _is_smoother_across(array.values)):
        raise InputError(
            f"its shape {shape} looks transposed: packets come first. Give its axes, as in "
            "dataset.axes=[subcarrier,time] or --axes subcarrier,time"
        )


def _is_smoother_across(values: np.ndarray) -> bool:
    """Return whether a wide array varies far more from row to row than a channel does over time."""
    rows, columns = values.shape
    if (columns in USUAL_WIDTHS and rows not in USUAL_WIDTHS) or not 1 < rows < columns:
        return False
    amplitude = np.nan_to_num(np.abs(values), posinf=0).clip(0, LARGEST)
    amplitude = amplitude / (amplitude.mean(axis=1, keepdims=True) + 1e-30)
    over_rows, over_columns = amplitude.std(axis=0).mean(), amplitude.mean(axis=0).std()
    return bool(over_columns < 0.5 * over_rows) or (
        columns > 8 * rows and columns not in USUAL_WIDTHS
    )


def capture_of(array: Array, description: FileDescription, check_signs: bool = True) -> Capture:
    is_of_joints = description.joints or description.up or description.coordinates
    if is_of_joints or description.units not in (None, "linear", "db"):
        raise Unrecognised(
            "dataset.joints, coordinates, up and lengths describe skeletons, not WiFi"
        )
    used, values = _by_names(array, description) if array.names else (None, array.values)
    axes = description.axes if values.ndim == array.values.ndim else None
    if description.card == "esp32" and _holds_pairs(values, axes, description):
        paired = _on_axes(values, axes if "complex" in (axes or ()) else ESP32_AXES)
        values = paired.imag + 1j * paired.real  # the card puts the imaginary part first
    else:
        values = _on_axes(values, axes)
    lowered = [array.names[i].lower() for i in used or ()]
    named_db = any(
        _CSIKIT.fullmatch(name) or re.search(r"(?<![a-z])dbm?(?![a-z])", name) for name in lowered
    )
    in_db = description.units == "db" or (named_db and description.units is None)
    with np.errstate(all="ignore"):
        values = values.astype(np.complex64 if np.iscomplexobj(values) else np.float32)
        is_filled = np.nan_to_num(values).any(axis=(1, 2, 3))  # zeros are padding, in decibels too
        values = 10 ** (values / 20) if in_db else values
        values[:, ~np.isfinite(values).any(axis=0)] = 0  # a null subcarrier
        if description.card:
            values = card_tables.as_logged(values, description.card)
        whole = (
            (np.abs(values) < LARGEST).all(axis=(1, 2, 3)) & values.any(axis=(1, 2, 3)) & is_filled
        )
    values = values[whole]
    remarks = array.remarks(used) + (("took the values as decibels",) if in_db else ())
    padding = int(is_filled.argmax() + is_filled[::-1].argmax())
    skipped = Counter({DAMAGED: int(np.sum(~whole)) - padding, "padding": padding})
    skipped.update(array.skipped)
    if not np.iscomplexobj(values):
        if check_signs:
            _check_signs(values)
        skipped["negative amplitudes, taken as zero"] = int(np.sum(values < 0))
        values = values.clip(0)
    if array.times is not None:
        return replace(
            Capture.stamped(values, array.times[whole], array.format, dict(+skipped)),
            remarks=remarks,
        )
    rate = description.rate_hz
    stamps = np.flatnonzero(whole) / rate if rate else None
    return Capture(values, rate, array.format, dict(+skipped), stamps=stamps, remarks=remarks)


def _holds_pairs(
    values: np.ndarray, axes: Sequence[str] | None, description: FileDescription
) -> bool:
    """Return whether an ESP32's table holds its signed bytes, and not amplitudes."""
    if np.iscomplexobj(values) or description.units == "db":
        return False
    is_signed = values.ndim == 2 and MOST_NEGATIVE < np.mean(values < 0) < DECIBEL_SHARE
    return bool(is_signed or "complex" in (axes or ()))


def _check_signs(amplitudes: np.ndarray) -> None:
    share = float(np.mean(amplitudes < 0)) if amplitudes.size else 0
    if share > DECIBEL_SHARE:
        raise Unrecognised(
            "its values are negative, as decibels are: give dataset.units=db or --units db"
        )
    if share > MOST_NEGATIVE:
        raise Unrecognised(
            f"{share:.0%} of its values are negative, so they are no plain amplitudes. "
            "For decibels give dataset.units=db, for an ESP32's numbers dataset.card=esp32, "
            "and for other real and imaginary parts in turn "
            "dataset.axes=[time,subcarrier,complex]"
        )


def _on_axes(values: np.ndarray, axes: Sequence[str] | None) -> np.ndarray:
    """Return the values as packets × subcarriers × receive × transmit antennas."""
    shape = values.shape
    if axes:
        axes = ["complex" if axis == "coordinate" else axis for axis in axes]
        if "complex" in axes[1:] and values.ndim == len(axes) - 1:
            values = _with_pairs(values, axes.index("complex"))
        parts = in_order(values, axes, AXES)
        if "complex" in axes and parts.shape[-1] != 2:
            raise InputError(f"its axis `complex` has {parts.shape[-1]} values, not 2")
        values = parts[..., 0] + 1j * parts[..., 1] if "complex" in axes else parts[..., 0]
    if (
        not 2 <= values.ndim <= 4
        or values.shape[1] > MAX_SUBCARRIERS
        or max(values.shape[2:], default=1) > MAX_ANTENNAS
    ):
        raise Unrecognised(
            f"its shape {shape} is not packets × subcarriers (up to {MAX_SUBCARRIERS}), optionally "
            f"× receive × transmit antennas (up to {MAX_ANTENNAS}). For another order give "
            "dataset.axes or --axes, as in receive,subcarrier,time"
        )
    return values.reshape(values.shape + (1,) * (4 - values.ndim))


def _with_pairs(values: np.ndarray, at: int) -> np.ndarray:
    """Split an axis of a table in two: parts in turn if `at` is last, and else in two halves."""
    axis = min(at, values.ndim - 1)
    if values.shape[axis] % 2:
        raise InputError(
            f"its {values.shape[axis]} columns are no pairs of real and imaginary parts"
        )
    sizes = (-1, 2) if at == values.ndim else (2, -1)
    return values.reshape(*values.shape[:axis], *sizes, *values.shape[axis + 1 :])


def _by_names(array: Array, description: FileDescription) -> tuple[list[int], np.ndarray]:
    """Return the columns that are subcarriers, and their values.

    Subcarriers' names differ in numbers.
    """
    families = defaultdict(list)
    for i, name in enumerate(array.names):
        families[re.sub(r"-?\d+(\.\d+)?", "#", name.lower())].append(i)
    largest = max(map(len, families.values()))
    kept = {
        name: columns
        for name, columns in families.items()
        if description.use_columns or largest < 4 or 2 * len(columns) > largest
    }
    by_part: dict[str | None, list] = defaultdict(list)
    for name, columns in kept.items():
        by_part[_part_named(name)] += _in_numeric_order(array.names, columns)
    real, imaginary = by_part["real"], by_part["imaginary"]
    if real and len(real) == len(imaginary):
        return sorted(real + imaginary), array.values[:, real] + 1j * array.values[:, imaginary]
    if not (used := by_part[""] or real):
        raise InputError("its header names phases or imaginary parts, but no amplitudes")
    places = [_CSIKIT.fullmatch(array.names[i].lower()) for i in used]
    sizes = [len({place[axis] for place in places if place}) for axis in (1, 2, 3)]
    is_grid = all(places) and np.prod(sizes) == len(used)
    values = array.values[:, used]
    return sorted(used), values.reshape(-1, *sizes) if is_grid else values


def _part_named(name: str) -> str:
    """Return "real", "imaginary" or "phase" if a column's name says so, and otherwise ""."""
    words = re.findall("[a-z]+", name)
    for part, spellings in _PARTS.items():
        if any(re.fullmatch(spellings, word) for word in words):
            return part
    return ""


def _in_numeric_order(names: Sequence[str], columns: list[int]) -> list[int]:
    """Order columns as sc1, sc2, sc10, even if sorted as text. Repeated names keep their order."""
    numbers = [
        tuple(map(float, re.findall(r"(?:(?<![a-z0-9])-)?\d+", names[i].lower()))) for i in columns
    ]
    if len(set(numbers)) < len(numbers) or any("." in names[i] for i in columns):
        return columns
    return [i for _, i in sorted(zip(numbers, columns, strict=True))]
