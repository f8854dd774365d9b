"""An evaluation from its start to its end: extract, split, fit, score."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low
from typing import Any

import numpy as np

from gesturelab.core.cache import Cache
from gesturelab.data.index import Dataset
from gesturelab.evaluation.clusters import courses, embedding, with_twins
from gesturelab.evaluation.copied_groups import check_groups_are_no_copies
from gesturelab.evaluation.folds import FoldResult, Trial, cross_validate
from gesturelab.evaluation.notes import unmeasured_note
from gesturelab.evaluation.pairs import check_pairs, pairs_matrix
from gesturelab.evaluation.scoring import PredictionRow, score_split
from gesturelab.evaluation.splits import Split, check_gestures, make_folds
from gesturelab.evaluation.splitters import Fold
from gesturelab.features.extraction import Extracted, extract
from gesturelab.features.requests import Wanted
from gesturelab.features.survey import Survey
from gesturelab.model.estimating import curves_of
from gesturelab.model.fitting import fit, training_set
from gesturelab.model.recipe import Recipe
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.events import DEFAULT_SENSITIVITY

SAMPLE_FILES = 200  # of gestures and of background, that a run spots by default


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
    examples: Survey


def evaluate(
    dataset: Dataset,
    recipe: Recipe,
    split: Split,
    cache: Cache | str | Path | None = None,
    refit: bool = True,
    spotting: bool | None = None,
    sensitivity: float = DEFAULT_SENSITIVITY,
    features: Extracted | None = None,
) -> Result:
    """Cross-validate a recipe, and then train it on all recordings. Nothing is tracked.

    Args:
        dataset: from `open_folder`, or an experiment's `open_dataset()`.
        recipe, split: an experiment's `recipe` and `config.split`.
        cache: a folder in which built-in features are kept between calls.
        refit: if false, the result holds the last fold's model, which cannot spot.
        spotting: whether each fold also spots its held-out files, with that `sensitivity`.
            None spots a sample of them, if the data set has background.
        features: those of the stage `features`, in place of reading the files.

    Example:
        >>> experiment = read_experiment("dataset=sim_wifi", "split=person")
        >>> evaluate(experiment.open_dataset(), experiment.recipe, experiment.config.split)
    """
    split = checked_split(split, dataset)
    trial = _trial(dataset, split, spotting, sensitivity)
    wanted = wanted_for(dataset, split, windows=refit or bool(spotting))

    extracted = features or extract(dataset, recipe.extractors(), wanted, recipe.safe_cache(cache))
    survey = extracted.survey
    folds = _folds(extracted, split, recipe.seed, whole_files=bool(spotting))
    results = list(cross_validate(recipe, extracted, folds, trial, keep_last=not refit))
    metrics, predictions = score_split(survey, split, results)
    model = results[-1].model or fit(recipe, training_set(extracted, survey.everything))

    model.trained_on |= {"split": split.title, "accuracy": metrics["accuracy"]}
    metrics |= _diagnosis(extracted, model)
    if split.pairs:
        metrics["pairs"] = pairs_matrix(recipe, extracted, split)
    if spotting is not False and "background_minutes" not in metrics:
        metrics["live_note"] = unmeasured_note(dataset)
    if split.shots and not model.can_adapt:
        metrics["notes"].append("This model cannot adapt, so it was trained anew with the shots.")
    curves = _curves(results, model if refit else None)
    return Result(metrics, predictions, model, curves, _timings(results), survey)


def checked_split(split: Split, dataset: Dataset) -> Split:
    """Resolve `auto`, and name any fault that shows in the index, before a file is read."""
    split = split.resolved(dataset.rows)
    split.check(dataset.rows)
    check_gestures({row["label"] for row in dataset.rows} - {dataset.background})
    if dataset.holds_video:  # which takes long to read
        make_folds(dataset.rows, split, seed=0, background=dataset.background)
    if split.pairs:
        check_pairs(dataset.rows, split)
    return split


def wanted_for(dataset: Dataset, split: Split, windows: bool = True) -> Wanted:
    has_background = dataset.background is not None
    return Wanted(
        fuse="view" not in split.columns,
        windows=windows or has_background,
        clips=has_background,
        series=split.by == "clusters" or split.pairs or _may_hold_copies(dataset, split),
    )


def _may_hold_copies(dataset: Dataset, split: Split) -> bool:
    """Say whether the held-out groups need a check. Views are copies of a take by design."""
    is_known = dataset.is_pinned or dataset.simulated or split.allow_twins
    return len(split.columns) == 1 and split.columns != ["view"] and not is_known


def _trial(
    dataset: Dataset, split: Split, spotting: bool | None, sensitivity: float
) -> Trial | None:
    if spotting or (spotting is None and dataset.background is not None):
        return Trial(sensitivity, None if spotting else SAMPLE_FILES, cut=bool(split.gestures))
    return None


def _folds(extracted: Extracted, split: Split, seed: int, whole_files: bool) -> list[Fold]:
    survey = extracted.survey
    families = survey.file_families if whole_files else survey.families
    places = None
    if split.by == "clusters":
        places = embedding(extracted)
        families = with_twins(families, courses(extracted), survey.labels)
    folds = make_folds(survey.rows, split, seed, families, places, survey.dataset.background)
    if _may_hold_copies(survey.dataset, split):
        check_groups_are_no_copies(extracted, split.columns[0], folds)
    return folds


def _diagnosis(extracted: Extracted, model: Recognizer) -> dict[str, Any]:
    """Return the sensor's own metrics, from the first view of each gesture."""
    survey, test = extracted.survey, extracted.test
    if survey.sensor.diagnose is None:
        return {"profiles": {}}
    firsts = test.where(~test.table["recording"].duplicated())
    rows = [survey.rows[i] for i in firsts.table["recording"]]
    return {"profiles": {}} | survey.sensor.diagnose(rows, firsts.X, model.classifier)


def _curves(results: Sequence[FoldResult], final: Recognizer | None) -> dict[str, np.ndarray]:
    fits = {f"fold_{number}": result.curves for number, result in enumerate(results, 1)}
    fits["final"] = curves_of(final.classifier) if final else {}
    return {
        f"{fit}/{name}": curve for fit, curves in fits.items() for name, curve in curves.items()
    }


def _timings(results: Sequence[FoldResult]) -> dict[str, float]:
    tested = sum(len(result.answers) for result in results)
    return {
        "fit_s_per_fold": median_low(result.fit_s for result in results),  # the first one imports
        "ms_per_query": 1e3 * sum(result.test_s for result in results) / tested,
    }
