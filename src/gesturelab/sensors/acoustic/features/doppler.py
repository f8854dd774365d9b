"""Measure the echo's power by speed and time, with the direct tone taken out."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import gaussian_filter

from gesturelab.core.errors import InputError
from gesturelab.core.timeline import quantile
from gesturelab.sensors.acoustic.recording import Clip

SOUND_M_S = 343.0
SPEEDS = np.linspace(-1.4, 1.4, 81)  # m/s toward the device
FRAME_S, WINDOW_S = 0.01, 0.128
LONGEST_DROPOUT_S = 0.3
MOST_SILENT_START, MOST_SILENT_END = 0.5, 0.25  # shares of a clip; people start the tone late


class Doppler(NamedTuple):
    power: np.ndarray  # frames × SPEEDS, in multiples of the noise floor
    carrier: np.ndarray  # frames: the log of the tone's amplitude over its median
    start_s: float  # of the first frame, in the clip
    dropouts_s: np.ndarray  # when the tone is silent


def baseband(clip: Clip, tone_hz: float) -> tuple[np.ndarray, float]:
    """Return the clip mixed down by its tone, and its rate of about 1 kHz."""
    step, span = round(clip.rate / 1000), 8
    n = np.arange(span * step)
    lowpass = np.sinc((n - n.mean()) / step) * np.blackman(len(n)) / step
    turn = 2 * np.pi * tone_hz / clip.rate
    taps = (lowpass * np.exp(-1j * turn * n)).astype(np.complex64).view(np.float32)
    if len(clip.values) < len(n):
        return np.zeros(1, complex), clip.rate / step
    frames = np.ascontiguousarray(sliding_window_view(clip.values, len(n))[::step])
    mixed = (frames @ taps.reshape(-1, 2)).view(np.complex64)[:, 0]
    return mixed * np.exp(-1j * turn * step * np.arange(len(mixed))), clip.rate / step


def check_tone_lasts(clip: Clip, tone_hz: float) -> None:
    """Refuse a clip whose tone stops. It shows no gesture, but a model would name one anyway."""
    z, rate = clip.remembered(baseband, tone_hz)
    sounding = np.flatnonzero(_is_loud(z)) / rate
    edges = np.r_[0, sounding, len(z) / rate]
    silences = np.diff(edges)
    allowed = np.full(len(silences), LONGEST_DROPOUT_S)
    allowed[0] = max(LONGEST_DROPOUT_S, MOST_SILENT_START * clip.seconds)
    allowed[-1] = max(LONGEST_DROPOUT_S, MOST_SILENT_END * clip.seconds)
    if (silences > allowed).any():
        start = np.argmax(silences > allowed)
        what = "starts only" if start == 0 else "stops"
        raise InputError(
            f"the tone {what} at about {edges[max(start, 1)]:.1f} s of {clip.seconds:.1f} s: "
            "record it again, or cut it with start_s and end_s in the manifest"
        )


def direct_tone(z: np.ndarray, rate: float) -> np.ndarray:
    """Return the part of a baseband that is slower than about 6 Hz."""
    sigma = 0.03 * rate
    reach = int(4 * sigma + 0.5)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    padded = np.pad(z, reach, "symmetric")
    size = fft.next_fast_len(len(padded))
    smooth = fft.ifft(fft.fft(padded, size) * fft.fft(kernel / kernel.sum(), size))
    return smooth[2 * reach : len(padded)]


def direct_of(clip: Clip, tone_hz: float) -> np.ndarray:
    return direct_tone(*clip.remembered(baseband, tone_hz))


def _is_loud(z: np.ndarray) -> np.ndarray:
    size = np.abs(z)
    return size > 0.03 * quantile(size, 0.9)


def doppler(clip: Clip, tone_hz: float) -> Doppler:
    return doppler_of(*clip.remembered(baseband, tone_hz), tone_hz)


def doppler_of(z: np.ndarray, rate: float, tone_hz: float) -> Doppler:
    """Compute the echo's power from a clip's baseband."""
    # Silence before the tone starts, or after it ends, would make a step that looks like motion.
    loud = _is_loud(z)
    sounding = np.flatnonzero(loud)
    window, hop, settle = round(WINDOW_S * rate), round(FRAME_S * rate), round(0.02 * rate)
    if len(sounding) < window + 2 * settle:
        raise InputError(f"its tone lasts under {WINDOW_S + 0.04:.2f} s: too short for a gesture")
    z = z[sounding[0] + settle : sounding[-1] - settle]
    direct = direct_tone(z, rate)
    echo = np.pad((z - direct).astype(np.complex64), window // 2)
    frames = np.ascontiguousarray(sliding_window_view(echo, window)[::hop])
    power = np.abs(frames @ _waves(window, rate, tone_hz)) ** 2
    noise = quantile(power[:, len(SPEEDS) :], 0.5)[:, None]
    floor = np.maximum(quantile(power.ravel(), 0.5), 0.7 * noise)
    floor = floor + 1e-9 * float(quantile(np.abs(direct), 0.5)) ** 2
    level = np.log(np.abs(direct[np.minimum(np.arange(len(power)) * hop, len(z) - 1)]) + 1e-12)
    smooth = gaussian_filter(power[:, : len(SPEEDS)] / (floor + 1e-30), (1.5, 0.7))
    return Doppler(
        smooth,
        level - quantile(level, 0.5),
        (sounding[0] + settle) / rate,
        np.flatnonzero(~loud) / rate,
    )


@lru_cache(maxsize=4)
def _waves(window: int, rate: float, tone_hz: float) -> np.ndarray:
    """Return the windowed wave of each speed, as window × speeds.

    Those beyond the fastest hand measure the noise, which music changes.
    """
    speeds = np.r_[SPEEDS, np.linspace(1.5, 3, 20), np.linspace(-3, -1.5, 20)]
    shifts = 2 * speeds * tone_hz / SOUND_M_S
    turns = np.outer(np.arange(window), shifts / rate).astype(np.float32) * np.float32(2 * np.pi)
    return np.hanning(window).astype(np.float32)[:, None] * (np.cos(turns) - 1j * np.sin(turns))


def one_sided(power: np.ndarray) -> np.ndarray:
    """Return log power that has no twin at the opposite speed.

    A hand shifts the tone one way. Clicks and changes of gain spread it both ways alike.
    """
    return np.log1p(np.maximum(power - power[:, ::-1] - 3, 0) / 3)
