"""An untrained model.

A model has two parts. Feature extraction turns one recording into arrays, and is cached. A
scikit-learn estimator is then trained on those arrays.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core import defaults
from gesturelab.core.code import code_digest
from gesturelab.core.errors import InputError
from gesturelab.core.files import MAX_CLIP_S, file_digest
from gesturelab.core.recording import Layouts, Recording
from gesturelab.core.sensor import Sensor
from gesturelab.core.settings import Phase, SensorSettings
from gesturelab.core.steps import VALUES, Features
from gesturelab.models.building import Config, build_classifier, build_function, targets_in
from gesturelab.models.classifier import Classifier


@dataclass(frozen=True)
class Extractor:
    """All the way from a recording to its features."""

    sensor: Sensor
    preparation: Mapping[str, Any]  # the arguments of the sensor's `prepare`
    function: Callable[[Any], Any]

    def __call__(self, recording: Recording, changes: Mapping[str, Any]) -> Features:
        """`changes` are the arguments of the sensor's `convert`."""
        if len(recording.values) == 0:
            raise InputError("the clip is empty")
        if recording.seconds > MAX_CLIP_S:
            raise InputError(
                f"{recording.seconds:.0f} s is past the limit of {MAX_CLIP_S} s for one gesture: "
                "cut it with start_s and end_s in the manifest, or use `spot`"
            )
        if changes:
            recording = self.sensor.convert(recording, **changes)
        return _as_features(self.function(self.sensor.prepare(recording, **self.preparation)))

    def for_model(self, recording: Recording, layouts: Layouts) -> Features:
        """The features as a model that was trained on `layouts` needs them."""
        return self(recording, self.sensor.changes_for(recording.layout, layouts))

    def motion(self, recording: Recording) -> np.ndarray:
        return self.sensor.motion(recording, **self.preparation)


def _as_features(result: Any) -> Features:
    named = result if isinstance(result, Mapping) else {VALUES: result}
    # As the cache returns them: sums round differently in another memory order.
    features = {str(key): np.ascontiguousarray(values) for key, values in named.items()}
    if not features or any(values.dtype.kind not in "biufc" for values in features.values()):
        raise InputError(
            f"the feature function returned {type(result).__name__}, not an array of numbers"
        )
    return features


@dataclass(frozen=True)
class Recipe:
    """A model's resolved config.

    Attributes:
        sensor: whose recordings it takes.
        settings: the sensor's section of params.yaml.
        features: "series", "flat", or a function's `_target_` and arguments.
        estimator: a classifier's `_target_` and arguments.
        seed: for every `random_state` that is not given.
        spotter: a classifier that judges sliding windows, if the model has one of its own.
    """

    sensor: Sensor
    settings: SensorSettings
    features: str | Config
    estimator: Config
    seed: int = 0
    spotter: Config | None = None

    @property
    def has_spotter(self) -> bool:
        return self.spotter is not None

    def extractor(self, phase: Phase = "use") -> Extractor:
        function: Callable
        if self.features == "series":
            function = self.sensor.series
        elif self.features == "flat":
            function = partial(defaults.flat, series=self.sensor.series)
        elif isinstance(self.features, str):
            raise InputError(
                f"model.features={self.features}: must be series, flat or {{_target_: …}}"
            )
        else:
            function = build_function(self.features, "model.features")
        return Extractor(self.sensor, self.settings.preparation(phase), function)

    def build(self) -> Classifier:
        return build_classifier(self.estimator, self.seed, "model.estimator")

    def build_spotter(self) -> Classifier:
        return build_classifier(self.spotter or self.estimator, self.seed, "model.spotter")

    def feature_inputs(self, phase: Phase) -> dict[str, Any]:
        """All that a recording's features depend on, but for the recording."""
        sensor, extractor = self.sensor, self.extractor(phase)
        code = [
            Extractor,
            sensor.prepare,
            sensor.convert,
            extractor.function,
            *targets_in(self.features),
        ]
        return {
            "features": self.features,
            "preparation": extractor.preparation,
            "files": [file_digest(path) for path in self.files(phase)],
            "code": code_digest(code),
        }

    def estimator_inputs(self) -> dict[str, Any]:
        """All that fitting depends on, but for the features."""
        configs = [self.estimator, self.spotter]
        return {"estimators": configs, "seed": self.seed, "code": code_digest(targets_in(configs))}

    def files(self, phase: Phase) -> list[Path]:
        """The files that arguments of the feature extraction name. Their content is an input."""
        arguments = {"features": self.features, **self.settings.preparation(phase)}
        paths = [Path(value) for value in _file_arguments(arguments)]
        if missing := [path for path in paths if not path.exists()]:
            raise InputError(f"{missing[0]}: no such file")
        return [path for path in paths if path.is_file()]


def _file_arguments(config: Mapping[str, Any]) -> Iterator[str]:
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from _file_arguments(value)
        elif isinstance(value, str) and str(key).rpartition("_")[2] in ("file", "path"):
            yield value
