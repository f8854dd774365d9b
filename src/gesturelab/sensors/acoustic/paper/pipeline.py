"""Compute the paper's inputs: the spectrogram as an image, and the waveform."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.base import BaseEstimator, TransformerMixin

from gesturelab.core.errors import InputError
from gesturelab.core.parallel import one_blas_thread
from gesturelab.core.steps import step
from gesturelab.core.timeline import sample_at, stretched
from gesturelab.sensors.acoustic.paper.spectrogram import BAND_HZ, START_UP_S, spectrogram
from gesturelab.sensors.acoustic.recording import Clip
from gesturelab.sensors.acoustic.settings import Stft

FRAMES, BINS = 128, 32
SHORTEST_S = 0.1  # of a waveform
LENGTH_QUANTILE = 0.99  # of the training waveforms, to which all are cut or padded


@step(version=1)
def image(clip: Clip, stft: Mapping[str, Any]) -> np.ndarray:
    """Return the spectrogram in decibels, pooled to 128 frames × 32 frequencies about the tone."""
    # BLAS rounds differently on more threads, and a CNN's training amplifies that.
    with one_blas_thread():
        hz, magnitude = spectrogram(clip, clip.tone(), Stft.checked(stft))
    power = magnitude**2
    if len(power) < FRAMES:
        power = stretched(power, FRAMES)
    edges = np.linspace(0, len(power), FRAMES + 1).astype(int)
    pooled = np.add.reduceat(power, edges[:-1]) / np.diff(edges)[:, None]
    if len(hz) > BINS:
        pooled = uniform_filter1d(pooled, round(len(hz) / BINS), axis=1).clip(0)
    grid = np.interp(clip.tone() + np.linspace(-BAND_HZ, BAND_HZ, BINS), hz, np.arange(len(hz)))
    return sample_at(10 * np.log10(pooled.T + 1e-16), grid).T.astype(np.float32)


@step(version=1)
def flat_image(clip: Clip, stft: Mapping[str, Any]) -> np.ndarray:
    """Return the image as one vector."""
    return image(clip, stft).ravel()


@step(version=1)
def waveform(clip: Clip) -> np.ndarray:
    """Return the samples, without the first 0.2 s."""
    samples = clip.cut(START_UP_S, clip.seconds)
    if samples.seconds < SHORTEST_S:
        raise InputError(f"after its first {START_UP_S} s, too little is left")
    return samples.values


@step(version=1)
class NetworkInput(TransformerMixin, BaseEstimator):
    """Stacks images or waveforms into one scaled array, examples × 1 × ….

    Images are centred per frequency, so that the tone's own lobe does not drown the echo.
    Waveforms are cut to one length, or padded with zeros.
    """

    def fit(self, X: Sequence[np.ndarray], y: object = None) -> Self:
        self.length_ = int(np.quantile([len(x) for x in X], LENGTH_QUANTILE))
        is_image = X[0].ndim == 2
        self.mean_ = np.mean([x.mean(axis=0) for x in X], axis=0) if is_image else np.float32(0)
        self.scale_ = np.sqrt(np.mean([((x - self.mean_) ** 2).mean() for x in X])) + 1e-12
        return self

    def transform(self, X: Sequence[np.ndarray]) -> np.ndarray:
        inputs = np.zeros((len(X), 1, self.length_, *X[0].shape[1:]), np.float32)
        for row, x in zip(inputs, X, strict=True):
            row[0, : len(x)] = (x[: self.length_] - self.mean_) / self.scale_
        return inputs
