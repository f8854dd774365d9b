"""The STFT and CNN from clip to label, and the paper's four rivals."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from gesturelab.acoustic.noise import prepared
from gesturelab.acoustic.recording import Clip
from gesturelab.acoustic.settings import Settings
from gesturelab.acoustic.spectrogram import BAND_HZ, START_UP_S, spectrogram
from gesturelab.base.errors import InputError
from gesturelab.base.sensor import Features
from gesturelab.base.timeline import sample_at, stretched
from gesturelab.models.classifier import EachView

FRAMES, BINS = 128, 32
CLASSICAL = ("tree", "svm", "forest")


def extract(clip: Clip, settings: Settings) -> Features:
    """The spectrogram in decibels, pooled to 128 frames × 32 frequencies about the tone."""
    clip, tone_hz = prepared(clip, settings)
    hz, magnitude = spectrogram(clip, tone_hz, settings.stft)
    power = magnitude**2
    if len(power) < FRAMES:
        power = stretched(power, FRAMES)
    edges = np.linspace(0, len(power), FRAMES + 1).astype(int)
    pooled = np.add.reduceat(power, edges[:-1]) / np.diff(edges)[:, None]
    if len(hz) > BINS:
        pooled = uniform_filter1d(pooled, round(len(hz) / BINS), axis=1).clip(0)
    grid = np.interp(tone_hz + np.linspace(-BAND_HZ, BAND_HZ, BINS), hz, np.arange(len(hz)))
    return {"input": sample_at(10 * np.log10(pooled.T + 1e-16), grid).T.astype(np.float32)}


def extract_waveform(clip: Clip, settings: Settings) -> Features:
    samples = prepared(clip, settings)[0].cut(START_UP_S, clip.seconds + (settings.pad_s or 0))
    if samples.seconds < 0.1:
        raise InputError(f"after its first {START_UP_S} s, too little is left")
    return {"input": samples.values}


def _inputs(views: Sequence[Features], flat: bool) -> Sequence[np.ndarray] | np.ndarray:
    inputs = [view["input"] for view in views]
    return np.reshape(inputs, (len(inputs), -1)) if flat else inputs


def build(classifier: str, settings: Settings, seed: int) -> EachView:
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import FunctionTransformer, StandardScaler

    steps = [("input", FunctionTransformer(_inputs, kw_args={"flat": classifier in CLASSICAL}))]
    if classifier in CLASSICAL:
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.svm import SVC
        from sklearn.tree import DecisionTreeClassifier

        from gesturelab.models.classical import Replayed

        recipe = {
            "tree": DecisionTreeClassifier(max_depth=4, random_state=seed),
            "svm": SVC(C=100, gamma="auto"),
            "forest": RandomForestClassifier(200, random_state=seed),
        }[classifier]
        steps += [("scale", StandardScaler()), ("classifier", Replayed(recipe))]
    else:
        from gesturelab.acoustic.networks import NetworkClassifier

        steps += [
            ("classifier", NetworkClassifier(classifier == "raw_cnn", settings.network, seed))
        ]
    return EachView(Pipeline(steps))
