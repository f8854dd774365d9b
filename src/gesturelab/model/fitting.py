"""The one way from a recipe and features to a Recognizer.

A fold of a cross-validation, the final fit of a run and a user's own call all take the steps of
`fit`, which see nothing but their training set.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core.cache import Cache
from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import digest_of
from gesturelab.core.recording import Layouts
from gesturelab.data.columns import comparable, default_group
from gesturelab.data.index import Dataset
from gesturelab.estimators.calibration import QUANTILES
from gesturelab.estimators.likeness import Likeness
from gesturelab.features.copies import telling_runs
from gesturelab.features.extraction import Extracted, extract
from gesturelab.features.extractor import Extractor
from gesturelab.features.feature_set import FeatureSet
from gesturelab.features.requests import Wanted
from gesturelab.features.survey import Survey
from gesturelab.model.estimating import fitted, held_out_familiarity
from gesturelab.model.recipe import Recipe
from gesturelab.model.recognizer import Recognizer, Seen
from gesturelab.model.spotting.learning import SpottingSet, spotting_set
from gesturelab.model.spotting.scorers import TakeScorer

UNKNOWN_SHARE = 0.05  # of a new person's learnt gestures, that are called unknown


def train(dataset: Dataset, recipe: Recipe, cache: Cache | str | Path | None = None) -> Recognizer:
    """Train a model on all the recordings of a data set, with no evaluation and no tracking.

    Args:
        dataset: from `open_folder`, or an experiment's `open_dataset()`.
        recipe: an experiment's `recipe`.
        cache: a folder in which built-in features are kept between calls.

    Example:
        >>> model = train(open_folder("takes", "wifi"), read_experiment("model=default").recipe)
        >>> model.save("waves")
    """
    extracted = extract(dataset, recipe.extractors(), Wanted(), recipe.safe_cache(cache))
    return fit(recipe, training_set(extracted, extracted.survey.everything))


@dataclass(frozen=True)
class TrainingSet:
    """Holds some of a data set's recordings, as if they were all."""

    features: FeatureSet
    groups: np.ndarray  # for each row, what a validation inside the training set holds out together
    seconds: dict[str, list[float]]  # for each label: its shortest, median and longest clip
    seen: Seen
    extractor: Extractor
    layouts: Layouts
    description: FileDescription
    source: dict[str, Any]
    count: int  # of its gestures
    spotting: SpottingSet | None

    def codes(self, labels: list[str]) -> np.ndarray:
        return np.searchsorted(labels, self.features.table["label"].to_numpy(str))


def training_set(
    extracted: Extracted, chosen: np.ndarray, for_spotting: bool = True, cut: bool = False
) -> TrainingSet:
    """Select recordings. With `cut`, the rest of their files is not taken as background."""
    survey = extracted.survey
    gestures = chosen[survey.is_gesture[chosen]]
    if len(gestures) == 0:
        raise InputError(
            "there is nothing but background to train on: "
            "check dataset.background and dataset.where"
        )
    groups = np.zeros(len(survey.rows), int)
    groups[chosen] = _groups(survey, chosen)
    features, info = extracted.features.of(gestures), survey.first_views(gestures)
    rate_hz = float(np.median([clip.rate_hz for clip in info]))
    return TrainingSet(
        features,
        groups[features.table["recording"]],
        _lengths(survey.labels[gestures], np.array([clip.seconds for clip in info])),
        _seen(survey, chosen),
        extracted.extractor,
        extracted.layouts,
        survey.dataset.description.updated(rate_hz=rate_hz),
        _source(survey),
        len(gestures),
        spotting_set(extracted, chosen, groups, cut) if for_spotting else None,
    )


def fit(recipe: Recipe, data: TrainingSet, only_to_score: bool = False) -> Recognizer:
    """Fit the classifier, then the threshold of `unknown`, and then the spotter.

    A fold that is only scored is not prepared for `adapt`, and gets no threshold where that
    costs further fits.
    """
    return with_classifier(fitted_classifier(recipe, data, only_to_score), data, only_to_score)


def fitted_classifier(recipe: Recipe, data: TrainingSet, only_to_score: bool) -> Any:
    labels, features = sorted(data.seconds), data.features
    if len(labels) < 2:
        raise InputError("a model needs recordings of at least two gestures")
    return fitted(
        recipe.build(),
        features.X,
        data.codes(labels),
        data.groups,
        recordings=features.recordings,
        banks=features.banks,
        to_adapt=not only_to_score,
    )


def with_classifier(classifier: Any, data: TrainingSet, only_to_score: bool) -> Recognizer:
    """Complete a model, by the steps of `fit` that follow the classifier's."""
    labels = sorted(data.seconds)
    needs_threshold = not only_to_score or hasattr(classifier, "held_out_familiarity")
    model = Recognizer(
        data.extractor,
        classifier,
        labels,
        data.layouts,
        data.description,
        unknown_below=unknown_threshold(classifier, data, labels) if needs_threshold else -np.inf,
        seconds=data.seconds,
        trained_on=data.source | {"recordings": data.count},
        seen=data.seen,
    )
    if data.spotting:
        likeness = Likeness(not model.sensor.has_fixed_scale, model.sensor.spotting_threshold)
        likeness.fit(data.spotting.rows, data.spotting.poses)
        model.spotting = data.spotting.learnt(TakeScorer(likeness))
    return model


def unknown_threshold(classifier: Any, data: TrainingSet, labels: list[str]) -> float:
    """Return the familiarity below which a few of the held-out recordings fall."""
    features = data.features
    rows = (features.X, data.codes(labels), data.groups, features.recordings)
    quantiles = np.quantile(held_out_familiarity(classifier, *rows), QUANTILES, method="lower")
    return float(quantiles[int(UNKNOWN_SHARE * (len(quantiles) - 1))])


def short_digests(digests: Iterable[str]) -> np.ndarray:
    return np.array([int(digest[:16], 16) for digest in digests], np.uint64)


def person_digests(people: Iterable[str]) -> np.ndarray:
    return short_digests(digest_of(comparable("person", name)) for name in people)


def _lengths(labels: np.ndarray, seconds: np.ndarray) -> dict[str, list[float]]:
    return {
        label: np.quantile(seconds[labels == label], [0, 0.5, 1]).round(3).tolist()
        for label in np.unique(labels).tolist()
    }


def _source(survey: Survey) -> dict[str, Any]:
    dataset = survey.dataset
    source = {"dataset": dataset.name, "simulated": dataset.simulated, "data_digest": survey.digest}
    if dataset.index_keys:
        source["index"] = dict(dataset.index_keys)
    if dataset.background:
        source["background"] = dataset.background
    return source


def _seen(survey: Survey, chosen: np.ndarray) -> Seen:
    views = [survey.info[row] for i in chosen for row in survey.members[i]]
    people = {survey.rows[i].get("person", "") for i in chosen} - {""}
    return Seen(
        short_digests(view.digest for view in views),
        np.array([view.signature for view in views]),
        person_digests(sorted(people)),
        telling_runs(views, [survey.labels[i] for i in chosen for _ in survey.members[i]]),
    )


def _groups(survey: Survey, chosen: np.ndarray) -> np.ndarray:
    """Group by people, or else by sessions or places, or else by takes with their copies."""
    rows = [survey.rows[i] for i in chosen]
    column = default_group(rows)
    if column and all(row.get(column) for row in rows):
        return np.unique([row[column] for row in rows], return_inverse=True)[1]
    return np.unique(survey.file_families[chosen], return_inverse=True)[1]
