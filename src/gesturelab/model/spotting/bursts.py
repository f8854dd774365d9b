"""Spotting where stillness parts the gestures: each burst of motion is named when it ends."""

from collections.abc import Iterator

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.features.bursts import MARGIN_S, OVERLONG, QUIET_S, SHORTEST_S, Burst, Segmenter
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.buffer import RECENT_S, Past
from gesturelab.model.spotting.events import Match, Rejected
from gesturelab.model.spotting.scorers import Spotting

EDGE_S = 0.12  # at the end of the recent past, where filters have not settled
SHOWN_S = 1.0  # for which a burst's scores stay


class BurstFinder:
    """Scores each burst of motion when it ends.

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
