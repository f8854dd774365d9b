"""A recording in short pieces, and the time of a stream of pieces."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from gesturelab.core.recording import Recording

T = TypeVar("T")
PIECE_S = 0.125
PART_S = 60  # each cut of a capture passes over all of it, so a long one is cut in two steps


def pieces_of(recording: Recording) -> Iterator[Recording]:
    for start in np.arange(0, recording.seconds, PART_S):
        part = recording.cut(start, start + PART_S)
        for at in np.arange(0, part.seconds, PIECE_S) if len(part.values) else []:
            yield part.cut(at, at + PIECE_S)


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
