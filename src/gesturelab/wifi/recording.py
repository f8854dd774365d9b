"""A capture of channel state information."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.base.sensor import ONSET_S, Layout, Layouts, Recording
from gesturelab.wifi.timing import packet_rate


@dataclass(frozen=True)
class Capture(Recording):
    """`values`: packets × subcarriers × receive × transmit antennas; complex, or amplitudes."""

    stamps: np.ndarray | None = field(default=None, kw_only=True)  # seconds, never decreasing

    flexible = ("transmit antennas", "packet rate")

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

    def onset(self) -> np.ndarray:
        return np.abs(self.values[self.times < ONSET_S]).mean(axis=0).T.ravel()

    def cut(self, start_s: float, end_s: float) -> Self:
        return self.rows(slice(*np.searchsorted(self.times, [start_s - 1e-9, end_s - 1e-9])))

    def rows(self, which: slice | np.ndarray) -> Self:
        stamps = None if self.stamps is None else self.stamps[which]
        return replace(super().rows(which), stamps=stamps)

    def followed_by(self, later: Self) -> Self:
        joined = super().followed_by(later)
        if self.stamps is None or later.stamps is None:
            return joined
        stamps = np.r_[self.stamps, later.stamps]
        return self.stamped(joined.values, stamps, self.format, dict(self.skipped))

    def adapted(self, seen: Layouts) -> Self:
        """Keep the transmit antennas that all captures have, and thin a much faster capture."""
        super().adapted(seen)
        transmit, rates = seen["transmit antennas"], seen["packet rate"]
        if self.values.shape[3] not in transmit:
            raise InputError(
                f"transmit antennas: {self.values.shape[3]} here, "
                f"but {transmit[-1]} in the training set"
            )
        if self.rate < rates[0] / 2:
            raise InputError(
                f"packet rate: {self.rate:.3g} Hz here, but {rates[0]:g} Hz in the training set"
            )
        capture = replace(self, values=self.values[..., : transmit[0]])
        if self.rate > 1.5 * rates[-1]:  # the paper's windows are counted in packets
            _, firsts = np.unique((self.times * rates[-1]).astype(int), return_index=True)
            capture = replace(capture.rows(firsts), rate_hz=rates[-1], stamps=self.times[firsts])
        return capture
