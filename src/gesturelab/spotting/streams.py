"""Finding and naming the gestures in a long recording, a pipe or a microphone."""

import codecs
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.recording import Recording
from gesturelab.io.kinds import OTHER, kind_of
from gesturelab.recognition.recipe import recording_of
from gesturelab.recognition.recognizer import Recognizer, Spotting
from gesturelab.spotting import bursts, windows
from gesturelab.spotting.decisions import DEFAULT_SENSITIVITY, Event, Judge, Rejected
from gesturelab.spotting.health import monitored
from gesturelab.spotting.watch import watch

PIECE_S = 0.125
PART_S = 60  # each cut of a capture passes over all of it, so a long one is cut in two steps


def _to_stderr(message: str) -> None:
    print(f"gesturelab: {message}", file=sys.stderr, flush=True)


def spot(
    model: Recognizer,
    source: str | Path | BinaryIO | Recording | Iterable[Recording],
    rate_hz: float | None = None,
    *,
    sensitivity: float = DEFAULT_SENSITIVITY,
    on_rejected: Callable[[Rejected], object] = lambda _: None,
    on_notice: Callable[[str], object] = _to_stderr,
    **keys: Any,
) -> Iterator[Event]:
    """Yield each gesture soon after it ends.

    Args:
        model: from `load` or `train`.
        source: a file, an open binary stream, a recording, or the pieces of one as they come.
        rate_hz, keys: what describes the source, where the training set differs.
        sensitivity: between 0 and 1. Higher misses fewer gestures, and raises more false alarms.
        on_rejected: is given each stretch of motion that was no event, with the reason.
        on_notice: is told when the input stops being usable, and when it recovers.

    Example:
        >>> list(spot(model, "long.dat"))
        [Event(start=1.05, end=2.47, label='swing', confidence=0.98)]
    """
    spotting = check_spottable(model, sensitivity)
    pieces = _pieces(model, source, model.description.updated(rate_hz=rate_hz, **keys))
    judge = Judge(model, spotting, sensitivity, on_rejected)
    method = windows if model.sensor.continuous else bursts
    buffers = watch(_checked(model, pieces, on_notice), method.memory_s(judge), method.STEP_S)
    yield from method.find(judge, monitored(model, buffers, on_notice))


def check_spottable(model: Recognizer, sensitivity: float) -> Spotting:
    if model.spotting is None:
        raise InputError(
            "the model was trained with refit=false, and so not prepared for spotting: "
            "train it again without that key"
        )
    if "views" in model.layouts:
        raise InputError(
            "the model needs several receivers at once: "
            "for `spot`, train one with dataset.where.view"
        )
    if not 0 < sensitivity < 1:
        raise InputError("the sensitivity must be above 0 and below 1")
    return model.spotting


def _pieces(model: Recognizer, source: Any, description: FileDescription) -> Iterator[Recording]:
    sensor = model.sensor
    if isinstance(source, Recording | np.ndarray):
        yield from pieces_of(recording_of(sensor, source, description))
    elif isinstance(source, str | Path):
        if sensor.stream is None or _is_read_whole(Path(source)):
            yield from pieces_of(sensor.load(Path(source), description))
        else:
            with Path(source).open("rb") as file:
                yield from sensor.stream(file, description)
    elif not hasattr(source, "read"):
        yield from (recording_of(sensor, piece, description) for piece in source)
    elif sensor.stream is None:
        raise InputError(
            f"the sensor {sensor.name} has no `stream`, and so cannot read a pipe: give a file"
        )
    else:
        yield from sensor.stream(source, description)


def _is_read_whole(path: Path) -> bool:
    if not path.is_file():  # a folder of frames, or a pipe, whose first bytes cannot be read twice
        return path.is_dir()
    with path.open("rb") as file:
        is_wide_text = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return is_wide_text or kind_of(path) not in (OTHER, "sound")


def pieces_of(recording: Recording) -> Iterator[Recording]:
    for start in np.arange(0, recording.seconds, PART_S):
        part = recording.cut(start, start + PART_S)
        for at in np.arange(0, part.seconds, PIECE_S) if len(part.values) else []:
            yield part.cut(at, at + PIECE_S)


def _checked(
    model: Recognizer, pieces: Iterable[Recording], notify: Callable[[str], object]
) -> Iterator[Recording]:
    """Refuses a stream of another layout at once, and names each kind of damage the first time."""
    skipped: Counter[str] = Counter()
    is_checked = False
    for piece in pieces:
        for cause in piece.skipped.keys() - skipped.keys() - {"untracked frames"}:
            notify(f"some of the input is skipped: {cause}")
        skipped.update(piece.skipped)
        if len(piece.values) == 0:
            continue
        if not is_checked and piece.rate_hz is not None:
            model.sensor.check_layout(piece.layout, model.layouts)
            is_checked = True
        yield piece
