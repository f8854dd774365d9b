"""Read the Linux 802.11n CSI Tool's log of an Intel 5300."""

import re
import struct
from collections.abc import Iterator
from functools import cache
from typing import BinaryIO

import numpy as np

from gesturelab.sensors.wifi.formats import DAMAGED, EMPTY, Kind, Packet, Packets
from gesturelab.sensors.wifi.formats.framing import records

HEADER = 23  # bytes: length, type, and the beamforming report's own 20
# The 30 reported subcarriers of a 20 MHz channel. Those of 40 MHz are evenly spaced.
SUBCARRIERS = np.r_[-28:-1:2, -1, 1:28:2, 28]
WIDE = "intel5300 at 40 MHz"
RSSI_OFFSET_DB = 44  # the tool's constant between an RSSI and dBm
NOISE_FLOOR_DBM = -92  # values are scaled against it
SPARE_BITS = 3  # before each subcarrier's values
MAX_FRAME_BYTES = 4096  # of a record that holds a received frame
MAX_STATUS_BYTES = 512  # of any other record

_REPORT = 0xBB  # the type of record that holds CSI; all others are passed over
_FRAMES = (0xC1, 0xC3)
_REPORT_START = re.compile(rb"\xbb(?=.{8}[\x01-\x03]{2}.{10})", re.DOTALL)
# Places in a report.
_RECEIVE, _TRANSMIT, _RSSI, _GAIN, _SELECTION = 11, 12, slice(13, 16), 17, 18
_CLOCK, _RATE_FLAGS = slice(3, 7), 22
_FRAMING = [0, 1, 2, _RECEIVE, _TRANSMIT, 19, 20]  # the bytes that `_report_length` reads
_FORTY_MHZ = 0x08  # among the rate's flags


def recognises(head: bytes) -> bool:
    """Look for one sound report, whose lengths and antenna counts all agree."""
    starts = (match.start() - 2 for match in _REPORT_START.finditer(head, 2))
    if any(_report_length(head[at : at + HEADER]) for at in starts):
        return True
    second = 2 + int.from_bytes(head[:2])  # long frames can fill the head before the first report
    types = head[2:3] + head[second + 2 : second + 3]
    return len(types) == 2 and second <= MAX_FRAME_BYTES and set(types) <= {0xC0, *_FRAMES}


def records_in(file: BinaryIO) -> Iterator[bytes | str]:
    return records(file, HEADER, _length, _report_length)


def packets(file: BinaryIO) -> Packets:
    """Yield the reports still packed, since `values` decodes many in one step."""
    for record in records_in(file):
        if isinstance(record, str):
            yield record
        elif record[2] == _REPORT:
            receive, transmit = record[_RECEIVE], record[_TRANSMIT]
            is_wide = bool(record[_RATE_FLAGS] & _FORTY_MHZ)
            kind = _kind(receive, transmit, record[_SELECTION], is_wide)
            bits = int.from_bytes(record[HEADER:], "little") & _value_bits(receive * transmit)
            if kind is None:
                yield DAMAGED
            elif not bits or not any(record[_RSSI]):
                yield EMPTY
            else:
                yield Packet(record, int.from_bytes(record[_CLOCK], "little"), kind)


