"""The channel without the card's own faults, on an even time grid."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gesturelab.core.timeline import sample_at
from gesturelab.sensors.wifi.filters import hampel
from gesturelab.sensors.wifi.formats.intel import SUBCARRIERS
from gesturelab.sensors.wifi.recording import Capture

RATE_HZ = 50
MAX_SUBCARRIERS = 64  # neighbours are nearly equal, so more are thinned


def clean_channel(capture: Capture) -> np.ndarray:
    """Steps at 50 Hz × subcarriers × links, with unit power per packet.

    Phase is kept where several antennas share a clock. With one antenna, the clock's drift cannot
    be told from motion, and the result is real.
    """
    h = capture.values[:, :: -(-capture.values.shape[1] // MAX_SUBCARRIERS)]
    if h[0, 0].size == 1:
        h = np.abs(h)
    power = (np.abs(h) ** 2).mean(axis=(1, 2, 3), keepdims=True)
    h = h / np.sqrt(np.maximum(power, 1e-30))  # gain control scales whole packets
    if np.iscomplexobj(h):
        h = without_clock_phase(without_quarter_turns(h))
        h = h * np.exp(-1j * np.angle(h.mean(axis=0)))  # a link's phase at rest is arbitrary
    h = np.ascontiguousarray(h.reshape(*h.shape[:2], -1))
    parts = hampel(h.view(np.float32), max(1, round(0.02 * capture.rate)), 0)  # a running median
    fine = max(2, int(capture.rate // RATE_HZ))  # oversample, so that no packet is passed over
    grid = np.arange(0, capture.times[-1] + 1e-9, 1 / (RATE_HZ * fine))
    parts = sample_at(parts, np.interp(grid, capture.times, np.arange(len(h))))
    parts = gaussian_filter1d(parts, fine, axis=0, mode="nearest")[::fine]
    return np.ascontiguousarray(parts).view(h.dtype)


def without_quarter_turns(h: np.ndarray) -> np.ndarray:
    """Undo the jumps by multiples of π/2 that each receive chain makes between packets."""
    strongest = (np.abs(h) ** 2).mean(axis=(0, 1, 3)).argmax()
    ratio = (h * h[:, :, strongest, None].conj()).sum(axis=3)
    steps = np.angle((ratio[1:] * ratio[:-1].conj()).sum(axis=1))
    turns = np.cumsum(np.round(steps / (np.pi / 2)).astype(int), axis=0) % 4
    undo = np.array([1, -1j, -1, 1j], np.complex64)[np.pad(turns, ((1, 0), (0, 0)))]
    return h * undo[:, None, :, None]


def without_clock_phase(h: np.ndarray) -> np.ndarray:
    """Remove each packet's phase offset and slope over subcarriers, which all links share."""
    index = (SUBCARRIERS / 2 if h.shape[1] == 30 else np.arange(h.shape[1])).astype(np.float32)
    index -= index.mean()
    neighbours = np.diff(index) == 1
    reference = h[0]
    for _ in range(2):  # against the first packet, then against the mean that this gives
        c = (h * reference.conj()).sum(axis=(2, 3))
        slope = np.angle((c[:, 1:] * c[:, :-1].conj())[:, neighbours].sum(axis=1))[:, None]
        c *= np.exp(-1j * slope * index)
        offset = np.angle(c.sum(axis=1, keepdims=True))
        rest, weight = np.angle(c * np.exp(-1j * offset)), np.abs(c)
        leverage = (weight * index**2).sum(axis=1, keepdims=True) + 1e-12
        slope += (weight * rest * index).sum(axis=1, keepdims=True) / leverage
        h = h * np.exp(-1j * (offset + slope * index))[..., None, None]
        reference = h.mean(axis=0)
    return h
