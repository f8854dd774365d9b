"""Read captures and compute features as earlier releases did, for their stored models."""

from typing import BinaryIO

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.steps import Features, step
from gesturelab.io.arrays import Array
from gesturelab.sensors.wifi.features import default
from gesturelab.sensors.wifi.formats import Packet, Packets, captures, esp32, nexmon, picoscenes
from gesturelab.sensors.wifi.formats.esp32_gain import Gain
from gesturelab.sensors.wifi.recording import Capture

GAIN_TOLERANCE_DB = 1.5


@step(version=1)
def extract(capture: Capture) -> Features:
    """Return the banks of format 1, each 3 variants × channels × 64 steps."""
    h = default.checked_channel(capture)
    series, speed = default.motion_series(h, np.abs(h))
    at = default.variants_of(*default.motion_window(speed))
    banks = default.rendered(series, h.reshape(len(h), -1), at)
    return {name: values.swapaxes(0, 1) for name, values in banks.items()}


def with_all_columns(array: Array, description: FileDescription) -> Array:
    """Keep a table whole, even if half of it holds phases."""
    return array


class _GuessedGain(Gain):
    """Takes any gap between a packet's power and its RSSI as a step, where no gain is logged."""

    def has_stepped(self, change_db: float, logged: tuple[str, ...]) -> bool:
        if logged:
            return super().has_stepped(change_db, logged)
        return abs(change_db) > GAIN_TOLERANCE_DB


def packets_as_in_0_3(format: str, file: BinaryIO) -> Packets:
    if format == "esp32":
        return esp32.packets_of(esp32.rows_in(file), _GuessedGain)
    return captures.packets_in(format, file)


def packets_as_in_0_2(format: str, file: BinaryIO) -> Packets:
    if format == "nexmon":  # every frame was taken to fill the capture's band
        return nexmon.packets(file, occupied=lambda csi: (0, len(csi)))
    if format == "esp32":
        return esp32.packets_of(map(_as_plain_row, esp32.rows_in(file)))
    if format == "picoscenes":
        return _PicoScenes().packets(file)
    packets = captures.packets_in(format, file)
    if format == "intel5300":
        return map(_as_20_mhz, packets)
    if format.startswith("atheros"):
        return map(_with_transmit_innermost, packets)
    return packets


def _as_plain_row(row: esp32.Row | str) -> esp32.Row | str:
    """Hide the RSSI, so that the gain is not undone, and read esp-radar's rows as any others."""
    if isinstance(row, str):
        return row
    return row._replace(columns=row.columns._replace(rssi=None, is_radar=False))


def _as_20_mhz(packet: Packet | str) -> Packet | str:
    if isinstance(packet, str):
        return packet
    return packet._replace(kind=packet.kind._replace(encoding=""))


def _with_transmit_innermost(packet: Packet | str) -> Packet | str:
    if isinstance(packet, str):
        return packet
    return packet._replace(csi=np.asarray(packet.csi).swapaxes(1, 2).reshape(packet.kind.shape))


class _PicoScenes(picoscenes.Decoder):
    def clock(self, segments: picoscenes.Segments) -> int:
        return picoscenes.BASIC_CLOCK.unpack_from(segments[b"RxSBasic"][1])[0]

    def ax_values(self, csi: np.ndarray) -> np.ndarray:
        return csi
