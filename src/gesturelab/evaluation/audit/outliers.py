"""Takes that were recorded or saved otherwise than the rest."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from sklearn.neighbors import NearestNeighbors

from gesturelab.evaluation.audit.findings import Finding
from gesturelab.evaluation.audit.measures import Takes

NEIGHBOURS = 8  # at most; so many takes with one fault hide each other
FEWEST_TAKES = 10
FAR = 1.95  # times the distance within which nine takes in ten find their neighbours
LEAST_DISTANCE = 0.3
MIRRORED = -0.5  # the cosine with the usual handedness
RARE = 0.25  # of the takes; if more are mirrored, people use either hand
STRANGE = 5  # standard deviations


def odd_traits(takes: Takes) -> Iterator[Finding]:
    """A set may hold several rooms or trackers, so a take is compared with its neighbours."""
    alike: dict[tuple[str, int], dict[str, np.ndarray]] = defaultdict(dict)
    for name, traits in zip(takes.names, takes.traits, strict=True):
        for trait, values in traits.items():
            alike[trait, len(values)][name] = values
    for (trait, _), vectors in alike.items():
        if len(vectors) < FEWEST_TAKES:
            continue
        search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(vectors) // 5))
        distances = search.fit(np.array(list(vectors.values()))).kneighbors()[0][:, -1]
        usual = max(np.quantile(distances, 0.9), LEAST_DISTANCE / FAR)
        for name, ratio in zip(vectors, distances / usual, strict=True):
            if ratio > FAR:
                evidence = f"In {trait}, it lies {ratio:.1f} times as far from the others as usual"
                yield Finding("outlier", name, evidence, ratio)


def mirror_images(takes: Takes) -> Iterator[Finding]:
    cosines = np.zeros(len(takes.names))
    for label in np.unique(takes.labels):
        own = takes.labels == label
        usual = np.median(takes.handedness[own], axis=0)
        cosines[own] = takes.handedness[own] @ usual / (np.linalg.norm(usual) + 1e-9)
    mirrored = np.flatnonzero(cosines < MIRRORED)
    for i in mirrored if len(mirrored) < RARE * len(cosines) else ():
        evidence = f"It is a mirror image of the other takes of {takes.labels[i]}"
        yield Finding("outlier", takes.names[i], evidence, -4 * cosines[i])


def strangers(takes: Takes, strangeness: np.ndarray) -> Iterator[Finding]:
    has_spread = len(strangeness) >= 2 * FEWEST_TAKES
    for i in np.flatnonzero(has_spread & (strangeness > STRANGE)):
        evidence = (
            f"A model of the other takes finds it {strangeness[i]:.0f} standard deviations "
            f"stranger than a usual take of {takes.labels[i]}"
        )
        yield Finding("outlier", takes.names[i], evidence, 0)
