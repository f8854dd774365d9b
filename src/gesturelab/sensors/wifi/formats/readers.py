"""Read captures from files and pipes: a card's log, or else a plain array."""

import codecs
import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError, Unrecognised
from gesturelab.core.files import check_size, peek, read_text
from gesturelab.io import arrays
from gesturelab.io.columns import Widths
from gesturelab.io.kinds import OTHER, VIDEOS, kind_of
from gesturelab.io.streams import stream_table
from gesturelab.sensors.wifi.formats import DAMAGED, captures, card_tables, phases
from gesturelab.sensors.wifi.formats.tables import (
    USUAL_WIDTHS,
    capture_of,
    check_no_velocity_profile,
    check_not_transposed,
)
from gesturelab.sensors.wifi.recording import Capture

SUFFIXES = (*captures.SUFFIXES, *arrays.SUFFIXES)
FILE_HEAD, PIPE_HEAD = 2**18, 2**14  # bytes, from which the format is told
MOST_DAMAGED = 0.25  # as a share of an array's packets


def read(path: Path, description: FileDescription = UNDESCRIBED) -> Capture:
    check_size(path)
    if kind_of(path) in VIDEOS:
        raise InputError("it is a video, whose sensor is skeleton: use a model of skeletons")
    if format := card_format(path):
        with _opened(path) as file:
            return captures.read(format, file, description)
    return from_array(read_plain(path, description), description)


def card_format(path: Path) -> str | None:
    """Return the format of a card's log, or None for any other file."""
    if kind_of(path) != OTHER:
        return None
    with _opened(path) as file:
        return captures.detect(file.read(FILE_HEAD))


def read_plain(path: Path, description: FileDescription) -> arrays.Array:
    """Return the array or table in a file that is no card's log."""
    try:
        return arrays.read_array(path, description, Widths(USUAL_WIDTHS))
    except InputError:
        if kind_of(path) != OTHER or path.suffix.lower() in arrays.SUFFIXES:
            raise
        raise Unrecognised(captures.UNKNOWN) from None


def _opened(path: Path) -> BinaryIO:
    """Open a log as UTF-8, which its reader takes. PowerShell saves a serial log as UTF-16."""
    with path.open("rb") as file:
        is_wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return io.BytesIO(read_text(path).encode()) if is_wide else path.open("rb")


def from_array(array: arrays.Array, description: FileDescription) -> Capture:
    if description.readers is None:
        check_no_velocity_profile(array)
    check_not_transposed(array, description)
    array = captures.rules_for(description).without_phases(array, description)
    capture = capture_of(array, description)
    damaged = capture.skipped.get(DAMAGED, 0)
    count = damaged + len(capture.values)
    if damaged > MOST_DAMAGED * count:
        raise InputError(f"{damaged} of its {count} packets are zero or not finite")
    _check_all_measured(capture, description)
    return capture


def _check_all_measured(capture: Capture, description: FileDescription) -> None:
    """Only the cards that list a whole band put status words among its subcarriers."""
    count = capture.values.shape[1]
    is_whole_band = count % card_tables.BAND == 0
    is_unsure = not (count in USUAL_WIDTHS or description.use_columns)
    if (is_whole_band or is_unsure) and description.readers is None:
        card_tables.check_no_status_words(capture.values)


def piece_reader(description: FileDescription) -> Callable[[arrays.Array], Capture]:
    without_phases = captures.rules_for(description).without_phases
    return lambda array: capture_of(without_phases(array, description), description)


def stream(file: BinaryIO, description: FileDescription = UNDESCRIBED) -> Iterator[Capture]:
    """Yield pieces of a capture as they arrive. The first packets settle the sender and shape."""
    head, file = peek(file, PIPE_HEAD)
    if format := captures.detect(head):
        yield from captures.stream(format, file, description)
        return
    without_phases = captures.rules_for(description).without_phases
    has_phases = False
    for number, rows in enumerate(stream_table(file, description, Widths(USUAL_WIDTHS))):
        if number == 0:
            has_phases = without_phases(rows, description) is not rows
        amplitudes = phases.first_half(rows) if has_phases else rows
        piece = capture_of(amplitudes, description, check_signs=number == 0)
        if number == 0:
            _check_all_measured(piece, description)
        yield piece if rows.times is not None else replace(piece, stamps=None)
