"""Compute the default model's features: the hand's speed along its path, whatever its pace."""

import numpy as np
from scipy.ndimage import gaussian_filter, gaussian_filter1d, maximum_filter1d

from gesturelab.core.errors import InputError
from gesturelab.core.steps import Features, step
from gesturelab.core.timeline import sample_at, slope
from gesturelab.core.variants import in_half_precision, variants
from gesturelab.sensors.acoustic.features.doppler import (
    FRAME_S,
    SPEEDS,
    baseband,
    direct_of,
    doppler,
    doppler_of,
    one_sided,
)
from gesturelab.sensors.acoustic.recording import Clip

ADDED_NOISE = 0.5  # times the echo's mean power, over the baseband's 1 kHz
REFLECTED = 0.85  # the reflections' size, against the echo's
REVERBERATION_S = 0.06  # the longest delay of a reflection
SPECKLE = (3, 1)  # frames and speeds, over which noise is smoothed away
FLOOR = 3.0  # times the noise, below which there is no echo
IMAGE_SPEEDS = np.linspace(-2.7, 2.7, 17)  # times the pace
_BLUR = gaussian_filter1d(np.eye(len(SPEEDS), dtype=np.float32), 1, axis=0)
FINGERPRINT_STRIDE = 6  # milliseconds


@step(version=1)
def banks_with_reflections(clip: Clip) -> Features:
    """Return two banks of series, each channels × 3 copies × 2 variants × 64 steps.

    The second copy has noise near the tone, and the third a room's reflections. So a model that
    is trained in one quiet place meets some of both.
    """
    return banks_of_copies(clip, [with_noise(clip), _with_reflections(clip)], 2)


def banks_as_recorded(clip: Clip) -> Features:
    """Return the same two banks, with no further copy."""
    return banks_of_copies(clip, [], 2)


