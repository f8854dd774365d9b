"""Captures written from each format's description, to read back."""

import struct

import numpy as np

from gesturelab.wifi.formats.intel import encode


def random_csi(*shape):
    rng = np.random.default_rng(0)
    return rng.integers(1, 100, shape) + 1j * rng.integers(-100, 100, shape)


def intel(csi, first_us=0):
    return encode(csi, first_us + 10_000 * np.arange(len(csi)), np.full(len(csi), -40))


def atheros(csi, order="<"):
    log = b""
    for number, packet in enumerate(csi):
        parts = np.c_[packet.imag.ravel(), packet.real.ravel()].astype(int).ravel().tolist()
        values = sum((part & 0x3FF) << 10 * i for i, part in enumerate(parts)).to_bytes(
            len(parts) * 10 // 8, "little"
        )
        header = struct.pack(
            order + "QHH4xBBB4xH", 10_000 * number, len(values), 2437, *packet.shape, 7
        )
        log += struct.pack(order + "H", 25 + len(values) + 7) + header + values + b"payload"
    return log


def nexmon(csi, chip=0x65, longer=()):
    pcap = struct.pack("<IHHIIII", 0xA1B2C3D4, 2, 4, 0, 0, 2**18, 1)
    for number, packet in enumerate(csi):
        frame = (b"\xff" * 6 + b"NEXMON").ljust(42, b"\0") + b"\x11\x11\xc6\x94sender"
        frame += (
            struct.pack("<HHHH", number, 0, 0, chip)
            + np.c_[packet.real, packet.imag].astype("<i2").tobytes()
        )
        frame += b"crc!" * (number in longer)
        pcap += struct.pack("<IIII", 1_700_000_000, 10_000 * number, len(frame), len(frame)) + frame
    return pcap


def esp32_rows(csi, columns=25, clock=18, separator=" ", address="AA:BB:CC:DD:EE:01"):
    for number, packet in enumerate(csi):
        cells = ["CSI_DATA", "0", address, *["0"] * (columns - 3)]
        cells[clock] = str(10_000 * number)
        values = separator.join(map(str, np.c_[packet.imag, packet.real].astype(int).ravel()))
        yield ",".join([*cells, f'"[{values}]"' if separator == "," else f"[{values} ]"])
