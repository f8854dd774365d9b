"""Draw pictures of one clip."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.sensors.acoustic.features.doppler import SPEEDS, doppler
from gesturelab.sensors.acoustic.paper.spectrogram import START_UP_S, spectrogram
from gesturelab.sensors.acoustic.recording import Clip
from gesturelab.sensors.acoustic.settings import Settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase


def sketch(clip: Clip, axes: Axes) -> None:
    _echo(clip, clip.tone(None), axes)


def _echo(clip: Clip, tone_hz: float, axes: Axes) -> None:
    power = doppler(clip, tone_hz).power
    extent = (0, clip.seconds, SPEEDS[0], SPEEDS[-1])
    axes.imshow(np.log1p(power.T), aspect="auto", origin="lower", extent=extent)
    axes.set(xlabel="seconds", ylabel="m/s toward the device")


def plot(clips: Sequence[Clip], settings: Settings, figure: FigureBase) -> None:
    clip = clips[0]
    whole, paper, echo = figure.subplots(1, 3)
    power = np.abs(np.fft.rfft(clip.values[: 2**18], 2**18)[1:]).reshape(512, -1).max(axis=1)
    whole.plot(np.linspace(0, clip.rate / 2000, 512), 20 * np.log10(power + 1e-9), linewidth=0.8)
    whole.set(title="Spectrum", xlabel="kHz", ylabel="dB")
    try:
        tone_hz = clip.tone(settings.tone_hz)
        hz, magnitude = spectrogram(clip, tone_hz, settings.stft)
        _echo(clip, tone_hz, echo)
    except InputError:  # the spectrum shows why
        paper.remove()
        echo.remove()
        return
    decibels = 20 * np.log10(magnitude.T + 1e-9)
    extent = (START_UP_S, clip.seconds, hz[0] - tone_hz, hz[-1] - tone_hz)
    paper.imshow(decibels, aspect="auto", origin="lower", extent=extent)
    paper.set(title="The paper's spectrogram", xlabel="seconds", ylabel="Hz from the tone")
    echo.set(title="Echo, with the tone removed")
