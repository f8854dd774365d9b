"""Spotting where one action runs into the next: windows of several lengths vote."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.base.recording import Recording
from gesturelab.recognizer import NO_GESTURE, Recognizer
from gesturelab.spotting.watch import STEP_S, Event, Past, overlap, watch

CONFIDENT = 0.6  # a window below this has no vote
EVIDENCE = 0.15  # that an event needs: the sum of (confidence - CONFIDENT) × √seconds


class _Vote(NamedTuple):
    start: float
    end: float
    confidence: float


class _Candidate(NamedTuple):
    start: float
    end: float
    evidence: float
    confidence: float


def window_lengths(seconds: Mapping[str, Sequence[float]]) -> np.ndarray:
    """From the shortest gesture's usual length to the longest's, in steps of at most 1.6 times."""
    usual = [lengths[1] for lengths in seconds.values()]
    shortest, longest = 0.85 * min(usual), max(usual)
    return np.geomspace(shortest, longest, min(6, 1 + math.ceil(math.log(longest / shortest, 1.6))))


def find(model: Recognizer, pieces: Iterable[Recording], still_below: float) -> Iterator[Event]:
    lengths = window_lengths(model.seconds)
    votes: dict[str, list[_Vote]] = {}
    last = Event(-2, -1, "", 0)
    for step, past in enumerate(watch(pieces, lengths[-1] + STEP_S)):
        due = [s for s in lengths if s < past.now + 0.2 and (past.final or step % _period(s) == 0)]
        for label, vote in _votes(model, past, due, still_below):
            if _covered(vote, last) <= 0.3:
                votes.setdefault(label, []).append(vote)
        candidates = {label: _summed(cast) for label, cast in votes.items()}
        for label, one in sorted(candidates.items(), key=lambda item: item[1].start):
            wait = STEP_S * min(2.3, _period(one.end - one.start) + 0.3)
            endless = one.end - one.start > 4 * lengths[-1]
            if past.final or endless or past.now - one.end > wait:
                del votes[label]
                rivals = (rival for rival in candidates.values() if rival.evidence > one.evidence)
                beaten = any(_covered(one, rival) > 0.5 for rival in rivals)
                if one.evidence > EVIDENCE and not beaten and _covered(one, last) <= 0.3:
                    yield (last := Event.rounded(max(one.start, 0), one.end, label, one.confidence))


def _period(seconds: float) -> int:
    """Steps between two windows of this length. A long one changes little in one step."""
    return min(3, math.ceil(seconds / 1.4))


def _votes(
    model: Recognizer, past: Past, lengths: Sequence[float], still_below: float
) -> Iterator[tuple[str, _Vote]]:
    windows, samples = [], []
    try:
        level = model.extractor.motion(past.recording)
    except InputError:  # nobody is in view
        return
    for seconds in lengths:
        if level[-math.ceil(len(level) * seconds / past.recording.seconds) :].max() > still_below:
            window = (past.now - seconds, past.now)
            with suppress(InputError):
                samples.append([model.extractor.for_model(past.between(*window), model.layouts)])
                windows.append(window)
    if not samples:
        return
    classifier = model.spotter or model.classifier
    for (start, end), p, familiarity in zip(windows, *classifier.assess(samples), strict=True):
        label = str(classifier.classes_[p.argmax()])
        known = model.spotter is not None or familiarity >= model.unknown_below
        if label != NO_GESTURE and known and p.max() > CONFIDENT:
            shortest, _, longest = model.seconds[label]
            if 0.8 * shortest <= end - start <= 1.25 * longest:
                yield label, _Vote(start, end, p.max())


def _summed(votes: Sequence[_Vote]) -> _Candidate:
    """The range is that of the most confident votes."""
    starts, ends, confidences = np.transpose(votes)
    best = confidences >= confidences.max() - 0.05
    evidence = (confidences - CONFIDENT) @ np.sqrt(ends - starts)
    start, end = np.quantile(starts[best], 0.25), np.quantile(ends[best], 0.75)
    return _Candidate(start, end, evidence, confidences.max())


def _covered(a: Sequence, b: Sequence) -> float:
    """The share of the shorter range that the other covers."""
    return overlap(a, b) / min(a[1] - a[0], b[1] - b[0])
