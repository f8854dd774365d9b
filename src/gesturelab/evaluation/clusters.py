"""Folds that keep similar recordings together, for a set that names no people, sessions or rooms.

Copies of a take, however they were made, are more alike than two takes of a gesture. So the
recordings of each gesture are clustered, and each cluster is tested by a model of the others.
"""

import numpy as np
from scipy import linalg
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import squareform

from gesturelab.core.errors import InputError
from gesturelab.core.steps import STEPS, VALUES
from gesturelab.core.timeline import stretched
from gesturelab.estimators.banks import BankFeatures
from gesturelab.features.survey import Examples
from gesturelab.model.recipe import Extractor, Extractors

BANK = {"share": 1, "width": 8, "level_free": 0.8, "rescale": True}
KERNELS = 500
WHITENING_RIDGE = 1.0  # for rows of length 1
LOWEST_CUT = 0.55  # of a gesture's widest split; a much narrower one would part copies of a take


def series_extractor(extractors: Extractors) -> Extractor:
    """The sensor's standard series, so that every model gets the same folds."""
    use = extractors.use
    return Extractor(
        use.sensor, use.preparation, use.sensor.series, key=f"series {use.preparation}"
    )


def embedding(examples: Examples) -> np.ndarray:
    """A row of random-kernel features for each example. It is zero where there is no series."""
    layouts = examples.layouts(np.arange(len(examples.rows)))
    firsts = [views[0] for views in examples.members]
    requests = examples.requests(firsts, layouts, series_extractor(examples.extractors))
    answers = dict(enumerate(examples.store.get(requests)))
    series = {i: one[VALUES] for i, one in answers.items() if not isinstance(one, InputError)}
    rows = np.zeros((len(firsts), 4 * KERNELS), np.float32)
    if series:
        views = [{VALUES: stretched(np.atleast_2d(one).T, STEPS).T} for one in series.values()]
        features = BankFeatures({VALUES: BANK}, KERNELS, random_state=0).fit(views)
        rows[list(series)] = features.matrix([(view, 0) for view in features.vectors(views)])
    return rows


def cluster_folds(rows: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """Each row's fold. Alike clusters of different gestures share one, as a person's do."""
    rows = _unit(rows)
    whitened, folds = _whitened(rows), np.zeros(len(rows), int)
    held = np.zeros((count, rows.shape[1]))  # for each fold, how its clusters stand out
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        clusters = _clusters(whitened[members], count)
        centres = [rows[members[clusters == one]].mean(axis=0) for one in range(clusters.max() + 1)]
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
    """Ward's, numbered from 0."""
    if len(rows) < 2:
        return np.zeros(len(rows), int)
    distances = np.sqrt((1 - rows @ rows.T).clip(0))
    tree = linkage(squareform(distances, checks=False), "ward")
    heights = tree[::-1, 2][: most - 1]
    return fcluster(tree, 1 + np.sum(heights >= LOWEST_CUT * heights[0]), "maxclust") - 1


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
