"""Short summaries of a recording, by which another file can be told to hold the same take."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gesturelab.core.timeline import quantile

SIGNATURE_SIZE = 256
SAME_TAKE = 0.85  # the cosine of two signatures, of which one may be rounded
NOISE_SPAN = 4  # times the median size
FULL_SCALE = 127  # of a signature, which is kept in bytes
RUN_VALUES = 64  # so many equal values in a row are no coincidence
RUNS = 32  # of each recording, that are compared
BATCH = 1000
_PERIOD = 2**16  # of the random signs
_ODD = np.random.RandomState(0).randint(0, 2**63, RUN_VALUES, np.uint64) | np.uint64(1)


def noise_signature(fingerprint: np.ndarray, stride: int) -> np.ndarray:
    """Return a random projection of the second difference over time, which is mostly noise.

    Two takes can move very much alike, but their noise is independent. A take that is saved again,
    rounded or jittered keeps its own.

    Args:
        fingerprint: rows × channels, with `stride` rows between two independent ones.
    """
    detail = np.diff(np.nan_to_num(fingerprint[::stride]), 2, axis=0).ravel()
    detail = detail / (NOISE_SPAN * quantile(np.append(np.abs(detail), 0), 0.5) + 1e-12)
    detail = detail / (1 + detail**2)  # what is far above the noise is motion, and counts little
    signed = np.zeros(-(-len(detail) // SIGNATURE_SIZE) * SIGNATURE_SIZE)
    signed[: len(detail)] = detail * np.resize(_signs(), len(detail))
    sums = signed.reshape(-1, SIGNATURE_SIZE).sum(axis=0)
    return np.round(FULL_SCALE * sums / (np.abs(sums).max() + 1e-30)).astype(np.int8)


@cache
def _signs() -> np.ndarray:
    return np.random.RandomState(0).choice([-1.0, 1.0], _PERIOD)


def alike_pairs(first: np.ndarray, second: np.ndarray, least_cosine: float) -> np.ndarray:
    """Return pairs × 2 positions of alike signatures, in the first and in the second array."""
    a, b = (array.astype(np.float32) for array in (first, second))
    a, b = (array / (np.linalg.norm(array, axis=1, keepdims=True) + 1e-9) for array in (a, b))
    pairs = [np.empty((0, 2), int)]
    for start in range(0, len(a), BATCH):
        pairs.append(
            np.argwhere(a[start : start + BATCH] @ b.T >= least_cosine) + np.array([start, 0])
        )
    return np.concatenate(pairs)


def run_hashes(values: np.ndarray) -> np.ndarray:
    """Hash some runs of the values. Two windows of one take share some hashes exactly.

    A run's first value decides whether it is taken, so where a window begins does not matter.
    """
    flat = np.ascontiguousarray(values.real, np.float32).ravel().view(np.uint32)
    if len(flat) < RUN_VALUES + RUNS:
        return np.empty(0, np.uint64)
    lots = (flat[:-RUN_VALUES] + 1) * np.uint32(2654435761)
    starts = np.argpartition(lots, RUNS - 1)[:RUNS]
    runs = sliding_window_view(flat, RUN_VALUES)[starts]
    is_varied = (np.diff(np.sort(runs), axis=1) > 0).sum(axis=1) > RUN_VALUES // 4
    return np.unique(runs[is_varied] @ _ODD)
