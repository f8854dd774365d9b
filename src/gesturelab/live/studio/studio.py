"""What the studio's buttons do. Each calls the function that its command calls."""

import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from gesturelab.core.errors import InputError, describe
from gesturelab.core.files import read_json
from gesturelab.core.progress import current_step
from gesturelab.data.folder import open_folder
from gesturelab.data.index import Dataset
from gesturelab.live.recorder import Plan, Prompt, Recorder
from gesturelab.live.sources import Source
from gesturelab.live.studio.signal import Listener, Signal
from gesturelab.live.studio.trial import Trial
from gesturelab.live.studio.workspace import Workspace
from gesturelab.live.takes import BACKGROUND, PATTERN, run_arguments, save_take
from gesturelab.model.adaptation import adapt
from gesturelab.model.loading import load
from gesturelab.model.recognizer import Recognizer
from gesturelab.report.mistakes import picture_of
from gesturelab.report.outputs import table_rows
from gesturelab.report.verdicts import verdict
from gesturelab.sensors import get_sensor


class Studio:
    """One job runs at a time: recording, training or adapting."""

    def __init__(self, folder: Path, source: Source) -> None:
        self.workspace, self.signal = Workspace(folder), Signal(source)
        self.trial = Trial(self.signal)
        self._source, self._listener = source, Listener()
        self._job, self._error = "", ""
        self._prompt, self._prompted_at = Prompt("wait"), 0.0
        self._drawing = Lock()  # Matplotlib's style is global

    def state(self) -> dict[str, Any]:
        """All that changes from moment to moment."""
        step, left = current_step(), self._prompt.seconds + self._prompted_at - time.monotonic()
        return {
            "source": self._source.name,
            "signal": self.signal.state(),
            "job": self._job,
            "error": self._error,
            "prompt": self._prompt._asdict() | {"left": round(max(0, left), 1)},
            "step": step and step._asdict(),
            "trial": self.trial.state(),
        }

    def contents(self) -> dict[str, Any]:
        """All that lies in the folder."""
        workspace = self.workspace
        return {
            "folder": str(workspace.folder),
            "person": workspace.memory["person"],
            "gestures": workspace.gestures(),
            "background": BACKGROUND,
            "takes": workspace.takes(),
            "discarded": workspace.takes(discarded=True),
            "score": self._score(),
        }

    def picture(self, take: str) -> dict[str, str]:
        self.workspace.path_of(take)
        dataset = Dataset("", self.workspace.folder, [], self._source.description)
        with self._drawing:
            return picture_of(dataset, get_sensor(self._sensor()), {"file": take})

    def record(self, gestures: list[str], takes: int, seconds: float) -> None:
        workspace = self.workspace
        if not gestures or not set(gestures) <= {*workspace.gestures(), BACKGROUND}:
            raise InputError("Name the gestures first")
        person, description = workspace.memory["person"], self._source.description
        plan = Plan(workspace.folder, person, gestures, takes, seconds, description=description)
        self.check_idle()
        self._listener = listener = self.signal.listen()

        def work() -> None:
            try:
                Recorder(plan, iter(listener), self._show).record()
            except InputError:
                if not listener.closed.is_set():  # or the user has stopped it
                    raise
            finally:
                listener.close()

        self._start("recording", work)

    def stop_recording(self) -> None:
        self._listener.close()

    def train(self) -> None:
        if len({take.split("/")[1] for take in self.workspace.takes()} - {BACKGROUND}) < 2:
            raise InputError("Record takes of at least two gestures first")
        self._start("training", self._train)

    def start_trial(self) -> None:
        self.trial.start(self._model())

    def stop_trial(self) -> None:
        self.trial.stop()

    def correct(self, number: int, label: str) -> None:
        """File an event as a take of this label, and adapt the model to it."""
        self.check_idle()
        workspace = self.workspace
        takes = [one.take for one in list(self.trial.found) if one.number == number and one.take]
        if not takes or number in self.trial.filed:
            raise InputError("That event is filed already, or is no longer kept")
        if label not in (*workspace.gestures(), BACKGROUND):
            raise InputError(f"There is no gesture {label!r}")
        path = save_take(takes[0], workspace.folder, workspace.memory["person"], label)
        self.trial.filed[number] = label
        name = path.relative_to(workspace.folder).as_posix()
        workspace.remember(corrections=[*workspace.memory["corrections"], name])
        self._start("adapting", self._adapt)

    def check_idle(self) -> None:
        if self._job:
            raise InputError(f"Wait until the {self._job} is done")

    def _start(self, job: str, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                if not (message := describe(error)):
                    traceback.print_exc()
                self._error = f"The {job} failed: {message or repr(error)}"
            finally:
                self._job = ""

        self.check_idle()
        self._job, self._error = job, ""
        Thread(target=guarded, daemon=True).start()

    def _show(self, prompt: Prompt) -> None:
        if prompt.state == "next" and self._prompt.state == "again":
            prompt = prompt._replace(remark=f"Once more: {self._prompt.remark}")
        self._prompt, self._prompted_at = prompt, time.monotonic()

    def _sensor(self) -> str:
        """It is remembered, so that one can train while the source is away."""
        if self.signal.sensor not in (None, self.workspace.memory.get("sensor")):
            self.workspace.remember(sensor=self.signal.sensor)
        if "sensor" not in self.workspace.memory:
            raise InputError("The source has sent nothing yet, so its sensor is not known")
        return self.workspace.memory["sensor"]

    def _train(self) -> None:
        from gesturelab.workflow.audit import audit_folder
        from gesturelab.workflow.runs import run

        workspace = self.workspace
        arguments = run_arguments(workspace.folder, self._sensor(), self._source.description)
        outcome = run(*arguments, f"out={workspace.run}")
        workspace.remember(run_id=outcome.run_id, corrections=[], is_adapted=False, findings=[])
        if self.trial.is_on:
            self.start_trial()
        findings = audit_folder(workspace.folder, *arguments).findings
        workspace.remember(findings=[one.as_json() for one in findings if one.file])

    def _adapt(self) -> None:
        """From the trained model, with every correction and the person's last take of the rest."""
        workspace = self.workspace
        model, person = load(workspace.run), workspace.memory["person"]
        described = model.description.model_dump(exclude_none=True)
        dataset = open_folder(workspace.folder, model.sensor.name, pattern=PATTERN, **described)
        rows = [row for row in dataset.rows if row["file"] in workspace.memory["corrections"]]
        last = {row["label"]: row for row in dataset.rows if row["person"] == person}
        corrected = {row["label"] for row in rows}
        rows += [last[label] for label in model.labels if label in last.keys() - corrected]
        takes = replace(dataset, rows=rows)
        adapt(model, takes, BACKGROUND if BACKGROUND in corrected else None).save(workspace.adapted)
        workspace.remember(is_adapted=True)
        if self.trial.is_on:
            self.start_trial()

    def _model_folder(self) -> Path:
        workspace = self.workspace
        return workspace.adapted if workspace.memory.get("is_adapted") else workspace.run / "model"

    def _model(self) -> Recognizer:
        if not self._model_folder().is_dir():
            raise InputError("Train a model first")
        return load(self._model_folder())

    def _score(self) -> dict[str, Any] | None:
        file, memory = self.workspace.run / "metrics.json", self.workspace.memory
        if not file.is_file():
            return None
        metrics = read_json(file)
        header, cells = table_rows([("default", metrics)])
        own = metrics["findings"]
        return {
            "verdict": verdict(metrics),
            "cells": list(zip(header, cells, strict=True))[2:],
            "notes": metrics["notes"],
            "findings": own + [one for one in memory.get("findings", []) if one not in own],
            "run_id": memory.get("run_id"),
            "model": str(self._model_folder()),
        }
