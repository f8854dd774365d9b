"""Spotting where stillness parts the gestures: each burst of motion is named when it ends."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.buffer import RECENT_S, Past
from gesturelab.model.spotting.events import Match, Rejected
from gesturelab.model.spotting.scorers import Spotting

EDGE_S = 0.12  # at the end of the recent past, where filters have not settled
QUIET_S = 0.55  # ends a burst
SHORTEST_S = 0.3  # of motion in a gesture; a glitch is shorter
MARGIN_S = 0.5  # the most stillness that is kept on each side of a burst
SHOWN_S = 1.0  # for which a burst's scores stay
DIP_S = 0.1  # over which levels are averaged, to find the pause between two gestures
OVERLONG = 1.6  # times the longest gesture, at which a burst is split without waiting for its end


@dataclass(frozen=True)
class Burst:
    start: float
    end: float
    moved_s: float
    peak: float
    window: tuple[float, float]  # with its margins, but for a side on which it was split


@dataclass
class Segmenter:
    """Takes levels of motion one by one, and returns the bursts that they end."""

    still_below: float
    longest_s: float
    margins_s: tuple[float, float] = (MARGIN_S, MARGIN_S)
    _times: list[float] = field(default_factory=list)
    _levels: list[float] = field(default_factory=list)
    _earliest: float = 0.0  # a window begins after the gesture before it
    _last_motion: float = 0.0

    def feed_all(self, times: np.ndarray, levels: np.ndarray) -> list[Burst]:
        return [burst for pair in zip(times, levels, strict=True) for burst in self._feed(*pair)]

    def _feed(self, at: float, level: float) -> list[Burst]:
        """A level that could not be measured, NaN, counts as stillness."""
        if level > self.still_below:
            self._last_motion = at
        elif not self._times:
            return []
        self._times.append(at)
        self._levels.append(0.0 if np.isnan(level) else level)
        if self.is_over(at):
            return self.close(at)
        if self._last_motion - self._times[0] > OVERLONG * self.longest_s:
            return self._take(self._pause(), at)
        return []

    def is_over(self, now: float) -> bool:
        """Whether a burst would have ended by then, if nothing more moves."""
        return bool(self._times) and now - self._last_motion >= QUIET_S

    def close(self, now: float) -> list[Burst]:
        bursts = []
        while self._times and self._last_motion - self._times[0] > self.longest_s:
            bursts += self._take(self._pause(), now)
        return bursts + self._take(len(self._times), now)

    def _pause(self) -> int:
        """The stillest moment at which a first gesture could end, and leave room for another."""
        times, shortest = np.array(self._times), max(SHORTEST_S, self.longest_s / 3)
        width = max(1, round(DIP_S * len(times) / (times[-1] - times[0])))
        levels = np.convolve(self._levels, np.ones(width), "same")
        allowed = (times >= times[0] + shortest) & (
            times <= min(times[0] + self.longest_s, self._last_motion - shortest)
        )
        return int(np.where(allowed, levels, np.inf).argmin()) if allowed.any() else len(times)

    def _take(self, count: int, now: float) -> list[Burst]:
        times, is_moving = np.array(self._times), np.array(self._levels) > self.still_below
        peak = max(self._levels[:count], default=0.0)
        moving, later = times[:count][is_moving[:count]], np.flatnonzero(is_moving[count:])
        limit = times[count + later[0]] if len(later) else now
        rest = count + later[0] if len(later) else len(times)
        self._times, self._levels = self._times[rest:], self._levels[rest:]
        if len(moving) == 0:
            return []
        before, after = self.margins_s
        window = (max(moving[0] - before, self._earliest), min(moving[-1] + after, limit))
        self._earliest = moving[-1]
        tick = np.median(np.diff(times)) if len(times) > 1 else 0
        return [Burst(moving[0], moving[-1], len(moving) * tick, peak, window)]


class BurstFinder:
    """
    Attributes:
        margins: of the last burst, for a moment after it has ended.
        memory_s: how much of the stream it needs.
    """

    def __init__(self, model: Recognizer, spotting: Spotting, threshold: float) -> None:
        self.model, self.spotting, self.threshold = model, spotting, threshold
        self._segmenter = Segmenter(
            spotting.still_below, spotting.longest_motion_s, spotting.margins_s
        )
        self._judged_until, self._scored_at = 0.0, 0.0
        self.margins = np.full(len(model.labels), -np.inf)
        self.memory_s = OVERLONG * spotting.longest_motion_s + 2 * MARGIN_S + QUIET_S + RECENT_S

    def step(self, past: Past) -> Iterator[Match | Rejected]:
        if past.now - self._scored_at > SHOWN_S:
            self.margins = np.full_like(self.margins, -np.inf)
        for burst in self._ended_bursts(past):
            yield self._judged(past, burst)

    def _ended_bursts(self, past: Past) -> list[Burst]:
        segmenter = self._segmenter
        times, levels = self._recent_levels(past)
        is_edge_still = (levels[times > past.now - EDGE_S] <= segmenter.still_below).all()
        ends_now = past.is_final or (is_edge_still and segmenter.is_over(past.now))
        until = max(self._judged_until, past.now - (0 if ends_now else EDGE_S))
        is_new = (self._judged_until < times) & (times <= until)
        self._judged_until = until
        bursts = segmenter.feed_all(times[is_new], levels[is_new])
        return bursts + (segmenter.close(past.now) if past.is_final else [])

    def _recent_levels(self, past: Past) -> tuple[np.ndarray, np.ndarray]:
        try:
            levels, seconds = self.model.extractor.motion(past.recent), past.recent.seconds
        except InputError:
            levels, seconds = np.full(100, np.nan), RECENT_S
        return past.now - seconds + seconds / len(levels) * (np.arange(len(levels)) + 0.5), levels

    def _judged(self, past: Past, burst: Burst) -> Match | Rejected:
        if burst.moved_s < SHORTEST_S:
            reason = f"only {burst.moved_s:.2f} s of motion"
            return Rejected.rounded(burst.start, burst.end, reason)
        if burst.peak < self.spotting.weakest_peak:
            reason = "much weaker than the weakest learnt gesture"
            return Rejected.rounded(burst.start, burst.end, reason)
        clip = past.between(*burst.window)
        try:
            whole = np.array([[0, clip.seconds]])
            (margins,) = self.spotting.scorer.margins(self.model, clip, whole)
        except InputError as error:
            return Rejected.rounded(burst.start, burst.end, str(error))
        self.margins, self._scored_at = margins, past.now
        match = Match(
            burst.start, burst.end, self.model.labels[margins.argmax()], margins.max(), clip
        )
        return match if match.margin > self.threshold else match.rejected()
