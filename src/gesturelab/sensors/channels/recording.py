"""Numbers over time, whatever they measure."""

from dataclasses import dataclass

import numpy as np

from gesturelab.core.defaults import seeded_motion
from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.recording import Layout, Recording


@dataclass(frozen=True)
class Channels(Recording):
    """`values`: evenly spaced rows × channels, in any units. NaN is a value that is missing."""

    @property
    def bridged(self) -> np.ndarray:
        """Return the values, with each channel's gaps interpolated."""
        is_known = np.isfinite(self.values)
        if is_known.all():
            return self.values
        if not is_known.any():
            raise InputError("it holds no measurements")
        values, rows = np.zeros_like(self.values), np.arange(len(self.values))
        for i in np.flatnonzero(is_known.any(axis=0)):
            known = is_known[:, i]
            values[:, i] = np.interp(rows, rows[known], self.values[known, i])
        return values

    def health(self) -> dict[str, str]:
        return super().health() | {"channels": str(self.values.shape[1])}


def synthetic(layout: Layout, seconds: float, description: FileDescription) -> Channels:
    rate = description.rate_hz or 1
    return Channels(seeded_motion(round(seconds * rate), layout["channels"]), rate)
