"""Cross-validation: train inside each fold, and score what was held out."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.data.cache import Cache
from gesturelab.data.examples import Examples
from gesturelab.data.index import Dataset, name_of
from gesturelab.data.performances import gather
from gesturelab.evaluation.controls import control_notes, controls
from gesturelab.evaluation.events import (
    Stream,
    event_metrics,
    rows_of_unseen_files,
    spot_files,
    stream_notes,
)
from gesturelab.evaluation.folds import FoldResult, run_folds
from gesturelab.evaluation.metrics import accuracy_by
from gesturelab.evaluation.notes import near_copies, reading_notes, split_notes
from gesturelab.evaluation.predictions import PredictionRow, metrics_of, prediction_rows
from gesturelab.evaluation.splits import Split, make_folds
from gesturelab.evaluation.splitters import Fold
from gesturelab.evaluation.trial import why_unsaveable
from gesturelab.recipe import Recipe
from gesturelab.recognizer import Recognizer
from gesturelab.spotting.decisions import DEFAULT_SENSITIVITY
from gesturelab.training import fit, read_examples, training_set


@dataclass(frozen=True)
class Result:
    """What `evaluate` returns.

    Attributes:
        metrics: as in metrics.json.
        predictions: a row for each tested recording, as in predictions.csv.
        recognizer: the model that was trained on all recordings.
        curves: a network's values per epoch.
        timings: kept apart from the metrics, which are the same at every run.
        unsaveable: why the model cannot be saved, if so.
    """

    metrics: dict[str, Any]
    predictions: list[PredictionRow]
    recognizer: Recognizer
    curves: dict[str, np.ndarray]
    timings: dict[str, float]
    unsaveable: str | None = None


def evaluate(
    dataset: Dataset,
    recipe: Recipe,
    split: Split,
    cache: Cache | str | Path | None = None,
    refit: bool = True,
    spotting: bool = False,
    sensitivity: float = DEFAULT_SENSITIVITY,
) -> Result:
    """Cross-validate a recipe, and then train it on all recordings. Nothing is tracked.

    Args:
        dataset: from `open_folder`, or an experiment's `open_dataset()`.
        recipe, split: an experiment's `recipe` and `config.split`.
        cache: a folder in which features are kept between calls.
        refit: if false, the result holds the last fold's model, which cannot spot.
        spotting: whether each fold also spots its held-out files, with that `sensitivity`.

    Example:
        >>> experiment = read_experiment("dataset=sim_wifi", "split=person")
        >>> evaluate(experiment.open_dataset(), experiment.recipe, experiment.config.split)
    """
    split = split.resolved(dataset.rows)
    fuse = "view" not in split.columns
    distinct = [str(i) for i in range(len(dataset.rows))]
    make_folds(
        gather(dataset.rows, distinct, fuse).rows, split, recipe.seed
    )  # fail before any work

    examples = read_examples(dataset, recipe, cache, fuse, for_spotting=refit or spotting)
    families = examples.file_families if spotting else examples.families  # a stream is tested whole
    whole_folds = make_folds(examples.rows, split, recipe.seed, families)
    folds = [
        Fold(name, *(part[examples.is_gesture[part]] for part in parts))
        for name, *parts in whole_folds
    ]
    if unsaveable := why_unsaveable(examples, recipe, folds[0].train):
        unsaveable = f"The model cannot be saved, but its scores are kept: {unsaveable}."
        print(f"gesturelab: {unsaveable}", file=sys.stderr)

    results, streams = [], []
    for fold, result in zip(
        whole_folds, run_folds(examples, recipe, whole_folds, not refit, spotting), strict=True
    ):
        if spotting and result.model:
            streams += _spotted(examples, fold, result.model, sensitivity)
        model = result.model
        results.append(replace(result, model=None))
    curves = {
        f"fold_{number}/{name}": curve
        for number, one in enumerate(results, 1)
        for name, curve in one.curves.items()
    }
    if refit or model is None:
        model = fit(
            recipe, training_set(examples, np.arange(len(examples.rows)), for_spotting=True)
        )
        curves |= {f"final/{name}": curve for name, curve in model.classifier.curves().items()}

    predictions = [
        row
        for fold, one in zip(folds, results, strict=True)
        for row in _rows(examples, split, fold, one)
    ]
    metrics = _metrics(examples, split, folds, predictions) | _diagnosis(examples, model)
    metrics |= _further_scores(examples, folds, results)
    if spotting:
        metrics |= event_metrics(streams)
        metrics["notes"] += stream_notes(streams)
    if split.shots and not model.classifier.can_adapt:
        metrics["notes"].append("This model cannot adapt, so it was trained anew with the shots.")
    metrics["notes"] += [unsaveable] if unsaveable else []
    model.trained_on |= {"split": split.title, "accuracy": metrics["accuracy"]}
    timings = {
        "fit_s_per_fold": sum(one.fit_s for one in results) / len(folds),
        "ms_per_query": 1e3 * sum(one.test_s for one in results) / len(predictions),
    }
    return Result(metrics, predictions, model, curves, timings, unsaveable)


def _spotted(examples: Examples, fold: Fold, model: Recognizer, sensitivity: float) -> list[Stream]:
    unseen = rows_of_unseen_files(examples, fold.train, fold.test)
    if not unseen:
        raise InputError(
            f"spotting=true needs whole files to hold out, and fold {fold.name} has none"
        )
    if "views" in model.layouts:
        raise InputError("spotting=true takes one receiver: choose it with dataset.where.view")
    return spot_files(model, examples.dataset, unseen, sensitivity)


def _further_scores(
    examples: Examples, folds: list[Fold], results: list[FoldResult]
) -> dict[str, float]:
    """The share of learnt gestures called unknown, and the accuracy long after the shots."""
    unknown, late = [], []
    for fold, result in zip(folds, results, strict=True):
        last_third = set(fold.last_third.tolist())
        for i, answer in zip(fold.test.tolist(), result.answers, strict=True):
            if examples.labels[i] in result.learnt:
                unknown += [answer.unknown] if result.has_threshold else []
                late += [answer.label == examples.labels[i]] if i in last_third else []
    scores = {"accuracy_last_third": late}
    if all(result.has_threshold for result in results):
        scores["unknown_share"] = unknown
    return {name: float(np.mean(values)) for name, values in scores.items() if values}


def _rows(examples: Examples, split: Split, fold: Fold, result: FoldResult) -> list[PredictionRow]:
    return prediction_rows(
        examples,
        fold.test,
        result.answers,
        result.learnt,
        fold=fold.name,
        groups=_interval_units(examples, split, fold),
        score_unlearnt=not split.unknown,
    )


def _interval_units(examples: Examples, split: Split, fold: Fold) -> list[str]:
    """The held-out group or, where only one is tested, the person. A take's copies count as one."""
    rows = [examples.rows[i] for i in fold.test]
    single = split.held_out == "last" or split.columns == ["part"]
    if split.columns and not single:
        return [row[split.columns[-1]] for row in rows]
    if split.columns and len({row.get("person") for row in rows}) > 1:
        return [row.get("person", "") for row in rows]
    if len(set(examples.families)) < len(examples.families):
        return [name_of(examples.rows[first]) for first in examples.families[fold.test]]
    return [""] * len(rows)


