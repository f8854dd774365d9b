"""Saying when a stream stops being usable, and when it recovers."""

from collections.abc import Callable, Iterable, Iterator

from gesturelab.base.errors import InputError
from gesturelab.recognizer import Recognizer
from gesturelab.spotting.watch import Past

CHECK_EVERY_S = 1.0
CHECKS = 2  # in a row, before a change is believed


def monitored(
    model: Recognizer, pasts: Iterable[Past], notify: Callable[[str], object]
) -> Iterator[Past]:
    """Passes the stream on. One that was never usable ends in an InputError."""
    reported, streak, due, ever_usable = False, 0, CHECK_EVERY_S, False
    problem: str | None = "it holds no data"
    for past in pasts:
        if past.now >= due or (past.final and not ever_usable):
            due, problem = past.now + CHECK_EVERY_S, _problem(model, past)
            ever_usable |= problem is None
            streak = streak + 1 if bool(problem) != reported else 0
            if streak == CHECKS:
                reported, streak = bool(problem), 0
                state = (
                    f"the input is not usable: {problem}"
                    if problem
                    else "the input is usable again"
                )
                notify(f"at {past.now:.0f} s {state}")
        yield past
    if not ever_usable:
        raise InputError(problem)


def _problem(model: Recognizer, past: Past) -> str | None:
    recent = past.between(past.now - CHECK_EVERY_S, past.now)
    try:
        model.extractor.motion(recent)
        model.sensor.changes_for(past.recording.layout, model.layouts)
    except InputError as error:
        return str(error)
    return model.sensor.check(recent) if model.sensor.check else None
