"""A trained model's metrics on labelled recordings that it has not seen."""

from typing import Any

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.data.examples import Examples, TrainedFeatures
from gesturelab.data.index import Dataset, listed
from gesturelab.evaluation.events import (
    Stream,
    event_metrics,
    rows_of_unseen_files,
    spot_files,
    stream_notes,
)
from gesturelab.evaluation.notes import reading_notes
from gesturelab.evaluation.predictions import PredictionRow, metrics_of, prediction_rows
from gesturelab.further_data import match_model_labels
from gesturelab.recognizer import Recognizer
from gesturelab.training import short_digests


def score_model(
    model: Recognizer, dataset: Dataset, sensitivity: float | None = None
) -> tuple[dict[str, Any], list[PredictionRow]]:
    """The metrics and the predictions. With a `sensitivity`, the files are spotted too."""
    dataset = match_model_labels(model, dataset)
    examples = Examples(dataset, TrainedFeatures(model.extractor))
    examples.check_fit(model.layouts)
    is_new = ~_was_trained_on(model, examples)
    tested = np.flatnonzero(is_new & examples.is_gesture)
    is_learnt = np.isin(examples.labels[tested], model.labels)
    if len(tested) == 0:
        raise InputError(f"the model was trained on all {len(examples.rows)} of these recordings")
    if not is_learnt.any():
        raise InputError(f"the model knows none of these labels, only {listed(model.labels)}")

    answers = model.answers(examples.samples(tested, model.layouts, "test"))
    people = [examples.rows[i].get("person", "") for i in tested]
    predictions = prediction_rows(
        examples, tested, answers, model.labels, fold="all", groups=people, score_unlearnt=False
    )
    metrics: dict[str, Any] = metrics_of(predictions) | {
        "chance": 1 / len(model.labels),
        "unknown_share": float(np.mean([one.unknown for one in answers], where=is_learnt)),
        "left_out_trained": int(np.sum(~is_new)),
        "left_out_unlearnt": int(np.sum(~is_learnt)),
        "held_out": {},
        "dataset": dataset.name,
        "simulated": dataset.simulated,
        "data_digest": dataset.digest,
        "split": "saved model",
        "duplicates": examples.duplicates,
    }
    metrics["notes"] = _notes(
        model, metrics, set(examples.labels[tested][~is_learnt])
    ) + reading_notes(examples)
    if sensitivity is not None:
        streams = _streams(model, examples, is_new, sensitivity)
        metrics |= event_metrics(streams)
        metrics["notes"] += stream_notes(streams)
    return metrics, predictions


def _was_trained_on(model: Recognizer, examples: Examples) -> np.ndarray:
    """Also true of the near-copies, among these examples, of a recording that was."""
    if len(model.contents) == 0 and model.trained_on.get("data_digest") == examples.dataset.digest:
        return np.ones(len(examples.rows), bool)
    known = np.isin(short_digests([info.digest for info in examples.info]), model.contents)
    trained = np.array([known[views].any() for views in examples.members])
    return np.isin(examples.families, examples.families[trained])


def _notes(model: Recognizer, metrics: dict[str, Any], unlearnt: set[str]) -> list[str]:
    notes = []
    if len(model.contents) == 0:
        notes.append(
            "A model of format 1 does not list its training recordings, so none could be left out."
        )
    if metrics["left_out_trained"]:
        notes.append(
            f"{metrics['left_out_trained']} recordings that the model was trained on are left out."
        )
    if unlearnt:
        notes.append(
            f"{metrics['left_out_unlearnt']} recordings of labels that it never learnt "
            f"are left out: {listed(unlearnt)}."
        )
    return notes


def _streams(
    model: Recognizer, examples: Examples, is_new: np.ndarray, sensitivity: float
) -> list[Stream]:
    unseen = rows_of_unseen_files(examples, np.flatnonzero(~is_new), np.flatnonzero(is_new))
    if not unseen:
        raise InputError("the model was trained on a part of every one of these files")
    return spot_files(model, examples.dataset, unseen, sensitivity)
