"""Read a take that is a folder, with a file for each frame: NumPy arrays, or OpenPose's JSON."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError, NobodyInView, error_context
from gesturelab.core.files import check_count, check_size
from gesturelab.io.arrays import Array
from gesturelab.io.containers import NUMBERS, read_variables
from gesturelab.sensors.skeleton.formats import openpose
from gesturelab.sensors.skeleton.formats.refusals import YOLO
from gesturelab.sensors.skeleton.formats.set_files import read_json
from gesturelab.sensors.skeleton.known_layouts import KNOWN

_NUMBERED = re.compile(r"(.*?)(\d+)(\D*\.(?:npy|json))", re.IGNORECASE)
_JOINT_COUNTS = {len(layout["joints"]) for layout in KNOWN.values()} | {42, 543}


def is_frame(path: Path) -> bool:
    """Return whether a file is one frame of the take that its folder holds."""
    if not _NUMBERED.fullmatch(path.name):
        return False
    with suppress(InputError, OSError):
        if path.suffix.lower() == ".json":
            return openpose.is_frame(read_json(path))
        values = _array(path).squeeze()
        is_pose = values.ndim == 2 and len(values) in _JOINT_COUNTS and values.shape[1] <= 4
        # A pose may also be a recording by itself, as in fist/1.npy. Takes are numbered.
        return values.ndim == 1 or (is_pose and path.parent.name[-1:].isdecimal())
    return False


def read_frames(folder: Path) -> Array:
    """Return the frames in the order of their numbers."""
    files = _in_order(folder)
    if files[0].suffix.lower() == ".json":
        frames: list[Any] = []
        for file in files:
            with error_context(file.name):
                frames.append(openpose.people_in(read_json(file)))
        return openpose.take_of(frames)
    arrays, count = [], 0
    for file in files:
        with error_context(file.name):
            arrays.append(_array(file).squeeze())
        count += arrays[-1].size
        check_count(count)
    return Array(_stacked(arrays, files), "npy frames")


def _in_order(folder: Path) -> list[Path]:
    names = [_NUMBERED.fullmatch(file.name) for file in folder.iterdir()]
    numbered = sorted(
        (name for name in names if name and not name[0].startswith(".")),
        key=lambda name: int(name[2]),
    )
    if not numbered:
        advice = f". {YOLO}" if any(folder.glob("*[0-9].txt")) else ""
        raise InputError(
            f"it is a folder, and holds no numbered .npy or .json file for each frame{advice}"
        )
    series = {(name[1], name[3].lower()): name[0] for name in numbered}
    if len(series) > 1:
        first, second, *_ = sorted(series.values())
        raise InputError(f"{first} and {second} are frames of two takes: give each take a folder")
    return [folder / name[0] for name in numbered]


def _array(path: Path) -> np.ndarray:
    check_size(path)
    values = read_variables(path, "npy")[""]
    if values.dtype.kind not in NUMBERS:
        raise InputError(f"the array holds {values.dtype}, not numbers")
    return values


def _stacked(arrays: Sequence[np.ndarray], files: Sequence[Path]) -> np.ndarray:
    """Stack the frames. One with nobody in view may be empty, or zeros of any shape."""
    seen = [i for i, values in enumerate(arrays) if (np.abs(values) > 0).any()]
    if not seen:
        raise NobodyInView("no frame is tracked")
    shape = arrays[seen[0]].shape
    check_count(len(arrays) * arrays[seen[0]].size)
    frames = np.full((len(arrays), *shape), np.nan)
    for i in seen:
        if arrays[i].shape != shape:
            raise InputError(
                f"{files[i].name} has the shape {arrays[i].shape}, "
                f"but {files[seen[0]].name} has {shape}"
            )
        frames[i] = arrays[i].real
    return frames
