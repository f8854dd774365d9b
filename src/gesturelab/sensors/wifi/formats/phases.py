"""Find phases beside the amplitudes of a table that has no header, such as UT-HAR's."""

from dataclasses import replace

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.io.arrays import Array

MOST_NEGATIVE = 0.01  # as a share of amplitudes; real parts are negative as often as not
LEAST_NEGATIVE = 0.2  # as a share of phases
PHASE_RANGE = (1.0, 2 * np.pi + 0.01)  # in which the largest phase lies


def without_phases(array: Array, description: FileDescription) -> Array:
    """Return the first half of the columns, if the second holds phases; or else the array itself.

    Raises InputError if `dataset.axes` asks to pair amplitudes or phases as complex numbers.
    """
    values, axes = array.values, description.axes or ("time",)
    if np.iscomplexobj(values) or values.shape[-1] % 2:
        return array
    halves, in_turn = np.split(values, 2, axis=-1), [values[..., ::2], values[..., 1::2]]
    if "complex" in axes and (_are_polar(*halves) or _are_polar(*in_turn)):
        raise InputError(
            "half of its values are never negative and the others lie within ±2π, so they are "
            "amplitudes and phases, not the real and imaginary parts that dataset.axes asks for. "
            "Leave that key out if the amplitudes come first, and else save them alone"
        )
    is_plain_table = values.ndim == 2 and axes[0] == "time" and not array.names
    return first_half(array) if is_plain_table and _are_polar(*halves) else array


def first_half(array: Array) -> Array:
    count = array.values.shape[1] // 2
    set_aside = [*array.set_aside, f"the {count} phases after the amplitudes"]
    return replace(array, values=array.values[:, :count], set_aside=set_aside)


def _are_polar(amplitudes: np.ndarray, phases: np.ndarray) -> bool:
    if np.mean(phases < 0) < LEAST_NEGATIVE or np.mean(amplitudes < 0) > MOST_NEGATIVE:
        return False
    return bool(PHASE_RANGE[0] < np.nanmax(np.abs(phases)) < PHASE_RANGE[1])
