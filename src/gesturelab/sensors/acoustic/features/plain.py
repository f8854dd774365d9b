"""Compute the input that a general time-series model usually gets of a clip."""

import numpy as np
from scipy import signal

from gesturelab.core.errors import InputError
from gesturelab.core.steps import step
from gesturelab.core.timeline import stretched
from gesturelab.sensors.acoustic.recording import Clip

WINDOW, OVERLAP = 4096, 3072  # samples
REACH_HZ = 200  # on each side of the tone


@step(version=1)
def spectrogram(clip: Clip, steps: int = 128) -> np.ndarray:
    """Return the power around the tone in decibels, as frequencies × steps."""
    if len(clip.values) < WINDOW:
        raise InputError(f"its {len(clip.values)} samples are too few for a gesture")
    hz, _, power = signal.spectrogram(clip.values, clip.rate, "hann", WINDOW, OVERLAP)
    tone, reach = round(clip.tone() / hz[1]), int(REACH_HZ / hz[1])
    near = power.take(np.arange(tone - reach, tone + reach + 1), axis=0, mode="clip")
    return stretched(10 * np.log10(near.T + 1e-20), steps).T
