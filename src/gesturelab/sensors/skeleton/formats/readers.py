"""Read skeletons from arrays and tables, and from the files of trackers and public sets."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError, NobodyInView, Unrecognised
from gesturelab.core.files import VIDEO_SUFFIXES, check_size, read_text
from gesturelab.core.recording import Recording
from gesturelab.io import arrays
from gesturelab.io.arrays import Array
from gesturelab.io.kinds import VIDEOS, kind_of
from gesturelab.io.streams import stream_table
from gesturelab.sensors.skeleton.formats import long_tables, openpose
from gesturelab.sensors.skeleton.formats.arrangement import usual_widths
from gesturelab.sensors.skeleton.formats.axes import AXES
from gesturelab.sensors.skeleton.formats.bvh import read_bvh
from gesturelab.sensors.skeleton.formats.coordinates import check_upright, wrong_way_up
from gesturelab.sensors.skeleton.formats.frame_files import read_frames
from gesturelab.sensors.skeleton.formats.frames import Framer
from gesturelab.sensors.skeleton.formats.landmark_objects import holds_landmarks, landmarks_in
from gesturelab.sensors.skeleton.formats.set_files import array_in, read_json, read_ntu, read_pose
from gesturelab.sensors.skeleton.formats.settled import most_usual
from gesturelab.sensors.skeleton.recording import SkeletonRecording
from gesturelab.sensors.skeleton.video import reading

SUFFIXES = (".json", ".skeleton", ".bvh", ".pose", *arrays.SUFFIXES, *VIDEO_SUFFIXES)
PIECE_FRAMES = 3  # of a stream
_UTD_ORDER = [3, 2, 1, 0, *range(4, 20)]  # its first four joints are reversed


def _framer(description: FileDescription) -> Framer:
    if description.readers is None:
        return Framer(description)
    from gesturelab.sensors.skeleton.legacy import GuessingFramer, OldFramer

    return OldFramer(description) if description.readers == "0.2" else GuessingFramer(description)


def read(path: Path, description: FileDescription = UNDESCRIBED) -> SkeletonRecording:
    return from_array(*_opened(path, description))


def _opened(path: Path, description: FileDescription) -> tuple[Array, FileDescription]:
    """Return a file's values, and their description. What its format states overrules the keys."""
    kind = kind_of(path)
    if kind in VIDEOS:
        return reading.read_video(path, description), reading.of_landmarks(description)
    if kind == "ntu":
        array = Array(read_ntu(read_text(path)), "ntu")
        return array, _as_kinect(description, "kinect_v2").updated(axes=AXES)
    if kind == "bvh":
        array, keys = read_bvh(path)
        return array, _stated(description, **keys).updated(up=description.up)
    if kind == "pose":
        array, rate_hz = read_pose(path)
        return array, description.updated(rate_hz=rate_hz or None)
    if kind == "folder":
        array = read_frames(path)
    elif kind == "json":
        array, description = _from_json(read_json(path), description)
    else:
        array = _from_table(path, description)
    if array.variable == "d_skel" and array.values.shape[:2] == (20, 3):
        array = Array(np.moveaxis(np.atleast_3d(array.values[_UTD_ORDER]), 2, 0), "utd_mhad")
    if array.format in ("utd_mhad", "nw_ucla"):
        return array, _as_kinect(description, "kinect_v1")
    if array.format == "openpose":
        joints = openpose.LAYOUTS.get(array.values.shape[2], "points")
        settled = {"joints": joints, "dimensions": 2}
        keys = {"joints": joints, "axes": AXES, "settled": settled, "aspect": description.aspect}
        return array, _stated(description, **keys)
    return array, description


def _stated(description: FileDescription, **keys: Any) -> FileDescription:
    kept = {"rate_hz": description.rate_hz, "readers": description.readers}
    return FileDescription.checked(kept | keys)


def _as_kinect(description: FileDescription, joints: str) -> FileDescription:
    return _stated(description, joints=joints, up="y", settled={"joints": joints})


def _from_table(path: Path, description: FileDescription) -> Array:
    widths = usual_widths(description)
    try:
        return arrays.read_array(path, description, widths)
    except InputError as error:  # another sensor's file may be no table
        raise Unrecognised(str(error)) from None


