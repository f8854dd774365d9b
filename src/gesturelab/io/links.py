"""One unbroken stream from a source: its pieces, and how some of them become a take's file."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import soundfile

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import peek
from gesturelab.core.recording import Recording
from gesturelab.io.tables import LONGEST_LINE, number
from gesturelab.io.video import Frame
from gesturelab.sensors import get_sensor
from gesturelab.sensors.skeleton.video import reading
from gesturelab.sensors.wifi.formats import (
    atheros,
    captures,
    esp32,
    feitcsi,
    intel,
    pcap,
    picoscenes,
)
from gesturelab.sensors.wifi.formats.readers import PIPE_HEAD

# For each binary log but Nexmon's: its suffix, and how it is split into records.
_LOGS: dict[str, tuple[str, Callable[[BinaryIO], Iterator[bytes | str]]]] = {
    "intel5300": (".dat", intel.records_in),
    "picoscenes": (".csi", picoscenes.records_in),
    "feitcsi": (".csi", feitcsi.records_in),
    "atheros": (".dat", partial(atheros.records_in, order="<")),
    "atheros big-endian": (".dat", partial(atheros.records_in, order=">")),
}


class Header(bytes):
    """A record with which every file of the stream must begin."""


class Piece(NamedTuple):
    recording: Recording
    data: bytes = b""  # the source's own, that came with it
    header: bytes = b""
    frame: Frame | None = None  # of a camera


def joined(pieces: Iterable[Piece]) -> Recording:
    """A stream of skeletons begins with empty pieces, while nobody is in view."""
    recordings = [one.recording for one in pieces]
    first, *later = [recording for recording in recordings if len(recording.values)] or recordings[
        :1
    ]
    return first.followed_by_all(later)


def _own_bytes(pieces: Sequence[Piece]) -> bytes:
    return b"".join([pieces[-1].header, *(piece.data for piece in pieces)])


@dataclass(frozen=True)
class Link:
    sensor: str
    suffix: str  # of a take's file
    pieces: Iterator[Piece]
    encode: Callable[[Sequence[Piece]], bytes] = _own_bytes
    keys: Mapping[str, str] = field(default_factory=dict)  # that describe those files


def of_sound(clips: Iterable[Recording]) -> Link:
    return Link("acoustic", ".wav", map(Piece, clips), _as_wav)


def _as_wav(pieces: Sequence[Piece]) -> bytes:
    samples, encoded = np.concatenate([one.recording.values for one in pieces]), io.BytesIO()
    soundfile.write(encoded, samples, round(pieces[0].recording.rate), "PCM_24", format="WAV")
    return encoded.getvalue()


def of_arrays(sensor: str, recordings: Iterable[Recording]) -> Link:
    """For a file that cannot be cut, such as a .mat file."""
    return Link(sensor, ".npy", map(Piece, recordings), _as_npy)


def _as_npy(pieces: Sequence[Piece]) -> bytes:
    np.save(encoded := io.BytesIO(), joined(pieces).values)
    return encoded.getvalue()


def of_frames(frames: Iterable[Frame], description: FileDescription) -> Link:
    header = reading.table_header(description).encode()
    pieces = (
        Piece(recording, reading.table_row(frame.seconds, landmarks).encode(), header, frame)
        for frame, landmarks, recording in reading.followed(frames, description)
    )
    keys = reading.settled_for_video(description).model_dump(include={"tracker", "tracker_digest"})
    return Link("skeleton", ".csv", pieces, keys=keys)


def of_log(format: str, records: Iterable[bytes], description: FileDescription) -> Link:
    """Of a WiFi card."""
    suffixes = {"esp32": ".csv", "nexmon": ".pcap"} | {key: one[0] for key, one in _LOGS.items()}
    read = partial(captures.stream, format, description=description)
    return Link("wifi", suffixes[format], _parsed(records, read))


def of_pipe(file: BinaryIO, sensor: str | None, description: FileDescription) -> Link:
    """Sound and cards' logs show their sensor. A table's is `sensor`."""
    head, file = peek(file, PIPE_HEAD)
    if head.startswith(b"RIFF") or sensor == "acoustic":
        return of_sound(_stream_of("acoustic", description)(file))
    if (format := captures.detect(head)) in _LOGS:
        records = (one for one in _LOGS[format][1](file) if isinstance(one, bytes))
        return of_log(format, records, description)
    if format == "nexmon":
        return of_log(format, _pcap_records(file), description)
    lines = iter(lambda: file.readline(LONGEST_LINE), b"")
    if format:
        return of_log(format, esp32_records(lines), description)
    if sensor is None:
        raise InputError("nothing in it says which sensor it is from: give --sensor")
    return Link(sensor, ".csv", _parsed(_table_records(lines), _stream_of(sensor, description)))


def _stream_of(name: str, description: FileDescription) -> Callable[[BinaryIO], Iterator[Any]]:
    return partial(get_sensor(name).pieces_in, description=description)


def _pcap_records(file: BinaryIO) -> Iterator[bytes]:
    frames = (frame for frame in pcap.frames(file) if not isinstance(frame, str))
    for count, frame in enumerate(frames):
        if count == 0:
            yield Header(pcap.file_header(frame.link_type))
        yield pcap.record_of(frame.data, frame.microseconds)


def esp32_records(lines: Iterable[bytes]) -> Iterator[bytes]:
    """A board prints its header whenever it starts, among other messages."""
    return (Header(line) if esp32.is_header(line) else line for line in lines)


def _table_records(lines: Iterable[bytes]) -> Iterator[bytes]:
    """All that stands above the first row of numbers is the header."""
    lines, above = iter(lines), b""
    for line in lines:
        cells = re.split(r"[,;\s]+", line.decode(errors="replace").strip())
        if 2 * sum(bool(cell) and number(cell) is not None for cell in cells) > len(cells):
            yield from [Header(above), line] if above else [line]
            break
        above = (above + line)[-LONGEST_LINE:]
    yield from lines


def _parsed(
    records: Iterable[bytes], read: Callable[[BinaryIO], Iterator[Recording]]
) -> Iterator[Piece]:
    """The reader is handed one record at a time, so those that it has taken belong to its piece."""
    reader = _RecordReader(iter(records))
    for recording in read(io.BufferedReader(reader)):
        data, reader.taken = b"".join(reader.taken), []
        yield Piece(recording, data, reader.header)


class _RecordReader(io.RawIOBase):
    def __init__(self, records: Iterator[bytes]) -> None:
        self._records, self._unread = records, io.BytesIO()
        self.taken: list[bytes] = []
        self.header = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._unread.readinto(buffer):
            return count
        record = next(self._records, b"")
        if isinstance(record, Header):
            self.header = record
        else:
            self.taken.append(record)
        self._unread = io.BytesIO(record)
        return self._unread.readinto(buffer)
