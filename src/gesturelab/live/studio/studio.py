"""What the studio's page shows, and what its buttons do."""

import io
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Thread
from typing import Any

from gesturelab.core.errors import InputError, describe
from gesturelab.core.outputs import MODEL_FILES
from gesturelab.io.links import Link
from gesturelab.live import cameras
from gesturelab.live.recorder import Plan
from gesturelab.live.sources import Source
from gesturelab.live.studio import drawings, usage
from gesturelab.live.studio.prompting import Prompting
from gesturelab.live.studio.signal import Signal
from gesturelab.live.studio.training import Training
from gesturelab.live.studio.trial import Trial
from gesturelab.live.studio.workspace import Workspace, label_of, person_of
from gesturelab.live.takes import BACKGROUND, check_source, noted_source, save_take
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.events import check_sensitivity
from gesturelab.sensors import get_sensor


class Studio:
    def __init__(self, folder: Path, source: Source) -> None:
        self.workspace, self.signal = Workspace(folder), Signal(source, self._admit)
        self.prompting = Prompting(self.signal, self.workspace.changed)
        self.training = Training(self.workspace, source.description, self._try)
        self.trial = Trial(self.signal, self._performer)
        self._model: Recognizer | None = None
        self._cameras = [] if source.camera is None else [source.camera]
        self._is_warm = False

    def start(self) -> None:
        self.signal.start()

    def close(self) -> None:
        self.signal.close()
        self.training.close()

    # What the page asks for.

    def state(self) -> dict[str, Any]:
        """Return all that changes from moment to moment."""
        return {
            "version": self.workspace.version,
            "source": self.signal.source.name,
            "problem": self.signal.problem,
            "health": self.signal.health(),
            "has_pictures": self.signal.has_pictures,
            "prompt": self.prompting.state(),
            "phase": self.training.phase,
            "trial": self.trial.state(),
            "error": self.prompting.problem or self.training.problem or self.trial.problem,
        }

    def contents(self) -> dict[str, Any]:
        """Return all that lies in the folder."""
        workspace, folder = self.workspace, self.training.model_folder
        names = ("person", "takes_of_each", "seconds", "keeps_video", "sensitivity")
        settings = {name: workspace.memory[name] for name in names}
        return settings | {
            "version": workspace.version,
            "folder": str(workspace.folder),
            "gestures": workspace.gestures(),
            "background": BACKGROUND,
            "takes": workspace.takes(),
            "discarded": workspace.takes(discarded=True),
            "cameras": self._cameras,
            "changes": self.training.changes(),
            "score": self.training.score(),
            "usage": folder and usage.of(folder, self.signal.source, settings["sensitivity"]),
        }

    def drawing(self, take: str) -> dict[str, Any]:
        sensor = get_sensor(self._sensor())
        recording = sensor.load(self.workspace.path_of(take), self.signal.source.description)
        return drawings.of_take(sensor, recording)

    def zipped_model(self) -> bytes:
        if not (folder := self.training.model_folder):
            raise InputError("Train a model first")
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name in MODEL_FILES:
                archive.write(folder / name, f"model/{name}")
        return packed.getvalue()

    # What its controls do.

    def set_person(self, name: str) -> None:
        self.workspace.remember(person=self.workspace.person_named(name))

    def set_recording(self, takes: int, seconds: float, keeps_video: bool) -> None:
        Plan(self.workspace.folder, "me", [], takes, seconds, with_video=keeps_video)  # checks them
        self.workspace.remember(takes_of_each=takes, seconds=seconds, keeps_video=keeps_video)

    def set_sensitivity(self, sensitivity: float) -> None:
        check_sensitivity(sensitivity)
        self.workspace.remember(sensitivity=sensitivity)
        if self._model:
            self._try(self._model)

    def record(self, person: str, gestures: list[str]) -> None:
        """The request names the person, so the takes go to whom the page shows."""
        self.set_person(person)
        memory = self.workspace.memory
        self.prompting.start(self._plan(memory["person"], gestures, memory["takes_of_each"]))

    def record_again(self, take: str) -> None:
        """The old take is discarded once the new one is saved."""
        self.workspace.path_of(take)
        plan = self._plan(person_of(take), [label_of(take)], 1)
        self.prompting.start(plan, lambda _: self.discard(take))

    def teach(self, person: str, label: str) -> None:
        """Record one take of a gesture that the model has missed, and train again."""
        self.set_person(person)
        plan = self._plan(self.workspace.memory["person"], [label], 1)
        self.prompting.start(plan, self._learn)

    def stop_recording(self) -> None:
        self.prompting.stop()

    def rename_gesture(self, name: str, new_name: str) -> None:
        self.prompting.check_idle()
        self.workspace.rename_gesture(name, new_name)

    def delete_gesture(self, name: str) -> None:
        self.prompting.check_idle()
        self.workspace.delete_gesture(name)

    def move(self, take: str, person: str, label: str) -> None:
        is_correction = take in self.workspace.memory["corrections"]
        self.workspace.move(take, person, label)
        if is_correction:
            self.train()

    def discard(self, take: str) -> None:
        """A correction went into the model by itself, and so leaves it by itself."""
        self.workspace.discard(take)
        if take in self.workspace.memory["corrections"]:
            self.train()

    def train(self) -> None:
        if not self.workspace.takes():
            raise InputError(f"Record two gestures first, or one and “{BACKGROUND}”")
        self.prompting.problem = ""
        self.training.start(self._sensor())

    def correct(self, number: int, label: str) -> None:
        """File an event as a take of whoever made it, and train again."""
        found = [event for event in list(self.trial.found) if event.number == number and event.take]
        if not found or number in self.trial.filed:
            raise InputError("That event is filed already, or is no longer kept")
        self.workspace.check_label(label)
        path = save_take(found[0].take, self.workspace.folder, found[0].person, label)
        self.trial.filed[number] = label
        self._learn([path.relative_to(self.workspace.folder).as_posix()])

    def find_cameras(self) -> None:
        """The open camera is let go meanwhile, since some systems allow it one user."""
        self._check_camera()
        self.signal.close()
        self._cameras = cameras.working_cameras()
        self._restart(self.signal.source)

    def choose_camera(self, number: int) -> None:
        self._check_camera()
        if number not in self._cameras:
            raise InputError(f"There is no camera {number}")
        self.signal.close()
        self._restart(replace(self.signal.source, name=f"camera:{number}"))

    def _check_camera(self) -> None:
        self.prompting.check_idle()
        if self.signal.source.camera is None:
            raise InputError("The source is no camera")

    def _restart(self, source: Source) -> None:
        self.signal.source = source
        self.signal.start()
        self.workspace.changed()

    def _plan(self, person: str, gestures: list[str], takes: int) -> Plan:
        if not gestures:
            raise InputError("Name a gesture first")
        for label in gestures:
            self.workspace.check_label(label)
        memory = self.workspace.memory
        return Plan(
            self.workspace.folder,
            person,
            gestures,
            takes,
            memory["seconds"],
            with_video=memory["keeps_video"] and self.signal.has_pictures,
            description=self.signal.source.description,
            least_background_s=0,
        )

    def _learn(self, takes: list[str]) -> None:
        self.workspace.remember(corrections=[*self.workspace.memory["corrections"], *takes])
        self.train()

    def _performer(self) -> str | None:
        return None if self.prompting.is_on else self.workspace.memory["person"]

    def _sensor(self) -> str:
        """Return the sensor of the takes, so that one can train while the source is away."""
        sensor = noted_source(self.workspace.folder).get("sensor") or self.signal.sensor
        if not (sensor := sensor or self.signal.source.sensor):
            raise InputError("The source has sent nothing yet, so its sensor is not known")
        return sensor

    def _admit(self, link: Link) -> None:
        check_source(self.workspace.folder, link)
        if not self._is_warm:
            self._is_warm = True
            Thread(target=self._warm_up, args=(link.sensor,), daemon=True).start()
        elif self._model and self.trial.problem:  # the new link may suit the model again
            with suppress(InputError):
                self._try(self._model)

    def _warm_up(self, sensor: str) -> None:
        try:
            if self._model is None and (model := self.training.saved_model()):
                self._try(self._model or model)
        except (InputError, OSError) as error:
            self.trial.problem = f"The saved model cannot be used: {describe(error)}"
        with suppress(InputError):  # Train will say what is wrong
            self.training.warm_up(sensor)

    def _try(self, model: Recognizer) -> None:
        self._model = model
        self.trial.start(model, self.workspace.memory["sensitivity"])
