"""The Linux 802.11n CSI Tool's log of an Intel 5300."""

import struct
from typing import BinaryIO

import csiread
import numpy as np

from gesturelab.wifi.formats import DAMAGED, Packet, Packets, records

HEADER = 23  # bytes: length, code, and the beamforming report's own 20
_REPORT, _PAYLOAD = 0xBB, 0xC1
# The 30 reported subcarriers of a 20 MHz channel.
SUBCARRIERS = np.r_[-28:-1:2, -1, 1:28:2, 28]


def length(head: bytes) -> int | None:
    size, code = struct.unpack_from(">HB", head)
    receive, transmit, values = head[11], head[12], head[19] | head[20] << 8
    if code == _PAYLOAD and 24 < size <= 4096:
        return size + 2
    if code == _REPORT and 0 < receive <= 3 and 0 < transmit <= 3:
        return size + 2 if values == size - 21 == 60 * receive * transmit + 12 else None
    return None


def packets(file: BinaryIO) -> Packets:
    """Values are scaled to the received power, which undoes the card's gain control."""
    parser = csiread.Intel(None, nrxnum=3, ntxnum=3, if_report=False)
    for record in records(file, HEADER, length):
        if isinstance(record, str):
            yield record
        elif record[2] == _REPORT:
            receive, transmit = record[11], record[12]
            antennas = [record[18] >> 2 * chain & 3 for chain in range(receive)]
            if 3 in antennas or len(set(antennas)) < receive:
                yield DAMAGED
                continue
            parser.pmsg(record[2:])
            csi = parser.csi[0][:, sorted(antennas), :transmit]
            power = np.vdot(csi, csi).real / 30
            # In mW: each antenna's RSSI, less the gain and the tool's constant of 44 dB.
            received = sum(10 ** ((rssi - 44 - record[17]) / 10) for rssi in record[13:16] if rssi)
            if not power or not received:
                yield "empty"
                continue
            scale = np.sqrt(received / power / 10**-9.2)  # against a noise floor of -92 dBm
            yield Packet((csi * scale).astype(np.complex64), struct.unpack_from("<I", record, 3)[0])


def encode(csi: np.ndarray, microseconds: np.ndarray, power_dbm: np.ndarray) -> bytes:
    """A log of packets × 30 × receive × transmit values, rounded to the card's 8 bits."""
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
