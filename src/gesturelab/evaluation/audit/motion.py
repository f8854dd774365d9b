"""Takes that hold no gesture, or only a part of one."""

from collections.abc import Iterator

import numpy as np

from gesturelab.evaluation.audit.findings import Finding
from gesturelab.evaluation.audit.measures import Takes, in_spreads, usual

# Thresholds in standard deviations. They were chosen on the public sets.
STILL = 5.5
SHORT, CUT_IF_SHORT, CUT = 2.7, 4.0, 6.2  # the last two for all the signs of a cut together
MOST_OF_ONE_SIGN = 5
TOWARD_REST = 0.55  # the share of the way from a gesture's usual peak down to the set's rest
EDGE_STEPS = 3


def still_takes(takes: Takes) -> Iterator[Finding]:
    """Find takes that move less than others of their label, since a held pose moves little too."""
    levels = np.log(_levels(takes))
    peaks, rest = np.quantile(levels, 0.9, axis=1), np.median(np.quantile(levels, 0.1, axis=1))
    expected = usual(peaks, takes.labels)
    weakness = in_spreads(expected - peaks, 0.1)
    is_near_rest = expected - peaks > TOWARD_REST * np.maximum(expected - rest, 0.4)
    for i in np.flatnonzero((weakness > STILL) & is_near_rest):
        share = np.exp(peaks[i] - expected[i])
        evidence = f"It moves {share:.0%} as much as a usual take of {takes.labels[i]}"
        yield Finding("no_motion", takes.names[i], evidence, weakness[i])


def cut_takes(takes: Takes, strangeness: np.ndarray) -> Iterator[Finding]:
    """Find cut takes by three signs: they are short, move at one end, and look strange."""
    lengths = np.log(takes.seconds)
    expected = usual(lengths, takes.labels)
    expected += usual(lengths - expected, takes.people)
    shortness = in_spreads(expected - lengths, 0.05)

    levels = _levels(takes)
    levels /= np.quantile(levels, 0.9, axis=1, keepdims=True)
    edges = np.array([levels[:, :EDGE_STEPS].mean(axis=1), levels[:, -EDGE_STEPS:].mean(axis=1)])
    abruptness = np.array([in_spreads(edge - usual(edge, takes.labels), 0.05) for edge in edges])

    signs = np.array([shortness, abruptness.max(axis=0), strangeness])
    total = signs.clip(max=MOST_OF_ONE_SIGN).sum(axis=0) / np.sqrt(len(signs))
    for i in np.flatnonzero(total > np.where(shortness > SHORT, CUT_IF_SHORT, CUT)):
        end = abruptness[:, i].argmax()
        evidence = (
            f"It lasts {takes.seconds[i]:.1f} s, where {np.exp(expected[i]):.1f} s is usual, and "
            f"{('starts', 'ends')[end]} at {min(1, edges[end, i]):.0%} of its peak motion"
        )
        yield Finding("cut_off", takes.names[i], evidence, total[i])


def _levels(takes: Takes) -> np.ndarray:
    return takes.levels + 1e-3 * np.median(takes.levels) + 1e-12
