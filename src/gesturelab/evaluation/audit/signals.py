"""Faults that reading a file shows: unreadable, lost rows, another rate, clipping, a copy."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from gesturelab.core.signatures import SAME_TAKE, alike_pairs
from gesturelab.data.index import file_of, name_of, natural
from gesturelab.evaluation.audit.findings import Finding
from gesturelab.evaluation.audit.measures import in_spreads
from gesturelab.features.copies import copy_pairs, equal_pairs, families_of
from gesturelab.features.survey import Survey

FAR = 4.5  # standard deviations
LEAST_LOST = 0.15  # of the time, above the set's usual share
LEAST_CLIPPED = 0.01  # of the values
RATE_SPREAD = 0.015  # of a log rate, at least
RARE = 0.25  # the share of the set, below which a rate or a layout is unlike the rest


def signal_findings(survey: Survey) -> Iterator[Finding]:
    for name, cause in survey.unusable.items():
        yield Finding("unreadable", name, cause[:1].upper() + cause[1:])
    names = [name_of(survey.dataset.rows[i]) for i in survey.info]
    rates, lost, clipped = np.array([recording.quality for recording in survey.info.values()]).T
    yield from _losses(names, lost)
    yield from _rates(names, rates, lost)
    yield from _clipping(names, clipped)
    yield from _layouts(names, survey)
    yield from _copies(names, survey)


def _losses(names: list[str], lost: np.ndarray) -> Iterator[Finding]:
    for i in np.flatnonzero(in_spreads(lost, LEAST_LOST / FAR) > FAR):
        evidence = f"{lost[i]:.0%} of it is lost, where {np.median(lost):.0%} is usual"
        yield Finding("packet_loss", names[i], evidence, lost[i])


def _rates(names: list[str], rates: np.ndarray, lost: np.ndarray) -> Iterator[Finding]:
    """A coarse clock makes the usual step leap, so the rate that arrives must be odd too."""
    sent, arrived = (np.log(rate + 1e-9) for rate in (rates, rates * (1 - lost)))
    distances = np.abs([in_spreads(rate, RATE_SPREAD) for rate in (sent, arrived)]).min(axis=0)
    odd, usual = np.flatnonzero(distances > FAR), f"{np.median(rates):.5g} Hz"
    if len(odd) > RARE * len(rates):
        yield Finding("rate", None, f"{len(odd)} recordings are not at the usual {usual}")
        return
    for i in odd:
        yield Finding("rate", names[i], f"{rates[i]:.5g} Hz, where {usual} is usual", distances[i])


def _clipping(names: list[str], clipped: np.ndarray) -> Iterator[Finding]:
    odd = np.flatnonzero(clipped > LEAST_CLIPPED)
    if len(odd) > RARE * len(clipped):
        yield Finding("clipped", None, f"{len(odd)} of the {len(clipped)} recordings are clipped")
        odd = np.flatnonzero(in_spreads(clipped, LEAST_CLIPPED) > FAR)
    for i in odd:
        evidence = f"{clipped[i]:.1%} of its samples are at full scale"
        yield Finding("clipped", names[i], evidence, clipped[i])


def _layouts(names: list[str], survey: Survey) -> Iterator[Finding]:
    """Find odd layouts, such as one antenna fewer. A model uses only what all recordings have."""
    layouts = [recording.layout for recording in survey.info.values()]
    for key in (key for key in survey.sensor.flexible if not key.endswith("rate")):
        counts = Counter(layout[key] for layout in layouts)
        [(usual, count)] = counts.most_common(1)
        for name, layout in zip(names, layouts, strict=True):
            if layout[key] != usual and count > (1 - RARE) * len(layouts):
                yield Finding("outlier", name, f"{key}: {layout[key]} here, but mostly {usual}")


def _copies(names: list[str], survey: Survey) -> Iterator[Finding]:
    """The shortest name passes for the original, unless the copies differ in label or person."""
    rows = [survey.dataset.rows[i] for i in survey.info]
    for members in _families(survey):
        members.sort(key=lambda i: (len(names[i]), natural(names[i])))
        agree = len({(rows[i]["label"], rows[i].get("person")) for i in members}) == 1
        for i in members[1:] if agree else members:
            other = members[i == members[0]]
            evidence = f"It holds the same take as {names[other]}"
            if agree:
                yield Finding("copy", names[i], evidence, 1, names[other])
            else:
                evidence += ", under another label or person"
                yield Finding("copy", names[i], evidence, 2, names[other])


def _families(survey: Survey) -> list[list[int]]:
    """Return the families with several members. Ranges of one file already show what they share."""
    rows, info = [survey.dataset.rows[i] for i in survey.info], list(survey.info.values())
    pairs = list(copy_pairs(info, [row["label"] for row in rows]))
    signatures = np.array([recording.signature for recording in info])
    pairs += map(tuple, alike_pairs(signatures, signatures, SAME_TAKE).tolist())
    pairs += equal_pairs(recording.digest for recording in info)
    links = ((a, b) for a, b in pairs if file_of(rows[a]) != file_of(rows[b]))
    families = defaultdict(list)
    for i, family in enumerate(families_of(len(rows), links).tolist()):
        families[family].append(i)
    return [members for members in families.values() if len(members) > 1]
