"""Ridge regression that also tells how it scores each group when trained without it."""

import numpy as np
from scipy import linalg


def fit_ridge(
    features: np.ndarray, targets: np.ndarray, groups: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, intercept and leave-one-group-out predictions.

    With H the regularised Gram matrix and α = H⁻¹y, leaving out the rows g gives the residual
    (H⁻¹)[g, g]⁻¹ α[g], so one inverse serves every group.
    """
    gram = features @ features.T + 1  # the constant gives the intercept
    gram[np.diag_indices_from(gram)] += penalty
    inverse = linalg.inv(gram, overwrite_a=True, check_finite=False, assume_a="pos")
    dual = inverse @ targets
    held_out = targets.copy()
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        held_out[rows] -= np.linalg.solve(inverse[np.ix_(rows, rows)], dual[rows])
    return features.T @ dual, dual.sum(axis=0), held_out
