"""A trained model: the whole way from a raw file to a label."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gesturelab.core.code import code_digest
from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, error_context
from gesturelab.core.files import file_digest, write_json
from gesturelab.core.outputs import MODEL_FILES, replace_together
from gesturelab.core.recording import Layouts, Recording
from gesturelab.core.sensor import Sensor
from gesturelab.core.steps import Sample
from gesturelab.core.user_code import is_user_module
from gesturelab.core.versions import library_versions
from gesturelab.core.views import joined
from gesturelab.models.classifier import Classifier
from gesturelab.models.saving import Writer
from gesturelab.models.trust import Trust
from gesturelab.recipe import Extractor
from gesturelab.sensors import BUILT_IN

FORMAT = 2
NO_GESTURE = ""  # no label can be empty


class Prediction(NamedTuple):
    label: str  # the best guess, even if unknown
    confidence: float  # its probability
    unknown: bool  # whether the recording is unlike every learnt gesture
    familiarity: float  # what `unknown` is judged by


@dataclass(frozen=True)
class Spotting:
    """What a model has learnt about streams.

    Attributes:
        still_below: the level of motion that counts as stillness.
        classifier: one that also knows NO_GESTURE, if there was something to learn that from.
        familiarities: of held-out gestures, evenly by quantile. Without a classifier, motion that
            is stranger than nearly all of those is no gesture.
        longest_motion_s: a longer burst of motion holds more than one gesture.
        weakest_peak: a burst that never passes this level is noise.
        calibrated: whether the model's confidence is a probability that can be relied on.
    """

    still_below: float
    classifier: Classifier | None
    familiarities: np.ndarray
    longest_motion_s: float
    weakest_peak: float = 0.0
    calibrated: bool = False


@dataclass
class Recognizer:
    """A trained model, as `gesturelab.train` and `gesturelab.load` return it.

    Attributes:
        extractor: from a recording to its features.
        classifier: from features to labels.
        layouts: of the training set, such as its number of subcarriers.
        description: how its files are read. The rate is assumed for arrays that have none.
        unknown_below: the familiarity under which a recording is called unknown.
        seconds: per label, the shortest, median and longest training clip.
        trained_on: the data set's name, digest and size and, after a run, its split and accuracy.
        contents: a short digest of each training recording.
        spotting: what finding gestures in a stream needs; None after `refit=false`.
    """

    extractor: Extractor
    classifier: Classifier
    layouts: Layouts
    description: FileDescription
    unknown_below: float
    seconds: dict[str, list[float]]
    trained_on: dict[str, Any]
    contents: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    spotting: Spotting | None = None

    @property
    def sensor(self) -> Sensor:
        return self.extractor.sensor

    @property
    def labels(self) -> list[str]:
        return self.classifier.classes_.tolist()

    def predict(self, *views: str | Path | Recording, **keys: Any) -> Prediction:
        """Label one performance.

        Args:
            views: a file or a recording, or several that are views of the same performance.
            keys: what describes the files, such as `rate_hz=100`, where the training set differs.

        Example:
            >>> model.predict("new.dat")
            Prediction(label='swing', confidence=0.98, unknown=False, familiarity=0.4)
        """
        description, sample = self.description.updated(**keys), []
        for view in views:
            with error_context("the recording" if isinstance(view, Recording) else view):
                if not isinstance(view, Recording):
                    view = self.sensor.load(Path(view), description)
                sample.append(self.extractor.for_model(view, self.layouts))
        if names := self.layouts.get("views"):
            if len(sample) != len(names):
                raise InputError(
                    f"the model takes {len(names)} views, in the order {', '.join(names)}: "
                    "give them all, with --views"
                )
            sample = [joined(dict(zip(names, sample, strict=True)), names)]
        return self.answers([sample])[0]

    def answers(self, samples: Sequence[Sample]) -> list[Prediction]:
        """The predictions for features that have been extracted already."""
        if len(samples) == 0:
            return []
        probabilities, familiarity = self.classifier.assess(samples)
        labels = self.classifier.classes_[probabilities.argmax(axis=1)].tolist()
        columns = (
            labels,
            probabilities.max(axis=1).tolist(),
            (familiarity < self.unknown_below).tolist(),
            familiarity.tolist(),
        )
        return [Prediction(*one) for one in zip(*columns, strict=True)]

    def save(self, folder: str | Path) -> None:
        """Write model.json and arrays.npz. They replace an earlier model, and nothing else."""
        writer = Writer()
        steps = {
            "features": writer.encode(self.extractor.function),
            "classifier": writer.encode(self.classifier),
            "spotting": writer.encode(self.spotting and vars(self.spotting)),
            "contents": writer.encode(self.contents),
        }
        description = {
            "format": FORMAT,
            "sensor": self.sensor.name,
            "labels": self.labels,
            "trained_on": self.trained_on,
            "versions": library_versions(),
            "own_code": self._own_code(writer.names),
            "files": self.description.model_dump(mode="json", exclude_none=True),
            "layouts": self.layouts,
            "preparation": dict(self.extractor.preparation),
            "unknown_below": self.unknown_below,
            "seconds": self.seconds,
            "names": sorted(writer.names),
            "steps": steps,
        }
        with replace_together(Path(folder), MODEL_FILES) as new:
            np.savez(new / "arrays.npz", allow_pickle=False, **writer.arrays)
            write_json(
                new / "model.json", description | {"arrays_sha256": file_digest(new / "arrays.npz")}
            )

    def packages(self) -> list[str]:
        """What `load` must be told to trust, within the current project."""
        writer = Writer()
        writer.encode(
            [self.extractor.function, self.classifier, self.spotting and self.spotting.classifier]
        )
        return Trust().missing(writer.names)

    def _own_code(self, names: set[str]) -> dict[str, str]:
        """The digest of each function and class of the user's own that the model runs."""
        found = {name: Trust().resolve(name) for name in sorted(names) if is_user_module(name)}
        if self.sensor.name not in BUILT_IN:
            found[self.sensor.name] = self.sensor.read
        return {name: own_code_digest(function) for name, function in found.items()}


def own_code_digest(function: Any) -> str:
    return code_digest([function], follow=is_user_module)
