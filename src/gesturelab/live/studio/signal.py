"""The studio's source: its recent past, its health, and copies of it for whoever listens."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from queue import Queue
from threading import Event, Lock, Thread
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError, complain, describe
from gesturelab.core.recording import Recording
from gesturelab.core.timeline import resampled
from gesturelab.live.feed import Arrival, Feed
from gesturelab.live.links import joined
from gesturelab.live.sources import Source
from gesturelab.sensors import get_sensor

KEPT_S = 30
SHOWN_S, HEALTH_S = 4, 1
TRACES, TRACE_STEPS = 6, 120


class Listener:
    """Iterates over all that arrives from now on, until `close`."""

    def __init__(self) -> None:
        self._queue: Queue[Arrival | Event | None] = Queue()
        self.closed = Event()

    def put(self, arrival: Arrival | None) -> None:
        self._queue.put(arrival)

    def close(self) -> None:
        self.closed.set()
        self._queue.put(self.closed)

    def __iter__(self) -> Iterator[Arrival | None]:
        while not isinstance(item := self._queue.get(), Event) and not self.closed.is_set():
            yield item


class Signal:
    def __init__(self, source: Source) -> None:
        self.sensor: str | None = None  # once something has arrived
        self._problem, self._has_ended = "Waiting for the signal", False
        self._past: deque[Arrival] = deque()
        self._listeners: list[Listener] = []
        self._lock = Lock()
        self.feed = Feed(source, self._note)
        self._thread = Thread(target=self._follow, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def listen(self) -> Listener:
        with self._lock:
            if self._has_ended:
                raise InputError(self._problem)
            self._listeners.append(Listener())
            return self._listeners[-1]

    def between(self, start: float, end: float) -> list[Arrival]:
        with self._lock:
            return [one for one in self._past if start < one.seconds <= end]

    def last(self, seconds: float) -> Recording | None:
        with self._lock:
            now = self._past[-1].seconds if self._past else 0
        arrivals = self.between(now - seconds, now)
        recording = joined(one.piece for one in arrivals) if arrivals else None
        return recording if recording and len(recording.values) and recording.rate_hz else None

    def state(self) -> dict[str, Any]:
        state: dict[str, Any] = {
            "problem": self._problem,
            "health": {},
            "traces": [],
            "bones": None,
        }
        recording = self.last(SHOWN_S)
        if self._problem or recording is None or self.sensor is None:
            return state | {"problem": self._problem or "Nobody is in view"}
        recent = recording.cut(recording.seconds - HEALTH_S, recording.seconds)
        state["health"] = recent.health()
        if hasattr(recording, "bones"):
            return state | {"bones": recording.bones(-1).round(3).tolist()}
        with suppress(InputError):
            state["traces"] = _traces(get_sensor(self.sensor).fingerprint(recording))
        return state

    def _note(self, message: str) -> None:
        self._problem = message

    def _follow(self) -> None:
        try:
            with self.feed:
                for arrival in self.feed:
                    self._pass_on(arrival)
            self._problem = f"{self.feed.source.name} has ended"
        except Exception as error:
            self._problem = describe(error) or repr(error)
            complain(self._problem)
        with self._lock:
            self._has_ended = True
            for listener in self._listeners:
                listener.close()

    def _pass_on(self, arrival: Arrival | None) -> None:
        with self._lock:
            self._listeners = [one for one in self._listeners if not one.closed.is_set()]
            # A camera's pictures are never kept here.
            arrival = arrival and arrival._replace(piece=arrival.piece._replace(frame=None))
            for listener in self._listeners:
                listener.put(arrival)
            if arrival is None:
                self._past.clear()
                return
            self.sensor, self._problem = arrival.link.sensor, ""
            self._past.append(arrival)
            while self._past[0].seconds < arrival.seconds - KEPT_S:
                self._past.popleft()


def _traces(channels: np.ndarray) -> list[list[float]]:
    some = np.nan_to_num(channels[:, :: -(-channels.shape[1] // TRACES)])
    return resampled(some - some.mean(axis=0), TRACE_STEPS).T.round(5).tolist()
