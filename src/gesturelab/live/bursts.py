"""Spotting where stillness parts the gestures: each burst of motion is named when it ends."""

from collections.abc import Iterable, Iterator

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.base.sensor import Recording
from gesturelab.live.watch import Event, Past, motion, watch
from gesturelab.recognizer import Recognizer

CONTEXT_S = 1.0  # that the motion measure sees
EDGE_S = 0.12  # at its end, where filters have not settled
QUIET_S = 0.55  # ends a burst
SHORTEST_S = 0.3  # of motion in a gesture; a glitch is shorter
MARGIN_S = 0.5  # of stillness around a burst, as in a training clip
PATIENCE_S = 10  # for a stream that cannot be measured at all, such as sound with no tone


def find(model: Recognizer, pieces: Iterable[Recording], still_below: float) -> Iterator[Event]:
    longest = 1.5 * max(lengths[-1] for lengths in model.seconds.values())
    start, end, moved, judged, measured = 0.0, 0.0, 0.0, 0.0, False
    for past in watch(pieces, longest + 2 * MARGIN_S + CONTEXT_S):
        window = past.between(past.now - CONTEXT_S, past.now)
        try:
            level, measured = motion(model.recipe, window), True
        except InputError:
            if not measured and (past.final or past.now > PATIENCE_S):
                raise
            level = np.zeros(1)
        tick = window.seconds / len(level)
        times = past.now - window.seconds + tick * (np.arange(len(level)) + 0.5)
        until = past.now - EDGE_S
        if len(moving := times[(judged < times) & (times <= until) & (level > still_below)]):
            start, end, moved = (
                start if moved else moving[0],
                moving[-1],
                moved + tick * len(moving),
            )
        judged = until
        if moved and (past.final or until - end >= QUIET_S):
            if moved >= SHORTEST_S and end - start <= longest:
                yield from _named(model, past, start, end)
            moved = 0.0


def _named(model: Recognizer, past: Past, start: float, end: float) -> Iterator[Event]:
    try:
        answer = model.predict(past.between(start - MARGIN_S, end + MARGIN_S))
    except InputError:  # a gap in the stream left too little
        return
    if not answer.unknown:
        yield Event.rounded(start, end, answer.label, answer.confidence)
