"""Read the Atheros CSI Tool's log, in the byte order of the machine that wrote it."""

import struct
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import numpy as np

from gesturelab.sensors.wifi.formats import EMPTY, Kind, Packet, Packets
from gesturelab.sensors.wifi.formats.framing import begins_with_records, records

HEADER = 27  # bytes: the length, and a status of 25
SUBCARRIER_COUNTS = (56, 114)  # at 20 and 40 MHz
BITS = 10  # of a real or an imaginary part


def recognises(head: bytes, order: str) -> bool:
    return begins_with_records(head, HEADER, partial(_length, order=order))


def records_in(file: BinaryIO, order: str) -> Iterator[bytes | str]:
    return records(file, HEADER, partial(_length, order=order))


def packets(file: BinaryIO, order: str) -> Packets:
    for record in records_in(file, order):
        if isinstance(record, str):
            yield record
            continue
        microseconds, size, *shape = struct.unpack_from(order + "2xQH6xBBB", record)
        if size == 0:
            yield EMPTY
            continue
        csi = unpack(record[HEADER : HEADER + size], *shape)
        yield Packet(csi, microseconds % 2**32, Kind(csi.shape))


def packed_size(subcarriers: int, receive: int, transmit: int) -> int:
    return subcarriers * receive * transmit * 2 * BITS // 8


def unpack(data: bytes, subcarriers: int, receive: int, transmit: int) -> np.ndarray:
    """Return subcarriers × receive × transmit values.

    The card stores pairs of 10-bit numbers, imaginary part first. The receive antenna is innermost.
    """
    packed = np.frombuffer(data, np.uint8, packed_size(subcarriers, receive, transmit))
    bits = np.unpackbits(packed, bitorder="little")
    weights = 2 ** np.arange(BITS)
    weights[-1] *= -1  # two's complement
    parts = bits.reshape(subcarriers, transmit, receive, 2, BITS) @ weights
    return (parts[..., 1] + 1j * parts[..., 0]).astype(np.complex64).swapaxes(1, 2)


def _length(head: bytes, order: str) -> int | None:
    size, values, subcarriers, receive, transmit, payload = struct.unpack_from(
        order + "H8xH6xBBB4xH", head
    )
    if size + 2 != HEADER + values + payload:
        return None
    sound = subcarriers in SUBCARRIER_COUNTS and 0 < receive <= 3 and 0 < transmit <= 3
    padding = values - packed_size(subcarriers, receive, transmit)
    return size + 2 if values == 0 or (sound and 0 <= padding < 8) else None
