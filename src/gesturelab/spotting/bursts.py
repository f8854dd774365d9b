"""Spotting where stillness parts the gestures: each burst of motion is named when it ends."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.spotting.decisions import Event, Judge, Rejected
from gesturelab.spotting.watch import StreamBuffer

STEP_S = 0.125  # between two looks at the stream
CONTEXT_S = 1.0  # that the motion measure sees
EDGE_S = 0.12  # at its end, where filters have not settled
QUIET_S = 0.55  # ends a burst
SHORTEST_S = 0.3  # of motion in a gesture; a glitch is shorter
MARGIN_S = 0.5  # of stillness around a burst, as in a training clip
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
    _times: list[float] = field(default_factory=list)
    _levels: list[float] = field(default_factory=list)
    _earliest: float = 0.0  # a window begins after the gesture before it
    _last_motion: float = 0.0

    def feed(self, at: float, level: float) -> list[Burst]:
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
        window = (max(moving[0] - MARGIN_S, self._earliest), min(moving[-1] + MARGIN_S, limit))
        self._earliest = moving[-1]
        tick = np.median(np.diff(times)) if len(times) > 1 else 0
        return [Burst(moving[0], moving[-1], len(moving) * tick, peak, window)]


def memory_s(judge: Judge) -> float:
    return OVERLONG * judge.spotting.longest_motion_s + 2 * MARGIN_S + QUIET_S + CONTEXT_S


def find(judge: Judge, buffers: Iterable[StreamBuffer]) -> Iterator[Event]:
    segmenter, judged = Segmenter(judge.spotting.still_below, judge.spotting.longest_motion_s), 0.0
    for buffer in buffers:
        times, levels = _recent_levels(judge, buffer)
        is_edge_still = (levels[times > buffer.now - EDGE_S] <= segmenter.still_below).all()
        ends_now = buffer.final or (is_edge_still and segmenter.is_over(buffer.now))
        until = max(judged, buffer.now - (0 if ends_now else EDGE_S))
        is_new = (judged < times) & (times <= until)
        judged = until
        bursts = [
            one
            for pair in zip(times[is_new], levels[is_new], strict=True)
            for one in segmenter.feed(*pair)
        ]
        for burst in bursts + (segmenter.close(buffer.now) if buffer.final else []):
            yield from _named(judge, buffer, burst)


def _recent_levels(judge: Judge, buffer: StreamBuffer) -> tuple[np.ndarray, np.ndarray]:
    window = buffer.between(buffer.now - CONTEXT_S, buffer.now)
    try:
        levels, seconds = judge.model.extractor.motion(window), window.seconds
    except InputError:
        levels, seconds = np.full(100, np.nan), CONTEXT_S
    return buffer.now - seconds + seconds / len(levels) * (np.arange(len(levels)) + 0.5), levels


def _named(judge: Judge, buffer: StreamBuffer, burst: Burst) -> Iterator[Event]:
    objection: str | None
    if burst.moved_s < SHORTEST_S:
        objection = f"only {burst.moved_s:.2f} s of motion"
    elif burst.peak < judge.spotting.weakest_peak:
        objection = "much weaker than the weakest learnt gesture"
    else:
        sample = judge.sample(buffer.between(*burst.window))
        if isinstance(sample, InputError):
            objection = str(sample)
        else:
            ((label, confidence, objection),) = judge.verdicts([sample])
    if objection is None:
        yield Event.rounded(burst.start, burst.end, label, confidence)
    else:
        judge.on_rejected(
            Rejected(round(float(burst.start), 2), round(float(burst.end), 2), objection)
        )
