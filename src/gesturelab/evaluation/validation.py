"""An evaluation from its start to its end: extract, split, fit, score."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core.cache import Cache
from gesturelab.data.index import Dataset, name_of
from gesturelab.evaluation.clusters import embedding, series_extractor
from gesturelab.evaluation.controls import control_notes, controls
from gesturelab.evaluation.folds import FoldResult, cross_validate
from gesturelab.evaluation.metrics import accuracy_by
from gesturelab.evaluation.notes import split_notes, unmeasured_note
from gesturelab.evaluation.pairs import check_pairs, pairs_matrix
from gesturelab.evaluation.scoring import PredictionRow, Scores, score_results
from gesturelab.evaluation.splits import Split, make_folds
from gesturelab.evaluation.splitters import Fold
from gesturelab.features.survey import Examples, extraction
from gesturelab.model.fitting import extract, fit_all
from gesturelab.model.recipe import Recipe
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.events import DEFAULT_SENSITIVITY

SAMPLE_FILES = 200


@dataclass(frozen=True)
class Result:
    """What `evaluate` returns.

    Attributes:
        metrics: as in metrics.json.
        predictions: a row for each tested recording, as in predictions.csv.
        recognizer: the model that was trained on all recordings.
        curves: a network's values per epoch.
        timings: kept apart from the metrics, which are the same at every run.
        examples: the data set as it was read.
    """

    metrics: dict[str, Any]
    predictions: list[PredictionRow]
    recognizer: Recognizer
    curves: dict[str, np.ndarray]
    timings: dict[str, float]
    examples: Examples


def evaluate(
    dataset: Dataset,
    recipe: Recipe,
    split: Split,
    cache: Cache | str | Path | None = None,
    refit: bool = True,
    spotting: bool | None = None,
    sensitivity: float = DEFAULT_SENSITIVITY,
) -> Result:
    """Cross-validate a recipe, and then train it on all recordings. Nothing is tracked.

    Args:
        dataset: from `open_folder`, or an experiment's `open_dataset()`.
        recipe, split: an experiment's `recipe` and `config.split`.
        cache: a folder in which built-in features are kept between calls.
        refit: if false, the result holds the last fold's model, which cannot spot.
        spotting: whether each fold also spots its held-out files, with that `sensitivity`.
            None spots a sample of them, if the data set has background.

    Example:
        >>> experiment = read_experiment("dataset=sim_wifi", "split=person")
        >>> evaluate(experiment.open_dataset(), experiment.recipe, experiment.config.split)
    """
    split = split.resolved(dataset.rows)
    split.check(dataset.rows)
    if split.pairs:
        check_pairs(dataset.rows, split)

    spots_a_sample = spotting is None and dataset.background is not None
    examples = _extract(dataset, recipe, split, cache, for_spotting=refit or bool(spotting))
    folds = _folds(examples, split, recipe.seed, whole_files=bool(spotting))
    results = list(
        cross_validate(
            recipe,
            examples,
            folds,
            keep_last=not refit,
            sensitivity=sensitivity if spotting or spots_a_sample else None,
            most_files=SAMPLE_FILES if spots_a_sample else None,
            cut=bool(split.gestures),
        )
    )
    metrics, predictions = _score(examples, split, results)

    if spotting is not False and "background_minutes" not in metrics:
        metrics["live_note"] = unmeasured_note(has_background=dataset.background is not None)
    if split.pairs:
        metrics["pairs"] = pairs_matrix(recipe, examples, split, embedding(examples))
    model = results[-1].model or fit_all(recipe, examples)
    model.trained_on |= {"split": split.title, "accuracy": metrics["accuracy"]}
    metrics |= _diagnosis(examples, model)
    if split.shots and not model.classifier.can_adapt:
        metrics["notes"].append("This model cannot adapt, so it was trained anew with the shots.")
    curves = _curves(results, model if refit else None)
    return Result(metrics, predictions, model, curves, _timings(results), examples)


def _extract(
    dataset: Dataset,
    recipe: Recipe,
    split: Split,
    cache: Cache | str | Path | None,
    for_spotting: bool,
) -> Examples:
    series = []
    if split.by == "clusters" or split.pairs:
        computation = extraction(series_extractor(recipe.extractors()))
        series = [(row, computation) for row in dataset.rows]
    fuse = "view" not in split.columns
    return extract(dataset, recipe, cache, fuse, for_spotting or bool(dataset.background), series)


def _folds(examples: Examples, split: Split, seed: int, whole_files: bool) -> list[Fold]:
    families = examples.file_families if whole_files else examples.families
    places = embedding(examples) if split.by == "clusters" else None
    return make_folds(examples.rows, split, seed, families, places, examples.dataset.background)


def _score(examples: Examples, split: Split, results: Sequence[FoldResult]) -> Scores:
    """The scores that any model has, and those that depend on the split."""
    folds = [result.fold for result in results]
    units = _interval_units(examples, split, folds)
    metrics, predictions = score_results(examples, results, units, not split.hides_gestures)
    metrics |= controls(examples, folds, only_learnt=split.hides_gestures)
    metrics |= {"split": split.title, "held_out": _held_out(examples, split, folds, predictions)}
    if "person" in split.columns and examples.dataset.other_reading:
        metrics["other_reading"] = examples.dataset.other_reading
    notes = [
        *control_notes(metrics),
        *metrics["notes"],
        *split_notes(examples, split, folds, predictions),
    ]
    return Scores(metrics | {"notes": notes}, predictions)


def _interval_units(examples: Examples, split: Split, folds: Sequence[Fold]) -> list[str]:
    """The held-out group or, where only one is tested, the person. A take's copies count as one."""
    rows = examples.rows
    is_single = split.columns == ["part"] or (split.held_out == "last" and not split.names_values)
    if split.columns and not is_single:
        return [row[split.columns[-1]] for row in rows]
    if split.columns and len({rows[i].get("person") for i in folds[0].test}) > 1:
        return [row.get("person", "") for row in rows]
    if split.by == "clusters":
        fold_of = {i: fold.name for fold in folds for i in fold.test.tolist()}
        return [f"{row['label']} {fold_of.get(i)}" for i, row in enumerate(rows)]
    if len(set(examples.families)) < len(rows):
        return [name_of(rows[first]) for first in examples.families]
    return [""] * len(rows)


def _held_out(
    examples: Examples, split: Split, folds: Sequence[Fold], predictions: list[PredictionRow]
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
    diagnose = examples.sensor.diagnose
    if diagnose is None:
        return {"profiles": {}}
    fitting = examples.fitting(np.flatnonzero(examples.is_gesture), model.layouts)
    samples = examples.samples(fitting, model.layouts, examples.extractors.test)
    rows = [examples.rows[i] for i in fitting]
    return {"profiles": {}} | diagnose(rows, [sample[0] for sample in samples], model.classifier)


def _curves(results: Sequence[FoldResult], final: Recognizer | None) -> dict[str, np.ndarray]:
    fits = {f"fold_{number}": result.curves for number, result in enumerate(results, 1)}
    fits["final"] = final.classifier.curves() if final else {}
    return {
        f"{fit}/{name}": curve for fit, curves in fits.items() for name, curve in curves.items()
    }


def _timings(results: Sequence[FoldResult]) -> dict[str, float]:
    tested = sum(len(result.answers) for result in results)
    return {
        "fit_s_per_fold": sum(result.fit_s for result in results) / len(results),
        "ms_per_query": 1e3 * sum(result.test_s for result in results) / tested,
    }
