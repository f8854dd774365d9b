"""The one way from a recipe and recordings to a Recognizer.

A fold of a cross-validation, the final fit of a run and a user's own call all end in `fit`. It
sees nothing but its training set, so a fold's model is the one that the same recordings would give.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.base.description import FileDescription
from gesturelab.base.errors import InputError
from gesturelab.base.recording import Layouts
from gesturelab.base.steps import Sample
from gesturelab.datasets.cache import Cache
from gesturelab.datasets.columns import default_group
from gesturelab.datasets.examples import Examples
from gesturelab.datasets.index import Dataset
from gesturelab.models.classifier import Classifier
from gesturelab.recipe import Recipe
from gesturelab.recognizer import Recognizer
from gesturelab.spotting.learning import (
    SpottingSet,
    spotting_requests,
    spotting_set,
    stillness_threshold,
)

UNKNOWN_SHARE = 0.05  # of a new person's learnt gestures, that are called unknown


def train(dataset: Dataset, recipe: Recipe, cache: Cache | str | Path | None = None) -> Recognizer:
    """Train a model on all the recordings of a data set, with no evaluation and no tracking.

    Args:
        dataset: from `open_folder`, or an experiment's `open_dataset()`.
        recipe: an experiment's `recipe`.
        cache: a folder in which features are kept between calls.

    Example:
        >>> model = train(open_folder("takes", "wifi"), read_experiment("model=default").recipe)
        >>> model.save("waves")
    """
    examples = read_examples(dataset, recipe, cache)
    return fit(recipe, training_set(examples, np.arange(len(examples.rows)), for_spotting=True))


def read_examples(
    dataset: Dataset,
    recipe: Recipe,
    cache: Cache | str | Path | None,
    fuse: bool = True,
    for_spotting: bool = True,
) -> Examples:
    """Everything that training will need of each file, from one reading of it."""
    cache = Cache(Path(cache)) if isinstance(cache, str | Path) else cache
    also = spotting_requests(recipe, dataset.rows) if for_spotting else []
    return Examples(dataset, recipe, cache, fuse, also)


@dataclass(frozen=True)
class TrainingSet:
    """The first five have an entry for each example."""

    samples: list[Sample]
    labels: np.ndarray
    groups: np.ndarray  # what a validation inside the training set holds out together
    seconds: np.ndarray
    contents: np.ndarray  # of every view: the first 64 bits of its digest
    layouts: Layouts
    description: FileDescription
    source: dict[str, Any]
    spotting: SpottingSet | None


def training_set(examples: Examples, chosen: np.ndarray, for_spotting: bool = False) -> TrainingSet:
    """Some of the examples, as if they were all."""
    dataset, layouts, info = (
        examples.dataset,
        examples.layouts(chosen),
        examples.first_views(chosen),
    )
    digests = [examples.info[row].digest for i in chosen for row in examples.members[i]]
    return TrainingSet(
        examples.samples(chosen, layouts, "train"),
        examples.labels[chosen],
        _groups(examples, chosen),
        np.array([one.seconds for one in info]),
        short_digests(digests),
        layouts,
        dataset.description.updated(rate_hz=float(np.median([one.rate_hz for one in info]))),
        {"dataset": dataset.name, "simulated": dataset.simulated, "data_digest": dataset.digest},
        spotting_set(examples, chosen) if for_spotting else None,
    )


def short_digests(digests: list[str]) -> np.ndarray:
    return np.array([int(digest[:16], 16) for digest in digests], np.uint64)


def _groups(examples: Examples, chosen: np.ndarray) -> np.ndarray:
    """People, or else sessions or places, or else takes, with their near-copies."""
    rows = [examples.rows[i] for i in chosen]
    column = default_group(rows)
    if column and all(row.get(column) for row in rows):
        return np.array([row[column] for row in rows])
    return np.unique(examples.families[chosen], return_inverse=True)[1]


def fit(recipe: Recipe, data: TrainingSet, with_threshold: bool = True) -> Recognizer:
    """Fit the classifier, then the threshold of `unknown`, then what spotting needs.

    A fold that is only scored needs no threshold, which costs some classifiers further fits.
    """
    if len(set(data.labels)) < 2:
        raise InputError("a model needs recordings of at least two gestures")
    classifier = recipe.build().fit(data.samples, data.labels, data.groups)
    model = Recognizer(
        recipe.extractor(),
        classifier,
        data.layouts,
        data.description,
        unknown_below=_unknown_threshold(classifier, data) if with_threshold else -np.inf,
        seconds={
            label: np.quantile(data.seconds[data.labels == label], [0, 0.5, 1]).round(3).tolist()
            for label in classifier.classes_.tolist()
        },
        trained_on=data.source | {"recordings": len(data.labels)},
        contents=data.contents,
    )
    if data.spotting:
        model.still_below = stillness_threshold(data.spotting.levels)
        model.spotter = _spotter(recipe, data, data.spotting)
    return model


def _unknown_threshold(classifier: Classifier, data: TrainingSet) -> float:
    familiarity = classifier.held_out_familiarity(data.samples, data.labels, data.groups)
    if len(familiarity) == 0:  # each gesture has one take, or one person
        familiarity = classifier.assess(data.samples)[1]
    return float(np.quantile(familiarity, UNKNOWN_SHARE, method="lower"))


def _spotter(recipe: Recipe, data: TrainingSet, spotting: SpottingSet) -> Classifier | None:
    """The model with one more class, for windows that hold no whole gesture. It sees one view."""
    if (spotter := recipe.build_spotter()) is None:
        return None
    owners = [i for i, sample in enumerate(data.samples) for _ in sample]
    samples = [[view] for sample in data.samples for view in sample] + spotting.windows
    labels = np.concatenate([data.labels[owners], spotting.labels])
    return spotter.fit(samples, labels, data.groups[owners + spotting.owners])
