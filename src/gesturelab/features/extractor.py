"""From one recording to its features. Nothing here is fitted, so all folds share them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.files import check_clip_length
from gesturelab.core.recording import Layouts, Recording
from gesturelab.core.sensor import Sensor
from gesturelab.core.steps import VALUES, Features
from gesturelab.estimators.rocket import series_windows
from gesturelab.features.motion import without_stillness


@dataclass(frozen=True)
class Extractor:
    """Turns a recording into its features.

    Attributes:
        preparation: the arguments of the sensor's `prepare`.
        preprocess: steps from a recording to a recording, that come before `function`.
        augment: such steps that come first, and make a copy for training.
        window_function: gives the spotter's features, or is None for those of the sensor's series.
        has_banks: whether `function` returns banks of features × copies, which make a matrix.
        key: tells it from the other extractors in a cache.
        is_built_in: whether all its code is gesturelab's, so that `key` says what it computes.
    """

    sensor: Sensor
    preparation: Mapping[str, Any]
    function: Callable[[Any], Any]
    preprocess: Sequence[Any] = ()
    augment: Sequence[Any] = ()
    window_function: Callable[[Any, np.ndarray], np.ndarray] | None = None
    has_banks: bool = False
    key: str = ""
    is_built_in: bool = False

    def __call__(self, recording: Recording, changes: Mapping[str, Any]) -> Features:
        """Return the features. `changes` are the arguments of the sensor's `convert`."""
        if len(recording.values) == 0:
            raise InputError("the clip is empty")
        check_clip_length(recording.seconds)
        if changes:
            recording = self.sensor.convert(recording, **changes)
        for step in self.augment:
            recording = _after(step, recording)
        recording = self.sensor.prepare(recording, **self.preparation)
        for step in self.preprocess:
            recording = _after(step, recording)
        return _as_features(self.function(recording))

    def for_model(self, recording: Recording, layouts: Layouts) -> Features:
        """Return the features as a model that was trained on `layouts` needs them."""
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
    """Holds a model's extractor for each purpose. They differ where only one adds noise.

    Attributes:
        augmented: an extractor for each copy of a training recording.
    """

    use: Extractor
    train: Extractor
    test: Extractor
    augmented: Sequence[Extractor] = ()

    @classmethod
    def of_trained(cls, extractor: Extractor) -> Self:
        return cls(extractor, extractor, extractor)
