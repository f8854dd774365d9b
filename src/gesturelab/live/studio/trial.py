"""Trying a model on the live signal."""

from collections import deque
from contextlib import suppress
from itertools import count
from threading import Thread
from typing import Any, NamedTuple

import numpy as np

from gesturelab.core.errors import InputError, describe
from gesturelab.live.events import live_events
from gesturelab.live.feed import Arrival
from gesturelab.live.studio.signal import Listener, Signal
from gesturelab.recognition.recognizer import Recognizer
from gesturelab.spotting.bursts import MARGIN_S
from gesturelab.spotting.decisions import Event

MOST_EVENTS = 20


class Found(NamedTuple):
    number: int
    event: Event
    take: list[Arrival]  # what would be filed, if the event is wrong


class Trial:
    """Its events outlast a change of the model."""

    def __init__(self, signal: Signal) -> None:
        self.found: deque[Found] = deque(maxlen=MOST_EVENTS)
        self.filed: dict[int, str] = {}  # the label that an event was given, by its number
        self.problem = ""
        self._signal, self._numbers = signal, count(1)
        self._model: Recognizer | None = None
        self._listener = Listener()

    def start(self, model: Recognizer) -> None:
        self.stop()
        self._listener, self._model, self.problem = self._signal.listen(), model, ""
        Thread(target=self._spot, args=(model, self._listener), daemon=True).start()

    def stop(self) -> None:
        self._listener.close()
        self._model = None

    @property
    def is_on(self) -> bool:
        return self._model is not None and not self._listener.closed.is_set()

    def state(self) -> dict[str, Any]:
        events = [
            {"number": one.number, **one.event._asdict(), "filed": self.filed.get(one.number)}
            for one in reversed(list(self.found))
        ]
        state = {"on": self.is_on, "problem": self.problem, "events": events}
        return state | {"probabilities": self._probabilities()}

    def _probabilities(self) -> list[tuple[str, float]]:
        """Of the last moments, for as long as a usual take lasts."""
        if not (self.is_on and (model := self._model)):
            return []
        chances = np.zeros(len(model.labels))
        seconds = float(np.median([usual for _, usual, _ in model.seconds.values()]))
        if recording := self._signal.last(seconds):
            with suppress(InputError):  # nobody is in view
                (chances,) = model.predict_proba([recording])
        return list(zip(model.labels, chances.round(3).tolist(), strict=True))

    def _spot(self, model: Recognizer, listener: Listener) -> None:
        try:
            for event in live_events(model, listener, on_notice=lambda _: None):
                take = self._signal.between(event.start - MARGIN_S, event.end + MARGIN_S)
                if not listener.closed.is_set():
                    self.found.append(Found(next(self._numbers), event, take))
        except Exception as error:
            if not listener.closed.is_set():
                self.problem = describe(error) or repr(error)
        finally:
            listener.close()
