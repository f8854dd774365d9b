"""The model that `gesturelab run` trains, as a scikit-learn classifier."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from gesturelab.core.cache import MemoryCache
from gesturelab.core.description import UNDESCRIBED
from gesturelab.core.errors import InputError
from gesturelab.data.in_memory import InMemory
from gesturelab.features.extraction import extract
from gesturelab.features.extractor import Extractors
from gesturelab.features.requests import Wanted
from gesturelab.model.fitting import fit, training_set
from gesturelab.model.packaged import packaged_recipe
from gesturelab.model.recipe import Recipe
from gesturelab.model.recognizer import BACKGROUND_ABOVE

# Built-in features are fitted to nothing, so the folds and candidates of a search share them.
_FEATURES = MemoryCache(limit_gb=0.5)


class GestureClassifier(ClassifierMixin, BaseEstimator):
    """A sensor's feature extraction and an estimator.

    X is a list with an item for each performance: a path, a recording, or an array such as
    packets × subcarriers, samples, or frames × joints × 3. A tuple of those is its views.

    Args:
        sensor: "wifi", "acoustic", "skeleton", "channels", or one of the project's own.
        model: such as "default", "paper" or "cnn", or a file of the project's conf/model/.
        rate_hz: of arrays with no time stamps.
        kernels, ridge: of the default model. None takes the package's defaults.
        settings: further keys of `gesturelab run`, as in `{"wifi.hampel.h": 3}`. A key that
            the model does not read is refused.
        features: in place of the model's: "series", "flat", or a function of a recording.
        estimator: in place of the model's: any scikit-learn classifier. It gets `features`, and
            by default "flat".
        preprocess: functions from a recording to a recording, or transformers such as `Hampel`.
        augment: such steps, each of which adds a copy of every training recording.
        description: what else describes the files or arrays, as in `{"joints": "coco"}`.
        random_state: the run's seed. None is 0.

    Attributes:
        recognizer_: the trained model, which `gesturelab.spot` and `gesturelab.adapt` take.

    Example:
        >>> model = GestureClassifier("wifi", rate_hz=100)
        >>> cross_val_score(model, takes, labels, groups=people, cv=LeaveOneGroupOut())
        >>> model.fit(takes, labels, groups=people).save("waves")
    """

    def __init__(
        self,
        sensor: str,
        model: str = "default",
        *,
        rate_hz: float | None = None,
        kernels: int | None = None,
        ridge: float | None = None,
        settings: Mapping[str, Any] | None = None,
        features: Any = None,
        estimator: Any = None,
        preprocess: Sequence[Any] | None = None,
        augment: Sequence[Any] | None = None,
        description: Mapping[str, Any] | None = None,
        random_state: int | None = None,
    ) -> None:
        self.sensor = sensor
        self.model = model
        self.rate_hz = rate_hz
        self.kernels = kernels
        self.ridge = ridge
        self.settings = settings
        self.features = features
        self.estimator = estimator
        self.preprocess = preprocess
        self.augment = augment
        self.description = description
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """With `groups`, each recording's person, the probabilities suit a new person."""
        y = column_or_1d(y)
        check_classification_targets(y)
        check_consistent_length(X, y, groups)
        recipe = self._recipe()
        description = UNDESCRIBED.updated(**{"rate_hz": self.rate_hz, **(self.description or {})})
        dataset = InMemory.of(X, description, label=y, person=groups).settled_by(recipe.sensor)
        extracted = extract(dataset, recipe.extractors(), Wanted(), recipe.safe_cache(_FEATURES))
        for name, cause in extracted.survey.unusable.items():
            warnings.warn(f"left out {name}: {cause}", stacklevel=2)
        self.recognizer_ = fit(recipe, training_set(extracted, extracted.survey.everything))
        self.description_ = dataset.description
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return performances × `classes_`."""
        check_is_fitted(self)
        model, classes = self.recognizer_, self.classes_.astype(str).tolist()
        self._refuse_one_recording(X)
        extracted = extract(
            InMemory.of(X, self.description_),
            Extractors.of_trained(model.extractor),
            Wanted(windows=False, clips=model.compares_clips),
            _FEATURES if model.extractor.is_built_in else None,
            model.layouts,
            usable="all",
        )
        query = extracted.query(extracted.survey.everything)
        probabilities = np.zeros((len(X), len(classes)))
        probabilities[:, [classes.index(label) for label in model.labels]] = model.assess(query)[0]
        if model.compares_clips:
            shares = model.background_shares(query)
            shares[shares <= BACKGROUND_ABOVE] = 0
            probabilities *= 1 - shares[:, None]
            probabilities[:, classes.index(model.trained_on["background"])] = shares
        return probabilities

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def save(self, folder: str | Path) -> None:
        """Write a model that `gesturelab.load` and the commands open. Its labels are text."""
        check_is_fitted(self)
        self.recognizer_.save(folder)

    def _refuse_one_recording(self, X: Any) -> None:
        """Its frames would pass for recordings. Only a model of single frames takes such rows."""
        model = self.recognizer_
        if not isinstance(X, np.ndarray) or X.dtype.kind not in "iufc":
            return
        shortest_s = min(shortest for shortest, *_ in model.seconds.values())
        takes_frames = round(shortest_s * (model.description.rate_hz or 0)) <= 1
        if model.sensor.is_one_frame(X.shape[1:], model.layouts) and not takes_frames:
            raise InputError("X is one recording: put it in a list, as in predict([recording])")

    def _recipe(self) -> Recipe:
        given = {
            f"{self.sensor}.kernels.count": self.kernels,
            f"{self.sensor}.kernels.ridge": self.ridge,
            "seed": self.random_state,
        }
        keys = {key: value for key, value in given.items() if value is not None}
        keys |= self.settings or {}
        return packaged_recipe(self.sensor, self.model, keys, self._own_parts())

    def _own_parts(self) -> dict[str, Any]:
        """Return those of the recipe's parts that the arguments replace."""
        parts: dict[str, Any] = {}
        if self.estimator is not None:
            parts = {"estimator": self.estimator}
            if self.model == "default":
                parts["features"] = "flat"
        for name, steps in (("preprocess", self.preprocess), ("augment", self.augment)):
            if not isinstance(steps, Sequence | None):
                raise InputError(f"{name} takes a list of steps: put it in brackets")
        given = {"features": self.features, "preprocess": self.preprocess, "augment": self.augment}
        return parts | {name: part for name, part in given.items() if part is not None}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags
