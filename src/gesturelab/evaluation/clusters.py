"""Folds that keep similar recordings together, for a set that names no people, sessions or rooms.

Copies of a take, however they were made, are more alike than two takes of a gesture. So the
recordings of each gesture are clustered, and each cluster is tested by a model of the others.
"""

import numpy as np
from scipy import linalg
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import squareform

from gesturelab.core.steps import STEPS
from gesturelab.core.timeline import stretched
from gesturelab.estimators.bank_ridge import standard_scale
from gesturelab.estimators.rocket_ridge import convolved, fitted_kernels
from gesturelab.features.extraction import Extracted

KERNELS, WIDTH, LEVEL_FREE = 500, 8, 0.8
WHITENING_RIDGE = 1.0  # for rows of length 1
LOWEST_CUT = 0.55  # of a gesture's widest split; a much narrower one would part copies of a take


def embedding(extracted: Extracted) -> np.ndarray:
    """Describe each recording by its standard series, so that every model gets the same folds.

    A recording that has no series is all zeros.
    """
    rows = np.zeros((len(extracted.survey.rows), 4 * KERNELS), np.float32)
    if extracted.series and len(extracted.series.X):
        series = np.array([stretched(np.atleast_2d(row).T, STEPS).T for row in extracted.series.X])
        features = convolved(fitted_kernels(series, KERNELS, WIDTH, LEVEL_FREE, 0), series)
        mean, scale = standard_scale(features, {"": slice(None)})
        rows[extracted.series.table["recording"]] = (features - mean) / scale
    return rows


def cluster_folds(rows: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """Return each row's fold. Alike clusters of different gestures share one, as a person's do."""
    rows = _unit(rows)
    whitened, folds = _whitened(rows), np.zeros(len(rows), int)
    held = np.zeros((count, rows.shape[1]))  # for each fold, how its clusters stand out
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        clusters = _clusters(whitened[members], count)
        centres = [rows[members[clusters == i]].mean(axis=0) for i in range(clusters.max() + 1)]
        offsets = _unit(np.array(centres) - rows[members].mean(axis=0))
        _, chosen = linear_sum_assignment(offsets @ _unit(held).T, maximize=True)
        held[chosen] += offsets
        folds[members] = chosen[clusters]
    return folds


def _whitened(rows: np.ndarray) -> np.ndarray:
    """What many recordings share counts less, and what only a take and its copies share more."""
    covariance = rows.T @ rows + WHITENING_RIDGE * np.eye(rows.shape[1], dtype=rows.dtype)
    return _unit(
        linalg.solve_triangular(linalg.cholesky(covariance, lower=True), rows.T, lower=True).T
    )


def _clusters(rows: np.ndarray, most: int) -> np.ndarray:
    """Return Ward's clusters, numbered from 0."""
    if len(rows) < 2:
        return np.zeros(len(rows), int)
    distances = np.sqrt((1 - rows @ rows.T).clip(0))
    tree = linkage(squareform(distances, checks=False), "ward")
    heights = tree[::-1, 2][: most - 1]
    return fcluster(tree, 1 + np.sum(heights >= LOWEST_CUT * heights[0]), "maxclust") - 1


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
