"""Families of recordings that are near-copies of one take.

Comparing all pairs would take too long. Only recordings that are alike in a short patch of their
detail, or in their course as a whole, are compared.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.ndimage import maximum_filter1d

from gesturelab.data.fingerprints import (
    LEAST_ROWS,
    Fingerprint,
    differ_by_white_noise,
    share_noise,
)
from gesturelab.data.neighbours import alike_pairs

PATCH_VALUES = 64  # at least, in one patch
PATCHES = 24  # at most, of one recording
ALIKE_DETAIL, ALIKE_COURSE = 0.55, 0.85  # cosines, from which recordings are compared


def find_families(prints: Sequence[Fingerprint], files: Sequence[str], stride: int) -> np.ndarray:
    """For each recording, the position of the first one that is the same take.

    Args:
        prints: of each recording.
        files: recordings of one file are not compared, since their ranges show what they share.
        stride: rows of a fingerprint between two independent ones.
    """
    families = DisjointSet(range(len(prints)))
    for a, b, lag in _candidates(prints, stride):
        if files[a] == files[b] or families.connected(a, b):
            continue
        is_noisy_copy = lag is None and differ_by_white_noise(prints[a], prints[b])
        if is_noisy_copy or share_noise(prints[a].detail, prints[b].detail, lag, stride):
            families.merge(a, b)
    return first_members(families)


def first_members(sets: DisjointSet) -> np.ndarray:
    """For each of the numbers 0, 1, …, the least one in its set."""
    firsts = np.empty(len(sets), int)
    for members in sets.subsets():
        firsts[list(members)] = min(members)
    return firsts


def _candidates(
    prints: Sequence[Fingerprint], stride: int
) -> Iterator[tuple[int, int, int | None]]:
    """Pairs of recordings that may be one take, and the lag between them if it is a shift."""
    for channels in {one.detail.shape[1] for one in prints}:
        chosen = np.flatnonzero(
            [
                one.detail.shape[1] == channels and len(one.detail) >= LEAST_ROWS * stride
                for one in prints
            ]
        ).tolist()
        if len(chosen) < 2:
            continue
        starts, patches = zip(*(_patches(prints[i].detail, stride) for i in chosen), strict=True)
        owners, at = np.repeat(chosen, [len(one) for one in starts]), np.concatenate(starts)
        for i, j in alike_pairs(np.concatenate(patches), owners, ALIKE_DETAIL):
            yield owners[i], owners[j], at[i] - at[j]
        courses = np.array([prints[i].course.ravel() for i in chosen])
        for i, j in alike_pairs(courses, np.array(chosen), ALIKE_COURSE):
            yield chosen[i], chosen[j], None


def _patches(detail: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """The first rows and the values of the patches where the detail is strongest."""
    offsets = stride * np.arange(max(4, -(-PATCH_VALUES // detail.shape[1])))
    if len(detail) <= offsets[-1]:
        return np.empty(0, int), np.empty((0, len(offsets) * detail.shape[1]), np.int8)
    energy = (detail.astype(np.float32) ** 2).sum(axis=1)
    starts = np.arange(len(detail) - offsets[-1])
    strength = energy[starts[:, None] + offsets].sum(axis=1)
    is_peak = strength == maximum_filter1d(strength, 2 * stride + 1)
    peaks = np.lexsort((-strength, ~is_peak))[:PATCHES]  # a short recording gives all its patches
    return peaks, detail[peaks[:, None] + offsets].reshape(len(peaks), -1)
