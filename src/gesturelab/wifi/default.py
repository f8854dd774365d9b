"""The default model's view of a capture: how the channel moves, never where it rests."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter, median_filter

from gesturelab.base.errors import InputError
from gesturelab.base.steps import Features, step
from gesturelab.base.timeline import sample_at
from gesturelab.models.ensemble import variants
from gesturelab.wifi.channel import RATE_HZ, clean_channel
from gesturelab.wifi.recording import Capture

FINGERPRINT_SUBCARRIERS = 12
MIN_WINDOW_S = 2.6  # a shorter motion is centred in this, so that its speed and length count


def smooth(x: np.ndarray, seconds: float) -> np.ndarray:
    return gaussian_filter1d(x, seconds * RATE_HZ, axis=0, mode="nearest")


@step(version=1)
def extract(capture: Capture) -> Features:
    """Three banks of series, each 3 variants × channels × 64 steps."""
    _check_length(capture)
    h = clean_channel(capture)
    velocity = np.gradient(smooth(h, 0.03), axis=0)
    speed = np.sqrt((np.abs(velocity) ** 2).mean(axis=1))  # steps × links
    overall = np.sqrt((speed**2).mean(axis=1))
    series = {
        "amplitude": _amplitude_change(h),
        "doppler": np.column_stack([np.log(speed + 1e-3), np.log(overall + 1e-3), *_doppler(h)]),
        "path": np.column_stack([np.log(overall + 1e-3), *_path_shape(velocity)]),
    }
    energy = np.cumsum(np.maximum(overall - np.quantile(overall, 0.1), 0) ** 2 + 1e-20)
    first, last = np.interp([0.02, 0.98], energy / energy[-1], np.arange(len(h)))
    span = max(last - first, MIN_WINDOW_S * RATE_HZ)
    flat = h.reshape(len(h), -1)

    def render(progress: np.ndarray, jitter: np.ndarray) -> Features:
        at = (first + last) / 2 + (progress - 0.5) * span
        banks = {name: sample_at(values, at) for name, values in series.items()}
        # How far the channel is from where it was at eight moments: does the hand come back?
        states = sample_at(flat, at)
        distance = np.linalg.norm(states[:, None] - states[None, 4::8], axis=2)
        return banks | {"path": np.c_[banks["path"], distance / (distance.max() + 1e-12)]}

    return variants(3, render)


def _amplitude_change(h: np.ndarray) -> np.ndarray:
    """Log amplitude less its value at rest, in bands of subcarriers per link."""
    level = np.log(np.abs(h) + 0.05)
    change = level - level[: RATE_HZ // 5].mean(axis=0)
    bands = np.array_split(change, min(h.shape[1], max(3, 18 // h.shape[2])), axis=1)
    return np.concatenate([band.mean(axis=1) for band in bands], axis=1)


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
    """How fast the amplitudes change, per second; NaN where the channel leaps."""
    _check_length(capture)
    level = gaussian_filter1d(np.abs(clean_channel(capture)), 2, axis=1)
    sharp, speed = (
        np.sqrt((np.gradient(x, axis=0) ** 2).mean(axis=(1, 2))) * RATE_HZ
        for x in (level, smooth(level, 0.04))
    )
    leaps = sharp > 4 * median_filter(sharp, 13, mode="mirror")
    return np.where(maximum_filter(leaps, 11), np.nan, speed)


def _check_length(capture: Capture) -> None:
    if len(capture.values) < 5 or capture.times[-1] < 0.2:
        raise InputError(f"its {len(capture.values)} packets are too few for a gesture")


@step(version=1)
def series(capture: Capture) -> np.ndarray:
    """Channels × 64 steps over the motion: the change of amplitude, the speed, and its path."""
    return np.concatenate([bank[0] for bank in extract(capture).values()], dtype=np.float32)


def fingerprint(capture: Capture) -> np.ndarray:
    """The log amplitudes of a few subcarriers, less what the gain control does to all of them."""
    amplitude = np.abs(capture.values[..., 0, 0])
    carrying = np.flatnonzero(amplitude.any(axis=0))
    if len(carrying) == 0:
        return np.zeros((len(amplitude), FINGERPRINT_SUBCARRIERS))
    level = np.log(amplitude[:, carrying] + 0.05 * amplitude.mean())
    chosen = np.linspace(0, len(carrying) - 1, FINGERPRINT_SUBCARRIERS).astype(int)
    return level[:, chosen] - level.mean(axis=1, keepdims=True) * (len(carrying) > 1)
