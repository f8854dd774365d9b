"""Finding and naming the gestures in a long recording or a pipe."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, complain
from gesturelab.core.recording import Recording
from gesturelab.core.sensor import Sensor
from gesturelab.data.sources import recording_of
from gesturelab.io.kinds import OTHER, kind_of
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.events import DEFAULT_SENSITIVITY, Event, Rejected
from gesturelab.model.spotting.spotter import Spotter


def spot(
    model: Recognizer,
    source: str | Path | BinaryIO | Recording | Iterable[Any],
    rate_hz: float | None = None,
    *,
    sensitivity: float = DEFAULT_SENSITIVITY,
    on_rejected: Callable[[Rejected], object] = lambda _: None,
    on_notice: Callable[[str], object] = complain,
    **keys: Any,
) -> Iterator[Event]:
    """Yield each gesture soon after it ends.

    Args:
        model: from `load` or `train`.
        source: a file, an open binary stream, a recording, or the pieces of one as they come.
        rate_hz, keys: what describes the source, where the training set differs.
        sensitivity, on_rejected, on_notice: as for `Spotter`.

    Example:
        >>> list(spot(model, "long.dat"))
        [Event(start=1.05, end=2.47, label='swing', confidence=0.98)]
    """
    keys["rate_hz"] = rate_hz
    spotter = Spotter(model, sensitivity, on_rejected=on_rejected, on_notice=on_notice, **keys)
    for piece in _pieces(model.sensor, source, model.description.updated(**keys)):
        yield from (event for _, event in spotter.push_timed(piece))
    yield from spotter.close()
    if spotter.never_usable:
        raise InputError(spotter.never_usable)


def _pieces(sensor: Sensor, source: Any, description: FileDescription) -> Iterator[Any]:
    if isinstance(source, Recording | np.ndarray):
        yield recording_of(sensor, source, description)
    elif isinstance(source, str | Path):
        if sensor.stream is None or _is_read_whole(Path(source)):
            yield sensor.load(Path(source), description)
        else:
            with Path(source).open("rb") as file:
                yield from sensor.stream(file, description)
    elif hasattr(source, "read"):
        yield from sensor.pieces_in(source, description)
    else:
        yield from source


def _is_read_whole(path: Path) -> bool:
    if not path.is_file():  # a folder of frames, or a pipe, whose first bytes cannot be read twice
        return path.is_dir()
    with path.open("rb") as file:
        is_wide_text = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return is_wide_text or kind_of(path) not in (OTHER, "sound")
