"""Recording prompted takes in the background, for the page to follow."""

import time
from collections.abc import Callable, Iterator
from threading import Thread
from typing import Any

from gesturelab.core.errors import InputError, describe
from gesturelab.live.feed import Arrival
from gesturelab.live.recorder import Plan, Prompt, Recorder
from gesturelab.live.studio.signal import Listener, Signal


class Prompting:
    """Runs one plan at a time.

    Args:
        on_saved: is called after each take.

    Attributes:
        problem: why the last plan failed, or nothing.
    """

    def __init__(self, signal: Signal, on_saved: Callable[[], object]) -> None:
        self._signal, self._on_saved = signal, on_saved
        self.is_on, self.problem = False, ""
        self._listener = Listener()
        self._prompt, self._prompted_at = Prompt("wait"), 0.0
        self._counts = {"now": 0, "saved": 0}  # the page makes a sound when one rises

    def start(self, plan: Plan, then: Callable[[list[str]], object] = lambda _: None) -> None:
        """Record the plan. If it is not stopped, `then` gets the names of its takes."""
        self.check_idle()
        self._listener = self._signal.listen(plan.with_video)
        self.is_on, self.problem, self._prompt = True, "", Prompt("wait")
        Thread(target=self._record, args=(plan, self._listener, then), daemon=True).start()

    def stop(self) -> None:
        self._listener.close()

    def check_idle(self) -> None:
        if self.is_on:
            raise InputError("Stop the recording first, or wait until it is done")

    def state(self) -> dict[str, Any]:
        prompt = Prompt("wait") if self._signal.problem else self._prompt
        left = max(0, prompt.seconds + self._prompted_at - time.monotonic())
        return prompt._asdict() | {"on": self.is_on, "left": round(left, 1), "counts": self._counts}

    def _record(self, plan: Plan, listener: Listener, then: Callable[[list[str]], object]) -> None:
        recorder = Recorder(plan, self._arrivals(listener), self._show)
        try:
            recorder.record()
            then([path.relative_to(plan.folder).as_posix() for path in recorder.saved])
        except Exception as error:
            if self._signal.problem or not listener.closed.is_set():  # or the user has stopped it
                self.problem = f"The recording stopped: {describe(error) or repr(error)}"
        finally:
            listener.close()
            self.is_on = False

    def _arrivals(self, listener: Listener) -> Iterator[Arrival | None]:
        for arrival in listener:
            if arrival is None:  # the take that was under way will be prompted again
                self._show(Prompt("wait"))
            yield arrival

    def _show(self, prompt: Prompt) -> None:
        if prompt.state == "next" and self._prompt.state == "again":
            prompt = prompt._replace(remark=f"Once more: {self._prompt.remark}")
        self._prompt, self._prompted_at = prompt, time.monotonic()
        if prompt.state in self._counts:
            self._counts = self._counts | {prompt.state: self._counts[prompt.state] + 1}
        if prompt.state == "saved":
            self._on_saved()
