"""Compute the paper's STFT, for the bins around the tone only (sec. 3.3)."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gesturelab.core.errors import InputError
from gesturelab.sensors.acoustic.recording import Clip
from gesturelab.sensors.acoustic.settings import Stft

BAND_HZ = 200
START_UP_S = 0.2


def spectrogram(clip: Clip, tone_hz: float, stft: Stft) -> tuple[np.ndarray, np.ndarray]:
    """Return frequencies, and magnitudes (frames × bins) within 200 Hz of the tone, from 0.2 s on.

    The window is Hann's, scaled as SciPy's "spectrum": a tone of amplitude 1 reads 0.5.
    """
    samples = clip.values[round(START_UP_S * clip.rate) :]
    if len(samples) < stft.window:
        raise InputError(f"after its first {START_UP_S} s it is shorter than acoustic.stft.window")
    hz = np.fft.rfftfreq(stft.length, 1 / clip.rate)
    bins = np.flatnonzero(np.abs(hz - tone_hz) <= max(BAND_HZ, hz[1] / 2))
    return hz[bins], _magnitudes(samples, bins / stft.length, stft.window, stft.hop)


def _magnitudes(x: np.ndarray, cycles: np.ndarray, window: int, hop: int) -> np.ndarray:
    """Return the STFT's magnitudes. Overlapping frames share the work on their hop-long blocks.

    Over one block, the windowed waves of all bins and all positions in a frame are mixtures of
    a few shapes. Each block is reduced to those, and frames are summed from them.
    """
    frames = (len(x) - window) // hop + 1
    shapes, mixtures = _factors(tuple(cycles), window, hop)
    blocks = len(mixtures) // shapes.shape[1]
    x = np.pad(x, (0, hop))[: (frames + blocks - 1) * hop]
    reduced = x.reshape(-1, hop) @ shapes
    rows = sliding_window_view(reduced.ravel(), len(mixtures))[:: shapes.shape[1]]
    out = np.empty((frames, len(cycles)), np.float32)
    for start in range(0, frames, 512):  # BLAS needs a copy of the overlapping rows: keep it small
        spectrum = np.ascontiguousarray(rows[start : start + 512]) @ mixtures
        np.abs(spectrum.view(np.complex64), out=out[start : start + 512])
    return out


@lru_cache(maxsize=8)
def _factors(cycles: tuple[float, ...], window: int, hop: int) -> tuple[np.ndarray, np.ndarray]:
    """Return shapes (hop × rank) and mixtures (blocks · rank × 2 bins), exact in float32."""
    n = np.arange(window)
    hann = (1 - np.cos(2 * np.pi * n / window)) / window
    waves = (hann[:, None] * np.exp(-2j * np.pi * np.outer(n, cycles))).view(float)
    pieces = np.pad(waves, ((0, -window % hop), (0, 0))).reshape(-1, hop, waves.shape[1])
    shapes, strength, _ = np.linalg.svd(np.concatenate(list(pieces), axis=1), full_matrices=False)
    shapes = shapes[:, strength > 1e-7 * strength[0]]
    mixtures = (shapes.T @ pieces).reshape(-1, waves.shape[1])
    return shapes.astype(np.float32), mixtures.astype(np.float32)
