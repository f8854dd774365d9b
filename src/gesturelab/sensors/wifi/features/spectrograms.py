"""Compute Doppler spectrograms of a channel's main components."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gesturelab.core.timeline import smoothed
from gesturelab.sensors.wifi.features.channel import RATE_HZ

STATIC_S = 0.15  # of the Gaussian that finds what is too slow to be a hand
COMPONENTS = 8
WINDOW = 25  # steps: half a second
SHIFTS_HZ = np.array([0.7, 1.4, 2.1, 3, 4, 5, 6.5, 8, 10, 12])


def spectrogram(channel: np.ndarray) -> np.ndarray:
    """Return the power, steps × shifts, of steps × series.

    A complex channel has shifts of both signs.
    """
    moving = channel - smoothed(channel, STATIC_S * RATE_HZ)
    main = _main_components(moving).T
    components = np.zeros((len(main), len(channel) + WINDOW - 1), np.complex64)
    components[:, WINDOW // 2 : WINDOW // 2 + len(channel)] = main
    frames = sliding_window_view(components, WINDOW, axis=1).reshape(-1, WINDOW)
    power = np.square(np.abs(frames @ _waves(np.iscomplexobj(channel))))
    return power.reshape(len(main), len(channel), -1).sum(axis=0)


@cache
def _waves(is_signed: bool) -> np.ndarray:
    """Return the windowed wave of each shift, as window × shifts."""
    shifts = np.r_[-SHIFTS_HZ[::-1], SHIFTS_HZ] if is_signed else SHIFTS_HZ
    waves = np.exp(-2j * np.pi * np.outer(np.arange(WINDOW), shifts) / RATE_HZ)
    return (np.hanning(WINDOW + 2)[1:-1, None] * waves).astype(np.complex64)


def _main_components(series: np.ndarray) -> np.ndarray:
    """Return steps × components, by two rounds of subspace iteration from evenly spaced series."""
    if series.shape[1] <= COMPONENTS:
        return series
    components = series[:, np.linspace(0, series.shape[1] - 1, COMPONENTS + 2).astype(int)[1:-1]]
    for _ in range(2):
        axes = np.linalg.qr(series.conj().T @ components)[0]
        components = series @ axes
    return components


def shares(power: np.ndarray) -> np.ndarray:
    """Return each shift's share of its moment's power. Quiet moments are kept near zero."""
    total = power.sum(axis=1, keepdims=True)
    return power / (total + 0.1 * total.mean() + 1e-20)
