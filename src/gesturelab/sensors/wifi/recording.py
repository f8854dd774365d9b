"""A capture of channel state information."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from gesturelab.core.defaults import seeded_motion
from gesturelab.core.description import FileDescription
from gesturelab.core.recording import ONSET_S, Layout, Layouts, Quality, Recording
from gesturelab.sensors.wifi.timing import packet_rate

GAP_STEPS = 1.5  # usual steps, from which a step has lost a packet


@dataclass(frozen=True)
class Capture(Recording):
    """`values`: packets × subcarriers × receive × transmit antennas; complex, or amplitudes."""

    stamps: np.ndarray | None = field(default=None, kw_only=True)  # seconds, never decreasing

    @classmethod
    def stamped(cls, values: np.ndarray, stamps: np.ndarray, format: str, skipped: dict) -> Self:
        """A capture whose rate is that of its stamps, gaps aside."""
        return cls(values, packet_rate(stamps), format, skipped, stamps=stamps)

    @property
    def times(self) -> np.ndarray:
        """Seconds since the first packet."""
        if self.stamps is None:
            return np.arange(len(self.values)) / self.rate
        return self.stamps - self.stamps[0]

    @property
    def seconds(self) -> float:
        return float(self.times[-1] + 1 / self.rate)

    @property
    def amplitude(self) -> np.ndarray:
        """Packets × links × subcarriers."""
        packets, subcarriers = self.values.shape[:2]
        return np.abs(self.values).reshape(packets, subcarriers, -1).swapaxes(1, 2)

    @property
    def layout(self) -> Layout:
        _, subcarriers, receive, transmit = self.values.shape
        return {
            "subcarriers": subcarriers,
            "receive antennas": receive,
            "transmit antennas": transmit,
            "values": "complex" if np.iscomplexobj(self.values) else "amplitudes",
            "packet rate": float(f"{self.rate:.2g}"),
        }

    @property
    def clock(self) -> np.ndarray | None:
        return self.stamps

    def delayed(self, seconds: float) -> Self:
        return self if self.stamps is None else replace(self, stamps=self.stamps + seconds)

    def with_values(self, values: np.ndarray, rate_hz: float | None) -> Self:
        """A packet that is not finite is lost, and the others keep their times."""
        kept = np.flatnonzero(np.isfinite(values).all(axis=(1, 2, 3)))
        stamps = kept / rate_hz if rate_hz else None
        return replace(self, values=values[kept], rate_hz=rate_hz, stamps=stamps, skipped={})

    def as_lost(self) -> Self:
        return self.rows(slice(0))

    def slowed(self, factor: float) -> Self:
        return replace(self, rate_hz=self.rate / factor, stamps=self.times * factor)

    def onset(self) -> np.ndarray:
        return np.abs(self.values[self.times < ONSET_S]).mean(axis=0).T.ravel()

    def quality(self) -> Quality:
        steps = np.diff(self.times)
        if not steps.any():
            return Quality(self.rate, 0)
        usual = float(np.median(steps[steps > 0]))
        gaps = steps[steps > GAP_STEPS * usual]
        return Quality(1 / usual, float((gaps - usual).sum() / steps.sum()))

    def health(self) -> dict[str, str]:
        rate, lost = len(self.values) / self.seconds, self.quality().lost
        return {"packet rate": f"{rate:.0f} Hz", "lost": f"{lost:.0%}"}

    def traits(self) -> dict[str, np.ndarray]:
        level = np.log(self.amplitude.mean(axis=0) + 0.05 * self.amplitude.mean())
        links = level.mean(axis=1, keepdims=True)
        return {
            "the antennas' strengths": (links - links.mean()).ravel(),
            "the subcarriers' strengths": (level - links).ravel(),
        }

    def cut(self, start_s: float, end_s: float) -> Self:
        if len(self.values) == 0:
            return self
        return self.rows(slice(*np.searchsorted(self.times, [start_s - 1e-9, end_s - 1e-9])))

    def rows(self, which: slice | np.ndarray) -> Self:
        stamps = None if self.stamps is None else self.stamps[which]
        return replace(super().rows(which), stamps=stamps)

    def followed_by(self, later: Self) -> Self:
        """Where the antennas change, the past keeps its times and holds the first new packet."""
        if self.values.shape[1:] != later.values.shape[1:]:
            held = later.values[:1].repeat(len(self.values), axis=0)
            return replace(self, values=held).followed_by(later)
        joined = super().followed_by(later)
        if self.stamps is None or later.stamps is None:
            return joined
        stamps = np.r_[self.stamps, later.stamps]
        return self.stamped(joined.values, stamps, self.format, dict(self.skipped))

    def followed_by_all(self, pieces: Sequence[Self]) -> Self:
        """A stream may come a packet at a time, and each join would find the rate anew."""
        stamps = [piece.stamps for piece in pieces if piece.stamps is not None]
        shapes = {piece.values.shape[1:] for piece in pieces}
        if len(stamps) < len(pieces) or len(shapes) != 1:
            return super().followed_by_all(pieces)
        values = np.concatenate([piece.values for piece in pieces])
        return self.followed_by(replace(pieces[0], values=values, stamps=np.concatenate(stamps)))


def is_one_frame(shape: tuple[int, ...], layouts: Layouts) -> bool:
    """An array is one packet if each of its rows is too small to be a packet."""
    keys = ("subcarriers", "receive antennas", "transmit antennas")
    return math.prod(shape[1:]) < math.prod(layouts[key][0] for key in keys)


def synthetic(layout: Layout, seconds: float, description: FileDescription) -> Capture:
    rate = layout["packet rate"]
    shape = (layout["subcarriers"], layout["receive antennas"], layout["transmit antennas"])
    values = seeded_motion(round(seconds * rate), *shape)
    is_complex = layout["values"] == "complex"
    return Capture((values * np.exp(3j * values)).astype("c8") if is_complex else values, rate)
