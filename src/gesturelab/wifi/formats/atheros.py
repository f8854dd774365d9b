"""The Atheros CSI Tool's log, in the byte order of the machine that wrote it."""

import struct
from functools import partial
from typing import BinaryIO

import csiread
import numpy as np

from gesturelab.wifi.formats import Packet, Packets, records

HEADER = 27


def length(head: bytes, order: str) -> int | None:
    size, values, tones, receive, transmit, payload = struct.unpack_from(
        order + "H8xH6xBBB4xH", head
    )
    sound = tones in (56, 114) and 0 < receive <= 3 and 0 < transmit <= 3
    if size == 25 + values + payload and (
        values == 0 or (sound and 0 <= values - tones * receive * transmit * 20 // 8 < 8)
    ):
        return size + 2
    return None


def packets(file: BinaryIO, order: str) -> Packets:
    parsers = {n: csiread.Atheros(None, 3, 3, tones=n, if_report=False) for n in (56, 114)}
    for record in records(file, HEADER, partial(length, order=order)):
        if isinstance(record, str):
            yield record
            continue
        microseconds, values, tones, receive, transmit = struct.unpack_from(
            order + "2xQH6xBBB", record
        )
        if values == 0:
            yield "empty"
            continue
        parsers[tones].pmsg(record[2:] + bytes(4), "little" if order == "<" else "big")
        csi = parsers[tones].csi[0, :, :receive, :transmit]
        yield Packet(csi.astype(np.complex64), microseconds % 2**32)
