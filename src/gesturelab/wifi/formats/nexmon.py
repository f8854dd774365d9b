"""Nexmon's UDP frames in a pcap file."""

import struct
from collections.abc import Iterator
from itertools import groupby
from typing import BinaryIO, NamedTuple

import csiread
import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.wifi.formats import DAMAGED, Packet, Packets, records

# A file's first bytes: its byte order, and its time stamps' ticks per microsecond.
MAGIC = {
    b"\xd4\xc3\xb2\xa1": ("<", 1),
    b"\xa1\xb2\xc3\xd4": (">", 1),
    b"\x4d\x3c\xb2\xa1": ("<", 1000),
    b"\xa1\xb2\x3c\x4d": (">", 1000),
}
_CHIPS = {
    0x0001: "4339",
    0x0065: "43455c0",
    0xA6DC: "43455c0",
    0x0003: "4358",
    0xDEAD: "4358",
    0x006A: "4366c0",
    0xE834: "4366c0",
}
_BANDWIDTHS = {64: 20, 128: 40, 256: 80}  # subcarriers: MHz
_UDP = 16 + 42  # bytes before Nexmon's own header of 18


class _Frame(NamedTuple):
    """The values of one receive core and spatial stream."""

    csi: np.ndarray
    microseconds: float
    sender: bytes
    sequence: int
    link: tuple[int, int]


def packets(file: BinaryIO) -> Packets:
    """Consecutive frames with one sequence number and different links make one packet."""
    for key, run in groupby(_frames(file), lambda f: f if isinstance(f, str) else f[2:4]):
        links: dict[tuple[int, int], _Frame] = {}
        for frame in run:
            if isinstance(frame, str):
                yield frame
                continue
            if frame.link in links:
                yield _packet(links)
                links = {}
            links[frame.link] = frame
        if not isinstance(key, str):
            yield _packet(links)


def _packet(links: dict[tuple[int, int], _Frame]) -> Packet | str:
    cores, streams = (sorted(set(axis)) for axis in zip(*links, strict=True))
    if len(links) != len(cores) * len(streams):
        return "incomplete"
    csi = np.array([[links[core, stream].csi for stream in streams] for core in cores])
    first = next(iter(links.values()))
    return Packet(np.moveaxis(csi, -1, 0), first.microseconds, first.sender)


def _frames(file: BinaryIO) -> Iterator[_Frame | str]:
    order, ticks = MAGIC[file.read(24)[:4]]
    parsers, unknown = {}, 0

    def length(head: bytes) -> int | None:
        _, fraction, stored, original = struct.unpack(order + "IIII", head)
        return (
            16 + stored if fraction < ticks * 10**6 and 14 <= stored <= original < 2**16 else None
        )

    for record in records(file, 16, length):
        if isinstance(record, str):
            yield record
            continue
        if record[22:28] != b"NEXMON" or len(record) < _UDP + 18:
            yield "other traffic"
            continue
        sender, sequence, link, version = struct.unpack_from("<4x6sHH2xH", record, _UDP)
        size = (len(record) - _UDP - 18) // 4
        size -= size - 1 in _BANDWIDTHS  # some frames keep a checksum of 4 bytes
        if size not in _BANDWIDTHS:
            yield DAMAGED
            continue
        if version not in _CHIPS:
            unknown = version
            yield DAMAGED
            continue
        chip = _CHIPS[version]
        if (chip, size) not in parsers:
            parsers[chip, size] = csiread.Nexmon(None, chip, _BANDWIDTHS[size], if_report=False)
        parsers[chip, size].pmsg(b"\x11" * 4 + record[_UDP + 4 :])  # newer headers put RSSI there
        seconds, fraction = struct.unpack_from(order + "II", record)
        link = (link | link >> 8) & 0x3F  # firmwares disagree on the byte
        yield _Frame(
            np.fft.fftshift(parsers[chip, size].csi[0]).astype(np.complex64),
            seconds * 1e6 + fraction / ticks,
            sender,
            sequence,
            (link & 7, link >> 3),
        )
    if unknown and not parsers:
        known = ", ".join(sorted(set(_CHIPS.values())))
        raise InputError(f"Nexmon chip version {unknown:#06x} is unknown; known chips: {known}")


def carrying(subcarriers: int) -> np.ndarray:
    """Which subcarriers carry a signal. The guard and centre ones hold arbitrary values."""
    low, high = {64: (1, 28), 128: (2, 58), 256: (2, 122)}[subcarriers]
    distance = np.abs(np.arange(subcarriers) - subcarriers // 2)
    return (low <= distance) & (distance <= high)
