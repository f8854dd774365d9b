"""Training and testing one fold, here or in another process."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from gesturelab.adaptation import adapted
from gesturelab.core.parallel import in_processes
from gesturelab.core.steps import Sample
from gesturelab.data.examples import Examples
from gesturelab.evaluation.predictions import REFUSED
from gesturelab.evaluation.splitters import Fold
from gesturelab.recipe import Recipe
from gesturelab.recognizer import Prediction, Recognizer
from gesturelab.training import TrainingSet, fit, training_set


@dataclass(frozen=True)
class FoldResult:
    answers: list[Prediction]  # for the fold's tested gestures
    learnt: list[str]
    curves: dict[str, np.ndarray]
    has_threshold: bool
    fit_s: float
    test_s: float
    model: Recognizer | None  # only if it is to be kept


@dataclass(frozen=True)
class _Job:
    recipe: Recipe
    train: TrainingSet
    shots: TrainingSet | None  # to adapt to afterwards
    test: list[Sample | None]  # None for a recording that does not fit this fold's model
    keep: bool

    def run(self) -> FoldResult:
        start = time.perf_counter()
        model = fit(self.recipe, self.train, with_threshold=self.keep)
        model = adapted(model, self.shots) if self.shots else model
        fitted = time.perf_counter()
        found = iter(model.answers([sample for sample in self.test if sample is not None]))
        answers = [REFUSED if sample is None else next(found) for sample in self.test]
        times = (fitted - start, time.perf_counter() - fitted)
        has_threshold = bool(np.isfinite(model.unknown_below))
        return FoldResult(
            answers,
            model.labels,
            model.classifier.curves(),
            has_threshold,
            *times,
            model if self.keep else None,
        )


def run_folds(
    examples: Examples, recipe: Recipe, folds: list[Fold], keep_last: bool, for_spotting: bool
) -> Iterator[FoldResult]:
    """A classifier that uses all cores fits one fold at a time. Others fit several at once."""
    classifier = recipe.build()

    def job(fold: Fold) -> _Job:
        adapts = classifier.can_adapt and examples.is_gesture[fold.shots].any()
        train = training_set(
            examples, np.setdiff1d(fold.train, fold.shots) if adapts else fold.train, for_spotting
        )
        shots = None
        if adapts:
            fitting = np.array(
                [i for i in fold.shots if examples.misfit(i, train.layouts) is None], int
            )
            shots = (
                training_set(examples, fitting, for_spotting, train.layouts)
                if len(fitting)
                else None
            )
        tested = fold.test[examples.is_gesture[fold.test]]
        usable = [i for i in tested if examples.misfit(i, train.layouts) is None]
        samples = dict(zip(usable, examples.samples(usable, train.layouts, "test"), strict=True))
        keep = for_spotting or (keep_last and fold is folds[-1])
        return _Job(recipe, train, shots, [samples.get(i) for i in tested], keep)

    jobs = map(job, folds)
    results = (
        map(_Job.run, jobs)
        if classifier.uses_all_cores
        else in_processes(_Job.run, jobs, len(folds))
    )
    yield from tqdm(results, "folds", len(folds), leave=False, disable=None)
