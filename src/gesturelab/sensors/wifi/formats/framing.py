"""Split a binary stream into records, and find them again after damage."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

from gesturelab.sensors.wifi.formats import CUT_SHORT, DAMAGED

# The size in bytes of the record that begins with a header, or None if no record can begin so.
Length = Callable[[bytes], int | None]
DAMAGE_BYTES = 4096  # without a record; they count as one damaged packet
SEARCH_BYTES = 4096  # of damage with which a log may begin


def records(
    file: BinaryIO, header: int, length: Length, strict_length: Length | None = None
) -> Iterator[bytes | str]:
    """Yield each record, and in place of the lost ones the reason.

    `length` is given at least `header` bytes. After damage, the search for the next record goes
    byte by byte. It uses `strict_length`, for a format in which noise often passes `length`.
    """
    strict_length = strict_length or length
    buffer = file.read(header)
    size = length(buffer) if len(buffer) == header else None
    lost = 0
    while len(buffer) >= header:
        if size is None:
            if lost % DAMAGE_BYTES == 0:
                yield DAMAGED
            lost += 1
            buffer = buffer[1:] + file.read(1 if len(buffer) == header else 0)
            size = strict_length(buffer) if len(buffer) >= header else None
            continue
        lost = 0
        buffer += file.read(max(size + header - len(buffer), 0))
        following = buffer[size:]
        next_size = length(following) if len(following) >= header else None
        if next_size is None and (following or len(buffer) < size):
            # A record that has lost bytes runs into the next one, whose header is then inside it.
            start = _first_start(buffer[1 : size + header - 1], header, strict_length)
            if start is not None:
                yield DAMAGED
                buffer = buffer[1 + start :]
                size = strict_length(buffer)
                continue
        if len(buffer) < size:
            break
        yield buffer[:size]
        buffer, size = following, next_size
    if buffer and not lost:
        yield CUT_SHORT


def begins_with_records(head: bytes, header: int, length: Length) -> bool:
    """Return whether a log begins with a record, or has two in a row after some damage."""
    for at in range(min(len(head) - header + 1, SEARCH_BYTES)):
        if size := length(head[at : at + header]):
            second = head[at + size : at + size + header]
            is_only_record = at == 0 and len(second) < header
            if is_only_record or (len(second) == header and length(second)):
                return True
    return False


def _first_start(data: bytes, header: int, length: Length) -> int | None:
    places = range(len(data) - header + 1)
    return next((at for at in places if length(data[at : at + header])), None)
