"""Cutting levels of motion into bursts, at the stillness between them."""

from dataclasses import dataclass, field

import numpy as np

QUIET_S = 0.55  # ends a burst
SHORTEST_S = 0.3  # of motion in a gesture; a glitch is shorter
MARGIN_S = 0.5  # the most stillness that is kept on each side of a burst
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
        """Say whether a burst would have ended by then, if nothing more moves."""
        return bool(self._times) and now - self._last_motion >= QUIET_S

    def close(self, now: float) -> list[Burst]:
        bursts = []
        while self._times and self._last_motion - self._times[0] > self.longest_s:
            bursts += self._take(self._pause(), now)
        return bursts + self._take(len(self._times), now)

    def _pause(self) -> int:
        """Find the stillest moment at which a gesture could end, and leave room for another."""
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
