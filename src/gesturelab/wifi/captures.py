"""The logs of WiFi cards. The content tells the format: Intel and Atheros share `.dat`."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.base.files import check_count
from gesturelab.wifi.formats import DAMAGED, Packet, Packets, atheros, esp32, intel, nexmon
from gesturelab.wifi.recording import Capture

SUFFIXES = (".dat", ".pcap", ".log")
UNKNOWN = "not an Intel 5300, Atheros, Nexmon or ESP32 capture"
_LENGTHS: dict[str, Callable[[bytes], int | None]] = {
    "intel5300": intel.length,
    "atheros": partial(atheros.length, order="<"),
    "atheros big-endian": partial(atheros.length, order=">"),
}
_DECODERS: dict[str, Callable[[BinaryIO], Packets]] = {
    "intel5300": intel.packets,
    "atheros": partial(atheros.packets, order="<"),
    "atheros big-endian": partial(atheros.packets, order=">"),
    "nexmon": nexmon.packets,
    "esp32": esp32.packets,
}


def read(format: str, file: BinaryIO) -> Capture:
    """A whole log, of a format that `detect` has named."""
    items = list(_DECODERS[format](file))
    return _capture(format, items, _usual_kind(items))


def stream(format: str, file: BinaryIO) -> Iterator[Capture]:
    """Pieces of a log, as they arrive. The first packets settle the sender and the shape."""
    items = _DECODERS[format](file)
    batch = list(islice(items, 50))
    kind, last = _usual_kind(batch), None
    while batch:
        if any(isinstance(item, Packet) and _kind(item) == kind for item in batch):
            piece = _capture(format, batch, kind, after=last)
            assert piece.stamps is not None
            last = piece.stamps[-1]
            yield piece
        batch = list(islice(items, 5))


def detect(head: bytes) -> str | None:
    """The format of a log that begins with these bytes, if it is a card's."""
    if head[:4] == b"\n\r\r\n":
        raise InputError("pcapng is not read: convert it with `editcap -F pcap`")
    if head[:4] in nexmon.MAGIC:
        return "nexmon"
    if esp32.ROW.search(head):
        return "esp32"
    # A log may begin with damage, so look for two sound records in a row near its start.
    for at in range(min(len(head) - atheros.HEADER, 4096)):
        for format, length in _LENGTHS.items():
            size = length(head[at : at + atheros.HEADER])
            second = head[at + size : at + size + atheros.HEADER] if size else b""
            if size and (length(second) if len(second) == atheros.HEADER else at == 0):
                return format
    return None


def _kind(packet: Packet) -> tuple:
    return packet.sender, packet.csi.shape


def _usual_kind(items: list[Packet | str]) -> tuple:
    """The sender and shape of most packets. Others measure another channel, and are skipped."""
    causes = Counter(item for item in items if isinstance(item, str))
    kinds = Counter(_kind(item) for item in items if isinstance(item, Packet))
    if not kinds:
        found = ", ".join(f"{count} {cause}" for cause, count in causes.items())
        raise InputError(f"it holds no usable packet ({found or 'none at all'})")
    if causes[DAMAGED] > max(2, len(items) / 4):
        raise InputError(f"{causes[DAMAGED]} of its {len(items)} packets are damaged")
    return kinds.most_common(1)[0][0]


def _capture(
    format: str, items: list[Packet | str], kind: tuple, after: float | None = None
) -> Capture:
    skipped: Counter[str] = Counter()
    packets = []
    for item in items:
        if isinstance(item, str):
            skipped[item] += 1
        elif item.sender != kind[0]:
            skipped["other sender"] += 1
        elif item.csi.shape != kind[1]:
            skipped["other antenna or subcarrier count"] += 1
        else:
            packets.append(item)
    check_count(len(packets) * packets[0].csi.size)
    values = np.stack([packet.csi for packet in packets])
    if format == "nexmon":
        values[:, ~nexmon.carrying(values.shape[1])] = 0
    stamps, repaired = _seconds(np.array([packet.microseconds for packet in packets], float), after)
    skipped["time stamps out of order"] += repaired
    return Capture.stamped(values, stamps, format.removesuffix(" big-endian"), dict(+skipped))


def _seconds(microseconds: np.ndarray, after: float | None) -> tuple[np.ndarray, int]:
    """Time stamps that go on from `after` and never run back, and how many steps were replaced.

    Clocks wrap at 2³² µs. A stray stamp or a reboot makes a step that no capture could have.
    """
    first = microseconds[0] if after is None else after * 1e6
    steps = (np.diff(microseconds, prepend=first) + 2**31) % 2**32 - 2**31
    wrong = (steps < 0) | (steps > 60e6)
    wrong[:-1] |= (steps[1:] < 0) & (steps[:-1] > -steps[1:])  # the leap out to a stray stamp
    wrong[1:] |= (steps[:-1] < 0) & (steps[1:] > -steps[:-1])  # and back from one
    replaced = np.where(wrong, np.median(steps[~wrong]) if not wrong.all() else 0, steps)
    return (first + np.cumsum(replaced)) / 1e6, int(wrong.sum())
