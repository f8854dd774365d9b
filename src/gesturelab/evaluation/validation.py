"""Cross-validation: train inside each fold, and score what was held out."""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from gesturelab.base.parallel import in_processes
from gesturelab.base.steps import Sample
from gesturelab.datasets.cache import Cache
from gesturelab.datasets.examples import Examples
from gesturelab.datasets.index import Dataset, name_of
from gesturelab.datasets.performances import gather
from gesturelab.evaluation.controls import control_notes, controls
from gesturelab.evaluation.metrics import accuracy_by
from gesturelab.evaluation.notes import near_copies, reading_notes, split_notes
from gesturelab.evaluation.predictions import REFUSED, PredictionRow, metrics_of, prediction_rows
from gesturelab.evaluation.splits import Split, make_folds
from gesturelab.evaluation.splitters import Fold
from gesturelab.evaluation.trial import why_unsaveable
from gesturelab.recipe import Recipe
from gesturelab.recognizer import Prediction, Recognizer
from gesturelab.training import TrainingSet, fit, read_examples, training_set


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
) -> Result:
    """Cross-validate a recipe, and then train it on all recordings. Nothing is tracked.

    Args:
        dataset: from `open_folder`, or an experiment's `open_dataset()`.
        recipe, split: an experiment's `recipe` and `config.split`.
        cache: a folder in which features are kept between calls.
        refit: if false, the result holds the last fold's model, which cannot spot.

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

    examples = read_examples(dataset, recipe, cache, fuse, for_spotting=refit)
    folds = make_folds(examples.rows, split, recipe.seed, examples.families)
    if unsaveable := why_unsaveable(examples, folds[0].train):
        unsaveable = f"The model cannot be saved, but its scores are kept: {unsaveable}."
        print(f"gesturelab: {unsaveable}", file=sys.stderr)

    results = list(_fold_results(examples, folds, keep_last=not refit))
    predictions = [
        row
        for fold, result in zip(folds, results, strict=True)
        for row in _rows(examples, split, fold, result)
    ]
    curves = {
        f"fold_{number}/{name}": curve
        for number, result in enumerate(results, 1)
        for name, curve in result.curves.items()
    }
    if (model := results[-1].model) is None:
        model = fit(
            recipe, training_set(examples, np.arange(len(examples.rows)), for_spotting=True)
        )
        curves |= {f"final/{name}": curve for name, curve in model.classifier.curves().items()}

    metrics = _metrics(examples, split, folds, predictions) | _diagnosis(examples, model)
    metrics["notes"] += [unsaveable] if unsaveable else []
    model.trained_on |= {"split": split.title, "accuracy": metrics["accuracy"]}
    timings = {
        "fit_s_per_fold": sum(result.fit_s for result in results) / len(folds),
        "ms_per_query": 1e3 * sum(result.test_s for result in results) / len(predictions),
    }
    return Result(metrics, predictions, model, curves, timings, unsaveable)


@dataclass(frozen=True)
class _FoldResult:
    answers: list[Prediction]
    learnt: list[str]
    curves: dict[str, np.ndarray]
    fit_s: float
    test_s: float
    model: Recognizer | None  # only if it is to be kept


@dataclass(frozen=True)
class _FoldJob:
    """One fold, with all that another process would need."""

    recipe: Recipe
    train: TrainingSet
    test: list[Sample | None]  # None for a recording that does not fit this fold's model
    keep: bool

    def run(self) -> _FoldResult:
        start = time.perf_counter()
        model = fit(self.recipe, self.train, with_threshold=self.keep)
        fitted = time.perf_counter()
        found = iter(model.answers([sample for sample in self.test if sample is not None]))
        answers = [REFUSED if sample is None else next(found) for sample in self.test]
        times = (fitted - start, time.perf_counter() - fitted)
        return _FoldResult(
            answers, model.labels, model.classifier.curves(), *times, model if self.keep else None
        )


def _fold_results(examples: Examples, folds: list[Fold], keep_last: bool) -> Iterator[_FoldResult]:
    jobs = (_job(examples, fold, keep=keep_last and fold is folds[-1]) for fold in folds)
    if examples.recipe.build().uses_all_cores:
        results: Iterator[_FoldResult] = map(_FoldJob.run, jobs)
    else:
        results = in_processes(_FoldJob.run, jobs, len(folds))
    yield from tqdm(results, "folds", len(folds), leave=False, disable=None)


def _job(examples: Examples, fold: Fold, keep: bool) -> _FoldJob:
    train = training_set(examples, fold.train)
    fitting = [i for i in fold.test if examples.misfit(i, train.layouts) is None]
    samples = dict(zip(fitting, examples.samples(fitting, train.layouts, "test"), strict=True))
    return _FoldJob(examples.recipe, train, [samples.get(i) for i in fold.test], keep)


def _rows(examples: Examples, split: Split, fold: Fold, result: _FoldResult) -> list[PredictionRow]:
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
    fitting = [i for i in range(len(examples.rows)) if examples.misfit(i, model.layouts) is None]
    features = [sample[0] for sample in examples.samples(fitting, model.layouts, "test")]
    return {"profiles": {}} | diagnose(
        [examples.rows[i] for i in fitting], features, model.classifier
    )
