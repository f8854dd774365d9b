"""A personal model from a trained one and a few takes, without the training data."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.data.index import Dataset
from gesturelab.features.survey import Examples
from gesturelab.model.fitting import (
    TrainingSet,
    held_out_familiarities,
    training_set,
    unknown_threshold,
)
from gesturelab.model.further_data import match_model_labels, open_for
from gesturelab.model.recipe import Extractors
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.scorers import Spotting

MOST_TAKES = 5000  # the cost grows with their cube; so many are a training set


def adapt(
    model: Recognizer, takes: Dataset | str | Path, background: str | None = None, **keys: Any
) -> Recognizer:
    """A new model that has also learnt a few takes of one person. `model` is not changed.

    Args:
        model: a default model, from `load` or `train`.
        takes: a folder or a data set, with one to five takes of each gesture. A label that the
            model does not know is added as a new gesture.
        background: the label of takes that hold no gesture, if not the training set's.
        keys: as for `open_folder`, where the takes differ from the training set.

    Example:
        >>> adapt(load("waves/model"), "my_takes").save("my_waves")
    """
    if not model.classifier.can_adapt:
        raise InputError(
            "this model cannot adapt: only a default model of gesturelab 0.2 or later can. "
            "Add the takes to its training data, and train it again"
        )
    dataset = takes if isinstance(takes, Dataset) else open_for(model, takes, **keys)
    if len(dataset.rows) > MOST_TAKES:
        raise InputError(
            f"{len(dataset.rows):,} takes are past the limit of {MOST_TAKES:,} for adapting. "
            "Train a model on them with `run`"
        )
    examples = Examples(
        match_model_labels(model, dataset.with_background(background)),
        Extractors.of_trained(model.extractor),
    )
    for name, cause in examples.unusable.items():
        print(f"gesturelab: left out {name}: {cause}", file=sys.stderr)
    examples.check_fit(model.layouts)
    return adapted(
        model, training_set(examples, np.arange(len(examples.rows)), True, model.layouts)
    )


def adapted(model: Recognizer, takes: TrainingSet) -> Recognizer:
    """What both `adapt` and `split.shots` do."""
    classifier = model.classifier.adapted(takes.samples, takes.labels)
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
    kept = {key: value for key, value in model.trained_on.items() if key == "background"}
    return replace(
        model,
        classifier=classifier,
        description=takes.description,
        unknown_below=unknown_threshold(familiarities),
        seconds=seconds,
        trained_on=kept | takes.source | origin | {"adapted_from": model.trained_on},
        seen=model.seen.joined(takes.seen),
        spotting=model.spotting and _spotting(model, model.spotting, takes),
    )


def _spotting(model: Recognizer, before: Spotting, takes: TrainingSet) -> Spotting:
    if takes.spotting is None or len(takes.spotting.labels) == 0:
        return before
    new = takes.spotting.learnt(before.scorer.adapted(takes.spotting.rows, takes.samples))
    return before.joined(new, covers_all=set(model.labels) <= set(takes.labels.tolist()))
