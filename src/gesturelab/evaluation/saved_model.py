"""A trained model's metrics on labelled recordings that it has not seen."""

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.signatures import SAME_TAKE, alike_pairs
from gesturelab.data.index import Dataset, listed
from gesturelab.evaluation.folds import TestSet, Trial, with_streams
from gesturelab.evaluation.scoring import Scores, score_results
from gesturelab.evaluation.splitters import Fold
from gesturelab.features.extraction import extract
from gesturelab.features.extractor import Extractors
from gesturelab.features.requests import Wanted
from gesturelab.features.survey import Survey
from gesturelab.model.fitting import person_digests, short_digests
from gesturelab.model.further_data import match_model_labels
from gesturelab.model.recognizer import Recognizer


def score_model(model: Recognizer, dataset: Dataset, sensitivity: float | None = None) -> Scores:
    """Score the model. With a `sensitivity`, the files are spotted too."""
    dataset, extractors = match_model_labels(model, dataset), Extractors.of_trained(model.extractor)
    wanted = Wanted(windows=False, clips=model.compares_clips)
    extracted = extract(dataset, extractors, wanted, layouts=model.layouts)
    survey = extracted.survey

    is_trained = _was_trained_on(model, survey)
    fold = Fold("all", np.flatnonzero(is_trained), np.flatnonzero(~is_trained))
    test = TestSet.of(extracted, fold, model.layouts)
    is_learnt = np.isin(survey.labels[test.fold.test], model.labels)
    if len(is_learnt) == 0:
        raise InputError(
            f"the model was trained on all {len(survey.rows)} of these recordings: "
            "score it on new ones"
        )
    if not is_learnt.any():
        raise InputError(
            f"the model knows none of these labels, only {listed(model.labels)}. "
            "Rename the labels, or add them with `adapt`"
        )

    result = test.answered_by(model)
    if sensitivity is not None:
        result = with_streams(result, survey, fold, Trial(sensitivity))
    people = [row.get("person", "") for row in survey.rows]
    metrics, predictions = score_results(survey, [result], people, score_unlearnt=False)

    tested = sorted({people[i] for i in test.fold.test} - {""})
    is_known = np.isin(person_digests(tested), model.seen.people)
    metrics |= {
        "split": "saved model",
        "left_out_trained": int(is_trained.sum()),
        "left_out_unlearnt": int(np.sum(~is_learnt)),
        "trained_people": np.compress(is_known, tested).tolist(),
    }
    unlearnt = set(survey.labels[test.fold.test][~is_learnt])
    metrics["notes"][:0] = _notes(model, metrics, unlearnt)
    return Scores(metrics, predictions)


def _was_trained_on(model: Recognizer, survey: Survey) -> np.ndarray:
    """Mark the training recordings, also where saved again or trimmed, and their copies."""
    if len(model.seen.contents) == 0 and model.trained_on.get("data_digest") == survey.digest:
        return np.ones(len(survey.rows), bool)
    owners = np.array([i for i, views in enumerate(survey.members) for _ in views])
    info = [survey.info[row] for views in survey.members for row in views]
    is_known = np.isin(short_digests(view.digest for view in info), model.seen.contents)
    viewers = np.repeat(np.arange(len(info)), [len(view.runs) for view in info])
    is_known[viewers[np.isin(np.concatenate([view.runs for view in info]), model.seen.runs)]] = True
    signatures = np.array([view.signature for view in info])
    is_known[alike_pairs(signatures, model.seen.signatures, SAME_TAKE)[:, 0]] = True
    return np.isin(survey.families, survey.families[owners[is_known]])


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