def _from_json(content: Any, description: FileDescription) -> tuple[Array, FileDescription]:
    if openpose.is_frame(content):
        return openpose.take_of([openpose.people_in(content)]), description
    try:
        return array_in(content, description.variable), description
    except InputError:
        if not holds_landmarks(content):
            raise
    array, coordinates = landmarks_in(content, description)
    stated_hz = content.get("fps") if isinstance(content, dict) else None
    return array, description.updated(coordinates=coordinates, axes=AXES, rate_hz=stated_hz or None)


def from_array(array: Array, description: FileDescription) -> SkeletonRecording:
    if description.card:
        raise Unrecognised("dataset.card describes WiFi, not skeletons")
    view = _framed(array, _framer(description))
    if description.up is None and (message := wrong_way_up(view.values, view.skeleton)):
        raise InputError(message)
    return view


def _framed(array: Array, framer: Framer) -> SkeletonRecording:
    if array.values.size == 0:
        raise NobodyInView("no frame is tracked")
    if array.values.ndim == 1:  # one frame, or a take in one row
        array = replace(array, values=array.values[None])
    view = framer.view(long_tables.widened(array) if long_tables.is_long(array) else array)
    if not view.tracked.any():
        raise NobodyInView("no frame is tracked")
    _check_x_and_y(view, framer.description)
    return view


def _check_x_and_y(view: SkeletonRecording, description: FileDescription) -> None:
    """Where most of a data set's bodies are upright, one that is not is a person lying down."""
    is_known = description.up or description.coordinates or description.settled
    if not is_known and description.readers is None:
        check_upright(view.values, view.skeleton)


def settle(sources: Sequence[Path | Array], description: FileDescription) -> FileDescription:
    """Add the layout, unit and aspect of most of these files, if most can be read."""
    paths = [source for source in sources if isinstance(source, Path)]
    if any(path.suffix.lower() in VIDEO_SUFFIXES for path in paths):
        return reading.settled_for_video(description)
    if description.settled or not _framer(description).settles_data_sets:  # a model's own
        return description
    found = []
    for source in sources:
        with suppress(InputError, OSError):
            if isinstance(source, Path) and not source.is_dir():
                check_size(source)
            array, own = (
                _opened(source, description) if isinstance(source, Path) else (source, description)
            )
            framer = _framer(own)
            _framed(array, framer)
            if framer.found:
                found.append(framer.found)
    if not found or 2 * len(found) < len(sources):
        return description
    return description.updated(settled=most_usual(found).model_dump(exclude_none=True))


def check(view: SkeletonRecording) -> str | None:
    return wrong_way_up(view.values, view.skeleton)


def piece_reader(description: FileDescription) -> Callable[[Array], SkeletonRecording]:
    return _framer(description).view


def stream(file: BinaryIO, description: FileDescription = UNDESCRIBED) -> Iterator[Recording]:
    """Yield the pieces of a text that has a frame on each line."""
    framer = _framer(description)
    pieces = stream_table(file, description, usual_widths(description))
    first_piece = next(pieces, None)
    if first_piece and long_tables.is_long(first_piece):
        yield from _pieces_of_long_table(file, description)
        return
    pieces = chain([first_piece] if first_piece else [], pieces)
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
        raise NobodyInView("no frame is tracked")
    first = framer.view(piece)
    _check_x_and_y(first, description)
    missed = rows if piece.times is None else round((piece.times[0] - origin) * framer.rate)
    absent = replace(first.rows(slice(1)), skipped={})
    absent = replace(absent, values=absent.values * np.nan, tracked=np.zeros_like(absent.tracked))
    yield from repeat(absent, missed)
    yield first
    yield from map(framer.view, pieces)


def _pieces_of_long_table(file: BinaryIO, description: FileDescription) -> Iterator[Recording]:
    """Read the table whole, since only its last row shows all its joints, and yield pieces."""
    path = Path(str(getattr(file, "name", "")))
    if not path.is_file():
        raise InputError("a pipe must carry a row for each frame, and not for each landmark")
    view = read(path, description)
    for start in range(0, len(view.values), PIECE_FRAMES):
        yield replace(view.rows(slice(start, start + PIECE_FRAMES)), skipped={})
