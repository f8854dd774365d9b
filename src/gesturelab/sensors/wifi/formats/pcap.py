"""Read the frames in a pcap or pcapng file, as tcpdump and Wireshark write them."""

import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from gesturelab.sensors.wifi.formats import CUT_SHORT, DAMAGED, Unreadable
from gesturelab.sensors.wifi.formats.framing import records

MAX_FRAME_BYTES = 2**18  # tcpdump's own limit
MIN_FRAME_BYTES = 14  # an Ethernet header
# A pcap file's first bytes: its byte order, and its time stamps' ticks per microsecond.
_PCAP = {
    b"\xd4\xc3\xb2\xa1": ("<", 1),
    b"\xa1\xb2\xc3\xd4": (">", 1),
    b"\x4d\x3c\xb2\xa1": ("<", 1000),
    b"\xa1\xb2\x3c\x4d": (">", 1000),
}
_PCAPNG = b"\n\r\r\n"
_PCAPNG_ORDERS = {b"\x4d\x3c\x2b\x1a": "<", b"\x1a\x2b\x3c\x4d": ">"}
# Types of pcapng blocks.
_SECTION, _INTERFACE, _UNTIMED_FRAME, _FRAME = 0x0A0D0D0A, 1, 3, 6
_BLOCKS = {_SECTION, *range(1, 11), 0xBAD, 0x40000BAD}
_RESOLUTION_OPTION = 9


class Frame(NamedTuple):
    data: bytes
    microseconds: float
    link_type: int  # says which header the data begins with
    whole: bool  # false if the snapshot length has cut it


def recognises(head: bytes) -> bool:
    return head[:4] in _PCAP or (head[:4] == _PCAPNG and head[8:12] in _PCAPNG_ORDERS)


def frames(file: BinaryIO) -> Iterator[Frame | str]:
    """Yield each frame, and in place of the lost ones the reason."""
    head = file.read(24)
    if len(head) < 24:
        yield CUT_SHORT
    elif head[:4] in _PCAP:
        yield from _pcap_frames(head, file)
    else:
        order = _PCAPNG_ORDERS[head[8:12]]
        [size] = struct.unpack_from(order + "I", head, 4)
        if len(head) < size <= MAX_FRAME_BYTES:
            file.read(size - len(head))  # the rest of the section's header
        yield from _pcapng_frames(order, file)


def file_header(link_type: int) -> bytes:
    """Return the header of a pcap file, which `record_of` continues."""
    return struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, MAX_FRAME_BYTES, link_type)


def record_of(data: bytes, microseconds: float) -> bytes:
    return struct.pack("<IIII", *divmod(round(microseconds), 10**6), len(data), len(data)) + data


def _pcap_frames(head: bytes, file: BinaryIO) -> Iterator[Frame | str]:
    order, ticks = _PCAP[head[:4]]
    link_type = struct.unpack_from(order + "I", head, 20)[0] & 0xFFFF
    header = struct.Struct(order + "IIII")

    def length(head: bytes) -> int | None:
        _, fraction, stored, original = header.unpack_from(head)
        sound = fraction < ticks * 10**6 and MIN_FRAME_BYTES <= stored <= original < 2**16
        return header.size + stored if sound else None

    for record in records(file, header.size, length):
        if isinstance(record, str):
            yield record
            continue
        seconds, fraction, stored, original = header.unpack_from(record)
        microseconds = seconds * 1e6 + fraction / ticks
        yield Frame(record[header.size :], microseconds, link_type, stored == original)


def _pcapng_frames(order: str, file: BinaryIO) -> Iterator[Frame | str]:
    header = struct.Struct(order + "II")
    interfaces: list[tuple[int, float]] = []

    def length(head: bytes) -> int | None:
        block, size = header.unpack_from(head)
        sound = block in _BLOCKS and size % 4 == 0 and 12 <= size <= MAX_FRAME_BYTES
        return size if sound else None

    for record in records(file, header.size, length):
        if isinstance(record, str):
            yield record
            continue
        block, _ = header.unpack_from(record)
        body = record[header.size : -4]
        if record[4:8] != record[-4:]:  # a block states its size at both ends
            yield DAMAGED
        elif block == _SECTION:
            interfaces = []
        elif block == _INTERFACE and len(body) >= 8:
            interfaces.append(_interface(body, order))
        elif block == _FRAME:
            yield _frame(body, order, interfaces)
        elif block == _UNTIMED_FRAME:
            yield Unreadable("its frames have no time stamps: capture with tcpdump or Wireshark")


def _interface(body: bytes, order: str) -> tuple[int, float]:
    """Return an interface's link type, and its time stamps' ticks per microsecond."""
    [link_type] = struct.unpack_from(order + "H", body)
    at = 8
    while at + 4 < len(body):
        option, size = struct.unpack_from(order + "HH", body, at)
        if option == _RESOLUTION_OPTION:
            binary, exponent = divmod(body[at + 4], 128)
            return link_type, (2 if binary else 10) ** exponent / 1e6
        at += 4 + size + -size % 4
    return link_type, 1


def _frame(body: bytes, order: str, interfaces: list[tuple[int, float]]) -> Frame | str:
    header = struct.Struct(order + "IIIII")
    if len(body) < header.size:
        return DAMAGED
    interface, high, low, stored, original = header.unpack_from(body)
    if interface >= len(interfaces) or header.size + stored > len(body):
        return DAMAGED
    link_type, ticks = interfaces[interface]
    data = body[header.size : header.size + stored]
    return Frame(data, (high << 32 | low) / ticks, link_type, stored >= original)
