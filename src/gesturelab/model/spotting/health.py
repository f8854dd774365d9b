"""Saying when a stream stops being usable, and when it recovers."""

from collections import Counter
from collections.abc import Callable

from gesturelab.core.errors import InputError
from gesturelab.core.recording import Recording
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.buffer import RECENT_S, Past

CHECKS = 2  # in a row, before a change is believed


class Health:
    """
    Attributes:
        never_usable: why no part of the stream was usable, or None if one was.
    """

    def __init__(self, model: Recognizer, notify: Callable[[str], object]) -> None:
        self.model, self.notify = model, notify
        self.never_usable: str | None = "it holds no data"
        self._skipped: Counter[str] = Counter()
        self._is_layout_checked, self._is_reported = False, False
        self._streak, self._due = 0, RECENT_S

    def check_piece(self, piece: Recording) -> None:
        """Refuse a stream of another layout, and name each kind of damage the first time."""
        for cause in piece.skipped.keys() - self._skipped.keys() - {"untracked frames"}:
            self.notify(f"some of the input is skipped: {cause}")
        self._skipped.update(piece.skipped)
        if not self._is_layout_checked and len(piece.values) and piece.rate_hz is not None:
            self.model.sensor.check_layout(piece.layout, self.model.layouts)
            self._is_layout_checked = True

    def check_step(self, past: Past) -> None:
        if past.now < self._due and not (past.is_final and self.never_usable):
            return
        self._due, problem = past.now + RECENT_S, self._problem(past)
        self.never_usable = self.never_usable and problem
        self._streak = self._streak + 1 if bool(problem) != self._is_reported else 0
        if self._streak == CHECKS:
            self._is_reported, self._streak = bool(problem), 0
            state = f"not usable: {problem}" if problem else "usable again"
            self.notify(f"at {past.now:.0f} s the input is {state}")

    def _problem(self, past: Past) -> str | None:
        model = self.model
        try:
            model.extractor.motion(past.recent)
            model.sensor.changes_for(past.recording.layout, model.layouts)
        except InputError as error:
            return str(error)
        return model.sensor.check(past.recent) if model.sensor.check else None
