"""Spotting where one action runs into the next, or a pose is held: the best sliding window wins."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.timeline import filled_rows, overlap
from gesturelab.features.takes import LADDER_S
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.buffer import STEP_S, Past
from gesturelab.model.spotting.events import NEAR, Match, Rejected
from gesturelab.model.spotting.scorers import Spotting

SHORTEST, LONGEST = 0.7, 1.3  # of a window, against the takes of its gesture
LONGEST_LOSS_S = 0.3  # for which a tracker may lose somebody who is still in view
WAIT_S = 0.2  # after the best window, for a better one
REJECT_AFTER_S = 0.9  # a near miss waits longer, since it may yet become an event
HOLD = 1.8  # a margin that is this much too low still continues an event
RISE = 4.0  # a margin that rises again by this much shows that the gesture is repeated
APART = 0.3  # the share by which a new event may overlap the last one


class Peaks:
    """Picks the best of the matches above a threshold, once no better one has come."""

    def __init__(self, threshold: float, wait_s: float) -> None:
        self.threshold, self.wait_s = threshold, wait_s
        self.best: Match | None = None
        self._best_at = 0.0
        self._last: Match | None = None
        self._held_until = 0.0  # of the last pick
        self._dip = math.inf  # its gesture's lowest margin since then

    def feed(self, now: float, matches: Sequence[Match], is_final: bool) -> Match | None:
        """Take the windows that end now, the shortest first. Return a pick, if one is due."""
        self._follow_hold(matches)
        for match in matches:
            is_better = match.margin > (self.best.margin if self.best else self.threshold)
            if is_better and not self._is_part_of_last(match):
                self.best, self._best_at = match, now
        pick = self.best
        if pick is None or not (is_final or now - self._best_at > self.wait_s):
            return None
        self.take(pick)
        self._follow_hold(matches)
        return pick

    def take(self, match: Match) -> None:
        """Make a match the last pick, so that the windows that overlap it are none."""
        self.best, self._last = None, match
        self._held_until, self._dip = match.end, match.margin

    def _follow_hold(self, matches: Sequence[Match]) -> None:
        """A pose that is still held is no new event. Its shortest window shows whether it is."""
        own = [match for match in matches if self._last and match.label == self._last.label]
        if not own:
            return
        self._dip = min(self._dip, own[0].margin)
        if own[0].margin > self.threshold - HOLD and self._is_part_of_last(own[0]):
            self._held_until = own[0].end

    def _is_part_of_last(self, match: Match) -> bool:
        if (last := self._last) is None:
            return False
        has_risen = match.margin > max(self._dip, self.threshold - HOLD) + RISE
        is_held = match.label == last.label and not has_risen
        end = self._held_until if is_held else last.end
        return end - match.start > APART * min(match.end - match.start, last.end - last.start)


class WindowFinder:
    """Scores the windows that end at each step, and picks events among them.

    Attributes:
        margins: of each gesture's best window that ends now.
        memory_s: how much of the stream it needs.
    """

    def __init__(self, model: Recognizer, spotting: Spotting, threshold: float) -> None:
        self.model, self.spotting = model, spotting
        self._bounds = np.array(
            [spotting.seconds.get(label, [0, 0]) for label in model.labels], float
        )
        self._bounds *= [SHORTEST, LONGEST]
        self._bounds[:, 1] = self._bounds[:, 1].clip(LADDER_S[0])
        self._lengths = LADDER_S[self._suit(LADDER_S).any(axis=1)]
        self._events, self._misses = (
            Peaks(threshold, WAIT_S),
            Peaks(threshold - NEAR, REJECT_AFTER_S),
        )
        self._scored_until = -math.inf
        self.margins = np.full(len(model.labels), -np.inf)
        self.memory_s = self._lengths.max(initial=0) + LONGEST_LOSS_S + 3 * STEP_S

    def step(self, past: Past) -> Iterator[Match | Rejected]:
        matches = self._matches(past)
        if event := self._events.feed(past.now, matches, past.is_final):
            earlier = self._misses.best
            if earlier and not overlap(earlier, event):
                yield earlier.rejected()
            self._misses.take(event)
            yield event
        elif not self._events.best and (
            miss := self._misses.feed(past.now, matches, past.is_final)
        ):
            yield miss.rejected()

    def _suit(self, seconds: np.ndarray) -> np.ndarray:
        """Return windows × gestures: whether a window of this length can be that gesture."""
        return (self._bounds[:, 0] <= seconds[:, None]) & (seconds[:, None] <= self._bounds[:, 1])

    def _matches(self, past: Past) -> list[Match]:
        """Score the windows that end at the last frame in which somebody is in view."""
        self.margins = np.full(len(self._bounds), -np.inf)
        start, end = _last_stay(past)
        if not end > self._scored_until + 1e-6:
            return []
        self._scored_until = end
        seconds = np.unique(np.minimum(self._lengths, end - start))
        seconds = seconds[self._suit(seconds).any(axis=1)]
        if len(seconds) == 0:
            return []
        stay = past.between(end - seconds[-1], end)
        windows = stay.seconds - seconds[:, None] * [1, 0]
        try:
            margins = self.spotting.scorer.margins(self.model, stay, windows)
        except InputError:
            return []
        margins = np.where(self._suit(seconds), margins, -np.inf)
        self.margins, labels = margins.max(axis=0), self.model.labels
        return [
            Match(end - length, end, labels[row.argmax()], row.max())
            for length, row in zip(seconds, margins, strict=True)
        ]


def _last_stay(past: Past) -> tuple[float, float]:
    """Return when somebody last came into view, and when they were last seen."""
    seen, rate = filled_rows(past.recording.values), past.recording.rate
    if len(seen) == 0:
        return -math.inf, -math.inf
    returns = seen[1:][np.diff(seen) - 1 > LONGEST_LOSS_S * rate]
    first = returns[-1] if len(returns) else seen[0]
    return past.origin + first / rate, past.origin + (seen[-1] + 1) / rate
