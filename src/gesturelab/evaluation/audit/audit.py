"""An audit from its start to its end, and the part of it that comes free with a run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gesturelab.core.cache import Cache
from gesturelab.data.index import Dataset
from gesturelab.evaluation.audit.design import giveaways, missing_gestures
from gesturelab.evaluation.audit.findings import Finding, ranked
from gesturelab.evaluation.audit.labels import held_out_opinions, strangeness_of, wrong_labels
from gesturelab.evaluation.audit.measures import Takes, measuring
from gesturelab.evaluation.audit.motion import cut_takes, still_takes
from gesturelab.evaluation.audit.outliers import mirror_images, odd_traits, strangers
from gesturelab.evaluation.audit.signals import signal_findings
from gesturelab.evaluation.controls import controls
from gesturelab.evaluation.splitters import Fold, RandomSplitter
from gesturelab.features.survey import Examples
from gesturelab.model.recipe import Recipe

FOLDS = 4
# What a fault also makes a take look like. Only the fault itself is reported.
EXPLAINS = {
    "packet_loss": ("rate", "no_motion", "cut_off", "label", "outlier"),
    "no_motion": ("cut_off", "label", "outlier"),
    "clipped": ("outlier",),
}


def audit_dataset(dataset: Dataset, recipe: Recipe, cache: Cache | None = None) -> list[Finding]:
    """All findings, the worst first. Each view is judged by itself."""
    extractors = recipe.extractors()
    measures = [(row, measuring(extractors.use)) for row in dataset.rows]
    cache = cache if recipe.is_built_in else None
    examples = Examples(dataset, extractors, cache, fuse=False, also=measures, lenient=True)
    folds = _folds(examples)
    return _without_echoes(
        [
            *signal_findings(examples),
            *missing_gestures(examples),
            *(giveaways(examples, _controls(examples, folds)) if folds else ()),
            *_findings_in_takes(recipe, examples, folds),
        ]
    )


def free_findings(examples: Examples, metrics: Mapping[str, Any]) -> list[Finding]:
    """Those that need nothing but what a run has computed."""
    found = [*signal_findings(examples), *missing_gestures(examples)]
    return _without_echoes([*found, *giveaways(examples, metrics)])


def _folds(examples: Examples) -> list[Fold]:
    """Random ones, since a model that knows the person is the best judge of a take."""
    folds = []
    for fold in RandomSplitter(examples.rows, examples.families, folds=FOLDS).named_folds():
        train, test = (part[examples.is_gesture[part]] for part in (fold.train, fold.test))
        if len(test) and len(set(examples.labels[train])) > 1:
            folds.append(Fold(fold.name, train, test))
    return folds


def _controls(examples: Examples, folds: Sequence[Fold]) -> dict[str, float]:
    tested = Counter(label for fold in folds for label in examples.labels[fold.test])
    counts = {"tested": tested.total(), "majority": max(tested.values()) / tested.total()}
    return controls(examples, folds) | counts


def _findings_in_takes(
    recipe: Recipe, examples: Examples, folds: Sequence[Fold]
) -> Iterator[Finding]:
    takes = Takes.of(examples)
    if not takes.names:
        return
    opinions = held_out_opinions(recipe, examples, folds)
    strangeness = strangeness_of(takes, opinions)
    yield from wrong_labels(takes, opinions)
    yield from still_takes(takes)
    yield from cut_takes(takes, strangeness)
    yield from odd_traits(takes)
    yield from mirror_images(takes)
    yield from strangers(takes, strangeness)


def _without_echoes(findings: Sequence[Finding]) -> list[Finding]:
    """Ranked, with one finding of a kind for each file, and none that another explains."""
    seen = {(one.file, kind) for one in findings for kind in EXPLAINS.get(one.kind, ())}
    kept = []
    for finding in ranked(findings):
        if finding.file is None or (finding.file, finding.kind) not in seen:
            seen.add((finding.file, finding.kind))
            kept.append(finding)
    return kept
