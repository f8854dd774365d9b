"""Find the motion interval of each series (sec. 3.2). Arrays are packets × series."""

import numpy as np
from scipy.interpolate import CubicSpline

from gesturelab.core.errors import InputError
from gesturelab.core.parallel import compiled
from gesturelab.sensors.wifi.settings import Interval

POINTS = 50


def deviation(x: np.ndarray, c: int, method: str) -> np.ndarray:
    """Return MAD (Eq. 5, 7) or MMAD (Eq. 6, 8) at the packets 2c to D-2c-1, counted from zero."""
    if len(x) < 4 * c + 2:
        raise InputError(f"its {len(x)} packets are too few for wifi.interval.c={c}: lower that")
    return _deviation(np.ascontiguousarray(x), c, c if method == "mmad" else 0)


@compiled(fastmath=True)
def _deviation(x: np.ndarray, c: int, shift: int) -> np.ndarray:
    out = np.zeros((len(x) - 4 * c, x.shape[1]))
    mean = np.empty(x.shape[1])
    for d in range(2 * c, len(x) - 2 * c):
        mean[:] = 0
        for i in range(d - c - shift, d + c - shift + 1):
            for s in range(len(mean)):
                mean[s] += x[i, s]
        mean /= 2 * c + 1
        for i in range(d - c + shift, d + c + shift + 1):
            for s in range(len(mean)):
                out[d - 2 * c, s] += abs(x[i, s] - mean[s])
    return out / (2 * c + 1)


def motion_interval(x: np.ndarray, settings: Interval) -> tuple[np.ndarray, np.ndarray]:
    """Return each series' first and last packet of motion: from a rise above T to a drop below."""
    curve = deviation(x, settings.c, settings.method)
    above = curve >= curve.min(axis=0) + settings.threshold * np.ptp(curve, axis=0)
    start = above.argmax(axis=0)
    if settings.end == "last":
        end = len(curve) - above[::-1].argmax(axis=0)
    else:
        dropped = ~above & (np.arange(len(curve))[:, None] > start)
        end = np.where(dropped.any(axis=0), dropped.argmax(axis=0), len(curve))
    return start + 2 * settings.c, end + 2 * settings.c


def spline_points(x: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return series × 50 evenly spaced values of each cubic spline, from `start` to `end`."""
    coefficients = CubicSpline(np.arange(len(x)), x).c
    at = np.linspace(start, end, POINTS)
    piece = np.minimum(at.astype(int), len(x) - 2)
    a, b, c, d = coefficients[:, piece, np.arange(x.shape[1])]
    t = at - piece
    return (((a * t + b) * t + c) * t + d).T
