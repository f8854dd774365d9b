"""Skeletons from arrays and tables, and from the files of NTU, Northwestern-UCLA and UTD-MHAD."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError, Unrecognised
from gesturelab.core.files import read_text
from gesturelab.core.recording import Recording
from gesturelab.io import arrays
from gesturelab.io.arrays import Array
from gesturelab.io.kinds import refuse_foreign
from gesturelab.io.streams import stream_table
from gesturelab.sensors.skeleton.coordinates import wrong_way_up
from gesturelab.sensors.skeleton.frames import Framer
from gesturelab.sensors.skeleton.ntu import read_ntu
from gesturelab.sensors.skeleton.recognition import usual_widths
from gesturelab.sensors.skeleton.recording import SkeletonRecording

SUFFIXES = (".json", ".skeleton", *arrays.SUFFIXES)
_UTD_ORDER = [3, 2, 1, 0, *range(4, 20)]  # its first four joints are reversed


def read(path: Path, description: FileDescription = UNDESCRIBED) -> SkeletonRecording:
    refuse_foreign(path)
    own_format = FileDescription(rate_hz=description.rate_hz, up="y")
    if path.suffix.lower() == ".skeleton":
        return from_array(
            Array(read_ntu(read_text(path)), "ntu"), own_format.updated(joints="kinect_v2")
        )
    if path.suffix.lower() == ".json":
        array = _from_json(read_text(path), description.variable)
    else:
        array = _from_table(path, description)
    if array.variable == "d_skel" and array.values.shape[:2] == (20, 3):
        array = Array(np.moveaxis(np.atleast_3d(array.values[_UTD_ORDER]), 2, 0), "utd_mhad")
    if array.format in ("utd_mhad", "nw_ucla"):
        description = own_format.updated(joints="kinect_v1")
    return from_array(array, description)


def _from_table(path: Path, description: FileDescription) -> Array:
    widths = usual_widths(description)
    try:
        return arrays.read_array(path, description, widths)
    except InputError as error:  # a WiFi card's log is no table, and is still to be tried
        raise Unrecognised(str(error)) from None


def _from_json(text: str, variable: str | None) -> Array:
    try:
        content = json.loads(text)
        name = variable or ("skeletons" if "skeletons" in content else "")
        if isinstance(content, dict) and not name:
            (name,) = (key for key, value in content.items() if isinstance(value, list))
        values = np.array(content[name] if isinstance(content, dict) else content, float)
    except (ValueError, KeyError, TypeError, RecursionError, OverflowError):
        raise InputError(
            "not JSON with one array of frames × joints × coordinates; "
            "dataset.variable names its key"
        ) from None
    return Array(
        values, "nw_ucla" if name == "skeletons" and values.shape[1:] == (20, 3) else "json"
    )


def from_array(array: Array, description: FileDescription) -> SkeletonRecording:
    if array.values.size == 0:
        raise InputError("no frame is tracked")
    view = Framer(description).view(array)
    if not view.tracked.any():
        raise InputError("no frame is tracked")
    if description.up is None and (message := wrong_way_up(view.values, view.skeleton)):
        raise InputError(message)
    return view


def check(view: SkeletonRecording) -> str | None:
    return wrong_way_up(view.values, view.skeleton)


def stream(file: BinaryIO, description: FileDescription = UNDESCRIBED) -> Iterator[Recording]:
    """Text with a frame on each line."""
    framer, pieces = Framer(description), stream_table(file, description, usual_widths(description))
    rows, origin = 0, None
    for piece in pieces:  # the layout shows only once somebody is in view
        if origin is None and piece.times is not None:
            origin = piece.times[0]
        if np.nan_to_num(piece.values).any():
            break
        rows += len(piece.values)
        yield Recording(
            np.empty(0), skipped={"frames before anybody is in view": len(piece.values)}
        )
    else:
        raise InputError("no frame is tracked")
    first = framer.view(piece)
    missed = rows if piece.times is None else round((piece.times[0] - origin) * framer.rate)
    absent = replace(first.rows(slice(1)), skipped={})
    absent = replace(absent, values=absent.values * np.nan, tracked=np.zeros_like(absent.tracked))
    yield from repeat(absent, missed)
    yield first
    yield from map(framer.view, pieces)
