"""The recent past of a stream, in constant memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gesturelab.core.recording import Recording

STEP_S = 0.25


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


def watch(pieces: Iterable[Recording], keep_s: float) -> Iterator[StreamBuffer]:
    """The last `keep_s` seconds, about every quarter of a second, and once more at the end."""
    kept, fresh, origin, due = None, None, 0.0, STEP_S
    for piece in pieces:
        fresh = fresh.followed_by(piece) if fresh else piece
        if fresh.rate_hz is None or origin + (kept.seconds if kept else 0) + fresh.seconds < due:
            continue
        joined, fresh = kept.followed_by(fresh) if kept else fresh, None
        kept = joined.cut(joined.seconds - keep_s, joined.seconds + 1)
        origin += joined.seconds - kept.seconds
        due = max(due, origin + kept.seconds - STEP_S / 2) + STEP_S
        yield StreamBuffer(kept, origin)
    if last := kept.followed_by(fresh) if kept and fresh else kept or fresh:
        yield StreamBuffer(last, origin, final=True)


def overlap(a: Sequence, b: Sequence) -> float:
    """The seconds that two ranges, each a start and an end, have in common."""
    return max(0.0, min(a[1], b[1]) - max(a[0], b[0]))


def overlap_share(a: Sequence, b: Sequence) -> float:
    """Intersection over union."""
    return overlap(a, b) / (max(a[1], b[1]) - min(a[0], b[0]))
