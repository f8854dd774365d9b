"""From a path, an array or a row of the index to a recording."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import VIDEO_SUFFIXES, check_clip_length, check_size
from gesturelab.core.handed_out import recording_with
from gesturelab.core.recording import Recording
from gesturelab.core.sensor import Sensor
from gesturelab.data.index import Row, range_of
from gesturelab.io.arrays import Array, with_used_columns
from gesturelab.io.kinds import VIDEOS, kind_of
from gesturelab.io.video import seconds_of
from gesturelab.sensors import BUILT_IN

END_SLACK_S = 0.5  # by which a labelled range may pass the end of its file


def recording_of(sensor: Sensor, source: Any, description: FileDescription) -> Recording:
    """Return the sensor's own kind of recording, from a path, an array or any recording."""
    if isinstance(source, str | Path):
        return sensor.load(Path(source), description)
    if not is_bare(sensor, source):
        if type(source.values) is not np.ndarray:
            source = replace(source, values=np.asarray(source.values))
        return source if source.rate_hz else replace(source, rate_hz=description.rate_hz)
    if isinstance(source, Recording):
        description, source = for_values(source, description), source.values
    if recording := recording_with(source, description.rate_hz):
        return recording
    if not isinstance(source, Array):
        source = in_memory_columns(as_array(source, bool(description.use_columns)), description)
    return sensor.load(source, description)


def in_memory_columns(array: Array, description: FileDescription) -> Array:
    """Choose the columns of a table in memory, as those of a file are chosen.

    An array that lacks them, such as one with no names, must hold just the measurements.
    """
    try:
        return with_used_columns(array, description)
    except InputError:
        if array.names:
            raise
        return array


def check_if_long_video(source: Any) -> None:
    """Refuse a video that is too long for one gesture, before the slow work of tracking it."""
    if isinstance(source, str | Path) and str(source).lower().endswith(VIDEO_SUFFIXES):
        check_size(Path(source))
        if kind_of(Path(source)) in VIDEOS:
            check_clip_length(seconds_of(Path(source)))


def is_bare(sensor: Sensor, source: Any) -> bool:
    """Say whether the sensor has yet to interpret these values."""
    is_plain = type(source) is Recording and sensor.name in BUILT_IN
    return is_plain or not isinstance(source, Recording)


def for_values(recording: Recording, description: FileDescription) -> FileDescription:
    """Describe a recording's values, which have time first and only measurements, x before y."""
    description = description.model_copy(update={"use_columns": None, "coordinates": None})
    axes = description.axes or ()
    if axes[:1] != ("time",) or len(axes) != recording.values.ndim:
        description = description.model_copy(update={"axes": None})
    return description.updated(rate_hz=recording.rate_hz)


def as_array(source: Any, with_names: bool = False) -> Array:
    try:
        values = np.asarray(source)
    except ValueError:
        raise InputError("its rows differ in length") from None
    if values.dtype.kind not in "biufc" or values.ndim == 0 or values.size == 0:
        raise InputError("it is no path, no recording and no array of numbers")
    names = getattr(source, "columns", ())  # of a pandas frame
    return Array(
        values, "array", [name for name in names if isinstance(name, str)] if with_names else ()
    )


def clip_of(recording: Recording, row: Row) -> Recording:
    """Return the part of its file that a row stands for."""
    if not (cut := range_of(row, recording.seconds)):
        return recording
    start, end = cut
    if end > recording.seconds + END_SLACK_S:
        raise InputError(
            f"end_s is {end:g}, but it lasts {recording.seconds:.1f} s. "
            "Give the range in seconds from its start"
        )
    clip = recording.cut(start, end)
    if len(clip.values) == 0:
        raise InputError(
            "nothing lies between its start_s and end_s. Give the range in seconds from its start"
        )
    return clip
