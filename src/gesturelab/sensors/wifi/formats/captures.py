"""Read the logs of WiFi cards. The content tells the format, as several share `.dat` and `.csi`."""

import io
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import check_count
from gesturelab.io.arrays import Array
from gesturelab.sensors.wifi.formats import (
    DAMAGED,
    Kind,
    Packet,
    Packets,
    Unreadable,
    atheros,
    esp32,
    feitcsi,
    intel,
    nexmon,
    pcap,
    phases,
    picoscenes,
)
from gesturelab.sensors.wifi.recording import Capture

SUFFIXES = (".dat", ".csi", ".pcap", ".pcapng", ".cap", ".log")
UNKNOWN = "not an Intel 5300, Atheros, Nexmon, ESP32, PicoScenes or FeitCSI capture"
OUT_OF_ORDER = "time stamps out of order"
FIRST_PIECE = 50  # packets of a stream, which settle its sender and shape
LATER_PIECE = 5  # packets; few, so that a live stream is not delayed
MAX_DAMAGED_SHARE = 0.25  # of a file's packets
EARLY_REFUSAL = 1000  # damaged packets, after which a ruined file is not read to its end
CLOCK_PERIOD_US = 2**32  # the cards' clocks wrap here
MAX_STEP_US = 60e6  # a longer step is a fault of the clock


class _Format(NamedTuple):
    recognises: Callable[[bytes], bool]
    packets: Callable[[BinaryIO], Packets]
    values: Callable[[list[Any]], np.ndarray] = np.stack  # from the `csi` of packets of one kind


# In the order in which they are tried: the surest and quickest tests come first.
_FORMATS = {
    "nexmon": _Format(pcap.recognises, nexmon.packets),
    "picoscenes": _Format(picoscenes.recognises, picoscenes.Decoder().packets),
    "intel5300": _Format(intel.recognises, intel.packets, intel.values),
    "esp32": _Format(esp32.recognises, esp32.packets),
    "feitcsi": _Format(feitcsi.recognises, feitcsi.packets),
    "atheros": _Format(partial(atheros.recognises, order="<"), partial(atheros.packets, order="<")),
    "atheros big-endian": _Format(
        partial(atheros.recognises, order=">"), partial(atheros.packets, order=">")
    ),
}


def detect(head: bytes) -> str | None:
    """Return the format of a log that begins with these bytes, if it is a card's."""
    return next((name for name, format in _FORMATS.items() if format.recognises(head)), None)


def packets_in(format: str, file: BinaryIO) -> Packets:
    return _FORMATS[format].packets(file)


class Rules(NamedTuple):
    """Holds the steps of reading that differ between releases."""

    packets_in: Callable[[str, BinaryIO], Packets]
    without_phases: Callable[[Array, FileDescription], Array]


def rules_for(description: FileDescription) -> Rules:
    if description.readers is None:
        return Rules(packets_in, phases.without_phases)
    from gesturelab.sensors.wifi import legacy

    if description.readers == "0.2":
        return Rules(legacy.packets_as_in_0_2, legacy.with_all_columns)
    return Rules(legacy.packets_as_in_0_3, phases.without_phases)


