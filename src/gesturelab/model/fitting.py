"""The one way from a recipe and recordings to a Recognizer.

A fold of a cross-validation, the final fit of a run and a user's own call all end in `fit`. It
sees nothing but its training set, so a fold's model is the one that the same recordings would give.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core.cache import Cache, CommandCache, DiskCache
from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import digest_of
from gesturelab.core.recording import Layouts
from gesturelab.core.steps import Sample
from gesturelab.data.columns import comparable, default_group
from gesturelab.data.index import Dataset
from gesturelab.estimators.calibration import QUANTILES
from gesturelab.estimators.classifier import Classifier
from gesturelab.estimators.likeness import Likeness
from gesturelab.features.computing import Request
from gesturelab.features.survey import Examples
from gesturelab.model.recipe import Extractor, Recipe
from gesturelab.model.recognizer import Recognizer, Seen
from gesturelab.model.spotting.learning import SpottingSet, spotting_requests, spotting_set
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
    return fit_all(recipe, extract(dataset, recipe, cache))


def extract(
    dataset: Dataset,
    recipe: Recipe,
    cache: Cache | str | Path | None,
    fuse: bool = True,
    for_spotting: bool = True,
    also: Sequence[Request] = (),
) -> Examples:
    """Everything that training will need of each file, from one reading of it."""
    cache = DiskCache(Path(cache)) if isinstance(cache, str | Path) else cache
    if not recipe.is_built_in and not isinstance(cache, CommandCache):
        cache = None  # no key can say what the user's code computes
    extractors = recipe.extractors()
    spotting = spotting_requests(extractors.use, dataset) if for_spotting else []
    return Examples(dataset, extractors, cache, fuse, [*spotting, *also])


def fit_all(recipe: Recipe, examples: Examples) -> Recognizer:
    return fit(recipe, training_set(examples, np.arange(len(examples.rows)), for_spotting=True))


@dataclass(frozen=True)
class TrainingSet:
    """The first three have an entry for each example of a gesture, and then for each copy."""

    samples: list[Sample]
    labels: np.ndarray
    groups: np.ndarray  # what a validation inside the training set holds out together
    seconds: np.ndarray  # of the examples, without the augmented copies
    seen: Seen
    extractor: Extractor
    layouts: Layouts
    description: FileDescription
    source: dict[str, Any]
    spotting: SpottingSet | None

    def clip_lengths(self) -> dict[str, list[float]]:
        """Per label: the shortest, median and longest clip."""
        labels = self.labels[: len(self.seconds)]
        return {
            label: np.quantile(self.seconds[labels == label], [0, 0.5, 1]).round(3).tolist()
            for label in np.unique(self.labels).tolist()
        }


def training_set(
    examples: Examples,
    chosen: np.ndarray,
    for_spotting: bool = False,
    layouts: Layouts | None = None,
    cut: bool = False,
) -> TrainingSet:
    """Some of the examples, as if they were all. To adapt a model, give its `layouts`.

    With `cut`, the takes stand alone: the rest of their files is no background.
    """
    dataset, gestures = examples.dataset, chosen[examples.is_gesture[chosen]]
    if len(gestures) == 0:
        raise InputError(
            "there is nothing but background to train on: "
            "check dataset.background and dataset.where"
        )
    augmented = [] if layouts else examples.extractors.augmented  # `adapt` makes no copies
    layouts, info = layouts or examples.layouts(chosen), examples.first_views(gestures)
    groups = np.empty(len(examples.rows), int)
    groups[chosen] = _groups(examples, chosen)
    spotting = spotting_set(examples, chosen, groups, layouts, cut) if for_spotting else None
    samples, owners = examples.samples(gestures, layouts, examples.extractors.train), gestures
    for extractor in augmented:
        copied = examples.copied(gestures, layouts, extractor)
        samples += examples.samples(copied, layouts, extractor)
        owners = np.concatenate([owners, copied])
    return TrainingSet(
        samples,
        examples.labels[owners],
        groups[owners],
        np.array([one.seconds for one in info]),
        _seen(examples, chosen),
        examples.extractors.use,
        layouts,
        dataset.description.updated(rate_hz=float(np.median([one.rate_hz for one in info]))),
        _source(examples),
        spotting,
    )


def _source(examples: Examples) -> dict[str, Any]:
    dataset = examples.dataset
    source = {
        "dataset": dataset.name,
        "simulated": dataset.simulated,
        "data_digest": examples.digest,
    }
    if dataset.index_keys:
        source["index"] = dict(dataset.index_keys)
    if dataset.background:
        source["background"] = dataset.background
    return source


def _seen(examples: Examples, chosen: np.ndarray) -> Seen:
    info = [examples.info[row] for i in chosen for row in examples.members[i]]
    people = {examples.rows[i].get("person", "") for i in chosen} - {""}
    return Seen(
        short_digests(one.digest for one in info),
        np.array([one.signature for one in info]),
        person_digests(sorted(people)),
    )


def short_digests(digests: Iterable[str]) -> np.ndarray:
    return np.array([int(digest[:16], 16) for digest in digests], np.uint64)


def person_digests(people: Iterable[str]) -> np.ndarray:
    return short_digests(digest_of(comparable("person", name)) for name in people)


def _groups(examples: Examples, chosen: np.ndarray) -> np.ndarray:
    """People, or else sessions or places, or else takes, with their copies."""
    rows = [examples.rows[i] for i in chosen]
    column = default_group(rows)
    if column and all(row.get(column) for row in rows):
        return np.unique([row[column] for row in rows], return_inverse=True)[1]
    return np.unique(examples.file_families[chosen], return_inverse=True)[1]


def fit(recipe: Recipe, data: TrainingSet, only_to_score: bool = False) -> Recognizer:
    """Fit the classifier, then the threshold of `unknown`, then the spotter.

    A fold that is only scored is not prepared for `adapt`, and gets no threshold where that
    costs further fits.
    """
    if len(set(data.labels)) < 2:
        raise InputError("a model needs recordings of at least two gestures")
    classifier = recipe.build().fit(
        data.samples,
        data.labels,
        data.groups,
        originals=len(data.seconds),
        to_adapt=not only_to_score,
    )
    needs_threshold = not only_to_score or classifier.validates_itself
    familiarities = (
        held_out_familiarities(classifier, data) if needs_threshold else np.array([-np.inf])
    )
    model = Recognizer(
        data.extractor,
        classifier,
        data.layouts,
        data.description,
        unknown_below=unknown_threshold(familiarities),
        seconds=data.clip_lengths(),
        trained_on=data.source | {"recordings": len(data.seconds)},
        seen=data.seen,
    )
    if data.spotting and len(data.spotting.labels):
        likeness = Likeness(not model.sensor.has_fixed_scale, model.sensor.spotting_threshold)
        likeness.fit(data.spotting.rows, data.spotting.poses)
        model.spotting = data.spotting.learnt(TakeScorer(likeness))
    return model


def held_out_familiarities(classifier: Classifier, data: TrainingSet) -> np.ndarray:
    """201 quantiles of the familiarity of held-out recordings."""
    familiarity = classifier.held_out_familiarity(data.samples, data.labels, data.groups)
    if len(familiarity) == 0:  # each gesture has one take, or one person
        familiarity = classifier.assess(data.samples)[1]
    return np.quantile(familiarity, QUANTILES, method="lower")


def unknown_threshold(familiarities: np.ndarray) -> float:
    return float(familiarities[int(UNKNOWN_SHARE * (len(familiarities) - 1))])
