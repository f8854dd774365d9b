"""Time stamps in seconds, from a column of any unit."""

import re
from typing import TYPE_CHECKING

import numpy as np

from gesturelab.core.description import FileDescription

if TYPE_CHECKING:
    from collections.abc import Sequence

CLOCK_NAME = re.compile(
    r"t|ts|t[_ (\[].*|.*time.*|.*stamp.*|date|.*ticks?|.*sec(ond)?s?|ms|us|zeit.*", re.IGNORECASE
)
TICKS_PER_S = {"s": 1.0, "ms": 1e3, "us": 1e6, "100ns": 1e7, "ns": 1e9}
_UNIT_NAMES = {
    "ms": r"ms|msec|millis\w*",
    "us": r"us|µs|usec|micros\w*",
    "ns": r"ns|nsec|nanos\w*",
    "100ns": r"100ns",
    "s": r"s|sec|secs|seconds?",
}
SLOWEST_HZ = 2.0  # of any sensor. The units are 1,000 apart, so this tells them apart.
MOST_MISSING = 0.1  # as a share of a clock's cells
KINECT_TICKS = 1e7 / 30  # between two frames of a Kinect v2
DOT_NET_TICKS = (1e17, 1e18)  # Windows' and .NET's clocks today, in ticks of 100 ns


def clock_unit(name: str, ticks: np.ndarray, description: FileDescription) -> str | None:
    """The declared unit, or else that of the column's name, or else the one that its steps show.

    None if the column is of no use as a clock: it counts rows, is too coarse, or runs backward.
    """
    if description.time_unit:
        return description.time_unit
    ticks = with_gaps_filled(ticks)
    steps = np.diff(ticks)
    if len(steps) == 0 or not np.isfinite(ticks).all() or (steps < 0).any() or not steps.any():
        return None
    usual = float(np.median(steps[steps > 0]))
    words = re.findall(r"[\wµ]+", re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower())
    for unit, spellings in _UNIT_NAMES.items():
        if any(re.fullmatch(spellings, word) for word in words):
            return unit if usual / TICKS_PER_S[unit] < 1 / SLOWEST_HZ or steps.all() else None
    if set(steps) <= {0, 1}:
        return None
    if _is_100_ns(name, ticks[0], usual, description.rate_hz):
        return "100ns"
    return next(
        (unit for unit in ("s", "ms", "us", "ns") if usual / TICKS_PER_S[unit] < 1 / SLOWEST_HZ),
        None,
    )


def with_gaps_filled(ticks: np.ndarray) -> np.ndarray:
    """A few missing times lie evenly between their neighbours."""
    known = np.flatnonzero(np.isfinite(ticks))
    if len(known) == len(ticks) or len(known) < (1 - MOST_MISSING) * len(ticks):
        return ticks
    from scipy.interpolate import make_interp_spline

    return make_interp_spline(known, ticks[known], k=1)(np.arange(len(ticks)))


def _is_100_ns(name: str, first: float, step: float, rate_hz: float | None) -> bool:
    """Steps alone would pass for microseconds at a tenth of the rate."""
    if not 1e4 < step < TICKS_PER_S["100ns"] / SLOWEST_HZ:
        return False
    is_named = re.search("tick|relativetime", name.lower().replace("_", "")) and step > 5e4
    fits_rate = rate_hz is not None and 0.7 < step * rate_hz / TICKS_PER_S["100ns"] < 1.4
    is_kinect = abs(step / KINECT_TICKS - 1) < 0.03
    return bool(is_named or fits_rate or is_kinect or DOT_NET_TICKS[0] < first < DOT_NET_TICKS[1])


def seconds_of_dates(cells: "Sequence[str]") -> np.ndarray | None:
    """Since 1970 or since midnight, if the cells are dates with times, or times of day."""
    import pandas as pd

    text = pd.Series(cells, dtype=str).str.strip().str.replace(",", ".")
    if not text.str.contains(r"\d:\d\d").all():
        return None
    stamps = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    if stamps.notna().all():
        return (stamps - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    # Whether the day or the month comes first does not matter to the time of day.
    parts = text.str.extract(r"(?:(\d+):)?(\d\d?):(\d\d(?:[.:]\d+)?)")
    seconds = parts[2].str.replace(":", ".").astype(float)
    of_day = parts[0].astype(float).fillna(0) * 3600 + parts[1].astype(float) * 60 + seconds
    return np.unwrap(of_day.to_numpy(), period=12 * 3600)
