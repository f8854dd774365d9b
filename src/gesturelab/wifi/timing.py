"""The rate of packets that have time stamps."""

import numpy as np


def packet_rate(stamps: np.ndarray) -> float | None:
    """Packets a second, gaps aside. `stamps` are in seconds, and never decrease."""
    steps = np.diff(stamps)
    usual = steps[steps <= np.quantile(steps, 0.95)] if len(steps) else steps
    return float(1 / usual.mean()) if usual.any() else None
