"""Read Nexmon's UDP frames, from a pcap or pcapng file."""

import struct
from collections.abc import Callable, Iterator
from functools import cache
from typing import BinaryIO, NamedTuple

import numpy as np

from gesturelab.sensors.wifi.formats import DAMAGED, EMPTY, Kind, Packet, Packets, Unreadable, pcap

OTHER_TRAFFIC = "other traffic"
IP_AND_UDP_BYTES = 28
VALUE_BYTES = 4
CHECKSUM_BYTES = 4  # some frames keep it
MAX_HEADER_BYTES = 128  # of the firmwares that we can name by their header's length
CHANNEL = 64  # subcarriers in 20 MHz
NOISE_SHARE = 0.01  # of the strongest 20 MHz's power; below it, a channel holds only noise
_PORT_AND_MAGIC = (b"\x15\x7c", b"\x11\x11")  # UDP port 5500, and the start of Nexmon's header
# Bytes before the IP header: Ethernet, Linux cooked captures of both versions, and bare IP.
_LINK_BYTES = {1: 14, 113: 16, 276: 20, 101: 0, 228: 0}
_CHIPS = {
    0x0001: "4339",
    0x0065: "43455c0",
    0xA6DC: "43455c0",
    0x0003: "4358",
    0xDEAD: "4358",
    0x006A: "4366c0",
    0xE834: "4366c0",
}
_CHIPS_OF_INTEGERS = ("4339", "43455c0")  # the others pack floats
# By their size: the usual header, and that of the Raspberry Pi's "plus" firmware. Each gives the
# sender, the sequence number, the core and stream, and the chip.
_HEADERS = {18: struct.Struct("<4x6sHH2xH"), 44: struct.Struct("<10x6s8xH12xH2xH")}
_CSIREAD_HEADER = b"\x11" * 4 + bytes(14)


class _Band(NamedTuple):
    """Describes a band, whose subcarriers are numbered from the centre."""

    megahertz: int
    lowest: int  # that carries a signal, on either side
    highest: int
    status: int  # the first of three that newer firmwares overwrite with status words


_BANDS = {64: _Band(20, 1, 28, 28), 128: _Band(40, 2, 58, 0), 256: _Band(80, 2, 122, 0)}
WIDTHS = tuple(_BANDS)


class _Measurement(NamedTuple):
    """Holds the values of one receive core and spatial stream."""

    csi: np.ndarray
    microseconds: float
    source: tuple[bytes, int]  # the sender and its sequence number
    link: tuple[int, int]


