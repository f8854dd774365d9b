"""Saying when a stream stops being usable, and when it recovers."""

from collections.abc import Callable, Iterable, Iterator

from gesturelab.core.errors import InputError
from gesturelab.recognition.recognizer import Recognizer
from gesturelab.spotting.watch import StreamBuffer

CHECK_EVERY_S = 1.0
CHECKS = 2  # in a row, before a change is believed


def monitored(
    model: Recognizer, buffers: Iterable[StreamBuffer], notify: Callable[[str], object]
) -> Iterator[StreamBuffer]:
    """Passes the stream on. One that was never usable ends in an InputError."""
    reported, streak, due, ever_usable = False, 0, CHECK_EVERY_S, False
    problem: str | None = "it holds no data"
    for buffer in buffers:
        if buffer.now >= due or (buffer.final and not ever_usable):
            due, problem = buffer.now + CHECK_EVERY_S, _problem(model, buffer)
            ever_usable |= problem is None
            streak = streak + 1 if bool(problem) != reported else 0
            if streak == CHECKS:
                reported, streak = bool(problem), 0
                state = (
                    f"the input is not usable: {problem}"
                    if problem
                    else "the input is usable again"
                )
                notify(f"at {buffer.now:.0f} s {state}")
        yield buffer
    if not ever_usable:
        raise InputError(problem)


def _problem(model: Recognizer, buffer: StreamBuffer) -> str | None:
    recent = buffer.between(buffer.now - CHECK_EVERY_S, buffer.now)
    try:
        model.extractor.motion(recent)
        model.sensor.changes_for(buffer.recording.layout, model.layouts)
    except InputError as error:
        return str(error)
    return model.sensor.check(recent) if model.sensor.check else None
