"""Training in two steps: a model at once, and then its score in a process of its own."""

import json
import subprocess
import sys
import traceback
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING, Any

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, describe
from gesturelab.core.files import read_json
from gesturelab.data.folder import open_folder
from gesturelab.live.studio.workspace import Workspace, label_of, person_of
from gesturelab.live.takes import BACKGROUND, PATTERN, run_arguments
from gesturelab.model.loading import load
from gesturelab.model.recognizer import Recognizer

if TYPE_CHECKING:
    from gesturelab.workflow.experiment import Experiment


class Worker:
    """Does a job in a thread of its own. All requests that come meanwhile get one further run."""

    def __init__(self, job: Callable[[], None]) -> None:
        self._job, self._is_asked = job, Event()
        self._is_working = False
        Thread(target=self._work, daemon=True).start()

    def ask(self) -> None:
        self._is_asked.set()

    @property
    def is_busy(self) -> bool:
        return self._is_asked.is_set() or self._is_working

    def _work(self) -> None:
        while self._is_asked.wait():
            self._is_working = True
            self._is_asked.clear()
            try:
                self._job()
            except Exception:  # the next request must still be served
                traceback.print_exc()
            self._is_working = False


class Training:
    """Keeps the folder's model and its score.

    Args:
        on_model: is given each new model.

    Attributes:
        problem: why the last training failed, or nothing.
    """

    def __init__(
        self,
        workspace: Workspace,
        description: FileDescription,
        on_model: Callable[[Recognizer], object],
    ) -> None:
        self._workspace, self._description, self._on_model = workspace, description, on_model
        self.problem, self._sensor = "", ""
        self._fitting, self._scoring = Worker(self._fit), Worker(self._score)
        self._experiments: dict[str, Experiment] = {}
        self._composing = Lock()  # Hydra's state is global
        self._scorer: subprocess.Popen | None = None

    def start(self, sensor: str) -> None:
        if len(set(map(label_of, self._workspace.takes()))) < 2:
            raise InputError(f"Record two gestures first, or one and “{BACKGROUND}”")
        self.problem, self._sensor = "", sensor
        self._fitting.ask()

    def close(self) -> None:
        if self._scorer:
            self._scorer.terminate()

    @property
    def phase(self) -> str:
        if self._fitting.is_busy:
            return "training"
        return "scoring" if self._scoring.is_busy else ""

    @property
    def model_folder(self) -> Path | None:
        """Return the newest model's folder. Those of release 0.3 lie in `adapted` or in `run`."""
        own, is_adapted = self._workspace.own, self._workspace.memory.get("is_adapted")
        folders = [own / "model", own / "adapted" if is_adapted else own / "run" / "model"]
        return next((folder for folder in folders if (folder / "model.json").is_file()), None)

    def saved_model(self) -> Recognizer | None:
        return load(self.model_folder) if self.model_folder else None

    def changes(self) -> int:
        """Count the takes that have come, gone or moved since the model was trained."""
        takes = self._workspace.takes()
        return len(set(takes) ^ set(self._workspace.memory.get("model_takes", takes)))

    def score(self) -> dict[str, Any] | None:
        """Return the present model's score, once it is known."""
        file = self._workspace.own / "score.json"
        score = read_json(file) if file.is_file() else None
        return (
            score if score and score["takes"] == self._workspace.memory.get("model_takes") else None
        )

    def warm_up(self, sensor: str) -> None:
        """Import what training needs, so that the user does not wait for it."""
        import gesturelab.model.fitting  # noqa: F401

        self._experiment(sensor).recipe.build()

    def _experiment(self, sensor: str) -> "Experiment":
        from gesturelab.workflow.config import read_experiment

        with self._composing:
            if sensor not in self._experiments:
                self._experiments[sensor] = read_experiment(*self._arguments(sensor))
            return self._experiments[sensor]

    def _arguments(self, sensor: str) -> list[str]:
        return run_arguments(self._workspace.folder, sensor, self._description)

    def _fit(self) -> None:
        from gesturelab.model.fitting import train

        workspace, keys = self._workspace, self._description.model_dump(exclude_none=True)
        try:
            experiment, takes = self._experiment(self._sensor), workspace.takes()
            dataset = open_folder(workspace.folder, self._sensor, pattern=PATTERN, **keys)
            model = train(dataset, experiment.recipe, experiment.cache)
            self._on_model(model)
            model.save(workspace.own / "model")
        except Exception as error:
            self.problem = f"The training failed: {describe(error) or repr(error)}"
            if not describe(error):
                raise
        else:
            self._scoring.ask()
            workspace.remember(model_takes=takes)

    def _score(self) -> None:
        """A process keeps the cross-validation from slowing the live answer."""
        workspace = self._workspace
        takes = workspace.takes()
        by = "person" if _has_two_people_for_each(takes) else "clusters"
        arguments = [*self._arguments(self._sensor), f"split={by}", "split.allow_twins=true"]
        job = {
            "folder": str(workspace.folder),
            "takes": takes,
            "arguments": arguments,
            "sensitivity": workspace.memory["sensitivity"],
        }
        command = [sys.executable, "-P", "-m", "gesturelab.live.studio.scoring"]
        self._scorer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        self._scorer.communicate(json.dumps(job).encode())
        workspace.changed()


def _has_two_people_for_each(takes: list[str]) -> bool:
    """Return whether a model of the others knows every gesture, whoever is held out."""
    people = defaultdict(set)
    for take in takes:
        people[label_of(take)].add(person_of(take))
    return all(len(own) > 1 for label, own in people.items() if label != BACKGROUND)
