"""Training and testing each fold, here or in other processes."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.parallel import on_all_cores
from gesturelab.core.progress import progress
from gesturelab.core.recording import Layouts
from gesturelab.core.steps import Sample
from gesturelab.estimators.likeness import evenly
from gesturelab.evaluation.events import Stream, rows_of_unseen_files, spot_files
from gesturelab.evaluation.splitters import Fold
from gesturelab.features.survey import Examples
from gesturelab.model.adaptation import adapted
from gesturelab.model.fitting import TrainingSet, fit, training_set
from gesturelab.model.recipe import Recipe
from gesturelab.model.recognizer import Prediction, Recognizer
from gesturelab.model.spotting.learning import clip_features

REFUSED = Prediction("(refused)", 0.0, True, -1e9)  # for a recording that does not fit the model


@dataclass(frozen=True)
class FoldResult:
    """A model's answers on the gestures that a fold tests."""

    fold: Fold  # without its background
    answers: list[Prediction]
    learnt: list[str]
    has_threshold: bool
    model: Recognizer | None  # only if it is to be kept
    streams: list[Stream] | None = None  # if the held-out files were spotted
    curves: dict[str, np.ndarray] = field(default_factory=dict)
    fit_s: float = 0.0
    test_s: float = 0.0


@dataclass(frozen=True)
class TestSet:
    fold: Fold
    samples: list[Sample | None]  # None for a recording that does not fit the model
    clips: list[np.ndarray]  # the spotter's features of the others, if the model needs them

    @classmethod
    def of(cls, examples: Examples, fold: Fold, layouts: Layouts, with_clips: bool) -> "TestSet":
        fold = Fold(fold.name, *(part[examples.is_gesture[part]] for part in fold[1:]))
        usable = examples.fitting(fold.test, layouts)
        samples = examples.samples(usable, layouts, examples.extractors.test)
        by_position = dict(zip(usable.tolist(), samples, strict=True))
        clips = clip_features(examples, usable, layouts) if with_clips else []
        return cls(fold, [by_position.get(i) for i in fold.test.tolist()], clips)

    def answered_by(self, model: Recognizer) -> FoldResult:
        start = time.perf_counter()
        samples = [sample for sample in self.samples if sample is not None]
        found = iter(model.answers(samples, self.clips))
        answers = [REFUSED if sample is None else next(found) for sample in self.samples]
        has_threshold = bool(np.isfinite(model.unknown_below))
        seconds = time.perf_counter() - start
        return FoldResult(self.fold, answers, model.labels, has_threshold, model, test_s=seconds)


def with_streams(
    result: FoldResult, examples: Examples, fold: Fold, sensitivity: float, most: int | None = None
) -> FoldResult:
    """The result, with the events that its model finds in the files that it has seen no part of.

    Args:
        most: if given, only so many files of gestures and of background are spotted, if any.
    """
    model, dataset = result.model, examples.dataset
    assert model is not None
    unseen = rows_of_unseen_files(examples, fold.train, fold.test)
    if most is not None:
        if model.spotting is None or "views" in model.layouts:
            return replace(result, streams=[])
        is_background = np.array([row["label"] == dataset.background for row in unseen], bool)
        kinds = (np.flatnonzero(is_background), np.flatnonzero(~is_background))
        unseen = [unseen[i] for positions in kinds for i in evenly(positions, most)]
    elif not unseen:
        raise InputError(
            f"spotting needs whole files to hold out, and fold {fold.name} has none. "
            "Hold out people, or another column that whole files share"
        )
    return replace(result, streams=spot_files(model, dataset, unseen, sensitivity))


@dataclass(frozen=True)
class _Job:
    recipe: Recipe
    train: TrainingSet
    shots: TrainingSet | None  # to adapt to afterwards
    test: TestSet
    is_final: bool  # whether the user gets this model

    def run(self) -> FoldResult:
        start = time.perf_counter()
        model = fit(self.recipe, self.train, only_to_score=not (self.is_final or self.shots))
        model = adapted(model, self.shots) if self.shots else model
        fit_s = time.perf_counter() - start
        return replace(self.test.answered_by(model), curves=model.classifier.curves(), fit_s=fit_s)


def cross_validate(
    recipe: Recipe,
    examples: Examples,
    folds: Sequence[Fold],
    keep_last: bool = False,
    sensitivity: float | None = None,
    most_files: int | None = None,
    cut: bool = False,
) -> Iterator[FoldResult]:
    """A classifier that uses all cores fits one fold at a time. Others fit several at once.

    Args:
        keep_last: whether the last result holds its model.
        sensitivity: if given, each fold also spots its held-out files.
        most_files: of gestures and of background, that all the folds spot between them.
        cut: whether the takes stand alone, so that the rest of their files is no background.
    """
    classifier = recipe.build()
    # Background is told from gestures by the spotter, in `predict` too.
    has_background = examples.dataset.background is not None
    for_spotting = sensitivity is not None or has_background
    most = most_files and -(-most_files // len(folds))

    def job(fold: Fold) -> _Job:
        adapts = classifier.can_adapt and examples.is_gesture[fold.shots].any()
        chosen = np.setdiff1d(fold.train, fold.shots) if adapts else fold.train
        train = training_set(examples, chosen, for_spotting, cut=cut)
        takes = examples.fitting(fold.shots if adapts else [], train.layouts)
        shots = training_set(examples, takes, for_spotting, train.layouts) if len(takes) else None
        test = TestSet.of(examples, fold, train.layouts, has_background)
        return _Job(recipe, train, shots, test, keep_last and fold is folds[-1])

    jobs = map(job, folds)
    if classifier.uses_all_cores:
        results: Iterator[FoldResult] = map(_Job.run, jobs)
    else:
        results = on_all_cores(_Job.run, jobs, len(folds))
    for fold, result in zip(folds, progress(results, "testing", len(folds), "fold"), strict=True):
        if sensitivity is not None:
            result = with_streams(result, examples, fold, sensitivity, most)
        yield result if keep_last and fold is folds[-1] else replace(result, model=None)
