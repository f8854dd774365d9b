"""Finding and naming the gestures in a long recording, a pipe or a microphone."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.base.recording import Recording
from gesturelab.recognizer import Recognizer
from gesturelab.spotting import bursts, windows
from gesturelab.spotting.watch import STEP_S, Event

_READ_WHOLE = (".npy", ".mat", ".json")


def spot(
    model: Recognizer, source: str | Path | BinaryIO, rate_hz: float | None = None, **keys: Any
) -> Iterator[Event]:
    """Yield each gesture soon after it ends. `source` is a file, or an open binary stream."""
    sensor, description = model.sensor, model.description.updated(rate_hz=rate_hz, **keys)
    if not isinstance(source, str | Path):
        if sensor.stream is None:
            raise InputError(f"the sensor {sensor.name} has no `stream`, and so cannot read a pipe")
        yield from spot_pieces(model, sensor.stream(source, description))
    elif sensor.stream is None or Path(source).suffix.lower() in _READ_WHOLE:
        yield from spot_pieces(model, pieces_of(sensor.load(Path(source), description)))
    else:
        with Path(source).open("rb") as file:
            yield from spot(model, file, rate_hz, **keys)


def pieces_of(recording: Recording) -> Iterator[Recording]:
    for start in np.arange(0, recording.seconds, 60):  # each cut of a capture passes over all of it
        minute = recording.cut(start, start + 60)
        for at in np.arange(0, 60, STEP_S / 2) if len(minute.values) else []:
            yield minute.cut(at, at + STEP_S / 2)


def spot_pieces(model: Recognizer, pieces: Iterable[Recording]) -> Iterator[Event]:
    if model.still_below is None:
        raise InputError("the model was trained with refit=false, and so not prepared for spotting")
    find = windows.find if model.sensor.continuous else bursts.find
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
                model.sensor.changes_for(first.layout, model.layouts)
        yield piece
    if first is None:
        raise InputError("it holds no data")
