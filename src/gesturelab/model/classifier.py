"""The model that `gesturelab run` trains, as a scikit-learn classifier."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from gesturelab.core.cache import MemoryCache
from gesturelab.core.description import UNDESCRIBED
from gesturelab.core.errors import InputError
from gesturelab.core.files import file_digest, folder_digest
from gesturelab.core.project import find_root
from gesturelab.core.user_code import use_project
from gesturelab.data.in_memory import InMemory
from gesturelab.features.survey import Examples
from gesturelab.model.config import (
    is_referenced,
    plain,
    prepares,
    recipe_of,
    references,
    resolved,
)
from gesturelab.model.fitting import extract, fit_all
from gesturelab.model.recipe import Extractors, Recipe
from gesturelab.model.recognizer import BACKGROUND_ABOVE
from gesturelab.model.spotting.learning import clip_features
from gesturelab.workflow.composer import Composer, as_overrides, typed

# Built-in features are fitted to nothing, so the folds and candidates of a search share them.
_FEATURES = MemoryCache(limit_gb=0.5)


class GestureClassifier(ClassifierMixin, BaseEstimator):
    """A sensor's feature extraction and an estimator.

    X is a list with an item for each performance: a path, a recording, or an array such as
    packets × subcarriers, samples, or frames × joints × 3. A tuple of those is its views.

    Args:
        sensor: "wifi", "acoustic", "skeleton", or one of the project's own.
        model: a file of conf/model/, such as "default", "paper" or "cnn".
        rate_hz: of arrays with no time stamps.
        kernels, ridge: of the default model. None leaves them as params.yaml has them.
        settings: further keys of `gesturelab run`, as in `{"wifi.hampel.h": 3}`. A key that
            the model does not read is refused.
        features: in place of the model's: "series", "flat", or a function of a recording.
        estimator: in place of the model's: any scikit-learn classifier. It gets `features`, and
            by default "flat".
        preprocess: functions from a recording to a recording, or transformers such as `Hampel`.
        augment: such steps, each of which adds a copy of every training recording.
        description: what else describes the files or arrays, as in `{"joints": "coco"}`.
        random_state: the run's seed. None takes it from params.yaml.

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
        examples = extract(dataset, recipe, _FEATURES)
        for name, cause in examples.unusable.items():
            warnings.warn(f"left out {name}: {cause}", stacklevel=2)
        self.recognizer_ = fit_all(recipe, examples)
        self.description_ = dataset.description
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Performances × `classes_`."""
        check_is_fitted(self)
        model = self.recognizer_
        examples, classes = self._examples(X), self.classes_.astype(str).tolist()
        everything = np.arange(len(X))
        samples = examples.samples(everything, model.layouts, model.extractor)
        probabilities = np.zeros((len(X), len(classes)))
        columns = [classes.index(label) for label in model.labels]
        probabilities[:, columns] = model.classifier.predict_proba(samples)
        if model.spotting and model.compares_clips:
            clips = clip_features(examples, everything, model.layouts)
            shares = model.spotting.scorer.background_shares(samples, clips)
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

    def _examples(self, X: Any) -> Examples:
        model = self.recognizer_
        dataset = InMemory.of(X, self.description_)
        cache = _FEATURES if model.extractor.is_built_in else None
        examples = Examples(dataset, Extractors.of_trained(model.extractor), cache, as_given=True)
        examples.check_fit(model.layouts)
        return examples

    def _recipe(self) -> Recipe:
        given = {
            f"{self.sensor}.kernels.count": self.kernels,
            f"{self.sensor}.kernels.ridge": self.ridge,
            "seed": self.random_state,
        }
        keys = {key: value for key, value in given.items() if value is not None}
        keys |= self.settings or {}
        chosen = {"model": self.model, "dataset": "folder", "dataset.sensor": self.sensor}
        arguments = [f"{key}={typed(value)}" for key, value in (chosen | keys).items()]
        root = find_root()
        use_project(root)
        unresolved, values = _config(root, _state_of(root), *arguments)
        own_parts = self._own_parts()
        recipe = replace(recipe_of(values), **own_parts)

        kept = {name: part for name, part in unresolved["model"].items() if name not in own_parts}
        for key in keys:
            if not _is_read(key.lstrip("+"), recipe, kept):
                raise InputError(
                    f"{key} changes nothing for this model: "
                    "leave it out, or choose a model that reads it"
                )
        return recipe

    def _own_parts(self) -> dict[str, Any]:
        """Those of the recipe's parts that the arguments replace."""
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


def _is_read(key: str, recipe: Recipe, parts: Mapping[str, Any]) -> bool:
    """`parts` are those of the model's config that the recipe still has."""
    section, name, *_ = f"{key}.".split(".")
    if section == "model":
        return name in parts
    if section == "seed" or (section == recipe.sensor.name and prepares(recipe, name)):
        return True
    return is_referenced(key, references(parts))


def _state_of(root: Path) -> str:
    is_project = (root / "conf").is_dir() and (root / "params.yaml").is_file()
    return folder_digest(root / "conf") + file_digest(root / "params.yaml") if is_project else ""


@lru_cache(maxsize=64)
def _config(root: Path, _state: str, *arguments: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """As it is written, and resolved. Composing takes longer than fitting a fold."""
    composer, overrides = Composer(root), as_overrides(arguments)
    unresolved = plain(composer.with_method(composer.compose(overrides), overrides))
    return unresolved, resolved(unresolved, root)
