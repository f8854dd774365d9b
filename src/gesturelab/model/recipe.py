"""An untrained model.

A model has two parts. Feature extraction turns one recording into arrays, and is cached. A
scikit-learn estimator is then trained on those arrays.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from gesturelab.core import defaults
from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import MAX_CLIP_S, digest_of, file_digest, folder_digest
from gesturelab.core.handed_out import recording_with
from gesturelab.core.project import PACKAGE, library_versions
from gesturelab.core.recording import Layouts, Recording
from gesturelab.core.sensor import Sensor
from gesturelab.core.settings import Phase, SensorSettings
from gesturelab.core.steps import VALUES, Features
from gesturelab.core.user_code import current_project
from gesturelab.estimators.classifier import Classifier
from gesturelab.estimators.rocket import series_windows
from gesturelab.features.stillness import without_stillness
from gesturelab.io.arrays import Array
from gesturelab.model import building
from gesturelab.sensors import BUILT_IN

# The source folders that compute features.
FEATURE_CODE = ("core", "io", "estimators", "sensors", "data", "features")
_PATH_WORDS = ("file", "files", "path", "paths", "folder", "dir", "directory")


def recording_of(sensor: Sensor, source: Any, description: FileDescription) -> Recording:
    """The sensor's own kind of recording, from a path, an array, or a recording of any kind."""
    if isinstance(source, str | Path):
        return sensor.load(Path(source), description)
    if not is_bare(sensor, source):
        if type(source.values) is not np.ndarray:
            source = replace(source, values=np.asarray(source.values))
        return source if source.rate_hz else replace(source, rate_hz=description.rate_hz)
    if isinstance(source, Recording):
        description, source = for_values(source, description), source.values
    if recording := recording_with(source, description.rate_hz):
        return recording
    return sensor.load(source if isinstance(source, Array) else as_array(source), description)


def is_bare(sensor: Sensor, source: Any) -> bool:
    """Say whether the sensor has yet to interpret these values."""
    is_plain = type(source) is Recording and sensor.name in BUILT_IN
    return is_plain or not isinstance(source, Recording)


def for_values(recording: Recording, description: FileDescription) -> FileDescription:
    """A recording's first axis is time, whatever the axes of the model's files were."""
    axes = description.axes or ()
    if axes[:1] != ("time",) or len(axes) != recording.values.ndim:
        description = description.model_copy(update={"axes": None})
    return description.updated(rate_hz=recording.rate_hz)


def as_array(source: Any) -> Array:
    try:
        values = np.asarray(source)
    except ValueError:
        raise InputError("its rows differ in length") from None
    if values.dtype.kind not in "biufc" or values.ndim == 0 or values.size == 0:
        raise InputError("it is no path, no recording and no array of numbers")
    return Array(values, "array")


@dataclass(frozen=True)
class Extractor:
    """All the way from a recording to its features.

    Attributes:
        preparation: the arguments of the sensor's `prepare`.
        preprocess: steps from a recording to a recording, that come before `function`.
        augment: such steps that come first, and make a copy for training.
        window_function: gives the spotter's features, or is None for those of the sensor's series.
        key: tells it from the other extractors in a cache.
        is_built_in: whether all its code is gesturelab's, so that `key` says what it computes.
    """

    sensor: Sensor
    preparation: Mapping[str, Any]
    function: Callable[[Any], Any]
    preprocess: Sequence[Any] = ()
    augment: Sequence[Any] = ()
    window_function: Callable[[Any, np.ndarray], np.ndarray] | None = None
    key: str = ""
    is_built_in: bool = False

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
        for step in self.augment:
            recording = _after(step, recording)
        recording = self.sensor.prepare(recording, **self.preparation)
        for step in self.preprocess:
            recording = _after(step, recording)
        return _as_features(self.function(recording))

    def for_model(self, recording: Recording, layouts: Layouts) -> Features:
        """The features as a model that was trained on `layouts` needs them."""
        return self(recording, self.sensor.changes_for(recording.layout, layouts))

    def motion(self, recording: Recording) -> np.ndarray:
        return self.sensor.motion(recording, **self.preparation)

    def prepared(self, recording: Recording, changes: Mapping[str, Any]) -> Recording:
        """Return the recording as the spotter sees it, with no step of the user's."""
        if len(recording.values) == 0:
            raise InputError("the clip is empty")
        if changes:
            recording = self.sensor.convert(recording, **changes)
        return self.sensor.prepare(recording, **self.preparation)

    def window_features(self, prepared: Recording, windows: np.ndarray) -> np.ndarray:
        if self.window_function is None:
            return series_windows(prepared, windows, self.sensor.series)
        return self.window_function(prepared, windows)

    def clip_features(self, prepared: Recording) -> np.ndarray:
        """Return the spotter's features of a whole clip, as those of a take are."""
        if self.sensor.continuous:
            prepared, _ = without_stillness(prepared, self.motion)
        return self.window_features(prepared, np.array([[0, prepared.seconds]]))[0]


