"""Finding and naming the gestures in a long recording, a pipe or a microphone."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.base.sensor import Recording
from gesturelab.recognizer import Recognizer
from gesturelab.spotting import bursts, windows
from gesturelab.spotting.watch import STEP_S, Event

_READ_WHOLE = (".npy", ".mat", ".json")


def spot(
    model: Recognizer, source: str | Path | BinaryIO, rate_hz: float | None = None
) -> Iterator[Event]:
    """Yield each gesture soon after it ends. `source` is a file, or an open binary stream."""
    sensor, rate_hz = model.recipe.sensor, rate_hz or model.rate_hz
    if not isinstance(source, str | Path):
        yield from spot_pieces(model, sensor.stream(source, rate_hz))
    elif Path(source).suffix.lower() in _READ_WHOLE:
        yield from spot_pieces(model, pieces_of(sensor.read(Path(source), rate_hz)))
    else:
        with Path(source).open("rb") as file:
            yield from spot(model, file, rate_hz)


def pieces_of(recording: Recording) -> Iterator[Recording]:
    for start in np.arange(0, recording.seconds, 60):  # each cut of a capture passes over all of it
        minute = recording.cut(start, start + 60)
        for at in np.arange(0, 60, STEP_S / 2) if len(minute.values) else []:
            yield minute.cut(at, at + STEP_S / 2)


def spot_pieces(model: Recognizer, pieces: Iterable[Recording]) -> Iterator[Event]:
    if model.still_below is None:
        raise InputError("the model was trained with refit=false, and so not prepared for spotting")
    find = windows.find if model.recipe.sensor.continuous else bursts.find
    return find(model, _checked(model, pieces), model.still_below)


def _checked(model: Recognizer, pieces: Iterable[Recording]) -> Iterator[Recording]:
    """Refuses a stream that does not fit the model, as soon as its first second has come."""
    first, fits = None, False
    for piece in pieces:
        if len(piece.values) == 0:
            continue
        if not fits:
            first = first.followed_by(piece) if first else piece
            if fits := first.rate_hz is not None and first.seconds >= 1:
                first.adapted(model.layouts)
        yield piece
    if first is None:
        raise InputError("it holds no data")
