"""A stream, in steps that do not depend on how it was cut into pieces."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gesturelab.core.recording import Recording

STEP_S = 0.25  # between two looks at a stream
RECENT_S = 1.0  # from which its motion and its health are judged
ROUNDING_S = 1e-7


@dataclass(frozen=True)
class Past:
    """The last seconds of a stream."""

    recording: Recording
    origin: float  # the stream's time at the recording's start
    is_final: bool = False

    @property
    def now(self) -> float:
        return self.origin + self.recording.seconds

    @cached_property
    def recent(self) -> Recording:
        return self.between(self.now - RECENT_S, self.now)

    def between(self, start: float, end: float) -> Recording:
        return self.recording.cut(start - self.origin, end - self.origin)


def next_step(seconds: float) -> float:
    """Return the time at which a step ends. Its last row is the first at or after that time."""
    return STEP_S * (math.floor((seconds + ROUNDING_S) / STEP_S) + 1) - ROUNDING_S


def rows_in_step(rows_before: int, rate_hz: float) -> int:
    """Return how many evenly spaced rows the next step has."""
    due = next_step(max(rows_before - 1, 0) / rate_hz)
    return math.ceil(due * rate_hz) + 1 - rows_before


class StreamBuffer:
    """Takes the pieces of a stream, and keeps its last `keep_s` seconds."""

    def __init__(self, keep_s: float) -> None:
        self.keep_s = keep_s
        self._kept: Recording | None = None
        self._waiting: list[Recording] = []
        self._rows_kept = 0  # of the whole stream, up to the end of `_kept`
        self._rows_waiting = 0
        self._start_s = 0.0  # of the first row
        self._zero: float | None = None  # the stream's start, on the clock of its time stamps
        self._due = next_step(0)
        self.is_interrupted = False

    def skip(self, rows: int, rate_hz: float) -> None:
        """Let the stream begin with so many rows that hold nothing."""
        self._rows_kept, self._start_s = rows, rows / rate_hz
        self._due = next_step(max(rows - 1, 0) / rate_hz)

    def push(self, piece: Recording) -> Iterator[Past]:
        """Yield the past at the end of each step that this piece completes."""
        if last := self._waiting[-1] if self._waiting else self._kept:
            piece = piece.after(last)
        while len(piece.values):
            count = self._rows_to_end_of_step(piece)
            if self._ends_after_a_gap(piece, count):
                self._waiting += [piece.rows(slice(count - 1))] if count > 1 else []
                yield from self.interrupt()
                piece = piece.rows(slice(count - 1, None))
                self._due = next_step(self._time_of(piece, 0))
                continue
            self.is_interrupted = False
            self._waiting.append(piece.rows(slice(count)) if count < len(piece.values) else piece)
            self._rows_waiting += min(count, len(piece.values))
            if count > len(piece.values):
                return
            yield from self._step(is_final=False)
            piece = piece.rows(slice(count, None))

    def interrupt(self) -> Iterator[Past]:
        """End what was going on before a gap, while the buffer still holds it."""
        if self._waiting or not self.is_interrupted:
            self.is_interrupted = True
            yield from self.close()

    def close(self) -> Iterator[Past]:
        if self._kept or self._waiting:
            yield from self._step(is_final=True)

    def _ends_after_a_gap(self, piece: Recording, count: int) -> bool:
        if piece.clock is None or count > len(piece.values):
            return False
        return self._time_of(piece, count - 1) > self._due + RECENT_S

    def _time_of(self, piece: Recording, row: int) -> float:
        assert piece.clock is not None and self._zero is not None
        return piece.clock[row] - self._zero

    def _rows_to_end_of_step(self, piece: Recording) -> int:
        if piece.clock is None:
            return rows_in_step(self._rows_kept, piece.rate) - self._rows_waiting
        if self._zero is None:
            self._zero = piece.clock[0] - self._start_s
        return int(np.searchsorted(piece.clock, self._zero + self._due)) + 1

    def _step(self, is_final: bool) -> Iterator[Past]:
        before = self._kept or self._waiting[0].rows(slice(0))
        joined = before.followed_by_all(self._waiting)
        self._rows_kept += self._rows_waiting
        self._waiting, self._rows_waiting = [], 0
        if joined.rate_hz is None:  # one packet has no rate
            self._kept = joined
            return
        self._kept = kept = joined.cut(joined.seconds - self.keep_s, joined.seconds + 1)
        if kept.clock is None or self._zero is None:
            yield Past(kept, (self._rows_kept - len(kept.values)) / kept.rate, is_final)
        else:
            self._due = next_step(kept.clock[-1] - self._zero)
            yield Past(kept, kept.clock[0] - self._zero, is_final)