def _after(step: Any, recording: Recording) -> Recording:
    """A step gets a copy. It returns a recording, or new values for the same moments."""
    values = recording.values
    if hasattr(step, "transform"):
        result = _transformed(step, np.abs(values) if np.iscomplexobj(values) else values)
    else:
        result = step(replace(recording, values=values.copy()))
    if isinstance(result, type(recording)):
        return result
    new = result.values if isinstance(result, Recording) else result
    if not isinstance(new, np.ndarray) or len(new) != len(values):
        raise InputError(
            "a step of model.preprocess or model.augment must return a recording such as it was "
            "given, or an array with as many rows"
        )
    return replace(recording, values=new.astype(np.complex64 if np.iscomplexobj(new) else "f4"))


def _transformed(transformer: Any, values: np.ndarray) -> np.ndarray:
    """Missing values are interpolated for the transformer, and are missing again afterwards."""
    channels = values.reshape(len(values), -1).T.copy()
    is_missing, rows = np.isnan(channels), np.arange(len(values))
    for i in np.flatnonzero(is_missing.any(axis=1)):
        known = ~is_missing[i]
        channels[i] = np.interp(rows, rows[known], channels[i, known]) if known.any() else 0
    result = transformer.transform(channels[None])[0]
    return np.where(is_missing, np.nan, result).T.reshape(values.shape)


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
class Extractors:
    """A model's extractor for each purpose. They differ where noise is added to only one.

    Attributes:
        augmented: one for each copy of a training recording.
    """

    use: Extractor
    train: Extractor
    test: Extractor
    augmented: Sequence[Extractor] = ()

    @classmethod
    def of_trained(cls, extractor: Extractor) -> Self:
        return cls(extractor, extractor, extractor)


@dataclass(frozen=True)
class Recipe:
    """A model's resolved config. In Python, a function or an estimator can stand for its config.

    Attributes:
        sensor: whose recordings it takes.
        settings: the sensor's section of params.yaml.
        features: "series", "flat", or a function's `_target_` and arguments.
        estimator: a classifier's `_target_` and arguments.
        seed: for every `random_state` that is not given.
        preprocess: steps that every recording takes before its features.
        augment: steps that each make one copy of every training recording.
    """

    sensor: Sensor
    settings: SensorSettings
    features: Any
    estimator: Any
    seed: int = 0
    preprocess: Sequence[Any] = field(default_factory=list)
    augment: Sequence[Any] = field(default_factory=list)

    @property
    def is_built_in(self) -> bool:
        """Whether gesturelab's code alone computes its features."""
        parts = [self.features, self.preprocess, self.augment]
        return self.sensor.name in BUILT_IN and building.is_built_in(parts)

    def extractors(self) -> Extractors:
        steps = [building.build_step(one, "model.preprocess") for one in self.preprocess]
        plain = Extractor(
            self.sensor,
            {},
            self._function(),
            steps,
            window_function=self.sensor.window_features,
            is_built_in=self.is_built_in,
        )
        use, train, test = (self._for_phase(plain, phase) for phase in ("use", "train", "test"))
        augmented = [
            replace(
                train,
                augment=[building.build_step(one, "model.augment")],
                key=f"{train.key} copy {number} {one}",
            )
            for number, one in enumerate(self.augment)
        ]
        return Extractors(use, train, test, augmented)

    def _function(self) -> Callable[[Any], Any]:
        if not isinstance(self.features, str):
            return building.build_function(self.features, "model.features")
        if self.features not in ("series", "flat"):
            raise InputError(
                f"model.features={self.features}: must be series, flat or {{_target_: …}}"
            )
        series = self.sensor.series
        return series if self.features == "series" else partial(defaults.flat, series=series)

    def _for_phase(self, extractor: Extractor, phase: Phase) -> Extractor:
        preparation = self.settings.preparation(phase)
        # A setting that is not given changes nothing, so the phases can share their features.
        given = {name: value for name, value in preparation.items() if value is not None}
        files = [file_digest(path) for path in named_files(given) if path.is_file()]
        key = digest_of([repr(self.features), repr(self.preprocess), given, files])
        return replace(extractor, preparation=preparation, key=key)

    def build(self) -> Classifier:
        return building.build_classifier(self.estimator, self.seed, "model.estimator")

    def files(self) -> list[Path]:
        """The files and folders that its arguments name."""
        preparations = [self.settings.preparation(phase) for phase in ("train", "test")]
        parts = [self.features, self.estimator, self.preprocess, self.augment]
        return named_files([preparations, parts])


def named_files(config: Any) -> list[Path]:
    """What the arguments name whose own names end in one of _PATH_WORDS, where it exists."""
    paths = [
        Path(value)
        for key, value in building.leaves(config)
        if isinstance(value, str) and str(key).rpartition("_")[2] in _PATH_WORDS
    ]
    return [path for path in paths if path.exists()]


def feature_code(sensor: Sensor) -> str:
    """Changes with the libraries' versions, and with any source file that computes features."""
    return digest_of([sensor.name, own_code(*FEATURE_CODE)])


@cache
def own_code(*folders: str) -> str:
    """Of gesturelab as this process runs it: these source folders, and the top-level modules."""
    inner = [folder_digest(PACKAGE / folder, "*.py") for folder in folders]
    top = [file_digest(file) for file in sorted(PACKAGE.glob("*.py"))]
    return digest_of([inner, top, library_versions()])


def project_code() -> str:
    """Changes with any file in the project's src/, unless that holds gesturelab alone."""
    root, snapshot = current_project()
    return folder_digest(root / "src") if root and snapshot else ""
