"""A personal model from a trained one and a few takes, without the training data."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError, complain
from gesturelab.data.index import Dataset
from gesturelab.features.extraction import extract
from gesturelab.features.extractor import Extractors
from gesturelab.features.requests import Wanted
from gesturelab.features.rows import Query
from gesturelab.model.fitting import TrainingSet, training_set, unknown_threshold
from gesturelab.model.further_data import match_model_labels, open_for
from gesturelab.model.recognizer import Recognizer

MOST_TAKES = 5000  # the cost grows with their cube; so many are a training set


def adapt(
    model: Recognizer, takes: Dataset | str | Path, background: str | None = None, **keys: Any
) -> Recognizer:
    """Return a new model that has also learnt a few takes of one person. `model` is not changed.

    Args:
        model: a default model, from `load` or `train`.
        takes: a folder or a data set, with one to five takes of each gesture. A label that the
            model does not know is added as a new gesture.
        background: the label of takes that hold no gesture, if not the training set's.
        keys: as for `open_folder`, where the takes differ from the training set.

    Example:
        >>> adapt(load("waves/model"), "my_takes").save("my_waves")
    """
    if not model.can_adapt:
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
    dataset = match_model_labels(model, dataset.with_background(background))
    extractors = Extractors.of_trained(model.extractor)
    extracted = extract(dataset, extractors, Wanted(), layouts=model.layouts)
    for name, cause in extracted.survey.unusable.items():
        complain(f"left out {name}: {cause}")
    return adapted(model, training_set(extracted, extracted.survey.everything))


def adapted(model: Recognizer, takes: TrainingSet) -> Recognizer:
    """Do what both `adapt` and `split.shots` do."""
    is_original = takes.features.recordings >= 0
    takes = replace(
        takes, features=takes.features.where(is_original), groups=takes.groups[is_original]
    )
    query = Query(takes.features.X, takes.features.recordings)
    labels = sorted({*model.labels, *takes.seconds})
    known = np.searchsorted(labels, model.labels)
    classifier = model.classifier.adapted(query.X, takes.codes(labels), query.recordings, known)

    seconds = dict(model.seconds)
    for label, (shortest, usual, longest) in takes.seconds.items():
        before = seconds.get(label, [0.7 * shortest, usual, 1.4 * longest])  # few takes vary little
        seconds[label] = [min(before[0], shortest), usual, max(before[2], longest)]
    spotting = model.spotting
    if spotting and takes.spotting:
        new = takes.spotting.learnt(spotting.scorer.adapted(takes.spotting.rows, query))
        spotting = spotting.joined(new, covers_all=set(model.labels) <= set(takes.seconds))
    kept = {key: value for key, value in model.trained_on.items() if key == "background"}
    origin = {"takes": takes.count, "new_labels": sorted(set(labels) - set(model.labels))}
    return replace(
        model,
        classifier=classifier,
        labels=labels,
        description=takes.description,
        unknown_below=unknown_threshold(classifier, takes, labels),
        seconds=seconds,
        trained_on=kept | takes.source | origin | {"adapted_from": model.trained_on},
        seen=model.seen.joined(takes.seen),
        spotting=spotting,
    )
