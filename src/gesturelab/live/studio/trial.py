"""Trying a model on the live signal."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from threading import Lock, Thread
from typing import Any, NamedTuple

from gesturelab.core.errors import InputError, describe
from gesturelab.features.bursts import MARGIN_S
from gesturelab.live.events import LiveSpotter
from gesturelab.live.feed import Arrival
from gesturelab.live.studio.signal import Listener, Signal
from gesturelab.live.takes import BACKGROUND
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.events import Event, Rejected

MOST_LISTED = 8
SHOWN_S = 1.5  # for which an event is the answer, and keeps its bar


class Found(NamedTuple):
    """Holds an event, or a movement that came near one. That has the label of the background."""

    number: int
    label: str
    score: float
    at: float  # seconds since 1970
    person: str  # who was named when it happened
    take: list[Arrival]  # what would be filed, if the label is wrong


class Trial:
    """Its events outlast a change of the model.

    Args:
        performer: returns who is in front of the sensor, or None while takes are being recorded.
    """

    def __init__(self, signal: Signal, performer: Callable[[], str | None]) -> None:
        self.found: deque[Found] = deque(maxlen=10 * MOST_LISTED)  # a page may show older ones
        self.filed: dict[int, str] = {}  # the label that an event was given, by its number
        self.problem = ""
        self._signal, self._performer, self._numbers = signal, performer, count(1)
        self._spotter: LiveSpotter | None = None
        self._listener, self._lock = Listener(), Lock()

    def start(self, model: Recognizer, sensitivity: float) -> None:
        def note_miss(motion: Rejected) -> None:
            self._note(motion, BACKGROUND, 0)

        with self._lock:
            spotter = LiveSpotter(model, note_miss, sensitivity=sensitivity)
            self._listener.close()
            with suppress(InputError):  # the source has ended, and the page says so
                self._listener, self._spotter, self.problem = self._signal.listen(), spotter, ""
                Thread(target=self._spot, args=(spotter, self._listener), daemon=True).start()

    def state(self) -> dict[str, Any]:
        found = list(self.found)[::-1]
        events = [
            {"number": number, "label": label, "at": at, "person": person}
            | {"filed": self.filed.get(number)}
            for number, label, _, at, person, _ in found[:MOST_LISTED]
        ]
        state = {"problem": self.problem, "events": events, "answer": None, "scores": []}
        if self._spotter is None or self._listener.closed.is_set() or self._signal.problem:
            return state
        scores = dict(self._spotter.scores)
        answer = BACKGROUND
        for event in reversed(found):
            if event.label in scores and time.time() - event.at < SHOWN_S:
                answer, scores[event.label] = event.label, max(event.score, scores[event.label])
        scores[BACKGROUND] = 1 - max(scores.values(), default=0)
        rounded = [(label, round(score, 2)) for label, score in scores.items()]
        return state | {"answer": answer, "scores": rounded}

    def _spot(self, spotter: LiveSpotter, listener: Listener) -> None:
        try:
            for event in spotter.events(listener, must_be_usable=False):
                if not listener.closed.is_set():
                    self._note(event, event.label, event.confidence)
        except Exception as error:
            if not listener.closed.is_set():
                self.problem = describe(error) or repr(error)
        finally:
            listener.close()

    def _note(self, motion: Event | Rejected, label: str, score: float) -> None:
        if person := self._performer():
            take = self._signal.between(motion.start - MARGIN_S, motion.end + MARGIN_S)
            self.found.append(Found(next(self._numbers), label, score, time.time(), person, take))
