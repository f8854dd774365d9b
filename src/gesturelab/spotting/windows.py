"""Spotting where one action runs into the next, or a pose is held: sliding windows vote."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.spotting.decisions import Event, Judge, Rejected
from gesturelab.spotting.watch import StreamBuffer, overlap

STEP_S = 0.25  # between two looks at the stream
LENGTH_RATIO = 1.5  # between one length of window and the next
MOST_LENGTHS = 5
SHORTEST, LONGEST = 0.8, 1.25  # of a window, against the training clips of its gesture
LEAST_FILLED = 0.6  # of a window, when somebody has just come into view
LONGEST_LOSS_S = 0.3  # for which a tracker may lose somebody who is still in view
WAIT_S = 0.2  # after a gesture's best window, for a better one
EVIDENCE = 0.25  # that an event needs: its votes' confidence above the threshold, times √seconds
NEARLY_BEST = 0.05  # below the highest confidence; such votes give an event's range
UNNAMED_S = (0.5, 15.0)  # the least and the most unnamed motion in one report
SAME, APART = 0.5, 0.3  # shares by which two ranges overlap


class Vote(NamedTuple):
    start: float
    end: float
    label: str
    confidence: float


class _Candidate(NamedTuple):
    start: float
    end: float
    evidence: float
    confidence: float


def window_lengths(seconds: Mapping[str, Sequence[float]]) -> np.ndarray:
    """From the shortest gesture's usual length to the longest's."""
    usual = [lengths[1] for lengths in seconds.values()]
    shortest, longest = 0.75 * min(usual), max(usual)
    count = 1 + math.ceil(math.log(longest / shortest, LENGTH_RATIO))
    return np.geomspace(shortest, longest, min(MOST_LENGTHS, count))


def memory_s(judge: Judge) -> float:
    return window_lengths(judge.model.seconds)[-1] + STEP_S


def find(judge: Judge, buffers: Iterable[StreamBuffer]) -> Iterator[Event]:
    lengths = window_lengths(judge.model.seconds)
    ballot, unnamed_since = Ballot(1 - judge.sensitivity, lengths[-1]), 0.0
    left_at = -math.inf  # the end of the last stay that has been judged as a whole
    for buffer in buffers:
        windows: list[float] = []
        votes: list[Vote] = []
        for stay in _stays_in_view(buffer):
            if buffer.now - stay.now <= LONGEST_LOSS_S:
                windows = _moving_windows(judge, stay, lengths)
                votes += _votes(judge, stay, windows, SHORTEST)
            elif stay.now - left_at > LONGEST_LOSS_S:
                left_at = stay.now
                votes += _votes_on_whole(judge, stay)
        for found in ballot.count(buffer.now, votes, buffer.final):
            unnamed_since = buffer.now
            if isinstance(found, Event):
                yield found
            else:
                judge.on_rejected(found)
        if not windows or buffer.final or buffer.now - unnamed_since > UNNAMED_S[1]:
            if buffer.now - unnamed_since > lengths[-1] + UNNAMED_S[0]:
                judge.on_rejected(
                    Rejected(
                        round(unnamed_since, 2), round(buffer.now, 2), "no window is like a gesture"
                    )
                )
            unnamed_since = buffer.now


def _stays_in_view(buffer: StreamBuffer) -> Iterator[StreamBuffer]:
    """Each stretch from when somebody comes into view to when they leave. No window spans two."""
    values, rate = buffer.recording.values, buffer.recording.rate
    seen = np.flatnonzero(np.isfinite(values).reshape(len(values), -1).any(axis=1))
    lost_s = (np.diff(seen) - 1) / rate
    for rows in np.split(seen, np.flatnonzero(lost_s > LONGEST_LOSS_S) + 1):
        if len(rows):
            stay = buffer.recording.rows(slice(rows[0], rows[-1] + 1))
            yield StreamBuffer(stay, buffer.origin + rows[0] / rate)


def _moving_windows(judge: Judge, buffer: StreamBuffer, lengths: Iterable[float]) -> list[float]:
    """The lengths of the windows that end now and hold some motion."""
    try:
        level = judge.model.extractor.motion(buffer.recording)
    except InputError:  # nobody is in view
        return []
    seconds = buffer.recording.seconds
    rows_per_s = len(level) / seconds
    filled = sorted({min(one, seconds) for one in lengths if seconds >= LEAST_FILLED * one})
    still_below = judge.spotting.still_below
    return [one for one in filled if level[-math.ceil(one * rows_per_s) :].max() > still_below]


def _votes(
    judge: Judge, buffer: StreamBuffer, windows: Iterable[float], least_share: float
) -> list[Vote]:
    """`least_share` is of the shortest training clip, that a window of its gesture must last."""
    clips = {seconds: buffer.between(buffer.now - seconds, buffer.now) for seconds in windows}
    found = {seconds: judge.sample(clip) for seconds, clip in clips.items()}
    samples = {seconds: one for seconds, one in found.items() if not isinstance(one, InputError)}
    verdicts = judge.verdicts(list(samples.values())) if samples else []
    votes = []
    for seconds, verdict in zip(samples, verdicts, strict=True):
        shortest, _, longest = judge.model.seconds[verdict.label]
        if verdict.objection is None and least_share * shortest <= seconds <= LONGEST * longest:
            votes.append(Vote(buffer.now - seconds, buffer.now, verdict.label, verdict.confidence))
    return votes


def _votes_on_whole(judge: Judge, stay: StreamBuffer) -> list[Vote]:
    """A stay may be shorter than its gesture's takes, which also hold time with nobody in view."""
    windows = _moving_windows(judge, stay, [stay.recording.seconds])
    return _votes(judge, stay, windows, least_share=0)


