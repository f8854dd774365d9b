"""Spotting where stillness parts the gestures: each burst of motion is named when it ends."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.base.recording import Recording
from gesturelab.recognizer import Recognizer
from gesturelab.spotting.watch import Event, Past, watch

CONTEXT_S = 1.0  # that the motion measure sees
EDGE_S = 0.12  # at its end, where filters have not settled
QUIET_S = 0.55  # ends a burst
SHORTEST_S = 0.3  # of motion in a gesture; a glitch is shorter
MARGIN_S = 0.5  # of stillness around a burst, as in a training clip
PATIENCE_S = 10  # for a stream that cannot be measured at all, such as sound with no tone


def find(model: Recognizer, pieces: Iterable[Recording], still_below: float) -> Iterator[Event]:
    longest = 1.5 * max(lengths[-1] for lengths in model.seconds.values())
    start, end, moved, unbroken_since = 0.0, 0.0, 0.0, 0.0
    for past, at, tick, level in _levels(model, pieces, longest + 2 * MARGIN_S + CONTEXT_S):
        if level > still_below:
            start, end, moved = start if moved else at, at, moved + tick
        broken = np.isnan(level)
        if moved and (broken or at - end >= QUIET_S):
            if moved >= SHORTEST_S and end - start <= longest:
                clip = past.between(max(start - MARGIN_S, unbroken_since), min(end + MARGIN_S, at))
                with suppress(InputError):  # a gap in the stream left too little
                    if not (answer := model.predict(clip)).unknown:
                        yield Event.rounded(start, end, answer.label, answer.confidence)
            moved = 0.0
        unbroken_since = at if broken else unbroken_since


def _levels(
    model: Recognizer, pieces: Iterable[Recording], keep_s: float
) -> Iterator[tuple[Past, float, float, float]]:
    """Each moment's time, length and level of once. The stream's end is a break."""
    judged, measured = 0.0, False
    for past in watch(pieces, keep_s):
        window = past.between(past.now - CONTEXT_S, past.now)
        try:
            levels, measured = model.extractor.motion(window), True
        except InputError:
            if not measured and (past.final or past.now > PATIENCE_S):
                raise
            levels = np.full(100, np.nan)
        tick = window.seconds / len(levels)
        times = past.now - window.seconds + tick * (np.arange(len(levels)) + 0.5)
        new = (judged < times) & (times <= past.now - EDGE_S)
        judged = past.now - EDGE_S
        yield from (
            (past, at, tick, level) for at, level in zip(times[new], levels[new], strict=True)
        )
        if past.final:
            yield past, past.now, 0, np.nan
