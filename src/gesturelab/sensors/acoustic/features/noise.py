"""Make clips harder on purpose: add noise at a stated level, and pad them to one length."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError, error_context
from gesturelab.core.files import file_digest
from gesturelab.sensors.acoustic.features.doppler import check_tone_lasts
from gesturelab.sensors.acoustic.formats import readers
from gesturelab.sensors.acoustic.recording import Clip

HISS_HZ = 500
EDGE_S = 0.05  # of a clip, whose tone and noise its padding continues


@lru_cache(maxsize=2)
def music(rate_hz: float) -> np.ndarray:
    """Synthesise half a minute of music: plucked notes, and a hi-hat that reaches the tone."""
    rng = np.random.default_rng(0)
    t = np.arange(round(rate_hz / 4)) / rate_hz
    beats = []
    for _ in range(120):
        pitch = 220 * 2 ** (rng.choice([0, 3, 5, 7, 10, 12, 15, 19]) / 12)
        harmonics = np.arange(1, min(13, int(rate_hz / 2 / pitch)))[:, None]
        note = (np.sin(2 * np.pi * pitch * harmonics * t) / harmonics).sum(axis=0) * np.exp(-6 * t)
        hat = rng.uniform(0, 0.3) * rng.standard_normal(len(t)) * np.exp(-60 * t)
        beats.append((note + hat) * np.minimum(1, np.minimum(t, t[::-1]) * 200))
    return np.concatenate(beats).astype(np.float32)


@lru_cache(maxsize=2)
def _noise_file(path: Path, _digest: str, rate_hz: float) -> np.ndarray:
    with error_context(f"acoustic.noise.file={path}"):
        noise = readers.read(path).at_rate(rate_hz).values
        if not noise.any():
            raise InputError("it is silent")
    return noise


def mixed(
    samples: np.ndarray, noise: np.ndarray, snr_db: float, rng: np.random.Generator
) -> np.ndarray:
    """Add a random stretch of `noise`, looped, whose whole-band power is `snr_db` below."""
    stretch = noise.take(np.arange(len(samples)) + rng.integers(len(noise)), mode="wrap")
    power = np.mean(stretch**2) or np.mean(noise**2)
    gain = np.sqrt(np.mean(samples**2) / power / 10 ** (snr_db / 10))
    return (samples + gain * stretch).astype(np.float32)


def stillness(edge: np.ndarray, count: int, turn: float, rng: np.random.Generator) -> np.ndarray:
    """Continue `edge` with its tone of `turn` radians a sample, and its noise near the tone."""
    n, taper = np.arange(len(edge)), np.hanning(len(edge))
    phasor = 2 * (edge * taper) @ np.exp(-1j * turn * n) / taper.sum()
    power = np.abs(np.fft.rfft(edge * taper)) ** 2 / (taper**2).sum()
    near = np.abs(np.fft.rfftfreq(len(edge)) * 2 * np.pi - turn) < 0.1
    hiss = np.sqrt(np.median(power[near]) / np.log(2)) * rng.standard_normal(count)
    return (phasor * np.exp(1j * turn * (len(edge) + np.arange(count)))).real + hiss


def prepare(
    clip: Clip,
    tone_hz: float | None = None,
    pad_s: float | None = None,
    noise: Mapping[str, Any] | None = None,
) -> Clip:
    """Find the clip's tone, and add padding and noise if asked. The clip's content seeds both."""
    check_tone_lasts(clip, clip.tone(tone_hz))
    if tone_hz is None and pad_s is None and noise is None:
        return clip
    clip = replace(clip, tone_hz=clip.tone(tone_hz))
    rng = np.random.default_rng(int(clip.digest, 16))
    samples = clip.values if pad_s is None else _padded(clip, pad_s, rng)
    if noise is not None:
        path = Path(noise["file"] or "")
        if path.name:
            sound = _noise_file(path, file_digest(path), clip.rate)
        else:
            sound = _synthesised(noise["kind"], clip)
        samples = mixed(samples, sound, noise["snr_db"], rng)
    return replace(clip, values=samples)


def _synthesised(kind: str, clip: Clip) -> np.ndarray:
    """Return music, or hiss within HISS_HZ of the clip's tone."""
    if kind == "music":
        return music(clip.rate)
    length = 2**18
    spectrum = np.fft.rfft(np.random.default_rng(int(clip.digest[:8], 16)).standard_normal(length))
    is_near = np.abs(np.fft.rfftfreq(length, 1 / clip.rate) - clip.tone()) <= HISS_HZ
    return np.fft.irfft(spectrum * is_near)


def _padded(clip: Clip, seconds: float, rng: np.random.Generator) -> np.ndarray:
    """Return the samples, with stillness before and after them in random shares."""
    missing = round(seconds * clip.rate) - len(clip.values)
    if missing < 0:
        raise InputError(f"its {clip.seconds:.1f} s are more than acoustic.pad_s: raise that")
    before, edge = int(rng.integers(missing + 1)), round(EDGE_S * clip.rate)
    turn = 2 * np.pi * clip.tone() / clip.rate
    head = stillness(clip.values[:edge][::-1], before, turn, rng)[::-1]
    tail = stillness(clip.values[-edge:], missing - before, turn, rng)
    return np.concatenate([head, clip.values, tail]).astype(np.float32)
