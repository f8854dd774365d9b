"""A clip of sound, and the tone in it."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
from scipy import fft

from gesturelab.core.defaults import seeded_motion
from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.recording import ONSET_S, Layout, Layouts, Quality, Recording
from gesturelab.core.timeline import quantile

LOWEST_TONE_HZ = 15_000
SYNTHETIC_TONE_HZ = 19_000
TONE_MARGIN_DB = 15  # over the spectrum around it
LINE_MARGIN_DB = 10  # likewise, of a further line
DB = 10 / np.log(10)  # in one unit of a power's natural logarithm
AROUND_HZ = 400
COMB_HZ, COMB_DB, COMB_LINES = 1000, 12, 6  # so many lines, so near and as strong, are a sweep's
SILENT_BLOCK = 64  # samples
FULL_SCALE = 0.999


@dataclass(frozen=True)
class Clip(Recording):
    """`values`: the samples of one channel, with full scale at ±1."""

    tone_hz: float | None = field(default=None, kw_only=True)  # once it has been found

    @property
    def layout(self) -> Layout:
        return {"sample rate": round(self.rate)}

    def with_values(self, values: np.ndarray, rate_hz: float | None) -> Self:
        """A lost sample is silence, as it is for a sound card."""
        return super().with_values(np.nan_to_num(values), rate_hz)

    def slowed(self, factor: float) -> Self:
        raise InputError("a slower clip would have another tone: take `slow_down` out of the model")

    def onset(self) -> np.ndarray:
        """Log power in bands of 375 Hz."""
        length = round(self.rate * 64 / 375)
        power = np.abs(fft.rfft(self.values[: round(ONSET_S * self.rate)], length)[1:]) ** 2
        return np.log(power[: len(power) // 64 * 64].reshape(-1, 64).mean(axis=1) + 1e-12)

    def quality(self) -> Quality:
        """A sound card fills a loss with zeros. A clipped wave may have been scaled since."""
        sizes = np.abs(self.values)
        blocks = sizes[: len(sizes) // SILENT_BLOCK * SILENT_BLOCK].reshape(-1, SILENT_BLOCK)
        sounding = np.flatnonzero(blocks.any(axis=1))
        lost = 1 - len(sounding) / (np.ptp(sounding) + 1) if len(sounding) else 1
        clipped = np.mean(sizes >= min(FULL_SCALE, sizes.max()))
        return Quality(self.rate, float(lost), float(clipped))

    def health(self) -> dict[str, str]:
        tone, peak = self.details()["tone_hz"], np.abs(self.values).max()
        return {"tone": f"{tone:.0f} Hz" if tone else "none", "level": f"{peak:.0%} of full scale"}

    def traits(self) -> dict[str, np.ndarray]:
        loudness = np.log(np.std(self.values) + 1e-9) / 2
        return {"the loudness": np.array([loudness]), "the tone": np.array([self.tone() / 300])}

    def details(self) -> dict[str, Any]:
        try:
            return {"tone_hz": round(self.tone(), 1)}
        except InputError:
            return {"tone_hz": None}

    def at_rate(self, rate_hz: float) -> Self:
        if rate_hz == self.rate:
            return self
        from scipy.signal import resample_poly

        # SciPy's default filter is too gentle: it would dull a tone near the Nyquist frequency.
        values = resample_poly(self.values, round(rate_hz), round(self.rate), window=("kaiser", 2))
        return replace(self, values=values.astype(np.float32), rate_hz=rate_hz)

    def tone(self, given_hz: float | None = None) -> float:
        """The steadiest strong frequency from 15 kHz up, or within 30 Hz of `given_hz`."""
        return self.remembered(Clip._find_tone, given_hz) if self.tone_hz is None else self.tone_hz

    def _find_tone(self, given_hz: float | None) -> float:
        low, high = (given_hz - 30, given_hz + 30) if given_hz else (LOWEST_TONE_HZ, np.inf)
        if low + 200 >= self.rate / 2:
            raise InputError(
                f"a rate of {self.rate:g} Hz cannot hold a tone above {low:g} Hz: "
                "record at 44,100 Hz or more"
            )
        size = round(0.09 * self.rate)
        frames = self.values[: len(self.values) // size * size].reshape(-1, size)
        if len(frames) == 0:
            raise InputError(f"its {len(self.values)} samples are too few for a gesture")
        frames = frames[frames.any(axis=1)] if frames.any() else frames
        frames = frames[:: -(-len(frames) // 24)] * _blackman(size)
        length = fft.next_fast_len(2 * size, real=True)
        hz = fft.rfftfreq(length, 1 / self.rate)
        lowest = np.searchsorted(hz, low - AROUND_HZ)
        hz, spectra = hz[lowest:], fft.rfft(frames, length)[:, lowest:]
        # What lasts a fifth of the clip: that ignores music, whose notes come and go.
        power = np.log(quantile(np.ascontiguousarray(np.abs(spectra).T) ** 2, 0.8) + 1e-20)
        peak = np.where((low <= hz) & (hz <= min(high, hz[-2])), power, -np.inf).argmax()
        around = np.median(power[np.abs(hz - hz[peak]) < AROUND_HZ])
        before, top, after = power[peak - 1 : peak + 2]
        if (top - around) * DB < TONE_MARGIN_DB or top < np.log(1e-6):
            where = f"at {given_hz:g} Hz" if given_hz else f"above {LOWEST_TONE_HZ} Hz"
            raise InputError(
                f"no tone {where}: a phone's noise suppression or a lossy codec removes it. "
                "Turn that off, and record as WAV. A sweep (FMCW) is no tone either"
            )
        is_strong = power > max(top - COMB_DB / DB, around + LINE_MARGIN_DB / DB)
        is_line = is_strong & (np.abs(hz - hz[peak]) < COMB_HZ)
        if not given_hz and np.sum(is_line[1:] & ~is_line[:-1]) >= COMB_LINES:
            raise InputError(
                "its spectrum has many lines, as that of a sweep (FMCW) has, and only a steady "
                "tone is read. If it holds several tones, choose one with acoustic.tone_hz"
            )
        offset = (before - after) / (2 * min(before - 2 * top + after, -1e-9))
        return float(hz[peak] + np.clip(offset, -1, 1) * self.rate / length)


@lru_cache(maxsize=4)
def _blackman(size: int) -> np.ndarray:
    return np.blackman(size).astype(np.float32)


def conversion(layout: Layout, seen: Layouts) -> dict[str, Any]:
    """Resample to the training set's highest rate: the STFT is counted in samples."""
    highest = seen["sample rate"][-1]
    return {} if layout["sample rate"] == highest else {"rate_hz": highest}


def synthetic(
    layout: Layout, seconds: float, description: FileDescription, tone_hz: float | None = None
) -> Clip:
    """A tone, and an echo whose path changes."""
    rate = layout["sample rate"]
    path = seeded_motion(round(seconds * rate))
    phase = 2 * np.pi * (tone_hz or SYNTHETIC_TONE_HZ) * np.arange(len(path)) / rate
    return Clip((0.1 * np.sin(phase) + 0.01 * np.sin(phase + 100 * path)).astype("f4"), rate)
