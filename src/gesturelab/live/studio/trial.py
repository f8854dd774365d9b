"""Trying a model on the live signal."""

from collections import deque
from itertools import count
from threading import Thread
from typing import Any, NamedTuple

from gesturelab.core.errors import describe
from gesturelab.features.bursts import MARGIN_S
from gesturelab.live.events import LiveSpotter
from gesturelab.live.feed import Arrival
from gesturelab.live.studio.signal import Listener, Signal
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.events import Event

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
        self._spotter: LiveSpotter | None = None
        self._listener = Listener()

    def start(self, model: Recognizer) -> None:
        self.stop()
        self._spotter = LiveSpotter(model)
        self._listener, self.problem = self._signal.listen(), ""
        Thread(target=self._spot, args=(self._spotter, self._listener), daemon=True).start()

    def stop(self) -> None:
        self._listener.close()
        self._spotter = None

    @property
    def is_on(self) -> bool:
        return self._spotter is not None and not self._listener.closed.is_set()

    def state(self) -> dict[str, Any]:
        events = [
            {"number": one.number, **one.event._asdict(), "filed": self.filed.get(one.number)}
            for one in reversed(list(self.found))
        ]
        state = {"on": self.is_on, "problem": self.problem, "events": events}
        return state | {"probabilities": self._probabilities()}

    def _probabilities(self) -> list[tuple[str, float]]:
        if not (self.is_on and (spotter := self._spotter)):
            return []
        return [(label, round(score, 3)) for label, score in spotter.scores.items()]

    def _spot(self, spotter: LiveSpotter, listener: Listener) -> None:
        try:
            for event in spotter.events(listener):
                take = self._signal.between(event.start - MARGIN_S, event.end + MARGIN_S)
                if not listener.closed.is_set():
                    self.found.append(Found(next(self._numbers), event, take))
        except Exception as error:
            if not listener.closed.is_set():
                self.problem = describe(error) or repr(error)
        finally:
            listener.close()
