"""Spotting on a live source."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, takewhile
from typing import Any, TypeVar

from gesturelab.core.errors import InputError
from gesturelab.live.feed import Arrival
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.events import Event, Rejected
from gesturelab.model.spotting.spotter import Spotter

Found = TypeVar("Found", Event, Rejected)


class LiveSpotter:
    """Each link is a stream of its own, on the source's clock. `options` are those of `Spotter`.

    Attributes:
        scores: each gesture's, at this moment.
    """

    def __init__(
        self,
        model: Recognizer,
        on_rejected: Callable[[Rejected], object] = lambda _: None,
        **options: Any,
    ) -> None:
        self.model, self._on_rejected, self._options = model, on_rejected, options
        self._offset = 0.0
        self._spotter = self._new_spotter()
        self.scores = self._spotter.scores

    def events(
        self, arrivals: Iterable[Arrival | None], must_be_usable: bool = True
    ) -> Iterator[Event]:
        """Yield the events. With `must_be_usable`, a link that never was raises InputError."""
        arrivals = iter(arrivals)
        for first in filter(None, arrivals):
            if first.link.sensor != self.model.sensor.name:
                raise InputError(
                    f"the source is {first.link.sensor}, but the model is "
                    f"{self.model.sensor.name}: choose another source"
                )
            recording = first.piece.recording
            has_length = recording.rate_hz and len(recording.values)
            self._offset = first.seconds - (recording.seconds if has_length else 0)
            link: Any = chain([first], takewhile(bool, arrivals))
            for arrival in link:
                yield from map(self._on_the_clock, self._spotter.push(arrival.piece.recording))
                self.scores = self._spotter.scores
            yield from map(self._on_the_clock, self._spotter.close())
            if must_be_usable and self._spotter.never_usable:
                raise InputError(self._spotter.never_usable)
            self._spotter = self._new_spotter()
            self.scores = self._spotter.scores

    def _new_spotter(self) -> Spotter:
        def report(motion: Rejected) -> None:
            self._on_rejected(self._on_the_clock(motion))

        return Spotter(self.model, on_rejected=report, **self._options)

    def _on_the_clock(self, found: Found) -> Found:
        return found.rounded(self._offset + found.start, self._offset + found.end, *found[2:])
