"""The default models' features: random kernels that are fitted to no recording.

So a recording's features are computed once, whatever fold it is in.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gesturelab.core.steps import STEPS, VALUES, Features, step
from gesturelab.core.timeline import stretched
from gesturelab.core.variants import in_half_precision
from gesturelab.estimators.kernels import LARGEST_FEATURE, RandomKernels

LEVELS = "levels"  # the name of the features that keep what `rescale` takes out of a bank
LEVEL_REPEATS = 6  # a bank counts by its number of features
SPREAD_FLOOR = 0.05  # of a bank's mean spread; keeps a nearly constant channel from being blown up
SPREAD_POWER = 0.7  # 1 would make all channels alike, and lose how strongly each moves
NOISE_EXAMPLES = 16
NOISE_SMOOTHING = 2.5  # steps
SERIES_COUNT = 300
SERIES_KERNELS = {"share": 1, "width": 6, "level_free": 0.5, "rescale": True, "spread": 0.8}
PER_BYTE = 255 / LARGEST_FEATURE


class KernelShape(NamedTuple):
    """The arguments of RandomKernels, and the usual size of their series.

    `spread` is a channel's change over time, `level` its mean, and `offset` that of all channels.
    """

    width: int
    level_free: float
    spread: float
    level: float = 0.0
    hold_ends: bool = False
    offset: float = 0.0


@step(version=1)
def rocket_features(
    recording: Any,
    banks: Callable[[Any], Features],
    kernels: Mapping[str, Mapping[str, Any]],
    count: int,
    seed: int,
    pool: bool = True,
    level_share: float | None = None,
) -> Features:
    """Return features × copies for each bank, in bytes.

    Args:
        banks: returns named series. Each is channels × steps, channels × variants × steps, or
            channels × copies × variants × steps.
        kernels: for each bank, its `share` of `count`, and the fields of KernelShape. `series`
            names its series, if that has another name. `rescale` takes out the channels' means
            and sizes, which become features too unless `levels` is false.
        pool: whether the features of the variants are averaged, or all kept.
        level_share: times `count`, how often the levels are repeated. None gives LEVEL_REPEATS.
    """
    found, features, levels = recording.remembered(banks), {}, []
    for number, (name, shape) in enumerate(kernels.items()):
        if (source := shape.get("series", name)) not in found:
            continue
        series = as_copies(found[source]).astype(np.float32)
        if shape["rescale"]:
            series, removed = _rescaled(series)
            if shape.get("levels", True):
                levels.append(removed)
        if shape["share"] == 0:
            continue
        arguments = {key: value for key, value in shape.items() if key in KernelShape._fields}
        size = max(1, round(count * shape["share"]))
        own_seed = (100 * seed + number) % 2**32
        fixed = fixed_kernels(series.shape[2], size, own_seed, KernelShape(**arguments))
        features[name] = np.round(PER_BYTE * pooled(fixed, series, pool)).astype(np.uint8)
    if levels:
        repeats = LEVEL_REPEATS if level_share is None else max(1, round(level_share * count))
        features[LEVELS] = in_half_precision(np.concatenate(repeats * levels, axis=1).T)
    return features


def rocket_windows(
    recording: Any,
    windows: np.ndarray,
    banks: Callable[[Any], Features],
    kernels: Mapping[str, Mapping[str, Any]],
    count: int,
    pool: bool = True,
) -> np.ndarray:
    """Return windows × `rocket_features`, for windows × (start, end) in seconds."""
    rows = []
    for start, end in windows:
        is_whole = start <= 0 and end >= recording.seconds  # it may remember its banks
        clip = recording if is_whole else recording.cut(start, end)
        features = rocket_features(clip, banks, kernels, count, 0, pool)
        levels = features.pop(LEVELS)[:, 0]
        rows.append(np.hstack([*(bank[:, 0] / 255 for bank in features.values()), levels]))
    return np.array(rows, np.float32)


def series_windows(
    recording: Any, windows: np.ndarray, series: Callable[[Any], np.ndarray]
) -> np.ndarray:
    """Return the spotter's features for a sensor that has only a standard series."""

    def banks(clip: Any) -> Features:
        values = np.atleast_2d(series(clip))
        return {VALUES: stretched(values.reshape(-1, values.shape[-1]).T, STEPS).T}

    return rocket_windows(recording, windows, banks, {VALUES: SERIES_KERNELS}, SERIES_COUNT)


def as_copies(bank: np.ndarray) -> np.ndarray:
    """Return copies × variants × channels × steps."""
    copies = bank.shape[1] if bank.ndim == 4 else 1
    return bank.reshape(len(bank), copies, -1, bank.shape[-1]).transpose(1, 2, 0, 3)


def pooled(kernels: RandomKernels, series: np.ndarray, pool: bool = True) -> np.ndarray:
    """Return features × copies, from copies × variants × channels × steps."""
    features = kernels.transform(series.reshape(-1, *series.shape[2:]))
    features = features.reshape(*series.shape[:2], -1)
    return (features.mean(axis=1) if pool else features.reshape(len(series), -1)).T


def _rescaled(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centre each channel, and bring it nearer to the others in size. Return the levels too."""
    mean = series.mean(axis=(1, 3), keepdims=True)
    centred = series - mean
    spread = np.sqrt(np.square(centred).mean(axis=(1, 3), keepdims=True))
    spread += SPREAD_FLOOR * spread.mean(axis=2, keepdims=True) + 1e-6
    removed = np.concatenate([mean, np.log(spread)], axis=2).reshape(len(series), -1)
    return centred / spread**SPREAD_POWER, removed


@lru_cache(maxsize=64)
def fixed_kernels(channels: int, count: int, seed: int, shape: KernelShape) -> RandomKernels:
    """Draw kernels whose biases suit smooth noise, so that they depend on no recording."""
    rng = np.random.RandomState(seed)
    white = rng.randn(NOISE_EXAMPLES, channels, STEPS)
    noise = gaussian_filter1d(white, NOISE_SMOOTHING, mode="wrap")
    levels = shape.level * rng.randn(NOISE_EXAMPLES, channels, 1)
    levels += shape.offset * rng.randn(NOISE_EXAMPLES, 1, 1)
    examples = shape.spread * noise / noise.std() + levels
    examples -= examples.mean(axis=(0, 2), keepdims=True)
    kernels = RandomKernels(count, shape.width, shape.level_free, False, seed, shape.hold_ends)
    return kernels.fit(examples.astype(np.float32))
