"""Captures written from each format's description, to read back."""

import io
import struct

import numpy as np

from gesturelab.core.files import peek
from gesturelab.sensors.wifi.formats import captures
from gesturelab.sensors.wifi.formats.intel import encode


def random_csi(*shape):
    rng = np.random.default_rng(0)
    return rng.integers(1, 100, shape) + 1j * rng.integers(-100, 100, shape)


def intel(csi, first_us=0):
    return encode(csi, first_us + 10_000 * np.arange(len(csi)), np.full(len(csi), -40))


def intel_from_antennas(csi, antennas, microseconds):
    """One report, whose receive chains are wired to these antennas (0 for A)."""
    report = bytearray(intel(csi[None], microseconds))
    report[18] = sum(antenna << 2 * chain for chain, antenna in enumerate(antennas))
    return bytes(report)


def ten_bits(packet):
    parts = np.c_[packet.imag.ravel(), packet.real.ravel()].astype(int).ravel().tolist()
    number = sum((part & 0x3FF) << 10 * i for i, part in enumerate(parts))
    return number.to_bytes(len(parts) * 10 // 8, "little")


def sixteen_bits(values):
    return np.c_[values.real.ravel(), values.imag.ravel()].astype("<i2").tobytes()


def atheros(csi, order="<"):
    log = b""
    for number, packet in enumerate(csi):
        values = ten_bits(packet.swapaxes(1, 2))
        header = struct.pack(
            order + "QHH4xBBB4xH", 10_000 * number, len(values), 2437, *packet.shape, 7
        )
        log += struct.pack(order + "H", 25 + len(values) + 7) + header + values + b"payload"
    return log


LINK_HEADERS = {
    1: b"\xff" * 6 + b"NEXMON\x08\0",
    113: b"\0\1\0\1\0\6NEXMON\0\0\x08\0",
    276: b"\x08\0\0\0\0\0\0\3\0\1\1\6NEXMON\0\0",
    101: b"",
}


def nexmon_frames(csi, chip=0x65, header=18, link_type=1):
    for number, packet in enumerate(csi):
        end = struct.pack("<HHH", 0, 0, chip)
        payload = {
            10: b"\x11" * 4 + b"sender",
            18: b"\x11\x11\xc6\x94sender" + struct.pack("<H", number) + end,
            44: b"\x11" * 4 + b"targetsenderbssid." + struct.pack("<HH12x", 0x88, number) + end,
        }[header] + sixteen_bits(packet)
        udp = struct.pack(">HHHH", 5500, 5500, 8 + len(payload), 0)
        yield LINK_HEADERS[link_type] + b"\x45".ljust(20, b"\0") + udp + payload


def pcap(frames, link_type=1, snapshot=2**18):
    log = struct.pack("<IHHIIII", 0xA1B2C3D4, 2, 4, 0, 0, snapshot, link_type)
    for number, frame in enumerate(frames):
        seconds, microseconds = divmod(10_000 * number, 10**6)
        stored = frame[:snapshot]
        log += struct.pack("<IIII", 1_700_000_000 + seconds, microseconds, len(stored), len(frame))
        log += stored
    return log


def pcapng(frames, order="<", digits=9):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        size = struct.pack(order + "I", len(body) + 12)
        return struct.pack(order + "I", kind) + size + body + size

    log = block(0x0A0D0D0A, struct.pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1))
    log += block(1, struct.pack(order + "HxxI", 127, 0))  # another interface, with no frames
    options = struct.pack(order + "HH8sHHB7x", 2, 5, b"wlan0", 9, 1, digits)
    log += block(1, struct.pack(order + "HxxI", 1, 0) + options)
    for number, frame in enumerate(frames):
        high, low = divmod((170_000_000_000 + number) * 10 ** (digits - 2), 2**32)
        log += block(6, struct.pack(order + "5I", 1, high, low, len(frame), len(frame)) + frame)
    return log + block(5, bytes(12))  # statistics


def nexmon(csi, chip=0x65, longer=()):
    frames = enumerate(nexmon_frames(csi, chip))
    return pcap(frame + b"crc!" * (number in longer) for number, frame in frames)


def feitcsi(csi, wifi_6=False, first_us=0):
    log = b""
    for number, packet in enumerate(csi):
        subcarriers, receive, transmit = packet.shape
        values = sixteen_bits(packet.transpose(1, 2, 0))
        header = bytearray(272)
        struct.pack_into("<I4xI", header, 0, len(values), 3_200_000 * number % 2**32)
        struct.pack_into("<BB4xI", header, 46, receive, transmit, subcarriers)
        header[68:74] = b"sender"
        clock = (first_us + 10_000 * number) % 2**32
        struct.pack_into("<II", header, 88, clock, 0x400 if wifi_6 else 0x300)
        log += header + values
    return log


