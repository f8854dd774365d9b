"""Whether two recordings are one take: saved with added noise, turned, retimed, or in windows.

Two takes of a gesture can move very much alike, but their measurement noise is independent, and
their motion differs by more than noise. So a copy shows in one of two ways: it carries the noise
of its original or, under heavier added noise, it differs from it by white noise alone.

The thresholds were chosen on the public sets, so that no separate takes are joined there.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gesturelab.core.timeline import stretched

FULL_SCALE = 127  # of the detail, which is kept in bytes
COURSE_STEPS = 12
LEAST_ROWS = 8  # independent ones, that two recordings must have in common
LEAST_OVERLAP = 0.2  # as a share of the shorter
MOST_RETIMED = 1.5  # the ratio of lengths up to which a copy at another speed is looked for
LEAST_COSINE = 0.2  # of two details, for a closer look
PREDICTOR_ROWS = 3
SHRINKAGE = 0.1  # keeps a channel that holds next to nothing from being blown up
# Two details agree if they pass both of a pair: by how much more often their signs are equal than
# not, and by how many standard deviations. One person's takes reach (0.29, 11), by their motion.
AGREEMENT = ((0.6, 3.5), (0.35, 5.5), (0.0, 15.0))
LEAST_NOISIER = 2.2  # times the variance, for the noise of a copy to hide its original's
WHITE_MARGIN = 1.8  # on the variance that white noise alone leaves between two courses
LESS_THAN_BOTH, LEAST_VALUES = 0.45, 100  # of that variance; fewer values fall so low by chance
LEAST_MOTION = 8  # times that variance, or the recordings are merely both still


class Fingerprint(NamedTuple):
    detail: np.ndarray  # rows × channels: the second difference over time, compressed
    course: np.ndarray  # COURSE_STEPS × channels: means over equal stretches, less their own mean
    noise: np.ndarray  # per channel: the variance that white noise adds to the course


def fingerprint(values: np.ndarray, stride: int) -> Fingerprint:
    """`values` are rows × channels, with `stride` rows between two independent ones."""
    values = np.nan_to_num(values).astype(np.float32)
    padded = np.pad(values, ((stride, stride), (0, 0)), "reflect", reflect_type="odd")
    detail = padded[2 * stride :] - 2 * padded[stride:-stride] + padded[: -2 * stride]
    size = np.abs(detail)
    scale = np.quantile(size[size > 0], 0.9) if size.any() else 1
    compressed = np.round(FULL_SCALE * np.tanh(detail / scale)).astype(np.int8)

    stretches = np.array_split(values, min(COURSE_STEPS, len(values)))
    course = stretched(np.array([one.mean(axis=0) for one in stretches]), COURSE_STEPS)
    variance = (
        1.4826 * np.median(size, axis=0)
    ) ** 2 / 6  # robustly, of noise with that second difference
    noise = variance * COURSE_STEPS * stride / len(values)
    return Fingerprint(compressed, course - course.mean(axis=0), noise)


def differ_by_white_noise(a: Fingerprint, b: Fingerprint) -> bool:
    """Whether one is the other under added noise.

    Two takes differ by the noise of both, at the least. A copy differs by less, or else is much
    the noisier of the two.
    """
    if len(a.detail) != len(b.detail):
        return False
    quiet, noisy = sorted((a.noise.mean(), b.noise.mean()))
    difference = np.mean((a.course - b.course) ** 2)
    if noisy >= LEAST_NOISIER * quiet:
        is_noise = difference <= WHITE_MARGIN * noisy
    else:
        is_noise = difference <= LESS_THAN_BOTH * (quiet + noisy) and a.course.size >= LEAST_VALUES
    return bool(is_noise and np.mean(a.course**2) > LEAST_MOTION * difference)


def share_noise(a: np.ndarray, b: np.ndarray, lag: int | None, stride: int) -> bool:
    """Whether the details a[t + lag] and b[t] agree. With no lag, the shorter is stretched."""
    shorter = min(len(a), len(b))
    if lag is None:
        a, b = sorted((a, b), key=len)
        if len(b) > MOST_RETIMED * len(a):
            return False
        a, lag = stretched(a.astype(np.float32), len(b)), 0
    a, b = a[max(lag, 0) :], b[max(-lag, 0) :]
    rows = min(len(a), len(b))
    if rows < max(LEAST_OVERLAP * shorter, LEAST_ROWS * stride):
        return False
    pair = np.array([a[:rows:stride], b[:rows:stride]], np.float64)
    if np.vdot(*pair) <= LEAST_COSINE * np.linalg.norm(pair[0]) * np.linalg.norm(pair[1]):
        return False
    products = _whitened(pair).prod(axis=0)
    deviations = products.sum() / np.sqrt((products**2).sum() + 1e-30)
    sign_agreement = np.sign(products).mean()
    return any(sign_agreement >= signs and deviations >= least for signs, least in AGREEMENT)


def _whitened(pair: np.ndarray) -> np.ndarray:
    """2 × rows × channels, less what earlier rows and other channels predict, as motion and hum."""
    windows = sliding_window_view(pair, PREDICTOR_ROWS + 1, axis=1)
    past, now = windows[..., :-1].reshape(-1, PREDICTOR_ROWS), windows[..., -1]
    weights = np.linalg.lstsq(past.T @ past, past.T @ now.ravel())[0]
    rest = now - (past @ weights).reshape(now.shape)
    flat = rest.reshape(-1, rest.shape[2])
    variances, directions = np.linalg.eigh(flat.T @ flat)
    return rest @ (directions / np.sqrt(variances + SHRINKAGE * variances.mean() + 1e-9))
