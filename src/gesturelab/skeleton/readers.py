"""Views from plain arrays, and from the files of Northwestern-UCLA, UTD-MHAD and UTKinect."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gesturelab.base.description import UNDESCRIBED, FileDescription
from gesturelab.base.errors import InputError
from gesturelab.base.files import check_count, read_text
from gesturelab.base.timeline import sample_at
from gesturelab.formats import arrays
from gesturelab.skeleton.recording import PARENT, View

SUFFIXES = (".json", *arrays.SUFFIXES)
KINECT_HZ = 30.0
# UTKinect's frames came at about 15 a second, and their numbers mostly step by four.
UTKINECT_NUMBERS_PER_S = 60
_SHAPES = {joints * axes: (joints, axes) for joints in (20, 25) for axes in (3, 4)}


def read(path: Path, description: FileDescription = UNDESCRIBED) -> View:
    rate = description.rate_hz or KINECT_HZ
    if path.suffix.lower() == ".json":
        view = _view(_json_frames(read_text(path)), rate, "nw_ucla")
    else:
        array = arrays.read_array(path, _SHAPES)
        if array.name == "d_skel" and array.values.shape[:2] == (20, 3):
            array = arrays.Array(array.values[[3, 2, 1, 0, *range(4, 20)]], "utd_mhad")
        view = next(_timed(iter([array]), rate))
    if not view.tracked.any():
        raise InputError("no frame is tracked")
    return view


def stream(file: BinaryIO, description: FileDescription = UNDESCRIBED) -> Iterator[View]:
    """Text with a frame on each line."""
    return _timed(arrays.stream_table(file, _SHAPES), description.rate_hz or KINECT_HZ)


def _json_frames(text: str) -> np.ndarray:
    try:
        return np.array(json.loads(text)["skeletons"], float)
    except (ValueError, KeyError, TypeError, RecursionError, OverflowError):
        raise InputError('not JSON with "skeletons" of frames × joints × 3') from None


def _timed(tables: Iterator[arrays.Array], rate: float) -> Iterator[View]:
    """Put frames that have their own times on an even grid, which runs on from table to table."""
    last: tuple[np.ndarray, np.ndarray] | None = None
    origin, done, numbered = 0.0, 0, None
    for table in tables:
        values, counter, times = table.values, table.counter, table.times
        if numbered is None:
            numbered = values.shape[1:] == (60,) and counter is not None and _as_utkinect(counter)
        if numbered and counter is not None:
            times = counter / UTKINECT_NUMBERS_PER_S
        view = _view(values, rate, "utkinect" if numbered else table.format)
        if times is None:
            yield view
            continue
        frames = np.concatenate([view.values, view.tracked[..., None]], axis=2)
        if last is None:
            origin = times[0]
        else:
            times, frames = np.r_[last[0], times], np.r_[last[1], frames]
        if not (np.diff(times) >= 0).all() or not times[-1] - times[0] < 86_400:
            raise InputError("its frame numbers or times run backward, or leap")
        last = times[-1:], frames[-1:]
        steps = int((times[-1] - origin) * rate + 1e-6) + 1
        check_count((steps - done) * frames[0].size)
        grid, done = origin + np.arange(done, steps) / rate, steps
        even = sample_at(frames, np.interp(grid, times, np.arange(len(times))))
        tracked = even[..., 3] > 0.5
        yield View(even[..., :3], rate, view.format, view.skipped, tracked=tracked)


def _as_utkinect(numbers: np.ndarray) -> bool:
    """Even, and in steps smaller than a clock's milliseconds."""
    return not (numbers % 2).any() and (len(numbers) < 2 or bool(np.median(np.diff(numbers)) <= 12))


def _view(values: np.ndarray, rate: float, format: str) -> View:
    if values.ndim == 2 and values.shape[1] in _SHAPES:
        values = values.reshape(-1, *_SHAPES[values.shape[1]])
    elif values.shape[:2] in _SHAPES.values():  # MATLAB's habit: frames last
        values = np.moveaxis(np.atleast_3d(values), 2, 0)
    if values.shape[1:] not in _SHAPES.values() or np.iscomplexobj(values):
        raise InputError(
            f"its shape {values.shape} is not frames × 20 or 25 joints × 3 (4 with tracking states)"
        )
    with np.errstate(all="ignore"):
        joints = values[..., :3].astype(np.float32)
    # A joint at the origin is lost, unless the file is centred on it.
    origin = np.abs(joints).sum(axis=2) == 0
    centre = origin.all(axis=0) & (np.arange(joints.shape[1]) < 3)
    present = (np.abs(joints) < 1e6).all(axis=2) & (~origin | centre)
    present[origin.all(axis=1)] = False
    joints[~present] = np.nan
    tracked = present
    if values.shape[2] == 4:
        states = values[..., 3]
        if not np.isin(states[present], (0, 1, 2)).all():
            raise InputError("the fourth value of a joint must be a tracking state: 0, 1 or 2")
        # The Kinect writes 2 for tracked and 1 for inferred; other tools write 1 for tracked.
        tracked = present & (states == (2 if (states == 2).any() else 1))
    bones = np.linalg.norm(joints - joints[:, PARENT[: joints.shape[1]]], axis=2)
    if (bones > 0).any() and np.median(bones[bones > 0]) > 50:
        joints /= 1000  # millimetres
    lost = int(np.sum(~tracked.any(axis=1)))
    return View(joints, rate, format, {"untracked frames": lost} if lost else {}, tracked=tracked)
