"""Bring an array's axes, and the values of each joint, into the order that readers work with."""

from collections.abc import Collection, Sequence

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, Unrecognised
from gesturelab.io.arrays import in_order
from gesturelab.sensors.skeleton.formats.following import MOST_BODIES
from gesturelab.sensors.skeleton.formats.refusals import keys_for

AXES = ("time", "body", "joint", "coordinate")
VALUES_PER_JOINT = (3, 4, 2, 7)  # x, y, z; and a score; x, y; x, y, z and a quaternion
_READ = ("x", "y", "z", "score")


def on_axes(
    values: np.ndarray, description: FileDescription, joint_counts: Collection[int]
) -> np.ndarray:
    """Put time first, and the joints' values last, as x, y, and any z and score.

    Args:
        joint_counts: of the layouts that the array may have.
    """
    axes, names = description.axes, description.coordinates
    if axes and set(axes) - set(AXES):
        raise Unrecognised(f"dataset.axes: a skeleton has only {', '.join(AXES)}")
    if not axes:
        values = _time_first(values) if values.ndim == len(AXES) else values
    elif values.ndim == 2 and axes[1:] == ("coordinate", "joint"):
        sizes = [size for size in VALUES_PER_JOINT if values.shape[1] / size in joint_counts]
        size = len(names) if names else next(iter(sizes), 3)
        _check_whole_joints(values, size)
        values = in_order(values.reshape(len(values), size, -1), axes, AXES)
    elif values.ndim == 2 and "time" in (axes[0], axes[-1]):
        values = values if axes[0] == "time" else values.T
    else:
        values = in_order(values, axes, AXES)
    return _as_declared(values, names) if names else values


def declared_dimensions(description: FileDescription) -> int | None:
    if description.coordinates is None:
        return None
    return 3 if "z" in description.coordinates else 2


def _as_declared(values: np.ndarray, names: Sequence[str]) -> np.ndarray:
    if values.ndim == 2 and values.shape[1] != len(names):
        _check_whole_joints(values, len(names))
        values = values.reshape(len(values), -1, len(names))
    if values.shape[-1] != len(names):
        raise InputError(
            f"dataset.coordinates names {len(names)} values of a joint, but its shape "
            f"{values.shape} ends in {values.shape[-1]}. Write `other` for a value that is not "
            "needed, and give dataset.axes if they are not the last axis"
        )
    return values[..., [names.index(name) for name in _READ if name in names]]


def _check_whole_joints(table: np.ndarray, size: int) -> None:
    if table.shape[1] % size:
        raise InputError(
            f"its {table.shape[1]} columns are no joints of {size} values. {keys_for(table)}"
        )


def _time_first(values: np.ndarray) -> np.ndarray:
    """Put the frames before the people. There are few people, and many frames."""
    first, second = values.shape[:2]
    if second <= max(first, 2) or values.shape[-1] not in VALUES_PER_JOINT:
        return values
    if first <= MOST_BODIES < second:
        return values.swapaxes(0, 1)
    raise Unrecognised(
        f"its shape {values.shape} does not show which axis is the time. Give "
        "dataset.axes=[time,body,joint,coordinate] or [body,time,joint,coordinate]",
        likely=True,
    )
