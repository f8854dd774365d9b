"""Families of recordings that are one take: saved again, jittered, or cut into windows.

Only what can be shown is joined here. The default split needs no such proof: it holds out people,
or else clusters of similar recordings.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gesturelab.core.signatures import alike_pairs
from gesturelab.features.info import RecordingInfo

SAME_NOISE = 0.65  # the cosine of two signatures; separate takes of the public sets stay below it

Pair = tuple[int, int]


def copy_pairs(info: Sequence[RecordingInfo], labels: Sequence[str]) -> Iterator[Pair]:
    """Under two labels, a copy cannot flatter. What many labels share is no mark of one take."""
    by_run, by_length = defaultdict(list), defaultdict(list)
    for i, recording in enumerate(info):
        by_length[labels[i], recording.rows].append(i)
        for run in recording.runs.tolist():
            by_run[run].append(i)
    for first, *others in by_run.values():
        if all(labels[other] == labels[first] for other in others):
            yield from ((first, other) for other in others)
    for members in (members for members in by_length.values() if len(members) > 1):
        signatures = np.array([info[i].signature for i in members])
        for a, b in alike_pairs(signatures, signatures, SAME_NOISE).tolist():
            yield members[a], members[b]


def telling_runs(info: Sequence[RecordingInfo], labels: Sequence[str]) -> np.ndarray:
    """Return the hashes of the recordings' runs of values, but for those that labels share."""
    runs = np.concatenate([recording.runs for recording in info])
    codes = np.unique(labels, return_inverse=True)[1].astype(np.uint64)
    owners = np.repeat(codes, [len(recording.runs) for recording in info])
    hashes, counts = np.unique(np.unique([runs, owners], axis=1)[0], return_counts=True)
    return hashes[counts == 1]


def equal_pairs(keys: Iterable[Hashable]) -> Iterator[Pair]:
    """Pair each position with the first one that has the same key."""
    firsts: dict[Hashable, int] = {}
    return ((firsts.setdefault(key, i), i) for i, key in enumerate(keys))


def families_of(count: int, pairs: Iterable[Pair]) -> np.ndarray:
    """Return, for each of `count` positions, the first one that the pairs link it to."""
    links = np.array(list(pairs), int).reshape(-1, 2)
    graph = coo_array((np.ones(len(links), bool), links.T), shape=(count, count))
    components = connected_components(graph, directed=False)[1]
    return np.unique(components, return_index=True)[1][components]
