"""Recording prompted takes from any source. It keeps the source's time, and not the clock's."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError, NobodyInView, error_context
from gesturelab.core.files import MAX_CLIP_S
from gesturelab.core.recording import Recording
from gesturelab.io.links import Link, joined
from gesturelab.live.feed import Arrival, Arrivals
from gesturelab.live.sound import DROPOUTS
from gesturelab.live.takes import (
    BACKGROUND,
    check_folder,
    check_layout,
    check_name,
    note_source,
    save_take,
)
from gesturelab.sensors import get_sensor

PAUSE_S = 1.5  # to read the prompt
SHORTEST_S, LONGEST_VIDEO_S = 0.5, 30
BACKGROUND_S = 6.0  # of a take with no gesture
MOST_TAKES = 1000  # of each gesture, in one go
TRIES = 5  # at one take, before a source that keeps losing data is given up
MOST_LOST = 0.15  # of a take's time, above the source's usual share
LEAST_IN_VIEW = 0.5  # of a gesture's take


class Prompt(NamedTuple):
    """`state` is "wait", "next", "now", "saved" or "again"."""

    state: str
    label: str = ""
    number: int = 0  # of this take, among `total`
    total: int = 0
    seconds: float = 0.0  # that the state lasts
    remark: str = ""  # the saved file, or why the take is repeated


@dataclass(frozen=True)
class Plan:
    folder: Path
    person: str
    gestures: Sequence[str]
    takes: int
    seconds: float
    background: int = 0  # takes
    with_video: bool = False
    description: FileDescription = UNDESCRIBED
    least_background_s: float = BACKGROUND_S

    def __post_init__(self) -> None:
        for name in (self.person, *self.gestures):
            check_name(name)
        longest = LONGEST_VIDEO_S if self.with_video else MAX_CLIP_S
        if not (1 <= self.takes <= MOST_TAKES and 0 <= self.background <= MOST_TAKES):
            raise InputError(f"the number of takes must be from 1 to {MOST_TAKES}")
        if not SHORTEST_S <= self.seconds <= longest:
            raise InputError(f"a take must last from {SHORTEST_S} to {longest} seconds")
        check_folder(self.folder)

    def labels(self) -> list[str]:
        """Each round has a random order, so that time and habit do not give a gesture away."""
        rounds = (np.random.default_rng().permutation(self.gestures) for _ in range(self.takes))
        return [str(one) for order in rounds for one in order] + [BACKGROUND] * self.background


class Recorder:
    def __init__(self, plan: Plan, arrivals: Arrivals, show: Callable[[Prompt], object]) -> None:
        self.plan, self._arrivals, self._show = plan, arrivals, show
        self.saved: list[Path] = []
        self._usual_losses: list[float] = []
        self._now = 0.0

    def record(self) -> str:
        """Returns the source's sensor."""
        self._show(Prompt("wait"))
        (link, recording), labels = self._wait_for_a_signal(), self.plan.labels()
        note_source(self.plan.folder, link)
        check_layout(self.plan.folder, link, recording, self.plan.description)
        for number, label in enumerate(labels, 1):
            self._record_take(Prompt("next", label, number, len(labels), PAUSE_S))
        return link.sensor

    def _wait_for_a_signal(self) -> tuple[Link, Recording]:
        """Until somebody is in view. What cannot serve, such as sound with no tone, is refused."""
        while not np.isfinite(self._next(0)[0].piece.recording.values).any():
            pass
        first = self._next(SHORTEST_S)
        if self.plan.with_video and first[0].piece.frame is None:
            raise InputError("only a camera has a video to keep")
        recording = joined(one.piece for one in first)
        if np.isfinite(recording.values).any():
            get_sensor(first[0].link.sensor).motion(recording)
        return first[0].link, recording

    def _record_take(self, prompt: Prompt) -> None:
        plan = self.plan
        is_gesture = prompt.label != BACKGROUND
        seconds, faults = (
            plan.seconds if is_gesture else max(plan.seconds, plan.least_background_s),
            0,
        )
        while faults < TRIES:
            self._show(prompt)
            pause = self._next(PAUSE_S)
            self._show(prompt._replace(state="now", seconds=seconds))
            take = self._next(seconds)
            if take[0].link is not pause[0].link:  # it has come back, and the prompt is stale
                self._show(prompt._replace(state="again", remark="the source was gone"))
                continue
            if not (fault := self._fault(pause, take, is_gesture)):
                path = save_take(take, plan.folder, plan.person, prompt.label, plan.with_video)
                self.saved.append(path)
                self._check_readable(path, take[0].link.sensor)
                self._show(prompt._replace(state="saved", remark=str(path)))
                return
            self._show(prompt._replace(state="again", remark=fault))
            faults += 1
        raise InputError(f"{TRIES} takes in a row failed, the last because {fault}")

    def _check_readable(self, path: Path, sensor: str) -> None:
        """Better to stop at the first take than to find out after the last."""
        with error_context(path), suppress(NobodyInView):
            get_sensor(sensor).load(path, self.plan.description)

    def _fault(self, pause: list[Arrival], take: list[Arrival], is_gesture: bool) -> str | None:
        if any(DROPOUTS in one.piece.recording.skipped for one in take):
            return "the sound card lost samples"  # a gap in the tone looks like a fast hand
        before, recording = (joined(one.piece for one in some) for some in (pause, take))
        in_view = np.isfinite(recording.values).reshape(len(recording.values), -1).any(axis=1)
        if not in_view.all():
            is_lost = in_view.mean() < LEAST_IN_VIEW or recording.quality().lost > MOST_LOST
            return "the tracker lost you" if is_lost and is_gesture else None
        if np.isfinite(before.values).all():
            self._usual_losses.append(before.quality().lost)
        # A gap at its start lies before its first row.
        lost = 1 - (1 - recording.quality().lost) * min(1, recording.seconds / self.plan.seconds)
        is_lost = lost > MOST_LOST + median([0, *self._usual_losses])
        return f"{lost:.0%} of its packets were lost" if is_lost else None

    def _next(self, seconds: float) -> list[Arrival]:
        """So much of one link. If that ends first, it is taken from the next."""
        found: list[Arrival] = []
        start: float | None = self._now
        for arrival in self._arrivals:
            if arrival is None:
                found, start = [], None
            elif len(arrival.piece.recording.values) or arrival.piece.data:
                found.append(arrival)
                start, self._now = arrival.seconds if start is None else start, arrival.seconds
                if self._now - start >= seconds - 1e-3:
                    return found
        raise InputError("the source has ended. The takes so far are saved")
