"""Folds that keep similar recordings together, for a set that names no people, sessions or rooms.

Copies of a take, however they were made, are more alike than two takes of a gesture. So the
recordings of each gesture are clustered, and each cluster is tested by a model of the others.
"""

import numpy as np
from scipy import linalg
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist, squareform

from gesturelab.core.steps import STEPS
from gesturelab.core.timeline import stretched
from gesturelab.estimators.bank_ridge import standard_scale
from gesturelab.estimators.rocket_ridge import convolved, fitted_kernels
from gesturelab.features.copies import equal_pairs, families_of
from gesturelab.features.extraction import Extracted
from gesturelab.features.feature_set import FeatureSet

KERNELS, WIDTH, LEVEL_FREE = 500, 8, 0.8
WHITENING_RIDGE = 1.0  # for rows of length 1
FAR = 0.75  # the quantile of the distances within a gesture, which is one between two takes
NEAR = (0.7, 0.6, 0.5, 0.4, 0.2)  # shares of that distance, below which recordings stay together
NEAR_COURSE = (0.1, 0.05)  # likewise, for `courses`
MOMENTS = 16  # of a course
LARGEST_CHAIN = 0.67  # of a gesture's recordings; near ones may form a chain through them all


def embedding(extracted: Extracted) -> np.ndarray:
    """Describe each recording by its standard series, so that every model gets the same folds.

    A recording that has no series is all zeros.
    """
    rows = np.zeros((len(extracted.survey.rows), 4 * KERNELS), np.float32)
    if extracted.series and len(extracted.series.X):
        series = _standard_series(extracted.series)
        features = convolved(fitted_kernels(series, KERNELS, WIDTH, LEVEL_FREE, 0), series)
        mean, scale = standard_scale(features, {"": slice(None)})
        rows[extracted.series.table["recording"]] = (features - mean) / scale
    return rows


def courses(extracted: Extracted) -> np.ndarray:
    """Describe each recording by the distances between its moments, which no turn changes."""
    rows = np.zeros((len(extracted.survey.rows), MOMENTS * (MOMENTS - 1) // 2))
    if extracted.series and len(extracted.series.X):
        series = _standard_series(extracted.series)
        moments = series.reshape(*series.shape[:2], MOMENTS, -1).mean(axis=-1)
        rows[extracted.series.table["recording"]] = [pdist(take.T) for take in moments]
    return rows


def _standard_series(series: FeatureSet) -> np.ndarray:
    if isinstance(series.X, np.ndarray) and series.X.shape[2:] == (STEPS,):
        return series.X
    return np.array([stretched(np.atleast_2d(row).T, STEPS).T for row in series.X])


def with_twins(families: np.ndarray, courses: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the families, with those joined whose course is nearly the same."""
    links = list(enumerate(families.tolist()))
    for label in np.unique(labels):
        members = np.flatnonzero((labels == label) & courses.any(axis=1))
        if len(members) > 1:
            chains = _chains(unit(courses[members]), NEAR_COURSE)
            links += [(members[first], members[i]) for first, i in equal_pairs(chains.tolist())]
    return families_of(len(families), links)


def cluster_folds(rows: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """Return each row's fold. Alike clusters of different gestures share one, as a person's do."""
    rows = unit(rows)
    whitened, folds = _whitened(rows), np.zeros(len(rows), int)
    held = np.zeros((count, rows.shape[1]))  # for each fold, how its clusters stand out
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        clusters = _clusters(rows[members], whitened[members], count)
        centres = [rows[members[clusters == i]].mean(axis=0) for i in range(clusters.max() + 1)]
        offsets = unit(np.array(centres) - rows[members].mean(axis=0))
        _, chosen = linear_sum_assignment(offsets @ unit(held).T, maximize=True)
        held[chosen] += offsets
        folds[members] = chosen[clusters]
    return folds


def _whitened(rows: np.ndarray) -> np.ndarray:
    """What many recordings share counts less, and what only a take and its copies share more."""
    covariance = rows.T @ rows + WHITENING_RIDGE * np.eye(rows.shape[1], dtype=rows.dtype)
    return unit(
        linalg.solve_triangular(linalg.cholesky(covariance, lower=True), rows.T, lower=True).T
    )


def _clusters(rows: np.ndarray, whitened: np.ndarray, most: int) -> np.ndarray:
    """Return Ward's clusters, numbered from 0. None parts a chain of near recordings."""
    if len(rows) < 2:
        return np.zeros(len(rows), int)
    chains = _chains(rows, NEAR)
    sums = np.zeros((chains.max() + 1, rows.shape[1]), np.float32)
    np.add.at(sums, chains, whitened)
    tree = linkage(squareform(distances(unit(sums)), checks=False), "ward")
    return (fcluster(tree, most, "maxclust") - 1)[chains]


def _chains(rows: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    """Join the recordings that lie much nearer to each other than two takes do."""
    between = squareform(distances(rows), checks=False)
    tree, far = linkage(between, "single"), np.quantile(between, FAR)
    for share in shares:
        chains = fcluster(tree, share * far, "distance") - 1
        if np.bincount(chains).max() <= LARGEST_CHAIN * len(rows):
            return chains
    return np.arange(len(rows))


def distances(rows: np.ndarray) -> np.ndarray:
    """Return rows × rows, for rows of length 1."""
    return np.sqrt((2 - 2 * rows @ rows.T).clip(0))


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
