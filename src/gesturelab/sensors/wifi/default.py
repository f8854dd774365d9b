"""The default model's view of a capture: how the channel moves, never where it rests."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter, median_filter
from scipy.spatial.distance import cdist

from gesturelab.core.errors import InputError
from gesturelab.core.steps import STEPS, Features, step
from gesturelab.core.timeline import sample_at, smoothed
from gesturelab.core.variants import variants
from gesturelab.sensors.wifi.channel import RATE_HZ, clean_channel
from gesturelab.sensors.wifi.recording import Capture
from gesturelab.sensors.wifi.spectrograms import shares, spectrogram

FINGERPRINT_SUBCARRIERS = 12
MIN_WINDOW_S = 2.6  # a shorter motion is centred in this, so that its speed and length count


def smooth(x: np.ndarray, seconds: float) -> np.ndarray:
    return smoothed(x, seconds * RATE_HZ)


@step(version=1)
def banks(capture: Capture) -> Features:
    """Seven banks of series, each channels × 3 variants × 64 steps."""
    h = _channel(capture)
    series, speed = _motion_series(h)
    flat = h.reshape(len(h), -1)
    power = spectrogram(flat)
    series |= {"power": _log(power), "share": shares(power)}
    # The others see every packet at unit power, which hides the body's shadow.
    amplitude = np.abs(h) * _gain(capture, len(h))[:, None, None]
    level = np.log(amplitude + 0.05)
    series["shadow"] = _in_bands(level - level.mean(axis=0))
    series["shadow_power"] = _log(spectrogram(amplitude.reshape(len(h), -1)))
    middle, span = _window(speed)
    if span > 2 * STEPS:
        series = {
            name: smoothed(values, round(0.5 * (span / STEPS - 1), 1))
            for name, values in series.items()
        }
    found = variants(3, _renderer(series, flat, middle, span))
    return {name: values.swapaxes(0, 1) for name, values in found.items()}


@step(version=1)
def extract(capture: Capture) -> Features:
    """The banks of format 1, each 3 variants × channels × 64 steps."""
    h = _channel(capture)
    series, speed = _motion_series(h)
    return variants(3, _renderer(series, h.reshape(len(h), -1), *_window(speed)))


def _channel(capture: Capture) -> np.ndarray:
    if len(capture.values) < 5 or capture.times[-1] < 0.2:
        raise InputError(f"its {len(capture.values)} packets are too few for a gesture")
    return capture.remembered(clean_channel)


def _motion_series(h: np.ndarray) -> tuple[Features, np.ndarray]:
    """Steps × channels for three banks, and the channel's overall speed."""
    velocity = np.gradient(smooth(h, 0.03), axis=0)
    speed = np.sqrt((np.abs(velocity) ** 2).mean(axis=1))  # steps × links
    overall = np.sqrt((speed**2).mean(axis=1))
    series = {
        "amplitude": _amplitude_change(h),
        "doppler": np.column_stack([np.log(speed + 1e-3), np.log(overall + 1e-3), *_doppler(h)]),
        "path": np.column_stack([np.log(overall + 1e-3), *_path_shape(velocity)]),
    }
    return series, overall


def _window(speed: np.ndarray) -> tuple[float, float]:
    """The middle and the length, in steps, of the stretch that holds the motion."""
    energy = np.cumsum(np.maximum(speed - np.quantile(speed, 0.1), 0) ** 2 + 1e-20)
    first, last = np.interp([0.02, 0.98], energy / energy[-1], np.arange(len(speed)))
    return (first + last) / 2, max(last - first, MIN_WINDOW_S * RATE_HZ)


def _renderer(series: Features, channel: np.ndarray, middle: float, span: float) -> Callable:
    def render(progress: np.ndarray, _jitter: np.ndarray) -> Features:
        at = middle + (progress - 0.5) * span
        sampled = {name: sample_at(values, at) for name, values in series.items()}
        # How far the channel is from where it was at eight moments: does the hand come back?
        states = sample_at(channel, at)
        distance = cdist(
            *(np.ascontiguousarray(one).view(np.float32) for one in (states, states[4::8]))
        )
        return sampled | {"path": np.c_[sampled["path"], distance / (distance.max() + 1e-12)]}

    return render


def _log(power: np.ndarray) -> np.ndarray:
    return np.log(power + 1e-3 * power.mean() + 1e-12)