class Ballot:
    """Gathers the votes for each gesture, and decides once they have stopped getting better."""

    def __init__(self, threshold: float, longest_s: float) -> None:
        self.threshold, self.longest_s = threshold, longest_s
        self._votes: dict[str, list[Vote]] = {}
        self._last = Event(-2, -1, "", 0)

    def count(self, now: float, votes: Iterable[Vote], final: bool) -> Iterator[Event | Rejected]:
        for vote in votes:
            if vote.confidence <= self.threshold:
                continue
            if _covered(vote, self._last) <= APART:
                self._votes.setdefault(vote.label, []).append(vote)
            elif vote.label == self._last.label:  # a pose that is still held is no new event
                self._last = self._last._replace(
                    end=max(self._last.end, vote.end - self.longest_s / 4)
                )
        candidates = {label: self._summed(cast) for label, cast in self._votes.items()}
        for label, one in sorted(candidates.items(), key=lambda item: item[1].start):
            is_held = one.end - one.start > 2 * self.longest_s
            if final or is_held or now - one.end > WAIT_S:
                del self._votes[label]
                yield self._decided(label, one, candidates)

    def _decided(
        self, label: str, one: _Candidate, candidates: Mapping[str, _Candidate]
    ) -> Event | Rejected:
        event = Event.rounded(one.start, one.end, label, one.confidence)
        is_beaten = any(
            rival.evidence > one.evidence and _covered(one, rival) > SAME
            for rival in candidates.values()
        )
        if is_beaten or _covered(one, self._last) > APART:
            return Rejected(event.start, event.end, f"{label}, but another gesture fits better")
        if one.evidence <= EVIDENCE * self.threshold * 2:
            return Rejected(event.start, event.end, f"{label}, but in too few windows")
        self._last = event
        return event

    def _summed(self, votes: Sequence[Vote]) -> _Candidate:
        """The range is that of the most confident votes."""
        starts, ends, confidences = np.transpose(
            [(one.start, one.end, one.confidence) for one in votes]
        )
        best = confidences >= confidences.max() - NEARLY_BEST
        evidence = (confidences - self.threshold) @ np.sqrt(ends - starts)
        return _Candidate(
            np.median(starts[best]), np.median(ends[best]), evidence, confidences.max()
        )


def _covered(a: Sequence, b: Sequence) -> float:
    """The share of the shorter range that the other covers."""
    return overlap(a, b) / max(min(a[1] - a[0], b[1] - b[0]), 1e-9)
