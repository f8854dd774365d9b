"""Remove the card's own faults from the channel, and put it on an even time grid."""

import math

import numpy as np

from gesturelab.core.parallel import compiled
from gesturelab.estimators.filters import hampel
from gesturelab.sensors.wifi.formats.intel import SUBCARRIERS, WIDE
from gesturelab.sensors.wifi.recording import Capture

RATE_HZ = 50
MAX_SUBCARRIERS = 64  # neighbours are nearly equal, so more are thinned


def clean_channel(capture: Capture) -> np.ndarray:
    """Return steps at 50 Hz × subcarriers × links, with unit power per packet.

    Phase is kept where several antennas share a clock. With one antenna, the clock's drift cannot
    be told from motion, and the result is real.
    """
    thinned = capture.values[:, :: math.ceil(capture.values.shape[1] / MAX_SUBCARRIERS)]
    thinned = np.abs(thinned) if thinned[0, 0].size == 1 else thinned
    # NumPy is far faster with the short axes first.
    h = thinned.transpose(2, 3, 0, 1).astype("c8" if np.iscomplexobj(thinned) else "f4", "C")
    power = np.vecdot(h, h).real.mean(axis=(0, 1)) / h.shape[3]
    h *= (1 / np.sqrt(np.maximum(power, 1e-30)))[:, None]  # gain control scales whole packets
    if np.iscomplexobj(h):
        h = without_clock_phase(without_quarter_turns(h), _positions(h.shape[3], capture.format))
        at_rest = h.mean(axis=2, keepdims=True)
        h *= _turned_back(np.angle(at_rest))  # a link's phase at rest is arbitrary
    h = np.ascontiguousarray(h.reshape(-1, *h.shape[2:]).transpose(1, 2, 0))
    parts = hampel(h.view(np.float32), max(1, round(0.02 * capture.rate)), 0)  # a running median
    return _on_the_grid(parts, capture).view(h.dtype)


def _positions(subcarriers: int, format: str) -> np.ndarray:
    """Return the subcarriers' frequencies in usual steps.

    Only those of an Intel 5300 at 20 MHz are uneven.
    """
    is_uneven = subcarriers == len(SUBCARRIERS) and format != WIDE
    return SUBCARRIERS / 2 if is_uneven else np.arange(subcarriers)


def without_quarter_turns(h: np.ndarray) -> np.ndarray:
    """Undo the jumps by multiples of π/2 that each receive chain makes between packets.

    Here and below, `h` is receive × transmit × packets × subcarriers.
    """
    chains = h.reshape(len(h), -1)
    ratio = (h * h[np.vecdot(chains, chains).real.argmax()].conj()).sum(axis=1)
    steps = np.angle(np.vecdot(ratio[:, :-1], ratio[:, 1:]))
    turns = np.zeros((len(h), h.shape[2]), int)
    turns[:, 1:] = np.cumsum(np.round(steps / (np.pi / 2)).astype(int), axis=1) % 4
    return h * np.array([1, -1j, -1, 1j], np.complex64)[turns][:, None, :, None]


def without_clock_phase(h: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Remove each packet's phase offset and slope over subcarriers, which all links share."""
    index = positions.astype(np.float32)
    index -= index.mean()
    neighbours = np.diff(index) == 1
    links = h.reshape(-1, *h.shape[2:])
    reference = links[:, :1]
    for _ in range(2):  # against the first packet, then against the mean that this gives
        c = (links * reference.conj()).sum(axis=0)
        slope = np.angle(np.vecdot(c[:, :-1] * neighbours, c[:, 1:]))[:, None]
        c *= _turned_back(slope * index)
        offset = np.angle(c.sum(axis=1, keepdims=True))
        rest, weight = np.angle(c * _turned_back(offset)), np.abs(c)
        slope += ((weight * rest) @ index / (weight @ index**2 + 1e-12))[:, None]
        links = links * _turned_back(offset + slope * index)
        reference = links.mean(axis=1, keepdims=True)
    return links.reshape(h.shape)


def _turned_back(angles: np.ndarray) -> np.ndarray:
    """Return exp(-i·angles). NumPy's complex exponential is ten times slower."""
    phasors = np.empty(angles.shape, np.complex64)
    phasors.real, phasors.imag = np.cos(angles), -np.sin(angles)
    return phasors


def _on_the_grid(parts: np.ndarray, capture: Capture) -> np.ndarray:
    """Interpolate at a multiple of 50 Hz, so that no packet is passed over, and then smooth."""
    fine = max(2, int(capture.rate // RATE_HZ))
    grid = np.arange(0, capture.times[-1] + 1e-9, 1 / (RATE_HZ * fine))
    places = np.interp(grid, capture.times, np.arange(len(parts)))
    weights = np.exp(-0.5 * (np.arange(-4 * fine, 4 * fine + 1) / fine) ** 2)
    rows = _weighted_rows(parts.reshape(len(parts), -1), places, weights / weights.sum(), fine)
    return rows.reshape(-1, *parts.shape[1:])


@compiled(fastmath=True)
def _weighted_rows(x: np.ndarray, places: np.ndarray, weights: np.ndarray, hop: int) -> np.ndarray:
    """Return a weighted sum around each `hop`-th of the fractional rows `places`. Ends are held."""
    out = np.zeros(((len(places) + hop - 1) // hop, x.shape[1]), np.float32)
    for row in range(len(out)):
        for tap in range(len(weights)):
            place = places[min(max(row * hop + tap - len(weights) // 2, 0), len(places) - 1)]
            before, after = x[int(place)], x[min(int(place) + 1, len(x) - 1)]
            late = np.float32(weights[tap] * (place % 1))
            early = np.float32(weights[tap]) - late
            for column in range(x.shape[1]):
                out[row, column] += early * before[column] + late * after[column]
    return out