def _metrics(
    examples: Examples, split: Split, folds: list[Fold], predictions: list[PredictionRow]
) -> dict[str, Any]:
    dataset, labels = examples.dataset, examples.labels
    metrics = metrics_of(predictions) | controls(examples, folds, split)
    metrics["chance"] = float(np.mean([1 / len(set(labels[fold.train])) for fold in folds]))
    metrics["held_out"] = _held_out_scores(examples, split, folds, predictions)
    metrics |= {
        "dataset": dataset.name,
        "simulated": dataset.simulated,
        "data_digest": dataset.digest,
    }
    metrics |= {
        "split": split.title,
        "duplicates": examples.duplicates,
        "near_copies": near_copies(examples),
    }
    metrics["notes"] = (
        control_notes(metrics) + reading_notes(examples) + split_notes(examples, folds, predictions)
    )
    return metrics


def _held_out_scores(
    examples: Examples, split: Split, folds: list[Fold], predictions: list[PredictionRow]
) -> dict[str, dict[str, float]]:
    """For each column that was held out, the accuracy on each of its values."""
    scored = np.array([row["scored"] for row in predictions])
    correct = np.array([row["label"] == row["predicted"] for row in predictions])[scored]
    tested = np.concatenate([fold.test for fold in folds])[scored]
    return {
        name: accuracy_by(correct, np.array([examples.rows[i][name] for i in tested]))
        for name in split.columns
    }


def _diagnosis(examples: Examples, model: Recognizer) -> dict[str, Any]:
    """The sensor's own metrics, from the first view of each example."""
    diagnose = examples.recipe.sensor.diagnose
    if diagnose is None:
        return {"profiles": {}}
    fitting = [
        i
        for i in np.flatnonzero(examples.is_gesture).tolist()
        if examples.misfit(i, model.layouts) is None
    ]
    features = [sample[0] for sample in examples.samples(fitting, model.layouts, "test")]
    return {"profiles": {}} | diagnose(
        [examples.rows[i] for i in fitting], features, model.classifier
    )
