"""A personal model from a trained one and a few takes, without the training data."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.datasets.columns import comparable
from gesturelab.datasets.examples import Examples, TrainedFeatures
from gesturelab.datasets.folder import open_folder
from gesturelab.datasets.index import Dataset, name_of
from gesturelab.models.classifier import Classifier
from gesturelab.recognizer import Recognizer, Spotting
from gesturelab.training import (
    TrainingSet,
    held_out_familiarities,
    learnt_spotting,
    training_set,
    unknown_threshold,
)

MOST_TAKES = 5000  # the cost grows with their cube; so many are a training set


def adapt(
    model: Recognizer, takes: Dataset | str | Path, background: str | None = None, **keys: Any
) -> Recognizer:
    """A new model that has also learnt a few takes of one person. `model` is not changed.

    Args:
        model: a default model, from `load` or `train`.
        takes: a folder or a data set, with one to five takes of each gesture. A label that the
            model does not know is added as a new gesture.
        background: the label of takes that hold no gesture.
        keys: as for `open_folder`, where the takes differ from the training set.

    Example:
        >>> adapt(load("waves/model"), "my_takes").save("my_waves")
    """
    if not can_adapt(model.classifier):
        raise InputError(
            "this model cannot adapt: only a default model of gesturelab 0.2 or later can. "
            "Add the takes to its training data, and train it again"
        )
    dataset = takes if isinstance(takes, Dataset) else open_for(model, takes, **keys)
    if len(dataset.rows) > MOST_TAKES:
        raise InputError(
            f"{len(dataset.rows):,} takes are past the limit of {MOST_TAKES:,} for adapting"
        )
    has_spotter = bool(model.sensor.continuous and model.spotting and model.spotting.classifier)
    examples = Examples(
        spelt_as(model, dataset.with_background(background)),
        TrainedFeatures(model.extractor, has_spotter),
    )
    misfits = {
        name_of(row): examples.misfit(i, model.layouts) for i, row in enumerate(examples.rows)
    }
    examples.table.raise_faults({name: str(error) for name, error in misfits.items() if error})
    return adapted(
        model, training_set(examples, np.arange(len(examples.rows)), True, model.layouts)
    )


def open_for(model: Recognizer, path: str | Path, **keys: Any) -> Dataset:
    """A folder whose files are described as the model's were, unless `keys` say otherwise."""
    given = {key: value for key, value in keys.items() if value is not None}
    return open_folder(
        path, model.sensor.name, **model.description.model_dump(exclude_none=True) | given
    )


def spelt_as(model: Recognizer, dataset: Dataset) -> Dataset:
    """With `Push` spelt as the model's `push`, so that it is no new gesture."""
    known = {comparable("label", label): label for label in model.labels}
    rows = [
        row | {"label": known.get(comparable("label", row["label"]), row["label"])}
        for row in dataset.rows
    ]
    return dataset if rows == dataset.rows else replace(dataset, rows=rows)


def can_adapt(classifier: Classifier) -> bool:
    return hasattr(classifier, "adapted")


def adapted(model: Recognizer, takes: TrainingSet) -> Recognizer:
    """What both `adapt` and `split.shots` do."""
    classifier = model.classifier.adapted(takes.samples, takes.labels)  # type: ignore[attr-defined]
    familiarities = held_out_familiarities(classifier, takes)
    seconds = dict(model.seconds)
    for label, (shortest, usual, longest) in takes.clip_lengths().items():
        before = seconds.get(
            label, [0.7 * shortest, usual, 1.4 * longest]
        )  # a few takes vary too little
        seconds[label] = [min(before[0], shortest), usual, max(before[2], longest)]
    origin = {
        "takes": len(takes.labels),
        "new_labels": sorted(set(takes.labels.tolist()) - set(model.labels)),
    }
    return replace(
        model,
        classifier=classifier,
        unknown_below=unknown_threshold(familiarities),
        seconds=seconds,
        trained_on=takes.source | origin | {"adapted_from": model.trained_on},
        contents=np.concatenate([model.contents, takes.contents]),
        spotting=model.spotting and _spotting(model, model.spotting, takes, familiarities),
    )


def _spotting(
    model: Recognizer, before: Spotting, takes: TrainingSet, familiarities: np.ndarray
) -> Spotting:
    """The new room's stillness and the new person's pace, without forgetting the other gestures."""
    spotter = before.classifier
    if spotter is not None and takes.spotting is not None:
        spotter = spotter.adapted(*takes.for_spotter()[:2]) if can_adapt(spotter) else None  # type: ignore[attr-defined]
    if takes.spotting is None or len(takes.spotting.levels) == 0:
        return replace(before, classifier=spotter, familiarities=familiarities)
    new = learnt_spotting(model, takes.spotting, spotter, familiarities)
    covers_all = set(model.labels) <= set(takes.labels.tolist())
    still_below = new.still_below if covers_all else min(before.still_below, new.still_below)
    return replace(
        new,
        still_below=still_below,
        weakest_peak=min(before.weakest_peak, new.weakest_peak),
        longest_motion_s=max(before.longest_motion_s, new.longest_motion_s),
    )