def occupied(csi: np.ndarray) -> tuple[int, int]:
    """Return the first subcarrier and the width of a frame, which may not fill the band."""
    power = (np.abs(csi).astype(float) ** 2).sum(axis=(1, 2))
    levels = np.median(power.reshape(-1, CHANNEL), axis=1)
    strong = CHANNEL * np.flatnonzero(levels >= NOISE_SHARE * levels.max())
    width = next(width for width in _BANDS if strong[0] // width == strong[-1] // width)
    return int(strong[0] // width * width), width


def packets(file: BinaryIO, occupied: Callable = occupied) -> Packets:
    """Join frames in a row that have one sequence number and different links into one packet."""
    links: dict[tuple[int, int], _Measurement] = {}
    source: tuple[bytes, int] | None = None
    for item in _measurements(file):
        if isinstance(item, str):
            yield item
            continue
        if links and (item.link in links or item.source != source):
            yield _packet(links, occupied)
            links = {}
        links[item.link] = item
        source = item.source
    if links:
        yield _packet(links, occupied)


def _packet(links: dict[tuple[int, int], _Measurement], occupied: Callable) -> Packet | str:
    cores, streams = (sorted(set(axis)) for axis in zip(*links, strict=True))
    if len(links) != len(cores) * len(streams):
        return "incomplete"
    if len({len(link.csi) for link in links.values()}) > 1:
        return DAMAGED
    csi = np.array([[links[core, stream].csi for stream in streams] for core in cores])
    csi = np.moveaxis(csi, -1, 0)
    if not csi.any():
        return EMPTY
    start, width = occupied(csi)
    if width < len(csi):
        csi[~carried_by(start, width, len(csi))] = 0
    first = next(iter(links.values()))
    kind = Kind(csi.shape, first.source[0], tuple(cores), f"{width} subcarriers from {start}")
    return Packet(csi, first.microseconds, kind)


def _measurements(file: BinaryIO) -> Iterator[_Measurement | str]:
    for frame in pcap.frames(file):
        yield frame if isinstance(frame, str) else _measurement(frame)


def _measurement(frame: pcap.Frame) -> _Measurement | str:
    if frame.link_type not in _LINK_BYTES:
        return Unreadable(
            f"its frames are of link type {frame.link_type}, which holds no CSI: "
            "capture Nexmon's UDP frames with `tcpdump -i wlan0 dst port 5500`"
        )
    ip = _LINK_BYTES[frame.link_type]
    payload = frame.data[ip + IP_AND_UDP_BYTES :]
    port = frame.data[ip + 22 : ip + 24]
    if b"NEXMON" not in frame.data[:ip] and (port, payload[:2]) != _PORT_AND_MAGIC:
        return OTHER_TRAFFIC
    if not frame.whole:
        return Unreadable("the snapshot length has cut its frames: capture with `tcpdump -s 0`")
    for subcarriers in _BANDS:
        extra = len(payload) - VALUE_BYTES * subcarriers
        for size in _HEADERS:
            if extra in (size, size + CHECKSUM_BYTES):
                return _decode(payload, size, subcarriers, frame.microseconds)
        if 0 <= extra <= MAX_HEADER_BYTES:
            return Unreadable(
                f"its Nexmon header has a length of {extra} bytes, so it is from another firmware: "
                "capture with nexmon_csi (18 or 44 bytes), or save the values as a .npy array"
            )
    return DAMAGED


def _decode(payload: bytes, size: int, subcarriers: int, microseconds: float) -> _Measurement | str:
    sender, sequence, link, version = _HEADERS[size].unpack_from(payload)
    if version not in _CHIPS:
        known = ", ".join(sorted(set(_CHIPS.values())))
        return Unreadable(f"Nexmon chip version {version:#06x} is unknown; known chips: {known}")
    values = payload[size : size + VALUE_BYTES * subcarriers]
    csi = np.fft.fftshift(_unpacked(values, _CHIPS[version])).astype(np.complex64)
    csi[~measured(subcarriers)] = 0
    link = (link | link >> 8) & 0x3F  # firmwares disagree on the byte
    return _Measurement(csi, microseconds, (sender, sequence), (link & 7, link >> 3))


def _unpacked(values: bytes, chip: str) -> np.ndarray:
    """A Raspberry Pi's chip needs no csiread, which has no wheel there."""
    if chip in _CHIPS_OF_INTEGERS:
        return np.frombuffer(values, "<i2").astype(np.float32).view(np.complex64)
    import csiread

    band = _BANDS[len(values) // VALUE_BYTES]
    parser = csiread.Nexmon(None, chip, band.megahertz, if_report=False)
    parser.pmsg(_CSIREAD_HEADER + values)
    return parser.csi[0]


def carried_by(start: int, width: int, subcarriers: int) -> np.ndarray:
    """Return which subcarriers of a band carry a frame that fills `width` of them."""
    return np.pad(_carrying(width), (start, subcarriers - start - width))


@cache
def _carrying(subcarriers: int) -> np.ndarray:
    """Return which subcarriers of a band are neither guards nor at its centre."""
    band = _BANDS[subcarriers]
    distance = np.abs(np.arange(subcarriers) - subcarriers // 2)
    return (band.lowest <= distance) & (distance <= band.highest)


@cache
def measured(subcarriers: int) -> np.ndarray:
    """Return which subcarriers hold a measurement.

    Guard, centre and status ones hold arbitrary values.
    """
    number = np.arange(subcarriers) - subcarriers // 2
    return _carrying(subcarriers) & ~np.isin(number, _BANDS[subcarriers].status + np.arange(3))
