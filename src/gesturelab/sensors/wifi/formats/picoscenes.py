"""Read PicoScenes' log. A frame holds named segments, and then the WiFi frame that was received."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from gesturelab.sensors.wifi.formats import (
    DAMAGED,
    EMPTY,
    Kind,
    Packet,
    Packets,
    Unreadable,
    atheros,
    intel,
    intel_ax,
)
from gesturelab.sensors.wifi.formats.framing import SEARCH_BYTES, records

Segments = dict[bytes, tuple[int, bytes]]  # by name, the version and the content
MAX_FRAME_BYTES = 2**22  # a card's frames are far smaller; a software radio's hold its samples
_MAGIC = b"\x15\x03\x15\x20"
_FRAME = struct.Struct("<I4sHB")  # bytes that follow, magic, version, count of segments
# By the frame's version: where its segments begin, and where the sender stands after them.
_FRAME_PLACES = {1: (11, 10), 2: (13, 14)}
# By the CSI segment's version: device, packet format, subcarriers, transmit antennas, receive
# antennas, antenna selection, and the bytes of values that follow.
_CSI_HEADERS = {
    1: struct.Struct("<Hb22xHBBxBI"),
    2: struct.Struct("<Hb22xHBBxB2xI"),
    3: struct.Struct("<Hb22xHBB3xB2xI"),
    4: struct.Struct("<Hxb22xHBB3xB2xI"),
    **dict.fromkeys((5, 6, 7), struct.Struct("<Hxb31xHBB3xB2xI")),
}
BASIC_CLOCK = struct.Struct("<2xQ")  # µs, in every version of the segment RxSBasic
# µs, in the segment MVMExtra: a length, and then the header of an AX200 or AX210. On those cards
# the clock of RxSBasic is zero in many frames. Since July 2022 this one is zero instead.
_AX_CLOCK = struct.Struct("<2x88xI")
_INTEL_5300, _ATHEROS, _INTEL_AX = 0x5300, 0x9300, (0x2000, 0x2100)
_WIFI_6 = (3, 4)  # packet formats
_EXPORT = "save the values as a .mat or .npy array with PicoScenes' own toolbox"


def recognises(head: bytes) -> bool:
    return head[4:8] == _MAGIC or (_MAGIC in head[:SEARCH_BYTES] and b"RxSBasic" in head)


def records_in(file: BinaryIO) -> Iterator[bytes | str]:
    return records(file, _FRAME.size, _length)


def _length(head: bytes) -> int | None:
    size, magic, version, segments = _FRAME.unpack_from(head)
    # The frames that PicoScenes sends hold the magic too, followed by a version of 4 bytes.
    sound = magic == _MAGIC and version < 256 and segments > 0
    return 4 + size if sound and _FRAME.size < size <= MAX_FRAME_BYTES else None


class Decoder:
    """Turns the frames of a log into packets."""

    def packets(self, file: BinaryIO) -> Packets:
        for frame in records_in(file):
            try:
                yield frame if isinstance(frame, str) else self._packet(frame)
            except struct.error:  # a field lies past the end of its frame or segment
                yield DAMAGED

    def clock(self, segments: Segments) -> int:
        """Return a frame's time in microseconds."""
        if b"MVMExtra" in segments:
            (clock,) = _AX_CLOCK.unpack_from(segments[b"MVMExtra"][1])
            if clock:
                return clock
        return BASIC_CLOCK.unpack_from(segments[b"RxSBasic"][1])[0]

    def ax_values(self, csi: np.ndarray) -> np.ndarray:
        """Swap an AX card's parts, because PicoScenes takes the first as the imaginary one."""
        return csi.imag + 1j * csi.real

    def _packet(self, frame: bytes) -> Packet | str:
        _, _, version, count = _FRAME.unpack_from(frame)
        if version not in _FRAME_PLACES:
            return Unreadable(f"PicoScenes frames of version {version} are not read: {_EXPORT}")
        at, to_sender = _FRAME_PLACES[version]
        segments = {}
        for _ in range(count):
            size, name_size = struct.unpack_from("<IB", frame, at)
            name, segment_version = struct.unpack_from(f"<{name_size}sH", frame, at + 5)
            content = frame[at + 7 + name_size : at + 4 + size]
            segments[name.rstrip(b"\0")] = segment_version, content
            at += 4 + size
        if at > len(frame) or b"RxSBasic" not in segments:
            return DAMAGED
        if b"CSI" not in segments:
            return EMPTY
        sender = frame[at + to_sender : at + to_sender + 6]
        return self._measurement(*segments[b"CSI"], self.clock(segments) % 2**32, sender)

    def _measurement(
        self, version: int, segment: bytes, microseconds: int, sender: bytes
    ) -> Packet | str:
        if version not in _CSI_HEADERS:
            return Unreadable(f"PicoScenes CSI of version {version} is not read: {_EXPORT}")
        header = _CSI_HEADERS[version]
        device, format, subcarriers, transmit, receive, selection, size = header.unpack_from(
            segment
        )
        data = segment[header.size : header.size + size]
        if len(data) < size:
            return DAMAGED
        antennas: tuple[int, ...] = ()
        if device == _INTEL_5300:
            antennas = intel.antennas(selection, receive) or ()
            csi = _intel_5300(data, receive, selection) if antennas else None
        elif device == _ATHEROS:
            csi = _atheros(data, subcarriers, receive)
        elif device in _INTEL_AX:
            csi = _intel_ax(data, (subcarriers, receive, transmit), selection, format in _WIFI_6)
            csi = None if csi is None else self.ax_values(csi)
        else:
            return Unreadable(
                f"its PicoScenes device {device:#06x} is not an Intel 5300, AX200, AX210 or "
                f"Atheros 9300: {_EXPORT}"
            )
        if csi is None:
            return DAMAGED
        kind = Kind(csi.shape, sender, antennas, "WiFi 6" if format in _WIFI_6 else "")
        return Packet(csi, microseconds, kind) if csi.any() else EMPTY


def _intel_5300(data: bytes, receive: int, selection: int) -> np.ndarray | None:
    for transmit in (1, 2, 3):  # the size tells, as extra sounding streams count too
        if len(data) == intel.packed_size(receive, transmit):
            packed = np.frombuffer(data, np.uint8)[None]
            return intel.unpack(packed, np.array([selection]), receive, transmit)[0]
    return None


def _atheros(data: bytes, subcarriers: int, receive: int) -> np.ndarray | None:
    if subcarriers not in atheros.SUBCARRIER_COUNTS or not 0 < receive <= 3:
        return None
    transmit = len(data) // atheros.packed_size(subcarriers, receive, 1)
    if not 0 < transmit <= 3:
        return None
    return atheros.unpack(data, subcarriers, receive, transmit)


def _intel_ax(
    data: bytes, shape: tuple[int, int, int], selection: int, wifi_6: bool
) -> np.ndarray | None:
    if len(data) != intel_ax.packed_size(*shape):
        return None
    csi = intel_ax.unpack(data, *shape, wifi_6)
    return csi[:, ::-1] if selection == 1 else csi  # 1 says that the antennas are swapped