def picoscenes(
    csi,
    device,
    version=4,
    frame_version=1,
    format=1,
    selection=0b100100,
    name_end=b"",
    card_step_us=None,
):
    def segment(name, version, content):
        name += name_end
        content = bytes([len(name)]) + name + struct.pack("<H", version) + content
        return struct.pack("<I", len(content)) + content

    log = b""
    for number, packet in enumerate(csi):
        subcarriers, receive, transmit = packet.shape
        if device == 0x5300:
            values = intel(packet[None])[23:]
        elif device == 0x9300:
            values = ten_bits(packet.swapaxes(1, 2))
        else:
            values = sixteen_bits((packet.imag + 1j * packet.real).transpose(1, 2, 0))
        content = struct.pack("<H", device) + b"\x43" * (version >= 4)
        content += struct.pack("<bH20x", format, 20) + bytes(9) * (version >= 5)
        content += struct.pack("<HBBx", subcarriers, transmit, receive)
        content += b"\1\0" * (version >= 3) + bytes([selection]) + b"\0\0" * (version >= 2)
        content += struct.pack("<I", len(values)) + values
        frame = struct.pack("<IHB", 0x20150315, frame_version, 2 + (card_step_us is not None))
        frame += b"\1\0" * (frame_version - 1)
        frame += segment(b"RxSBasic", 1, struct.pack("<HQ16x", device, 2**40 + 10_000 * number))
        if card_step_us is not None:
            frame += segment(
                b"MVMExtra", 1, struct.pack("<H88xI180x", 272, card_step_us * (number + 1))
            )
        frame += segment(b"CSI", version, content)
        frame += struct.pack("<I", 40) * (frame_version - 1)
        frame += struct.pack("<HH6s6s6sH16x", 0x88, number, b"target", b"sender", b"bssid.", number)
        log += struct.pack("<I", len(frame)) + frame
    return log


def esp32_rows(csi, columns=25, clock=18, separator=" ", address="AA:BB:CC:DD:EE:01"):
    for number, packet in enumerate(csi):
        cells = ["CSI_DATA", "0", address, *["0"] * (columns - 3)]
        cells[clock] = str(10_000 * number)
        values = separator.join(map(str, np.c_[packet.imag, packet.real].astype(int).ravel()))
        yield ",".join([*cells, f'"[{values}]"' if separator == "," else f"[{values} ]"])


def esp32_log(rows, columns, length):
    """Rows of values as text, in the layout that has so many columns before them."""
    clock, length_column = {14: (9, 12), 24: (18, 22), 25: (18, 24), 29: (21, 27)}[columns]
    log = ""
    for number, values in enumerate(rows):
        cells = ["CSI_DATA", "0", "AA:BB:CC:DD:EE:01", *["0"] * (columns - 3)]
        cells[clock], cells[length_column] = str(10_000 * number), str(length)
        text = values if isinstance(values, str) else f'"[{",".join(map(str, values))}]"'
        log += ",".join([*cells, text]) + "\n"
    return log.encode()


def read_log(log):
    return captures.read(captures.detect(log[: 2**18]), io.BytesIO(log))


def stream_log(log):
    """Pieces of a log, from a stream that cannot seek."""
    head, pipe = peek(io.BytesIO(log), 4096)
    return captures.stream(captures.detect(head), pipe)


NULLS = [0, *range(27, 38)]  # of 64 subcarriers: the carrier and the guard band
PACKETS = 380  # of each simulated take


def widened(csi, subcarriers):
    return csi[:, np.linspace(0, csi.shape[1] - 1, subcarriers).round().astype(int)]


def with_nulls(csi):
    """One antenna, in the order of the card's Fourier transform."""
    values = widened(csi, 64)[:, :, 0, 0]
    values[:, NULLS] = 0
    return values


WRITERS = {
    "intel": intel,
    "atheros": lambda csi: atheros(widened(csi, 56)),
    "feitcsi": lambda csi: feitcsi(widened(csi, 56)[:, :, :2]),
    "picoscenes": lambda csi: picoscenes(widened(csi, 56)[:, :, :2], 0x2100, format=2),
    "nexmon": lambda csi: nexmon(with_nulls(csi)),
    "esp32": lambda csi: "\n".join([*esp32_rows(with_nulls(csi)), ""]).encode(),
}


def as_bytes(capture):
    """Its values, as whole numbers that fit in a byte."""
    values = capture.values[:PACKETS]
    return np.round(35 * values / np.sqrt(np.mean(np.abs(values) ** 2)))