def read(format: str, file: BinaryIO, description: FileDescription = UNDESCRIBED) -> Capture:
    """Read a whole log, of a format that `detect` has named."""
    if format == "intel5300":
        log = file.read()
        check_count(len(log) // 2)
        if found := intel.flawless(log):
            return _stamped(format, *found)
        file = io.BytesIO(log)
    packets: list[Packet] = []
    skipped: Counter[str] = Counter()
    count = 0
    for item in rules_for(description).packets_in(format, file):
        if isinstance(item, Packet):
            packets.append(item)
            count += item.kind.size
            check_count(count)
            continue
        skipped[item] += 1
        if item == DAMAGED and skipped[DAMAGED] > EARLY_REFUSAL:
            _check_usable(packets, skipped)
            _check_damage(packets, skipped)
    _check_usable(packets, skipped)
    _check_damage(packets, skipped)
    [(usual, _)] = Counter(packet.kind for packet in packets).most_common(1)
    packets = _only(usual, packets, skipped)
    clock = [packet.microseconds for packet in packets]
    steps, repaired = _steps(clock)
    return _capture(format, packets, clock[0] + np.cumsum(steps), repaired, skipped)


def _stamped(format: str, values: np.ndarray, clock: np.ndarray) -> Capture:
    steps, repaired = _steps(clock)
    skipped = {OUT_OF_ORDER: int(repaired.sum())} if repaired.any() else {}
    return Capture.stamped(values, (clock[0] + np.cumsum(steps)) / 1e6, format, skipped)


def stream(
    format: str, file: BinaryIO, description: FileDescription = UNDESCRIBED
) -> Iterator[Capture]:
    """Yield pieces of a log as they arrive. Each counts what was skipped since the one before."""
    items = rules_for(description).packets_in(format, file)
    skipped: Counter[str] = Counter()
    first = _first_packets(items, skipped)
    earlier: list[float] = []  # the clock of the last two packets, to tell a stray stamp
    now = None
    for packets, following in _pieces(chain(first, items), skipped):
        clock = [packet.microseconds for packet in packets]
        steps, repaired = _steps(earlier + clock + [packet.microseconds for packet in following])
        own = slice(len(earlier), len(earlier) + len(clock))
        stamps = (clock[0] if now is None else now) + np.cumsum(steps[own])
        yield _capture(format, packets, stamps, repaired[own], skipped)
        skipped.clear()
        earlier, now = clock[-2:], stamps[-1]


def _first_packets(items: Packets, skipped: Counter[str]) -> list[Packet]:
    packets: list[Packet] = []
    for item in items:
        if isinstance(item, Packet):
            packets.append(item)
        else:
            skipped[item] += 1
        refused = isinstance(item, Unreadable) and skipped[item] == FIRST_PIECE
        if refused or len(packets) == FIRST_PIECE:
            break
    _check_usable(packets, skipped)
    return packets


def _pieces(
    items: Iterable[Packet | str], skipped: Counter[str]
) -> Iterator[tuple[list[Packet], list[Packet]]]:
    """Yield each piece of a stream, and the packet that follows it, unless it is the last.

    The first kind of packet to fill a piece is followed. A card can change its antennas, so another
    kind from that sender takes over if it fills a first piece before the next piece is full.
    """
    waiting: dict[Kind, list[Packet]] = defaultdict(list)
    usual: Kind | None = None
    for item in items:
        if not isinstance(item, Packet):
            skipped[item] += 1
        elif usual and item.kind.sender != usual.sender:
            skipped[_difference(item.kind, usual)] += 1
        elif len(waiting[item.kind]) < (LATER_PIECE if item.kind == usual else FIRST_PIECE):
            waiting[item.kind].append(item)
        else:
            usual = item.kind
            yield _only(usual, chain(*waiting.values()), skipped), [item]
            waiting = defaultdict(list, {usual: [item]})
    usual = usual or max(waiting, key=lambda kind: len(waiting[kind]))
    yield _only(usual, chain(*waiting.values()), skipped), []


def _check_usable(packets: list[Packet], skipped: Counter[str]) -> None:
    for reason, count in skipped.most_common():
        if isinstance(reason, Unreadable) and count > len(packets):
            raise InputError(reason)
    if not packets:
        found = ", ".join(f"{count} {reason}" for reason, count in skipped.items())
        raise InputError(f"it holds no usable packet ({found or 'none at all'})")


def _check_damage(packets: list[Packet], skipped: Counter[str]) -> None:
    total = len(packets) + skipped.total()
    if skipped[DAMAGED] > max(2, MAX_DAMAGED_SHARE * total):
        raise InputError(f"{skipped[DAMAGED]} of {total} packets are damaged")


def _only(usual: Kind, packets: Iterable[Packet], skipped: Counter[str]) -> list[Packet]:
    """Return the packets of one kind. Others measure another channel."""
    kept = []
    for packet in packets:
        if packet.kind == usual:
            kept.append(packet)
        else:
            skipped[_difference(packet.kind, usual)] += 1
    return kept


def _difference(kind: Kind, usual: Kind) -> str:
    if kind.sender != usual.sender:
        return "other sender"
    if kind.shape != usual.shape:
        return "other antenna or subcarrier count"
    if kind.antennas != usual.antennas:
        return "other antennas"
    return "other encoding"


def _capture(
    format: str,
    packets: list[Packet],
    microseconds: np.ndarray,
    repaired: np.ndarray,
    skipped: Counter[str],
) -> Capture:
    values = _FORMATS[format].values([packet.csi for packet in packets])
    counts = Counter({OUT_OF_ORDER: int(repaired.sum())})
    for reason, count in skipped.items():
        # A few unreadable records among many packets are damage, not another firmware.
        counts[DAMAGED if isinstance(reason, Unreadable) else reason] += count
    name = format.removesuffix(" big-endian")
    if packets[0].kind.encoding == intel.WIDE:
        name = intel.WIDE
    return Capture.stamped(values, microseconds / 1e6, name, dict(+counts))


def _steps(clock: list[float] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the microseconds before each packet, and which steps were replaced by the usual one.

    A stray stamp or a reboot makes a step that no capture could have.
    """
    half = CLOCK_PERIOD_US // 2
    steps = (np.diff(np.array(clock, float), prepend=clock[0]) + half) % CLOCK_PERIOD_US - half
    wrong = (steps < 0) | (steps > MAX_STEP_US)
    wrong[:-1] |= (steps[1:] < 0) & (steps[:-1] > -steps[1:])  # the leap out to a stray stamp
    wrong[1:] |= (steps[:-1] < 0) & (steps[1:] > -steps[:-1])  # and back from one
    if wrong.any():
        steps[wrong] = np.median(steps[~wrong])
    return steps, wrong
