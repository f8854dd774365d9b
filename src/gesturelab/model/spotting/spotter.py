"""The one spotter: frames go in, and events come out."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any
from weakref import WeakSet

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.parallel import one_blas_thread
from gesturelab.core.recording import USUAL_BACKGROUND, Recording
from gesturelab.data.sources import is_bare, recording_of
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.buffer import RECENT_S, Past, StreamBuffer
from gesturelab.model.spotting.bursts import BurstFinder
from gesturelab.model.spotting.events import (
    DEFAULT_SENSITIVITY,
    Event,
    Match,
    Rejected,
    check_sensitivity,
    least_margin,
    score_of,
)
from gesturelab.model.spotting.frames import FrameReader
from gesturelab.model.spotting.health import Health
from gesturelab.model.spotting.scorers import Spotting
from gesturelab.model.spotting.windows import WindowFinder

_WARM: WeakSet[Any] = WeakSet()  # the scorers of the models that have been warmed up


class Spotter:
    """Finds gestures in the frames that you push. It has no thread, and its memory is constant.

    The events do not depend on how the stream is cut into pushes.

    Args:
        model: from `load` or `train`.
        sensitivity: between 0 and 1. A gesture fires where its score passes 1 - sensitivity.
        on_rejected: is given each motion that came near a gesture, with the reason.
        on_notice: is told when the input stops being usable, and when it recovers.
        keys: what describes the frames, such as `rate_hz=60`, where the training set differs.

    Example:
        >>> spotter = Spotter(load("hands/model"))
        >>> for frame in frames:
        ...     for event in spotter.push(frame):
        ...         print(event.label)
        >>> spotter.close()
    """

    def __init__(
        self,
        model: Recognizer,
        sensitivity: float = DEFAULT_SENSITIVITY,
        *,
        on_rejected: Callable[[Rejected], object] = lambda _: None,
        on_notice: Callable[[str], object] = lambda _: None,
        **keys: Any,
    ) -> None:
        spotting = check_spottable(model, sensitivity)
        finder = WindowFinder if model.sensor.continuous else BurstFinder
        self.model, self._on_rejected = model, on_rejected
        self._description = model.description.updated(**keys)
        self._finder = finder(model, spotting, least_margin(sensitivity))
        self._frames = FrameReader(model, self._description)
        self._buffer = StreamBuffer(self._finder.memory_s)
        self._health = Health(model, on_notice)
        self._last_piece: Recording | None = None  # if recordings are pushed, and not frames
        self._has_begun, self._is_closed = False, False
        if spotting.scorer not in _WARM:
            _WARM.add(spotting.scorer)
            self._warm_up(spotting)

    @property
    def scores(self) -> dict[str, float]:
        """Return each gesture's score now, from 0 to 1. All are low while nothing happens."""
        values = score_of(self._finder.margins) * (not self._buffer.is_interrupted)
        scores = zip(self.model.labels, values.tolist(), strict=True)
        return {label: score for label, score in scores if label.casefold() != USUAL_BACKGROUND}

    @property
    def never_usable(self) -> str | None:
        """Return why no part of the stream was usable so far, or None if one was."""
        if self._frames.absent and not self._has_begun:
            return "no frame holds any measurement"
        return self._health.never_usable

    def push(self, frames: Any) -> list[Event]:
        """Take the next part of the stream, and return the events that it completes.

        Args:
            frames: one frame or packet, an array of several, or a recording. None, or NaN, stands
                for a frame that is lost or in which nobody is in view.
        """
        return [event for _, event in self.push_timed(frames)]

    def push_timed(self, frames: Any) -> Iterator[tuple[float, Event]]:
        """Do as `push`, but yield each event after the stream's time at which it was found."""
        if self._is_closed:
            raise InputError("the spotter is closed: make a new one")
        for piece in self._pieces_of(frames):
            yield from self._events(self._steps_of(piece))

    def close(self) -> list[Event]:
        """End the stream, and return the events that were still open."""
        if self._is_closed:
            return []
        self._is_closed = True
        steps = [past for piece in self._frames.close() for past in self._steps_of(piece)]
        return [event for _, event in self._events([*steps, *self._buffer.close()])]

    def _pieces_of(self, frames: Any) -> Iterable[Recording]:
        if frames is None and self._last_piece:
            return [self._last_piece.rows(slice(-1, None)).as_lost()]
        if is_bare(self.model.sensor, frames):
            return self._frames.push(frames)
        piece = recording_of(self.model.sensor, frames, self._description)
        if len(piece.values):
            self._last_piece = piece
        return [piece if np.isfinite(piece.values).any() else piece.as_lost()]

    def _steps_of(self, piece: Recording) -> Iterator[Past]:
        self._health.check_piece(piece)
        if not self._has_begun and len(piece.values):
            self._has_begun = True
            if self._frames.absent:
                self._buffer.skip(self._frames.absent, piece.rate_hz or self._frames.rate)
        if self._frames.silent_s > RECENT_S:
            return self._buffer.interrupt()
        return self._buffer.push(piece)

    def _events(self, steps: Iterable[Past]) -> Iterator[tuple[float, Event]]:
        for past in steps:
            with one_blas_thread():
                self._health.check_step(past)
                found = [self._named(past, match) for match in self._finder.step(past)]
            for result in found:
                if isinstance(result, Event):
                    yield past.now, result
                else:
                    self._on_rejected(result)

    def _named(self, past: Past, match: Match | Rejected) -> Event | Rejected:
        """Let the model's own classifier say which gesture the score has found.

        The default classifier names a sliding window no better than the score does, and is spared.
        """
        if isinstance(match, Rejected):
            return match
        model, label = self.model, match.label
        if not (model.sensor.continuous and model.extractor.has_banks and model.can_adapt):
            clip = match.clip or past.between(match.start, match.end)
            try:
                view = model.extractor.for_model(clip, model.layouts)
            except InputError as error:
                return Rejected.rounded(match.start, match.end, str(error))
            label = model.labels[model.assess(model.query([[view]]))[0].argmax()]
        if label.casefold() == USUAL_BACKGROUND:
            return Rejected.rounded(match.start, match.end, f"like the takes of {label}")
        return Event.rounded(match.start, match.end, label, float(score_of(match.margin)))

    def _warm_up(self, spotting: Spotting) -> None:
        """Load the compiled code and draw the kernels now, so that no push has to."""
        model = self.model
        try:
            recording = model.synthetic_recording()
            with one_blas_thread():
                model.extractor.motion(recording)
                spotting.scorer.margins(model, recording, np.array([[0, recording.seconds]]))
                self._named(Past(recording, 0), Match(0, recording.seconds, "", 0, recording))
        except Exception:  # a user's own code need not take a made-up recording
            return


def check_spottable(model: Recognizer, sensitivity: float) -> Spotting:
    if "views" in model.layouts:
        raise InputError(
            "the model needs several receivers at once: "
            "for `spot`, train one with dataset.where.view"
        )
    if model.spotting is None:
        raise InputError(
            "the model was trained with refit=false, and so not prepared for spotting: "
            "train it again without that key"
        )
    check_sensitivity(sensitivity)
    return model.spotting
