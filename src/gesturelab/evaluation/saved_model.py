"""A trained model's metrics on labelled recordings that it has not seen."""

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.signatures import SAME_TAKE, alike_pairs
from gesturelab.data.index import Dataset, listed
from gesturelab.evaluation.folds import TestSet, with_streams
from gesturelab.evaluation.scoring import Scores, score_results
from gesturelab.evaluation.splitters import Fold
from gesturelab.features.survey import Examples
from gesturelab.model.fitting import person_digests, short_digests
from gesturelab.model.further_data import match_model_labels
from gesturelab.model.recipe import Extractors
from gesturelab.model.recognizer import Recognizer


def score_model(model: Recognizer, dataset: Dataset, sensitivity: float | None = None) -> Scores:
    """With a `sensitivity`, the files are spotted too."""
    examples = Examples(match_model_labels(model, dataset), Extractors.of_trained(model.extractor))
    examples.check_fit(model.layouts)

    is_trained = _was_trained_on(model, examples)
    fold = Fold("all", np.flatnonzero(is_trained), np.flatnonzero(~is_trained))
    test = TestSet.of(examples, fold, model.layouts, model.compares_clips)
    is_learnt = np.isin(examples.labels[test.fold.test], model.labels)
    if len(is_learnt) == 0:
        raise InputError(
            f"the model was trained on all {len(examples.rows)} of these recordings: "
            "score it on new ones"
        )
    if not is_learnt.any():
        raise InputError(
            f"the model knows none of these labels, only {listed(model.labels)}. "
            "Rename the labels, or add them with `adapt`"
        )

    result = test.answered_by(model)
    if sensitivity is not None:
        result = with_streams(result, examples, fold, sensitivity)
    people = [row.get("person", "") for row in examples.rows]
    metrics, predictions = score_results(examples, [result], people, score_unlearnt=False)

    tested = sorted({people[i] for i in test.fold.test} - {""})
    is_known = np.isin(person_digests(tested), model.seen.people)
    metrics |= {
        "split": "saved model",
        "left_out_trained": int(is_trained.sum()),
        "left_out_unlearnt": int(np.sum(~is_learnt)),
        "trained_people": np.compress(is_known, tested).tolist(),
    }
    unlearnt = set(examples.labels[test.fold.test][~is_learnt])
    metrics["notes"][:0] = _notes(model, metrics, unlearnt)
    return Scores(metrics, predictions)


def _was_trained_on(model: Recognizer, examples: Examples) -> np.ndarray:
    """Also true of a take that was saved again in another format, and of a take's copies."""
    if len(model.seen.contents) == 0 and model.trained_on.get("data_digest") == examples.digest:
        return np.ones(len(examples.rows), bool)
    owners = np.array([i for i, views in enumerate(examples.members) for _ in views])
    info = [examples.info[row] for views in examples.members for row in views]
    is_known = np.isin(short_digests(one.digest for one in info), model.seen.contents)
    signatures = np.array([one.signature for one in info])
    is_known[alike_pairs(signatures, model.seen.signatures, SAME_TAKE)[:, 0]] = True
    return np.isin(examples.families, examples.families[owners[is_known]])


def _notes(model: Recognizer, metrics: dict, unlearnt: set[str]) -> list[str]:
    notes = []
    if len(model.seen.contents) == 0:
        notes.append(
            "A model of format 1 does not list its training recordings, so none could be left out."
        )
    elif len(model.seen.signatures) < len(model.seen.contents):
        notes.append(
            "A model of 0.2.0 knows its training recordings only by their exact values, and does "
            "not list its people. Train it again to be sure that these are new to it."
        )
    if metrics["trained_people"]:
        notes.append(
            f"The model was trained on {listed(metrics['trained_people'])}, so this score does "
            "not show how a new person fares."
        )
    elif len(model.seen.signatures) and not (len(model.seen.people) and metrics["per_person"]):
        notes.append(
            "People are not named in both sets, so these may be people that it was trained on."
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
