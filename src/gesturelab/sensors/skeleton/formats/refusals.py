"""Say why an array cannot be read as joints, and which keys would describe it."""

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, Unrecognised
from gesturelab.io.columns import SURE_ROWS
from gesturelab.sensors.skeleton.known_layouts import KNOWN

YOLO_WIDTH = 56  # a class, a box, and 17 joints with their scores
YOLO = (
    "YOLO's pose labels are a text file for each frame: join those of a take in one table, in "
    "their order, and give dataset.use_columns=5-55 dataset.coordinates=[x,y,score]"
)
ALL_X_FIRST = "dataset.axes=[time,coordinate,joint]"
_LAYOUTS = f"Give dataset.joints or --joints: {', '.join(KNOWN)}, or points for any others."


def unknown_shape(values: np.ndarray, description: FileDescription, is_joints: bool) -> InputError:
    if description.joints:
        name = description.joints if isinstance(description.joints, str) else "your layout"
        return InputError(
            f"its shape {values.shape} is not frames × the joints of {name} × 2, 3 or 4. "
            f"{keys_for(values)}"
        )
    has_coordinates = values.ndim > 2 and values.shape[-1] in (2, 3)
    return Unrecognised(
        f"its shape {values.shape} is not frames × the joints of a known layout × 2, 3 or 4. "
        f"{_LAYOUTS} {keys_for(values)}",
        likely=is_joints or has_coordinates,
    )


def other_bones(values: np.ndarray, suited: str, is_joints: bool) -> InputError:
    return Unrecognised(
        f"its shape {values.shape} would suit {suited}, but the bones' proportions do not. "
        f"{_LAYOUTS} {keys_for(values)}",
        likely=is_joints or bool(np.nanmin(values) < 0),
    )


def undescribed_points(values: np.ndarray) -> InputError:
    return InputError(
        f"nothing says which of its {values.shape[1]} columns are x, y and z. {keys_for(values)}"
    )


def keys_for(values: np.ndarray) -> str:
    """Name the keys that describe such an array."""
    if values.ndim != 2:
        return (
            "Say what each value of a joint is, as in dataset.coordinates=[x,y,z,score], and give "
            "dataset.axes for another order of the axes"
        )
    if values.shape[1] == YOLO_WIDTH:
        return YOLO
    advice = (
        "Say what each value of a joint is, as in dataset.coordinates=[x,y,z] or [y,x,score]. "
        "If some columns are no joints, name those that are, as in dataset.use_columns=0-83. "
        f"If all x come before all y, give {ALL_X_FIRST}"
    )
    rising = np.flatnonzero((np.diff(values.real, axis=0) > 0).all(axis=0))
    if len(values) >= SURE_ROWS and len(rising) == 1:
        advice += f". If its column {rising[0]} is the time, give dataset.time_column={rising[0]}"
    return advice
