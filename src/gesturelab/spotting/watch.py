"""The recent past of a stream, in constant memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from gesturelab.core.recording import Recording

T = TypeVar("T")


@dataclass(frozen=True)
class StreamBuffer:
    recording: Recording
    origin: float  # the stream's time at the recording's start
    final: bool = False

    @property
    def now(self) -> float:
        return self.origin + self.recording.seconds

    def between(self, start: float, end: float) -> Recording:
        return self.recording.cut(start - self.origin, end - self.origin)


def watch(pieces: Iterable[Recording], keep_s: float, step_s: float) -> Iterator[StreamBuffer]:
    """The last `keep_s` seconds, about every `step_s`, and once more at the end."""
    kept, fresh, origin, due = None, None, 0.0, step_s
    for piece in pieces:
        fresh = fresh.followed_by(piece) if fresh else piece
        if fresh.rate_hz is None or origin + (kept.seconds if kept else 0) + fresh.seconds < due:
            continue
        joined, fresh = kept.followed_by(fresh) if kept else fresh, None
        kept = joined.cut(joined.seconds - keep_s, joined.seconds + 1)
        origin += joined.seconds - kept.seconds
        due = max(due, origin + kept.seconds - step_s / 2) + step_s
        yield StreamBuffer(kept, origin)
    if last := kept.followed_by(fresh) if kept and fresh else kept or fresh:
        yield StreamBuffer(last, origin, final=True)


def timed(items: Iterable[T], piece_of: Callable[[T], Recording]) -> Iterator[tuple[float, T]]:
    """Each item of a stream, with the stream's time at the end of its piece. Gaps count."""
    seconds, last = 0.0, None
    for item in items:
        piece = piece_of(item)
        if len(piece.values):
            both = last.followed_by(piece) if last else piece
            if both.rate_hz is not None:
                seconds += both.seconds - (last.seconds if last and last.rate_hz else 0)
            last = both if both.rate_hz is None else replace(piece, rate_hz=both.rate_hz)
        yield seconds, item


def overlap(a: Sequence, b: Sequence) -> float:
    """The seconds that two ranges, each a start and an end, have in common."""
    return max(0.0, min(a[1], b[1]) - max(a[0], b[0]))


def overlap_share(a: Sequence, b: Sequence) -> float:
    """Intersection over union."""
    return overlap(a, b) / (max(a[1], b[1]) - min(a[0], b[0]))
