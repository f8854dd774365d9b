"""An audit from its start to its end, and the part of it that comes free with a run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gesturelab.core.cache import Cache
from gesturelab.data.index import Dataset, listed
from gesturelab.evaluation.audit.design import giveaways, missing_gestures
from gesturelab.evaluation.audit.findings import Finding, ranked
from gesturelab.evaluation.audit.labels import wrong_labels
from gesturelab.evaluation.audit.measures import FEWEST_PEERS, Takes, measured
from gesturelab.evaluation.audit.motion import cut_takes, still_takes
from gesturelab.evaluation.audit.outliers import FEWEST_TAKES, mirror_images, odd_traits, strangers
from gesturelab.evaluation.audit.signals import signal_findings
from gesturelab.evaluation.audit.strangeness import strangeness_of
from gesturelab.evaluation.controls import controls
from gesturelab.evaluation.splitters import Fold, RandomSplitter
from gesturelab.features.extraction import Extracted, extract
from gesturelab.features.requests import Wanted
from gesturelab.features.survey import Survey
from gesturelab.model.recipe import Recipe

FOLDS = 4
# What a fault also makes a take look like. Only the fault itself is reported.
EXPLAINS = {
    "packet_loss": ("rate", "no_motion", "cut_off", "label", "outlier"),
    "no_motion": ("cut_off", "label", "outlier"),
    "clipped": ("outlier",),
}


def audit_dataset(dataset: Dataset, recipe: Recipe, cache: Cache | None = None) -> list[Finding]:
    """Return all findings, the worst first. Each view is judged by itself."""
    extractors = recipe.extractors()
    wanted = Wanted(
        fuse=False, windows=False, series=not extractors.use.has_banks, measure=measured
    )
    extracted = extract(dataset, extractors, wanted, recipe.safe_cache(cache), usable="any")
    survey = extracted.survey
    folds = _folds(survey)
    return _without_echoes(
        [
            *signal_findings(survey),
            *missing_gestures(survey),
            *(giveaways(survey, _controls(survey, folds)) if folds else ()),
            *_findings_in_takes(recipe, extracted, folds),
        ]
    )


def too_few_note(dataset: Dataset) -> str:
    """Say what an audit of so few takes cannot judge, or nothing."""
    counts = Counter(row["label"] for row in dataset.rows if row["label"] != dataset.background)
    if counts.total() < FEWEST_TAKES:
        return f"With fewer than {FEWEST_TAKES}, takes cannot be compared with each other."
    if rare := [label for label, count in counts.items() if count < FEWEST_PEERS]:
        return f"With fewer than {FEWEST_PEERS} takes, those of {listed(rare)} cannot be judged."
    return ""


def free_findings(survey: Survey, metrics: Mapping[str, Any]) -> list[Finding]:
    """Return the findings that need nothing but what a run has computed."""
    found = [*signal_findings(survey), *missing_gestures(survey)]
    return _without_echoes([*found, *giveaways(survey, metrics)])


def _folds(survey: Survey) -> list[Fold]:
    """Make random folds, since a model that knows the person is the best judge of a take."""
    folds = []
    for fold in RandomSplitter(survey.rows, survey.families, folds=FOLDS).named_folds():
        train, test = (part[survey.is_gesture[part]] for part in (fold.train, fold.test))
        if len(test) and len(set(survey.labels[train])) > 1:
            folds.append(Fold(fold.name, train, test))
    return folds


def _controls(survey: Survey, folds: Sequence[Fold]) -> dict[str, float]:
    tested = Counter(label for fold in folds for label in survey.labels[fold.test])
    counts = {"tested": tested.total(), "majority": max(tested.values()) / tested.total()}
    return controls(survey, folds) | counts


def _findings_in_takes(
    recipe: Recipe, extracted: Extracted, folds: Sequence[Fold]
) -> Iterator[Finding]:
    takes = Takes.of(extracted)
    if not takes.names:
        return
    strangeness = strangeness_of(takes, recipe, extracted, folds)
    yield from wrong_labels(extracted)
    yield from still_takes(takes)
    yield from cut_takes(takes, strangeness)
    yield from odd_traits(takes)
    yield from mirror_images(takes)
    yield from strangers(takes, strangeness)


def _without_echoes(findings: Sequence[Finding]) -> list[Finding]:
    """Rank the findings. Keep one of a kind for each file, and none that another explains."""
    seen = {(finding.file, kind) for finding in findings for kind in EXPLAINS.get(finding.kind, ())}
    kept = []
    for finding in ranked(findings):
        if finding.file is None or (finding.file, finding.kind) not in seen:
            seen.add((finding.file, finding.kind))
            kept.append(finding)
    return kept
