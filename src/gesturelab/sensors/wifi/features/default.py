"""Compute the default model's features: how the channel moves, never where it rests."""

import math
from functools import lru_cache

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter, median_filter

from gesturelab.core.errors import InputError
from gesturelab.core.steps import STEPS, Features, step
from gesturelab.core.timeline import quantile, sample_at, slope, smoothed
from gesturelab.core.variants import in_half_precision, variants
from gesturelab.sensors.wifi.features.channel import RATE_HZ, clean_channel
from gesturelab.sensors.wifi.features.spectrograms import shares, spectrogram
from gesturelab.sensors.wifi.recording import Capture

FINGERPRINT_SUBCARRIERS = 12
MIN_WINDOW_S = 2.6  # a shorter motion is centred in this, so that its speed and length count
MIN_PEAK_S = 1.2
WIDE = 1.6  # times the motion's window


def smooth(x: np.ndarray, seconds: float) -> np.ndarray:
    return smoothed(x, seconds * RATE_HZ)


@step(version=1)
def windowed_banks(capture: Capture) -> Features:
    """Return six banks of series, each channels × 3 windows × 64 steps.

    No one window suits every gesture and every level of noise. They hold all of the motion, its
    strongest part, and the motion with the time around it.
    """
    series, speed, channel, _ = capture.remembered(_all_series)
    (middle, span), peak = motion_window(speed), _strongest_part(speed)
    middles, spans = np.array([(middle, span), peak, (middle, WIDE * span)]).T[..., None]
    at = middles + np.linspace(-0.5, 0.5, STEPS) * spans
    return rendered(_smoothed_for(series, span), channel, at)


@step(version=1)
def banks(capture: Capture) -> Features:
    """Return the banks of format 2, each channels × 3 variants × 64 steps."""
    series, speed, channel, power = capture.remembered(_all_series)
    series = series | {"share": shares(power)}
    middle, span = motion_window(speed)
    return rendered(_smoothed_for(series, span), channel, variants_of(middle, span))


def _all_series(capture: Capture) -> tuple[Features, np.ndarray, np.ndarray, np.ndarray]:
    """Return each bank's steps × channels, the overall speed, the channel and its spectrogram."""
    h = checked_channel(capture)
    amplitude = np.abs(h)
    series, speed = motion_series(h, amplitude)
    power = spectrogram(_flat(h))
    series["power"] = _log(power)
    # The others see every packet at unit power, which hides the body's shadow.
    amplitude *= _gain(capture, len(h))[:, None, None]
    level = _in_bands(np.log(amplitude + 0.05))
    series["shadow"] = level - level.mean(axis=0)
    series["shadow_power"] = _log(spectrogram(_flat(amplitude)))
    return series, speed, _flat(h), power


def _smoothed_for(series: Features, span: float) -> Features:
    """Smooth the series, so that every step counts when a long window is sampled."""
    if span <= 2 * STEPS:
        return series
    rows = round(0.5 * (span / STEPS - 1), 1)
    return {name: smoothed(values, rows) for name, values in series.items()}


def variants_of(middle: float, span: float) -> np.ndarray:
    return middle + (variants(3)[0] - 0.5) * span


def _flat(values: np.ndarray) -> np.ndarray:
    return values.reshape(len(values), -1)


def checked_channel(capture: Capture) -> np.ndarray:
    if len(capture.values) < 5 or capture.times[-1] < 0.2:
        raise InputError(f"its {len(capture.values)} packets are too few for a gesture")
    return capture.remembered(clean_channel)


