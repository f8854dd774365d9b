"""Take WiFi cards live: an ESP32's rows, Nexmon's datagrams, or any card's log in a pipe."""

import socket
import struct
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import BinaryIO

from gesturelab.core.description import FileDescription
from gesturelab.core.files import peek
from gesturelab.core.sensor import Delivery, Inlet
from gesturelab.io.links import Header, Link, lines_in, parsed
from gesturelab.io.number_lines import TimedLine
from gesturelab.sensors.wifi.formats import (
    atheros,
    captures,
    esp32,
    feitcsi,
    intel,
    pcap,
    picoscenes,
)
from gesturelab.sensors.wifi.formats.readers import PIPE_HEAD

NEXMON_PORT = 5500
RAW_IP = 101  # pcap's link type


def _esp32_records(lines: Iterable[bytes]) -> Iterator[bytes]:
    """A board prints its header whenever it starts, among other messages."""
    return (Header(line) if esp32.is_header(line) else line for line in lines)


def _pcap_records(file: BinaryIO) -> Iterator[bytes]:
    frames = (frame for frame in pcap.frames(file) if not isinstance(frame, str))
    for count, frame in enumerate(frames):
        if count == 0:
            yield Header(pcap.file_header(frame.link_type))
        yield pcap.record_of(frame.data, frame.microseconds)


# For each log: its suffix, and how it is split into records.
_LOGS: dict[str, tuple[str, Callable[[BinaryIO], Iterator[bytes | str]]]] = {
    "esp32": (".csv", lambda file: _esp32_records(lines_in(file))),
    "nexmon": (".pcap", _pcap_records),
    "intel5300": (".dat", intel.records_in),
    "picoscenes": (".csi", picoscenes.records_in),
    "feitcsi": (".csi", feitcsi.records_in),
    "atheros": (".dat", partial(atheros.records_in, order="<")),
    "atheros big-endian": (".dat", partial(atheros.records_in, order=">")),
}


def _of_log(format: str, records: Iterable[bytes], description: FileDescription) -> Link:
    read = partial(captures.stream, format, description=description)
    return Link(_LOGS[format][0], parsed(records, read))


def of_pipe(file: BinaryIO, description: FileDescription) -> Link:
    head, file = peek(file, PIPE_HEAD)
    format = str(captures.detect(head))
    records = (record for record in _LOGS[format][1](file) if isinstance(record, bytes))
    return _of_log(format, records, description)


def of_lines(lines: Iterable[TimedLine], description: FileDescription) -> Link:
    return _of_log("esp32", _esp32_records(line.data for line in lines), description)


def of_datagrams(datagrams: Iterable[tuple[float, bytes]], description: FileDescription) -> Link:
    return _of_log("nexmon", _as_captured(datagrams), description)


def _as_captured(datagrams: Iterable[tuple[float, bytes]]) -> Iterator[bytes]:
    """Yield the records that tcpdump would save, each with the time at which it came."""
    yield Header(pcap.file_header(RAW_IP))
    for seconds, payload in datagrams:
        udp = struct.pack(">HHHH", NEXMON_PORT, NEXMON_PORT, 8 + len(payload), 0) + payload
        ip = struct.pack(">BxH4xBB10x", 0x45, 20 + len(udp), 64, socket.IPPROTO_UDP) + udp
        yield pcap.record_of(ip, 1e6 * seconds)


def _is_log(head: bytes) -> bool:
    return captures.detect(head) is not None


INLETS: dict[Delivery, Inlet] = {
    "lines": Inlet(of_lines, esp32.has_rows),
    "datagrams": Inlet(of_datagrams),
    "bytes": Inlet(of_pipe, _is_log),
}