def _gain(capture: Capture, steps: int) -> np.ndarray:
    """Each step's strength against the capture's usual one."""
    power = (np.abs(capture.values[:, :: -(-capture.values.shape[1] // 16)]) ** 2).mean(
        axis=(1, 2, 3)
    )
    level = np.interp(
        np.arange(steps) / RATE_HZ, capture.times, np.log(power + 1e-3 * power.mean() + 1e-30) / 2
    )
    return np.exp(smooth(level - level.mean(), 0.03)).astype(np.float32)


def _in_bands(values: np.ndarray) -> np.ndarray:
    """Steps × subcarriers × links to means over a few bands of each link."""
    bands = np.array_split(values, min(values.shape[1], max(3, 18 // values.shape[2])), axis=1)
    return np.concatenate([band.mean(axis=1) for band in bands], axis=1)


def _amplitude_change(h: np.ndarray) -> np.ndarray:
    """Log amplitude less its value at rest, in bands of subcarriers per link."""
    level = np.log(np.abs(h) + 0.05)
    return _in_bands(level - level[: RATE_HZ // 5].mean(axis=0))


def _doppler(h: np.ndarray) -> list[np.ndarray]:
    """Power and mean Doppler shift above three cut-offs. Amplitudes give the shift's size only."""
    columns = []
    for seconds in (0.06, 0.16, 0.4):
        moving = (h - smooth(h, seconds)).reshape(len(h), -1)
        change = np.gradient(moving, axis=0)
        power = smooth((np.abs(moving) ** 2).mean(axis=1), 0.04)
        floor = power + 0.1 * power.mean() + 1e-12
        if np.iscomplexobj(h):
            shift = smooth((change * moving.conj()).imag.mean(axis=1), 0.04) / floor
        else:
            shift = np.sqrt(smooth((change**2).mean(axis=1), 0.04) / floor)
        columns += [shift, np.log(power + 1e-6)]
    return columns


def _path_shape(velocity: np.ndarray) -> list[np.ndarray]:
    """How the channel's direction of travel turns and reverses, which no static path affects."""
    steps, complex_ = np.arange(len(velocity)), np.iscomplexobj(velocity)
    power = (np.abs(velocity) ** 2).mean(axis=1)
    heading = velocity.reshape(len(steps), -1)
    total = (np.abs(heading) ** 2).sum(axis=1, keepdims=True)
    heading = heading / np.sqrt(total + 0.1 * total.mean() + 1e-20)
    columns = []
    for lag in (2, 5, 10, 20):
        later, earlier = (heading[(steps + by).clip(0, steps[-1])] for by in (lag, -lag))
        agreement = (later * earlier.conj()).sum(axis=1)
        columns += [agreement.real, agreement.imag] if complex_ else [agreement]
    if complex_:
        turning = (np.gradient(velocity, axis=0) * velocity.conj()).imag.mean(axis=1)
        columns += [turning / (power + 2e-6), turning.sum(axis=1) / (power.sum(axis=1) + 1e-5)]
    return columns


def motion(capture: Capture) -> np.ndarray:
    """How fast the amplitudes change, per second. A leap of the channel is bridged."""
    level = gaussian_filter1d(np.abs(_channel(capture)), 2, axis=1)
    sharp, speed = (
        np.sqrt((np.gradient(x, axis=0) ** 2).mean(axis=(1, 2))) * RATE_HZ
        for x in (level, smooth(level, 0.04))
    )
    steady = np.flatnonzero(
        ~maximum_filter(sharp > 4 * median_filter(sharp, 13, mode="mirror"), 11)
    )
    return (
        np.interp(np.arange(len(speed)), steady, speed[steady]) if len(steady) else speed * np.nan
    )


@step(version=1)
def series(capture: Capture) -> np.ndarray:
    """Channels × 64 steps over the motion: speed, path, Doppler spectrogram and shadow."""
    found = banks(capture)
    return np.concatenate(
        [found[name][:, 0] for name in ("doppler", "path", "power", "shadow")], dtype=np.float32
    )


def fingerprint(capture: Capture) -> np.ndarray:
    """The log amplitudes of a few subcarriers, less what the gain control does to all of them."""
    amplitude = np.abs(capture.values[..., 0, 0])
    carrying = np.flatnonzero(amplitude.any(axis=0))
    if len(carrying) == 0:
        return np.zeros((len(amplitude), FINGERPRINT_SUBCARRIERS))
    level = np.log(amplitude[:, carrying] + 0.05 * amplitude.mean())
    chosen = np.linspace(0, len(carrying) - 1, FINGERPRINT_SUBCARRIERS).astype(int)
    return level[:, chosen] - level.mean(axis=1, keepdims=True) * (len(carrying) > 1)