def with_noise(clip: Clip) -> np.ndarray:
    z, _ = clip.remembered(baseband, clip.tone())
    echo = np.abs(z - clip.remembered(direct_of, clip.tone()))[len(z) // 10 : len(z) - len(z) // 10]
    noise = np.random.default_rng(len(z)).standard_normal(2 * len(z)).view(complex)
    return z + noise * np.sqrt(ADDED_NOISE * np.mean(echo**2) / 2) * _is_sounding(z)


def _with_reflections(clip: Clip) -> np.ndarray:
    """Return the baseband with reflections of the hand's echo, from walls at random distances."""
    z, rate = clip.remembered(baseband, clip.tone())
    delays = np.linspace(0, 1, round(REVERBERATION_S * rate))
    gains = np.random.default_rng(len(z)).standard_normal(2 * len(delays)).view(complex)
    gains *= np.exp(-2 * delays)
    echo = z - clip.remembered(direct_of, clip.tone())
    reflections = np.convolve(echo, REFLECTED * gains / np.linalg.norm(gains))[: len(z)]
    return z + reflections * _is_sounding(z)


def _is_sounding(z: np.ndarray) -> np.ndarray:
    return np.abs(z) > 0.03 * np.abs(z).max()


def banks_of_copies(clip: Clip, basebands: list[np.ndarray], count: int) -> Features:
    """Return the banks of the clip and of these changed basebands, with `count` variants."""
    _, rate = clip.remembered(baseband, clip.tone())
    own = clip.remembered(doppler, clip.tone())
    copies = []
    for power, carrier, *_ in (own, *(doppler_of(z, rate, clip.tone()) for z in basebands)):
        power = gaussian_filter(power, SPECKLE)
        strokes = log_above(power - power[:, ::-1], FLOOR)
        copies.append(along_the_path(strokes, log_above(power, FLOOR + 1), carrier, count))
    return {
        name: np.array([copy[name] for copy in copies]).transpose(2, 0, 1, 3) for name in copies[0]
    }


def log_above(power: np.ndarray, floor: float) -> np.ndarray:
    return np.log(1 + np.maximum(power - floor, 0) / FLOOR)  # log1p takes five times as long


def along_the_path(
    strokes: np.ndarray, echo: np.ndarray, carrier: np.ndarray, count: int
) -> Features:
    """Return both banks, sampled along the hand's path.

    `strokes` and `echo` are frames × speeds: what is shifted one way only, and all of it.
    """
    weight, frames = strokes**2, np.arange(len(strokes))
    speed = weight @ np.abs(SPEEDS) / (weight.sum(axis=1) + 0.1 * weight.sum(axis=1).mean() + 1)
    travelled = np.cumsum(speed * (speed > 0.15 * speed.max()) + 1e-9)
    travelled /= travelled[-1]
    first, last = np.interp([0.02, 0.98], travelled, frames)
    first, last = first - 0.05 * (last - first), last + 0.05 * (last - first) + 1e-3
    # The axis is mostly distance, not time: people pause and hurry, but draw the same shape.
    axis = travelled + 0.3 * np.clip((frames - first) / (last - first), 0, 1) + 1e-6 * frames
    begin, end = np.interp([first, last], frames, axis)
    pace = np.sqrt((weight.sum(axis=0) @ SPEEDS**2 + 0.01) / (weight.sum() + 1))

    progress, jitter = variants(count)
    at = np.interp(begin + progress * (end - begin), axis, frames).T  # steps × variants
    paces = pace * np.exp(0.12 * jitter[:, 0])
    levels = sample_at(np.column_stack([carrier, np.log1p(weight.sum(axis=1))]), at)
    found = {
        "strokes": _channels(sample_at(strokes, at), paces, slope(at)),
        "echo": np.dstack([_channels(sample_at(echo, at), paces, slope(at)), levels]),
    }
    return {name: in_half_precision(values.transpose(1, 2, 0)) for name, values in found.items()}


def _channels(level: np.ndarray, paces: np.ndarray, frames_per_step: np.ndarray) -> np.ndarray:
    """Return an image of 17 speeds in units of each variant's pace, and the ridge through it.

    `level` is steps × variants × speeds, and the result steps × variants × channels.
    """
    weight = level**2
    sums = weight.sum(axis=2)
    total = sums + 0.05 * sums.mean(axis=0) + 1e-3
    speed, loudness = weight @ SPEEDS / total, np.sqrt(total / total.max(axis=0))
    position = np.cumsum(speed * frames_per_step, axis=0) * FRAME_S
    rows = np.interp(np.outer(paces, IMAGE_SPEEDS), SPEEDS, np.arange(len(SPEEDS)))
    image = (level.swapaxes(0, 1) @ sample_at(_BLUR, rows).swapaxes(1, 2)).swapaxes(0, 1)
    image /= image.max(axis=(0, 2), keepdims=True) + 0.1
    ridge = [speed, speed / paces, slope(speed) / paces, speed / paces * loudness, loudness]
    ridge += [position, position / (np.ptp(position, axis=0) + 1e-3)]
    return np.dstack([image, *ridge, *ridge])  # twice, to be drawn as often as the image


def motion(clip: Clip, tone_hz: float | None = None) -> np.ndarray:
    """Return the echo that is shifted one way, over a noise floor; NaN where the tone drops out."""
    found = clip.remembered(doppler, clip.tone(tone_hz))
    level = gaussian_filter1d(np.sqrt((one_sided(found.power) ** 2).sum(axis=1)), 3) + 0.5
    frames = np.arange(round(clip.seconds / FRAME_S))
    silent = np.isin(frames, (found.dropouts_s / FRAME_S).astype(int))
    level = sample_at(level, frames - found.start_s / FRAME_S)
    return np.where(maximum_filter1d(silent, 31), np.nan, level)


@step(version=1)
def series(clip: Clip) -> np.ndarray:
    """Return channels × 64 steps along the hand's path: the echo at 17 speeds, and its ridge."""
    return clip.remembered(banks_with_reflections)["echo"][:, 0, 0].astype(np.float32)


def fingerprint(clip: Clip) -> np.ndarray:
    """Return the echo and noise within about 100 Hz of the tone, in phase with it and across it."""
    try:
        tone_hz = clip.tone()
    except InputError:  # a tone below 15 kHz
        spectrum = np.abs(np.fft.rfft(clip.values[: round(clip.rate)], round(clip.rate)))
        tone_hz = float(spectrum[1000:].argmax() + 1000)
    z, direct = clip.remembered(baseband, tone_hz)[0], clip.remembered(direct_of, tone_hz)
    near = gaussian_filter1d(z, FINGERPRINT_STRIDE / 3) * np.exp(-1j * np.angle(direct))
    return np.c_[near.real, near.imag]
