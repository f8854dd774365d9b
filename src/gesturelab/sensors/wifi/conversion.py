"""Suit a capture to a training set with fewer antennas or fewer packets."""

from dataclasses import replace
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.recording import Layout, Layouts
from gesturelab.sensors.wifi.recording import Capture

FLEXIBLE = ("transmit antennas", "packet rate")
SLOWEST, FASTEST = 0.5, 1.5  # times the training set's rates


def conversion(layout: Layout, seen: Layouts) -> dict[str, Any]:
    """Keep the transmit antennas that all captures have, and thin a much faster capture."""
    transmit, fewest = layout["transmit antennas"], seen["transmit antennas"][0]
    rate, rates = layout["packet rate"], seen["packet rate"]
    if transmit < fewest:
        raise InputError(
            f"transmit antennas: {transmit} here, but {fewest} in the training set. "
            "Train a model on captures like this one"
        )
    if rate < SLOWEST * rates[0]:
        raise InputError(
            f"packet rate: {rate:g} Hz here, but {rates[0]:g} Hz in the training set. "
            "Send packets at that rate, or train at this one"
        )
    changes = {}
    if transmit > fewest:
        changes["transmit"] = fewest
    if rate > FASTEST * rates[-1]:  # the paper's windows are counted in packets
        changes["rate_hz"] = rates[-1]
    return changes


def convert(capture: Capture, transmit: int | None = None, rate_hz: float | None = None) -> Capture:
    capture = replace(capture, values=capture.values[..., :transmit])
    if rate_hz is None:
        return capture
    _, firsts = np.unique((capture.times * rate_hz).astype(int), return_index=True)
    return replace(capture.rows(firsts), rate_hz=rate_hz, stamps=capture.times[firsts])