def motion_series(h: np.ndarray, amplitude: np.ndarray) -> tuple[Features, np.ndarray]:
    """Return steps × channels for three banks, and the channel's overall speed."""
    velocity = slope(smooth(h, 0.03))
    power = _band_means(np.square(np.abs(velocity)), 1)  # steps × links
    overall = np.sqrt(power.mean(axis=1))
    level = _in_bands(np.log(amplitude + 0.05))
    speeds = [np.log(np.sqrt(power) + 1e-3), np.log(overall + 1e-3)]
    series = {
        "amplitude": level - level[: RATE_HZ // 5].mean(axis=0),  # less its value at rest
        "doppler": np.column_stack([*speeds, *_doppler(_flat(h))]),
        "path": np.column_stack([speeds[1], *_path_shape(velocity, power)]),
    }
    return series, overall


def motion_window(speed: np.ndarray) -> tuple[float, float]:
    """Return the middle and the length, in steps, of the stretch that holds the motion."""
    energy = np.cumsum(np.maximum(speed - quantile(speed, 0.1), 0) ** 2 + 1e-20)
    first, last = np.interp([0.02, 0.98], energy / energy[-1], np.arange(len(speed)))
    return (first + last) / 2, max(last - first, MIN_WINDOW_S * RATE_HZ)


def _strongest_part(speed: np.ndarray) -> tuple[float, float]:
    """Return the window, as `motion_window` does, of what rises above the clip's usual speed."""
    energy = np.cumsum(np.maximum(speed - quantile(speed, 0.4), 0) ** 2 + 1e-20)
    first, last = np.interp([0.05, 0.95], energy / energy[-1], np.arange(len(speed)))
    return (first + last) / 2, max(1.12 * (last - first), MIN_PEAK_S * RATE_HZ)


def rendered(series: Features, channel: np.ndarray, at: np.ndarray) -> Features:
    """Return each bank as channels × 3 × 64, sampled at these 3 × 64 steps."""
    sampled = sample_at(np.concatenate(list(series.values()), axis=1), at)
    ends = np.cumsum([values.shape[1] for values in series.values()])
    found = dict(zip(series, np.split(sampled, ends[:-1], axis=2), strict=True))
    found["path"] = np.concatenate([found["path"], _returns(channel, at)], axis=2)
    return {name: in_half_precision(values.transpose(2, 0, 1)) for name, values in found.items()}


def _returns(channel: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Return how far the channel is from where it was at eight moments: does the hand come back?"""
    parts = channel.view(np.float32)
    states = sample_at(parts - parts.mean(axis=0), at).astype(float)
    sizes, moments = np.vecdot(states, states), np.s_[:, 4::8]
    products = states @ states[moments].swapaxes(1, 2)
    distance = np.sqrt(np.maximum(sizes[:, :, None] + sizes[moments][:, None] - 2 * products, 0))
    return distance / (distance.max(axis=(1, 2), keepdims=True) + 1e-12)


def _log(power: np.ndarray) -> np.ndarray:
    return np.log(power + 1e-3 * power.mean() + 1e-12)


def _gain(capture: Capture, steps: int) -> np.ndarray:
    """Return each step's strength against the capture's usual one."""
    some = _flat(capture.values[:, :: math.ceil(capture.values.shape[1] / 16)])
    power = np.vecdot(some, some).real / some.shape[1]
    level = np.log(power + 1e-3 * power.mean() + 1e-30) / 2
    level = np.interp(np.arange(steps) / RATE_HZ, capture.times, level)
    return np.exp(smooth(level - level.mean(), 0.03)).astype(np.float32)


def _in_bands(values: np.ndarray) -> np.ndarray:
    """Average steps × subcarriers × links over a few bands of each link."""
    return _band_means(values, min(values.shape[1], max(3, 18 // values.shape[2])))


def _band_means(values: np.ndarray, bands: int) -> np.ndarray:
    """Return steps × (bands · links). A product is far faster than a mean along a middle axis."""
    return _flat(values) @ _band_weights(*values.shape[1:], bands)


@lru_cache(maxsize=16)
def _band_weights(subcarriers: int, links: int, bands: int) -> np.ndarray:
    means = [band.mean(axis=1) for band in np.array_split(np.eye(subcarriers), bands, axis=1)]
    return np.kron(np.column_stack(means), np.eye(links)).astype(np.float32)


def _doppler(h: np.ndarray) -> list[np.ndarray]:
    """Return power and mean Doppler shift above three cut-offs.

    Amplitudes give the shift's size only.
    """
    is_complex, columns = np.iscomplexobj(h), []
    for seconds in (0.06, 0.16, 0.4):
        moving = h - smooth(h, seconds)
        change = slope(moving)
        turning = np.vecdot(moving, change).imag if is_complex else np.vecdot(change, change)
        sums = np.column_stack([np.vecdot(moving, moving).real, turning])
        power, turning = smooth(sums / h.shape[1], 0.04).T
        shift = turning / (power + 0.1 * power.mean() + 1e-12)
        columns += [shift if is_complex else np.sqrt(shift), np.log(power + 1e-6)]
    return columns


def _path_shape(velocity: np.ndarray, power: np.ndarray) -> list[np.ndarray]:
    """Return how the channel's heading turns and reverses, which no static path affects."""
    steps, is_complex = np.arange(len(velocity)), np.iscomplexobj(velocity)
    total = power.sum(axis=1, keepdims=True) * velocity.shape[1]
    heading = _flat(velocity) * (1 / np.sqrt(total + 0.1 * total.mean() + 1e-20))
    columns = []
    for lag in (2, 5, 10, 20):
        later, earlier = (heading.take(steps + by, axis=0, mode="clip") for by in (lag, -lag))
        agreement = np.vecdot(earlier, later)
        columns += [agreement.real, agreement.imag] if is_complex else [agreement]
    if is_complex:
        turning = _band_means((slope(velocity) * velocity.conj()).imag, 1)
        columns += [turning / (power + 2e-6), turning.sum(axis=1) / (power.sum(axis=1) + 1e-5)]
    return columns


def motion(capture: Capture) -> np.ndarray:
    """Return how fast the amplitudes change, per second. A leap of the channel is bridged."""
    level = gaussian_filter1d(np.abs(checked_channel(capture)), 2, axis=1)
    sharp, speed = (
        np.sqrt((np.gradient(x, axis=0) ** 2).mean(axis=(1, 2))) * RATE_HZ
        for x in (level, smooth(level, 0.04))
    )
    is_leap = sharp > 4 * median_filter(sharp, 13, mode="mirror")
    steady = np.flatnonzero(~maximum_filter(is_leap, 11))
    if len(steady) == 0:
        return speed * np.nan
    return np.interp(np.arange(len(speed)), steady, speed[steady])


@step(version=1)
def series(capture: Capture) -> np.ndarray:
    """Return channels × 64 steps over the motion: speed, path, Doppler spectrogram and shadow."""
    found = capture.remembered(banks)
    return np.concatenate(
        [found[name][:, 0] for name in ("doppler", "path", "power", "shadow")], dtype=np.float32
    )


def fingerprint(capture: Capture) -> np.ndarray:
    """Return the log amplitudes of a few subcarriers, less the gain that all of them share."""
    amplitude = np.abs(capture.values[..., 0, 0])
    carrying = np.flatnonzero(amplitude.any(axis=0))
    if len(carrying) == 0:
        return np.zeros((len(amplitude), FINGERPRINT_SUBCARRIERS))
    level = np.log(amplitude[:, carrying] + 0.05 * amplitude.mean())
    chosen = np.linspace(0, len(carrying) - 1, FINGERPRINT_SUBCARRIERS).astype(int)
    return level[:, chosen] - level.mean(axis=1, keepdims=True) * (len(carrying) > 1)
