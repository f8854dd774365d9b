"""Read FeitCSI's log of an Intel AX200 or AX210: the card's own header, and then its values."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

from gesturelab.sensors.wifi.formats import EMPTY, Kind, Packet, Packets, intel_ax
from gesturelab.sensors.wifi.formats.framing import begins_with_records, records

HEADER = 272  # bytes
# The bytes of values, and the counts of receive antennas, transmit antennas and subcarriers.
_SIZES = struct.Struct("<I42xBB4xI")
# The sender, the clock in µs, and the rate flags. Of the two other clocks, the one at byte 8 wraps
# every 13 s, and the one at byte 12 is zero in many logs.
_ORIGIN = struct.Struct("<68x6s14xII")
_WIFI_6 = 4  # in bits 8 to 10 of the rate flags


def recognises(head: bytes) -> bool:
    return begins_with_records(head, _SIZES.size, _length)


def records_in(file: BinaryIO) -> Iterator[bytes | str]:
    return records(file, _SIZES.size, _length)


def packets(file: BinaryIO) -> Packets:
    for record in records_in(file):
        if isinstance(record, str):
            yield record
            continue
        _, receive, transmit, subcarriers = _SIZES.unpack_from(record)
        sender, microseconds, flags = _ORIGIN.unpack_from(record)
        wifi_6 = flags >> 8 & 7 == _WIFI_6
        csi = intel_ax.unpack(record[HEADER:], subcarriers, receive, transmit, wifi_6)
        kind = Kind(csi.shape, sender, encoding="WiFi 6" if wifi_6 else "")
        yield Packet(csi, microseconds, kind) if csi.any() else EMPTY


def _length(head: bytes) -> int | None:
    size, receive, transmit, subcarriers = _SIZES.unpack_from(head)
    return HEADER + size if size == intel_ax.packed_size(subcarriers, receive, transmit) else None
