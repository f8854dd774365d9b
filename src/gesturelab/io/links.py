"""One unbroken stream from a source: its pieces, and how some of them become a take's file."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from gesturelab.core.recording import Recording
from gesturelab.io.tables import LONGEST_LINE, number
from gesturelab.io.video import Frame


class Header(bytes):
    """A record with which every file of the stream must begin."""


class Piece(NamedTuple):
    recording: Recording
    data: bytes = b""  # the source's own, that came with it
    header: bytes = b""
    frame: Frame | None = None  # of a camera


def joined(pieces: Iterable[Piece]) -> Recording:
    """A stream of skeletons begins with empty pieces, while nobody is in view."""
    recordings = [piece.recording for piece in pieces]
    filled = [recording for recording in recordings if len(recording.values)]
    first, *later = filled or recordings[:1]
    return first.followed_by_all(later)


def _own_bytes(pieces: Sequence[Piece]) -> bytes:
    return b"".join([pieces[-1].header, *(piece.data for piece in pieces)])


@dataclass(frozen=True)
class Link:
    suffix: str  # of a take's file
    pieces: Iterator[Piece]
    encode: Callable[[Sequence[Piece]], bytes] = _own_bytes
    keys: Mapping[str, str] = field(default_factory=dict)  # that describe those files
    sensor: str = ""  # its name, which gesturelab sets


def of_arrays(recordings: Iterable[Recording]) -> Link:
    """Link the pieces of a file that cannot be cut, such as a .mat file."""
    return Link(".npy", map(Piece, recordings), _as_npy)


def _as_npy(pieces: Sequence[Piece]) -> bytes:
    np.save(encoded := io.BytesIO(), joined(pieces).values)
    return encoded.getvalue()


def of_table(lines: Iterable[bytes], read: Callable[[BinaryIO], Iterator[Recording]]) -> Link:
    """Link text with a row for each frame, which a sensor's `stream` reads."""
    return Link(".csv", parsed(_table_records(lines), read))


def lines_in(file: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: file.readline(LONGEST_LINE), b"")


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


def parsed(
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