def flawless(log: bytes) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the values and the clock of a log that holds only sound 20 MHz reports of one kind.

    Most logs do, and are then read in one step. Of any other, `packets` says what is wrong.
    """
    size = _report_length(log) if len(log) > HEADER else None
    if not size or len(log) % size:
        return None
    rows = np.frombuffer(log, np.uint8).reshape(-1, size)
    used = {antennas(int(byte), log[_RECEIVE]) for byte in np.unique(rows[:, _SELECTION])}
    mask = _value_bits(log[_RECEIVE] * log[_TRANSMIT]).to_bytes(size - HEADER, "little")
    is_flawless = (
        (rows[:, _FRAMING] == rows[0, _FRAMING]).all()
        and len(used) == 1
        and None not in used
        and not (rows[:, _RATE_FLAGS] & _FORTY_MHZ).any()
        and rows[:, _RSSI].any(axis=1).all()
        and (rows[:, HEADER:] & np.frombuffer(mask, np.uint8)).max(axis=1).all()
    )
    return (_scaled(rows), rows[:, _CLOCK].copy().view("<u4")[:, 0]) if is_flawless else None


def values(reports: list[bytes]) -> np.ndarray:
    return _scaled(np.frombuffer(b"".join(reports), np.uint8).reshape(len(reports), -1))


def _scaled(rows: np.ndarray) -> np.ndarray:
    """Decode reports of one kind, and scale them to the received power to undo the gain control."""
    receive, transmit = rows[0, [_RECEIVE, _TRANSMIT]].tolist()
    csi = unpack(rows[:, HEADER:], rows[:, _SELECTION], receive, transmit)
    parts = csi.reshape(len(csi), -1).view(np.float32)
    power = np.einsum("ij,ij->i", parts, parts).astype(float) / len(SUBCARRIERS)
    rssi = rows[:, _RSSI].astype(float)
    snr_db = rssi - RSSI_OFFSET_DB - rows[:, [_GAIN]] - NOISE_FLOOR_DBM
    snr = np.sum(10 ** (snr_db / 10), axis=1, where=rssi > 0)
    scale = np.sqrt(snr / power)
    # Rounded once. Stored runs know a recording by the digest of exactly these values.
    np.multiply(parts, scale[:, None], out=parts, casting="same_kind")
    return csi


def antennas(selection: int, receive: int) -> tuple[int, ...] | None:
    """Return the antennas (0 for A, 1 for B, 2 for C) that a sound selection byte names."""
    named = {selection >> 2 * chain & 3 for chain in range(receive)}
    return tuple(sorted(named)) if len(named) == receive and 3 not in named else None


@cache
def packed_size(receive: int, transmit: int) -> int:
    return (len(SUBCARRIERS) * (SPARE_BITS + 16 * receive * transmit) + 7) // 8


def unpack(packed: np.ndarray, selections: np.ndarray, receive: int, transmit: int) -> np.ndarray:
    """Unpack packets × bytes to packets × 30 × receive × transmit values, in antenna order."""
    words = packed[:, :-1] | packed[:, 1:].astype(np.uint16) << 8
    numbers = np.empty((len(packed), len(SUBCARRIERS), receive, 2 * transmit), np.int8)
    for selection in np.unique(selections).tolist():
        places, shifts = _places(selection, receive, transmit)
        chosen = selections == selection
        numbers[chosen] = words[chosen].take(places, axis=1) >> shifts
    return numbers.astype(np.float32).view(np.complex64)


@cache
def _places(selection: int, receive: int, transmit: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the byte and the bit at which each number begins: 30 × receive × (2 · transmit)."""
    order = np.argsort(selection >> 2 * np.arange(receive) & 3)  # the strongest is listed first
    within = 8 * np.arange(2 * receive * transmit).reshape(receive, -1)[order]
    starts = SPARE_BITS + np.arange(len(SUBCARRIERS)) * (SPARE_BITS + 8 * within.size)
    places, shifts = np.divmod(starts[:, None, None] + within, 8)
    return places, shifts.astype(np.uint16)


def encode(csi: np.ndarray, microseconds: np.ndarray, power_dbm: np.ndarray) -> bytes:
    """Return a log of packets × 30 × receive × transmit values, rounded to the card's 8 bits."""
    count, _, receive, transmit = csi.shape
    parts = np.stack([csi.real, csi.imag], axis=-1).round().clip(-128, 127).astype(np.int8)
    bits = np.unpackbits(parts.view(np.uint8).reshape(count, 30, -1), axis=-1, bitorder="little")
    bits = np.pad(bits, ((0, 0), (0, 0), (3, 0))).reshape(count, -1)  # 3 spare bits a subcarrier
    payloads = np.packbits(bits, axis=-1, bitorder="little")
    size, gain = payloads.shape[1], 30
    rssi = (power_dbm + 44 + gain - 10 * np.log10(receive)).round().clip(1, 255).astype(int)
    return b"".join(
        struct.pack(">HB", size + 21, _REPORT)
        + struct.pack("<IHxxBB", int(microseconds[i]) % 2**32, i % 2**16, receive, transmit)
        + bytes([rssi[i]] * receive + [0] * (3 - receive))
        + struct.pack("<bBBHH", -92, gain, 0b100100, size, 0x101)
        + payloads[i].tobytes()
        for i in range(count)
    )


@cache
def _kind(receive: int, transmit: int, selection: int, is_wide: bool) -> Kind | None:
    used = antennas(selection, receive)
    shape = (len(SUBCARRIERS), receive, transmit)
    return Kind(shape, antennas=used, encoding=WIDE if is_wide else "") if used else None


@cache
def _value_bits(links: int) -> int:
    """Return a mask of a report's values, without the spare bits."""
    width = SPARE_BITS + 16 * links
    one_subcarrier = 2**width - 2**SPARE_BITS
    return sum(one_subcarrier << i * width for i in range(len(SUBCARRIERS)))


def _length(head: bytes) -> int | None:
    if head[2] == _REPORT:
        return _report_length(head)
    size = head[0] << 8 | head[1]
    limit = MAX_FRAME_BYTES if head[2] in _FRAMES else MAX_STATUS_BYTES
    return size + 2 if head[2] and 0 < size <= limit else None


def _report_length(head: bytes) -> int | None:
    receive, transmit = head[_RECEIVE], head[_TRANSMIT]
    if head[2] != _REPORT or not (0 < receive <= 3 and 0 < transmit <= 3):
        return None
    size = 2 + (head[0] << 8 | head[1])
    stated = head[19] | head[20] << 8
    return size if stated == size - HEADER == packed_size(receive, transmit) else None
