"""Measure how strange each take is to a model of the other takes."""

from collections.abc import Sequence

import numpy as np

from gesturelab.evaluation.audit.measures import Takes, in_spreads, usual
from gesturelab.evaluation.splitters import Fold
from gesturelab.features.extraction import Extracted
from gesturelab.model.estimating import assess, fitted
from gesturelab.model.recipe import Recipe


def strangeness_of(
    takes: Takes, recipe: Recipe, extracted: Extracted, folds: Sequence[Fold]
) -> np.ndarray:
    """Return each take's deviations from its label's usual familiarity, or 0 if it had no test."""
    familiarities = _held_out_familiarities(recipe, extracted, folds)
    is_tested = np.isin(takes.positions, list(familiarities))
    strangeness = np.zeros(len(is_tested))
    if is_tested.any():
        found = np.array([familiarities[i] for i in takes.positions if i in familiarities])
        strangeness[is_tested] = in_spreads(usual(found, takes.labels[is_tested]) - found, 0.1)
    return strangeness


def _held_out_familiarities(
    recipe: Recipe, extracted: Extracted, folds: Sequence[Fold]
) -> dict[int, float]:
    survey = extracted.survey
    found: dict[int, float] = {}
    for _, train, test, *_ in folds:
        labels = np.unique(survey.labels[train])
        test = np.sort(test[np.isin(survey.labels[test], labels)])
        if len(test) == 0:
            continue
        features = extracted.features.of(train)
        recordings = features.table["recording"]
        model = fitted(
            recipe.build(),
            features.X,
            np.searchsorted(labels, survey.labels[recordings]),
            survey.families[recordings],
            recordings=features.recordings,
            banks=features.banks,
        )
        query = extracted.query(test)
        _, familiarities = assess(model, query.X, query.recordings, len(labels))
        found.update(zip(test.tolist(), familiarities, strict=True))
    return found
