"""Pairs of vectors that point alike, found in linear time by the signs of random projections."""

import numpy as np

HASH_TABLES, HASH_BITS = 12, 32
NEIGHBOURS = 3  # that a vector is compared with, in the order of each table
MOST_PAIRS = 8  # for each owner, so that the work that follows stays linear too


def alike_pairs(vectors: np.ndarray, owners: np.ndarray, least_cosine: float) -> np.ndarray:
    """Pairs × 2 positions of vectors of different owners, most alike first. A few are missed."""
    vectors = vectors.astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    rng, found = np.random.default_rng(0), []
    for _ in range(HASH_TABLES):
        signs = vectors @ rng.standard_normal((vectors.shape[1], HASH_BITS), np.float32) > 0
        order = np.lexsort(np.packbits(signs, axis=1).T[::-1])
        ordered = vectors[order]
        for gap in range(1, NEIGHBOURS + 1):
            cosines = np.einsum("ij,ij->i", ordered[:-gap], ordered[gap:])
            first, second = order[:-gap], order[gap:]
            keep = (cosines >= least_cosine) & (owners[first] != owners[second])
            found.append(
                np.c_[-cosines, np.minimum(first, second), np.maximum(first, second)][keep]
            )
    pairs = np.unique(np.concatenate(found), axis=0)[:, 1:].astype(int)
    ranks = np.minimum(*(_rank_within(owners[pairs[:, side]]) for side in (0, 1)))
    return pairs[ranks < MOST_PAIRS]


def _rank_within(groups: np.ndarray) -> np.ndarray:
    """How many earlier items are of the same group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), int)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
