"""Training and testing each fold, here or in other processes."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.parallel import on_all_cores
from gesturelab.core.progress import progress
from gesturelab.core.recording import Layouts
from gesturelab.estimators.likeness import evenly
from gesturelab.evaluation.events import Stream, rows_of_unseen_files, spot_files
from gesturelab.evaluation.splitters import Fold
from gesturelab.features.extraction import Extracted, in_layouts
from gesturelab.features.rows import Query
from gesturelab.features.survey import Survey
from gesturelab.model.adaptation import adapted
from gesturelab.model.estimating import curves_of
from gesturelab.model.fitting import TrainingSet, fitted_classifier, training_set, with_classifier
from gesturelab.model.recipe import Recipe
from gesturelab.model.recognizer import Prediction, Recognizer

REFUSED = Prediction("(refused)", 0.0, True, -1e9)  # for a recording that does not fit the model


class Trial(NamedTuple):
    """Says how the held-out files are spotted.

    Attributes:
        most_files: of gestures and of background. With None, all must be spotted.
        cut: whether the takes stand alone, so that the rest of their files is no background.
    """

    sensitivity: float
    most_files: int | None = None
    cut: bool = False


@dataclass(frozen=True)
class FoldResult:
    """Holds a model's answers on the gestures that a fold tests."""

    fold: Fold  # without its background
    answers: list[Prediction]
    learnt: list[str]
    has_threshold: bool
    model: Recognizer | None  # only if it is to be kept
    streams: Sequence[Stream] = ()  # if the held-out files were spotted
    curves: dict[str, np.ndarray] = field(default_factory=dict)
    fit_s: float = 0.0
    test_s: float = 0.0


@dataclass(frozen=True)
class TestSet:
    fold: Fold
    query: Query  # without the recordings that a model of the fold's own layouts would refuse

    @classmethod
    def of(cls, extracted: Extracted, fold: Fold, layouts: Layouts) -> "TestSet":
        survey = extracted.survey
        fold = Fold(fold.name, *(part[survey.is_gesture[part]] for part in fold[1:]))
        return cls(fold, extracted.query(survey.fitting(fold.test, layouts)))

    def answered_by(self, model: Recognizer) -> FoldResult:
        start = time.perf_counter()
        asked = np.unique(self.query.recordings).tolist()
        found = dict(zip(asked, model.answers(self.query), strict=True))
        answers = [found.get(i, REFUSED) for i in self.fold.test.tolist()]
        has_threshold = bool(np.isfinite(model.unknown_below))
        seconds = time.perf_counter() - start
        return FoldResult(self.fold, answers, model.labels, has_threshold, model, test_s=seconds)


def with_streams(result: FoldResult, survey: Survey, fold: Fold, trial: Trial) -> FoldResult:
    """Add the events that the result's model finds in the files that it has seen no part of."""
    model, dataset = result.model, survey.dataset
    assert model is not None
    unseen = rows_of_unseen_files(survey, fold.train, fold.test)
    if trial.most_files is not None:
        if model.spotting is None:
            return result
        is_background = np.array([row["label"] == dataset.background for row in unseen], bool)
        kinds = (np.flatnonzero(is_background), np.flatnonzero(~is_background))
        unseen = [unseen[i] for positions in kinds for i in evenly(positions, trial.most_files)]
    elif not unseen:
        raise InputError(
            f"spotting needs whole files to hold out, and fold {fold.name} has none. "
            "Hold out people, or another column that whole files share"
        )
    return replace(result, streams=spot_files(model, dataset, unseen, trial.sensitivity))


@dataclass(frozen=True)
class _Job:
    recipe: Recipe
    train: TrainingSet
    shots: TrainingSet | None  # to adapt to afterwards
    test: TestSet
    is_final: bool  # whether the user gets this model

    def run(self) -> FoldResult:
        only_to_score, start = not (self.is_final or self.shots), time.perf_counter()
        classifier = fitted_classifier(self.recipe, self.train, only_to_score)
        fit_s = time.perf_counter() - start
        model = with_classifier(classifier, self.train, only_to_score)
        model = adapted(model, self.shots) if self.shots else model
        result = self.test.answered_by(model)
        return replace(result, curves=curves_of(model.classifier), fit_s=fit_s)


def cross_validate(
    recipe: Recipe,
    extracted: Extracted,
    folds: Sequence[Fold],
    trial: Trial | None = None,
    keep_last: bool = False,
) -> Iterator[FoldResult]:
    """Fit and test each fold: one at a time if the estimator uses all cores, or else several.

    Args:
        trial: if given, each fold also spots its held-out files.
        keep_last: whether the last result holds its model.
    """
    survey, estimator, extractors = extracted.survey, recipe.build(), recipe.extractors()
    # Background is told from gestures by the spotter, in `predict` too.
    for_spotting = trial is not None or survey.dataset.background is not None
    if trial and trial.most_files:
        trial = trial._replace(most_files=-(-trial.most_files // len(folds)))

    def job(fold: Fold) -> _Job:
        adapts = hasattr(estimator, "adapted") and survey.is_gesture[fold.shots].any()
        chosen = np.setdiff1d(fold.train, fold.shots) if adapts else fold.train
        own = in_layouts(extracted, extractors, survey.layouts(chosen))
        train = training_set(own, chosen, for_spotting, cut=bool(trial and trial.cut))
        takes = survey.fitting(fold.shots if adapts else [], own.layouts)
        shots = training_set(own, takes, for_spotting) if len(takes) else None
        test = TestSet.of(own, fold, own.layouts)
        return _Job(recipe, train, shots, test, keep_last and fold is folds[-1])

    jobs = map(job, folds)
    if getattr(estimator, "uses_all_cores", False):
        results: Iterator[FoldResult] = map(_Job.run, jobs)
    else:
        results = on_all_cores(_Job.run, jobs, len(folds))
    for fold, result in zip(folds, progress(results, "testing", len(folds), "fold"), strict=True):
        if trial:
            result = with_streams(result, survey, fold, trial)
        yield result if keep_last and fold is folds[-1] else replace(result, model=None)
