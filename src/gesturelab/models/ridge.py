"""Exact ridge regression, which also tells how it scores groups when it is trained without them."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

MOST_DUAL_ROWS = 6000  # above this, the covariance of the features is cheaper than the Gram matrix
BATCH_ROWS = 1000


class RidgeFit(NamedTuple):
    weights: np.ndarray  # features × targets
    intercept: np.ndarray
    held_out: np.ndarray  # rows × targets; NaN for a row that was not held out


def fit_ridge(
    features: np.ndarray, targets: np.ndarray, groups: np.ndarray, penalty: float, spare: np.ndarray
) -> RidgeFit:
    """The intercept is penalised as the weight of a constant feature.

    A small set leaves out each group in turn. A large one leaves out the rows of the mask `spare`.
    """
    if len(features) > MOST_DUAL_ROWS:
        return _fit_primal(features, targets, penalty, spare)
    features = features.astype(np.result_type(features, np.float32), copy=False)
    dual, held_out = solve_dual(features @ features.T, targets, groups, penalty)
    return RidgeFit(features.T @ dual, dual.sum(axis=0), held_out)


def solve_dual(
    gram: np.ndarray, targets: np.ndarray, groups: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """The dual coefficients α, and the leave-one-group-out predictions.

    With H the regularised Gram matrix and α = H⁻¹y, leaving out the rows g gives the residual
    (H⁻¹)[g, g]⁻¹ α[g], so one inverse serves every group.
    """
    regularised = gram + 1
    regularised[np.diag_indices_from(gram)] += penalty
    inverse = linalg.inv(regularised, overwrite_a=True, check_finite=False, assume_a="pos")
    dual, held_out = inverse @ targets, targets.copy()
    order = np.argsort(groups, kind="stable")
    for rows in np.split(order, np.unique(groups[order], return_index=True)[1][1:]):
        held_out[rows] -= np.linalg.solve(inverse[np.ix_(rows, rows)], dual[rows])
    return dual, held_out


def _fit_primal(
    features: np.ndarray, targets: np.ndarray, penalty: float, spare: np.ndarray
) -> RidgeFit:
    """Time grows with the rows, and memory does not."""
    size = features.shape[1] + 1
    covariance = np.zeros((size, size), np.float32, order="F")
    covariance[np.diag_indices(size)] = penalty
    moments = np.zeros((size, targets.shape[1]), np.float32)
    held_out = np.full_like(targets, np.nan)

    def batches(chosen: np.ndarray) -> list[np.ndarray]:
        return np.array_split(np.flatnonzero(chosen), 1 + chosen.sum() // BATCH_ROWS)

    def with_constant(rows: np.ndarray) -> np.ndarray:
        return np.column_stack([features[rows], np.ones(len(rows), features.dtype)]).astype(
            np.float32
        )

    def add(chosen: np.ndarray) -> None:
        for rows in batches(chosen):
            batch = with_constant(rows)
            linalg.blas.ssyrk(1, batch.T, 1, covariance, overwrite_c=True)
            moments[:] += batch.T @ targets[rows]

    def solve(is_last: bool) -> np.ndarray:
        return linalg.cho_solve(
            linalg.cho_factor(covariance, overwrite_a=is_last, check_finite=False),
            moments,
            check_finite=False,
        )

    add(~spare)
    if spare.any():
        solution = solve(is_last=False)
        for rows in batches(spare):
            held_out[rows] = with_constant(rows) @ solution
        add(spare)
    solution = solve(is_last=True)
    return RidgeFit(solution[:-1], solution[-1], held_out)
