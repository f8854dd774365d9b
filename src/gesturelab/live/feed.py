"""A source, read by a thread of its own, and picked up again after it was unplugged."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from queue import Empty, Full, Queue
from threading import Event, Thread
from typing import NamedTuple, Self

from gesturelab.core.errors import InputError, Unplugged, error_context
from gesturelab.io.links import Link, Piece
from gesturelab.live.pacing import timed
from gesturelab.live.sources import Source

RETRY_S = 0.5
SILENCE_S = 5  # after which the user is told
MOST_WAITING = 2000  # pieces; a pipe that is ahead then waits
CLOSING_S = 2
_HINTS = {
    "serial": ": check the baud rate, and that the board prints lines of numbers or CSI_DATA rows",
    "udp": (
        ". Nexmon broadcasts its packets, so give udp:0.0.0.0:5500 on the machine that has the "
        "card, or pipe `tcpdump -i wlan0 -U -w - dst port 5500` into --from -"
    ),
}


class Arrival(NamedTuple):
    seconds: float  # the source's time at the piece's end
    piece: Piece
    link: Link


Arrivals = Iterator[Arrival | None]  # None ends each link


class Feed:
    """Iterate over it inside a `with` block. `notify` is told when the source goes and comes.

    With `waits`, a device that is missing at the start is waited for, as one that is unplugged is.
    """

    def __init__(
        self, source: Source, notify: Callable[[str], object], waits: bool = False
    ) -> None:
        self.source, self._notify, self._waits = source, notify, waits
        self._items: Queue[Arrival | str | Exception | None] = Queue(MOST_WAITING)
        self._stop, self._thread = Event(), Thread(target=self._read, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join(CLOSING_S)

    def __iter__(self) -> Arrivals:
        last, is_silent = time.monotonic(), False
        while not self._stop.is_set() and (self._thread.is_alive() or not self._items.empty()):
            try:
                item = self._items.get(timeout=0.1)
            except Empty:
                if not is_silent and time.monotonic() - last > SILENCE_S:
                    is_silent = True
                    hint = _HINTS.get(self.source.name.partition(":")[0], "")
                    self._notify(f"{self.source.name} has sent nothing for {SILENCE_S} s{hint}")
                continue
            last, is_silent = time.monotonic(), isinstance(item, str)
            if isinstance(item, Exception):
                with error_context(self.source.name):
                    raise item
            if isinstance(item, str):
                self._notify(item)
            else:
                yield item

    def _read(self) -> None:
        began: float | None = None
        is_gone, now = False, 0.0
        while not self._stop.is_set():
            try:
                with ExitStack() as resources:
                    link = self.source.open(self._stop, resources)
                    offset = None
                    for seconds, piece in timed(link.pieces, lambda piece: piece.recording):
                        if offset is None:
                            began = began or time.monotonic() - seconds
                            offset = max(now, round(time.monotonic() - seconds - began, 2))
                        if is_gone:
                            self._put(f"{self.source.name} is back")
                        is_gone, now = False, offset + seconds
                        self._put(Arrival(now, piece, link))
                return self._put(None)
            except Exception as error:
                # A device that comes back may first send what cannot be read.
                may_return = isinstance(error, InputError if is_gone and began else Unplugged)
                if not (may_return and (began or self._waits)):
                    return self._put(error)
                if not is_gone:
                    self._put(None)
                    state = "is gone" if began else "is not there"
                    self._put(f"{self.source.name} {state} ({error}). Waiting for it")
                is_gone = True
                self._stop.wait(RETRY_S)
        return None

    def _put(self, item: Arrival | str | Exception | None) -> None:
        while not self._stop.is_set():
            with suppress(Full):
                return self._items.put(item, timeout=0.1)
        return None
