"""Spotting on a live source."""

from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from typing import Any

from gesturelab.core.errors import InputError
from gesturelab.core.recording import Recording
from gesturelab.live.feed import Arrival
from gesturelab.live.links import joined
from gesturelab.recognition.recognizer import Recognizer
from gesturelab.spotting.decisions import Event
from gesturelab.spotting.streams import spot

MOST_JOINED_S = 0.5


def live_events(
    model: Recognizer, arrivals: Iterable[Arrival | None], **options: Any
) -> Iterator[Event]:
    """Each link is a stream of its own, on the source's clock. `options` are those of `spot`."""
    arrivals = iter(arrivals)
    for first in filter(None, arrivals):
        if first.link.sensor != model.sensor.name:
            raise InputError(
                f"the source is {first.link.sensor}, but the model is {model.sensor.name}: "
                "choose another --from"
            )
        recording = first.piece.recording
        offset = first.seconds - (recording.seconds if recording.rate_hz else 0)
        link: Any = chain([first], takewhile(bool, arrivals))
        for event in spot(model, _caught_up(link), **options):
            yield Event.rounded(offset + event.start, offset + event.end, *event[2:])


def _caught_up(arrivals: Iterable[Arrival]) -> Iterator[Recording]:
    """Pieces that have queued up are judged together, so that a slow machine loses no time."""
    waiting: list[Arrival] = []
    for arrival in arrivals:
        if len(arrival.piece.recording.values):
            waiting.append(arrival)
        if waiting and (
            not arrival.is_behind or arrival.seconds - waiting[0].seconds > MOST_JOINED_S
        ):
            yield joined(one.piece for one in waiting)
            waiting = []
    if waiting:
        yield joined(one.piece for one in waiting)
