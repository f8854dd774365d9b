"""Exact ridge regression, which also tells how it scores groups when it is trained without them.

The intercept is penalised as the weight of a constant feature.
"""

import ctypes
import platform
from collections.abc import Callable
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from gesturelab.core.parallel import one_blas_thread

BATCH_ROWS = 1000
SMALL_ROWS = 2000


class RidgeFit(NamedTuple):
    weights: np.ndarray  # features × targets
    intercept: np.ndarray
    held_out: np.ndarray  # rows × targets; NaN for a row that was not held out


def fit_dual(
    features: np.ndarray, gram: np.ndarray, targets: np.ndarray, groups: np.ndarray, penalty: float
) -> RidgeFit:
    """Fit on few rows. `gram` is features @ features.T, and each group is held out in turn."""
    dual, held_out = solve_dual(gram, targets, groups, penalty)
    return RidgeFit(features.T @ dual, dual.sum(axis=0), held_out)


def solve_dual(
    gram: np.ndarray, targets: np.ndarray, groups: np.ndarray, penalty: float, constant: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Return the dual coefficients α, and the leave-one-group-out predictions.

    With H the regularised Gram matrix and α = H⁻¹y, leaving out the rows g gives the residual
    (H⁻¹)[g, g]⁻¹ α[g], so one inverse serves every group. With a `constant` of 0, the ridge has no
    intercept.
    """
    from scipy import linalg

    regularised = gram + constant
    regularised[np.diag_indices_from(gram)] += penalty
    # NumPy and SciPy each bring a BLAS, whose idle threads slow the other's short calls.
    with one_blas_thread() if len(gram) < SMALL_ROWS else nullcontext():
        inverse = linalg.inv(regularised, overwrite_a=True, check_finite=False, assume_a="pos")
    dual, held_out = inverse @ targets, targets.copy()
    order = np.argsort(groups, kind="stable")
    for rows in np.split(order, np.unique(groups[order], return_index=True)[1][1:]):
        held_out[rows] -= np.linalg.solve(inverse[np.ix_(rows, rows)], dual[rows])
    return dual, held_out


def fit_primal(
    features_of: Callable[[np.ndarray], np.ndarray],
    targets: np.ndarray,
    spare: np.ndarray,
    penalty: float,
) -> RidgeFit:
    """Fit on many rows. Time grows with their number, and memory does not.

    Args:
        features_of: gives the features of some rows, by their numbers.
        spare: a mask of the rows that are held out once.
    """
    from scipy import linalg

    def batches(chosen: np.ndarray) -> list[np.ndarray]:
        return np.array_split(np.flatnonzero(chosen), 1 + chosen.sum() // BATCH_ROWS)

    def with_constant(rows: np.ndarray) -> np.ndarray:
        return np.hstack([features_of(rows), np.ones((len(rows), 1))], dtype=np.float32)

    def add(chosen: np.ndarray, lower: bool) -> None:
        for rows in batches(chosen):
            batch = with_constant(rows)
            linalg.blas.ssyrk(1, batch.T, 1, covariance, lower=lower, overwrite_c=True)
            moments[:] += batch.T @ targets[rows]

    def solve(lower: bool) -> np.ndarray:
        factor = linalg.cho_factor(covariance, lower, overwrite_a=True, check_finite=False)
        return linalg.cho_solve(factor, moments, check_finite=False)

    size = with_constant(np.arange(1)).shape[1]
    _return_freed_memory()
    covariance = np.zeros((size, size), np.float32, order="F")
    np.fill_diagonal(covariance, penalty)
    moments = np.zeros((size, targets.shape[1]), np.float32)
    held_out = np.full_like(targets, np.nan)

    # A solution overwrites one triangle of the covariance, so the other keeps a copy.
    add(~spare, lower=False)
    diagonal = covariance.diagonal().copy()
    for column in range(size):
        covariance[column:, column] = covariance[column, column:]
    solution = solve(lower=False)
    for rows in batches(spare):
        held_out[rows] = with_constant(rows) @ solution

    np.fill_diagonal(covariance, diagonal)
    add(spare, lower=True)
    solution = solve(lower=True)
    return RidgeFit(solution[:-1], solution[-1], held_out)


def _return_freed_memory() -> None:
    """Make room for a large matrix: glibc keeps the memory of the small arrays that are gone."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
