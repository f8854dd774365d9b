"""A trained model: the whole way from a raw file to a label, saved as JSON and plain arrays."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gesturelab.base.errors import InputError, error_context
from gesturelab.base.files import MAX_CLIP_S, atomic_write, file_digest, read_json, write_json
from gesturelab.base.sensor import Features, Layouts, Method, Recording, Sensor
from gesturelab.base.settings import Phase, SensorSettings
from gesturelab.models.classifier import Classifier
from gesturelab.models.saving import restore, state_of
from gesturelab.sensors import get_sensor

FORMAT = 1
NO_GESTURE = ""  # no label can be empty
MAX_MODEL_BYTES = 4 * 2**30


@dataclass(frozen=True)
class Recipe:
    """An untrained model: one of a sensor's methods, with its settings."""

    sensor: Sensor
    method_name: str
    settings: SensorSettings
    seed: int

    def __post_init__(self) -> None:
        if self.method_name not in self.sensor.methods:
            raise InputError(
                f"model: {self.sensor.name} has no method {self.method_name!r}, "
                f"only {', '.join(self.sensor.methods)}"
            )

    @property
    def method(self) -> Method:
        return self.sensor.methods[self.method_name]

    def extraction_settings(self, phase: Phase) -> SensorSettings:
        return self.settings.during(phase).only(self.method.extract_keys)

    def extract(self, recording: Recording, layouts: Layouts, phase: Phase = "use") -> Features:
        if len(recording.values) == 0:
            raise InputError("the clip is empty")
        if recording.seconds > MAX_CLIP_S:
            raise InputError(
                f"{recording.seconds:.0f} s is past the limit of {MAX_CLIP_S} s for one gesture: "
                "cut it with start_s and end_s in the manifest, or use `spot`"
            )
        features = self.method.extract(recording.adapted(layouts), self.extraction_settings(phase))
        # As the cache returns them: sums round differently in another memory order.
        return {key: np.ascontiguousarray(values) for key, values in features.items()}

    def build(self) -> Classifier:
        return self.method.build(self.settings.only(self.method.build_keys), self.seed)

    def build_spotter(self) -> Classifier | None:
        build = self.method.build_spotter
        return build(self.settings.only(self.method.build_keys), self.seed) if build else None


class Prediction(NamedTuple):
    label: str  # the best guess, even if unknown
    confidence: float
    unknown: bool
    familiarity: float


@dataclass
class Recognizer:
    recipe: Recipe
    classifier: Classifier
    layouts: Layouts
    rate_hz: float  # of the training set, assumed for arrays that have none
    unknown_below: float  # a familiarity
    seconds: dict[str, list[float]]  # per label: the shortest, median and longest training clip
    trained_on: dict[str, Any]
    still_below: float | None = None  # for spotting: a level of the sensor's `motion`
    spotter: Classifier | None = None  # for spotting: also knows NO_GESTURE

    @property
    def labels(self) -> list[str]:
        return self.classifier.classes_.tolist()

    def predict(self, *views: str | Path | Recording, rate_hz: float | None = None) -> Prediction:
        """Label one performance, given as a file or recording, or as several views of it."""
        sample = []
        for view in views:
            with error_context("the recording" if isinstance(view, Recording) else view):
                if not isinstance(view, Recording):
                    view = self.recipe.sensor.read(Path(view), rate_hz or self.rate_hz)
                sample.append(self.recipe.extract(view, self.layouts))
        (probabilities,), (familiarity,) = (x.tolist() for x in self.classifier.assess([sample]))
        label = self.labels[np.argmax(probabilities)]
        return Prediction(label, max(probabilities), familiarity < self.unknown_below, familiarity)

    def save(self, folder: str | Path) -> None:
        arrays = Path(folder, "arrays.npz")
        with atomic_write(arrays) as temporary:
            np.savez(temporary, allow_pickle=False, **state_of([self.classifier, self.spotter]))
        description = {
            "format": FORMAT,
            "sensor": self.recipe.sensor.name,
            "method": self.recipe.method_name,
            "seed": self.recipe.seed,
            "settings": self.recipe.settings.during("use").model_dump(mode="json"),
            "labels": self.labels,
            "spotter": self.spotter is not None,
            "arrays_sha256": file_digest(arrays),
        }
        write_json(Path(folder, "model.json"), description | {k: getattr(self, k) for k in _KEPT})


_KEPT = ("layouts", "rate_hz", "unknown_below", "seconds", "trained_on", "still_below")


def load(folder: str | Path) -> Recognizer:
    """Open a saved model. Its files name no code, and none is run."""
    folder = Path(folder)
    with error_context(folder):
        if not (folder / "model.json").is_file():
            if (folder / "model" / "model.json").is_file():  # the `out` folder of a run
                return load(folder / "model")
            raise InputError("not a model: it has no model.json")
        try:
            return _load(folder)
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
            raise InputError(f"a damaged model ({type(error).__name__}: {error})") from None


def _load(folder: Path) -> Recognizer:
    description = read_json(folder / "model.json")
    if description["format"] != FORMAT:
        raise InputError(f"its format {description['format']} needs a newer gesturelab")
    if file_digest(folder / "arrays.npz") != description["arrays_sha256"]:
        raise InputError("arrays.npz is not the file that model.json was saved with")
    sensor = get_sensor(description["sensor"])
    settings = sensor.settings.checked(description["settings"], sensor.name)
    recipe = Recipe(sensor, description["method"], settings, int(description["seed"]))
    classifier, spotter = recipe.build(), recipe.build_spotter() if description["spotter"] else None
    with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
        if sum(entry.file_size for entry in arrays.zip.infolist()) > MAX_MODEL_BYTES:
            raise InputError(f"it is past the limit of {MAX_MODEL_BYTES >> 30} GiB")
        restore([classifier, spotter], arrays)
    return Recognizer(
        recipe, classifier, spotter=spotter, **{key: description[key] for key in _KEPT}
    )
