"""The studio's source: its recent past, its health, and copies of it for whoever listens."""

from collections import deque
from collections.abc import Callable, Iterator
from queue import Queue
from threading import Event, Lock, Thread
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError, complain, describe
from gesturelab.core.recording import Recording
from gesturelab.io.links import Link, Piece, joined
from gesturelab.live.feed import Arrival, Feed
from gesturelab.live.sources import Source
from gesturelab.live.studio import drawings
from gesturelab.sensors import get_sensor

KEPT_S = 30
SHOWN_S, HEALTH_S = 4, 1
PEAK_FADE = 0.998  # at each view; so the noise at rest is not drawn as large as a gesture
WAITING = "Waiting for the signal"


class Listener:
    """Iterates over all that arrives from now on, until `close`."""

    def __init__(self, with_pictures: bool = False) -> None:
        self.with_pictures, self.closed = with_pictures, Event()
        self._queue: Queue[Arrival | Event | None] = Queue()

    def put(self, arrival: Arrival | None) -> None:
        self._queue.put(arrival)

    def close(self) -> None:
        self.closed.set()
        self._queue.put(self.closed)

    def __iter__(self) -> Iterator[Arrival | None]:
        while not isinstance(item := self._queue.get(), Event) and not self.closed.is_set():
            yield item


class Signal:
    """Follows a source in a thread. Of a camera's pictures, it keeps only the newest.

    Args:
        check: is given each new link, and raises InputError if that cannot be used.

    Attributes:
        problem: why there is no signal, or nothing.
        sensor: the name of the source's, once something has arrived.
    """

    def __init__(self, source: Source, check: Callable[[Link], object]) -> None:
        self.source, self._check = source, check
        self.problem, self._has_ended = WAITING, False
        self.sensor: str | None = None
        self._past: deque[Arrival] = deque()
        self._newest: Piece | None = None
        self._listeners: list[Listener] = []
        self._lock = Lock()
        self._peak = 0.0
        self._feed: Feed | None = None

    def start(self) -> None:
        self.problem, self._has_ended = WAITING, False
        self._feed = Feed(self.source, self._note, waits=True)
        Thread(target=self._follow, args=(self._feed,), daemon=True).start()

    def close(self) -> None:
        feed, self._feed = self._feed, None
        if feed:
            feed.close()
        self._pass_on(None)

    def listen(self, with_pictures: bool = False) -> Listener:
        with self._lock:
            if self._has_ended:
                raise InputError(self.problem)
            self._listeners.append(Listener(with_pictures))
            return self._listeners[-1]

    def between(self, start: float, end: float) -> list[Arrival]:
        with self._lock:
            return [arrival for arrival in self._past if start < arrival.seconds <= end]

    def health(self) -> dict[str, str]:
        recent = None if self.problem else self._last(HEALTH_S)
        return recent.health() if recent else {}

    @property
    def has_pictures(self) -> bool:
        return bool(self._newest and self._newest.frame)

    def view(self) -> dict[str, Any]:
        """Return what the page draws: a camera's picture and the bones in it, or traces."""
        newest = self._newest
        if self.problem or newest is None or self.sensor is None:
            return {}
        if not hasattr(newest.recording, "bones"):
            if not (recent := self._last(SHOWN_S)):
                return {}
            traces = drawings.traces_of(get_sensor(self.sensor), recent)
            self._peak = np.abs(traces).max(initial=PEAK_FADE * self._peak)
            return {"traces": drawings.scaled(traces, self._peak)}
        recent = self._last(0.2)  # a piece has no frame if the camera is faster than the grid
        view: dict[str, Any] = {"bones": drawings.bones_of(recent, -1) if recent else []}
        if newest.frame:
            view["picture"] = drawings.picture_of(newest.frame)
            view["bones_are_mirrored"] = bool(self.source.description.mirrored)
        return view

    def _last(self, seconds: float) -> Recording | None:
        with self._lock:
            now = self._past[-1].seconds if self._past else 0
        arrivals = self.between(now - seconds, now)
        recording = joined(arrival.piece for arrival in arrivals) if arrivals else None
        return recording if recording and len(recording.values) and recording.rate_hz else None

    def _note(self, message: str) -> None:
        self.problem = message

    def _follow(self, feed: Feed) -> None:
        link, problem = None, f"{self.source.name} has ended"
        try:
            with feed:
                for arrival in feed:
                    if arrival and arrival.link is not link:
                        self._check(link := arrival.link)
                    self._pass_on(arrival)
        except Exception as error:
            problem = describe(error) or repr(error)
            complain(problem)
        with self._lock:
            if feed is self._feed:  # and not one that another camera has replaced
                self.problem, self._has_ended = problem, True
                for listener in self._listeners:
                    listener.close()

    def _pass_on(self, arrival: Arrival | None) -> None:
        bare = arrival and arrival._replace(piece=arrival.piece._replace(frame=None))
        with self._lock:
            self._listeners = [kept for kept in self._listeners if not kept.closed.is_set()]
            for listener in self._listeners:
                listener.put(arrival if listener.with_pictures else bare)
            if arrival is None or bare is None:
                self._past.clear()
                self._newest = None
                return
            self.sensor, self.problem, self._newest = arrival.link.sensor, "", arrival.piece
            self._past.append(bare)
            while self._past[0].seconds < arrival.seconds - KEPT_S:
                self._past.popleft()
