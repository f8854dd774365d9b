"""What a model of the other takes says of each take."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gesturelab.evaluation.audit.findings import Finding
from gesturelab.evaluation.audit.measures import Takes, in_spreads, usual
from gesturelab.evaluation.splitters import Fold
from gesturelab.features.extraction import Extracted
from gesturelab.model.estimating import assess, fitted
from gesturelab.model.recipe import Recipe

ODDS = 80  # of another gesture against the label
LEAST_CONFIDENCE = 0.65


class Opinion(NamedTuple):
    of_label: float  # the probability of the take's own label
    other: str  # the likeliest other gesture
    of_other: float
    familiarity: float


def held_out_opinions(
    recipe: Recipe, extracted: Extracted, folds: Sequence[Fold]
) -> dict[int, Opinion]:
    """Judge each recording by a model of the other takes, which is calibrated on takes."""
    survey, opinions = extracted.survey, {}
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
        answers = assess(model, query.X, query.recordings, len(labels))
        for i, chances, familiarity in zip(test.tolist(), *answers, strict=True):
            is_own = labels == survey.labels[i]
            other = np.where(is_own, -1, chances).argmax()
            opinions[i] = Opinion(
                chances[is_own].item(), labels[other], chances[other], familiarity
            )
    return opinions


def wrong_labels(takes: Takes, opinions: dict[int, Opinion]) -> Iterator[Finding]:
    for position, name, label in zip(takes.positions, takes.names, takes.labels, strict=True):
        opinion = opinions.get(position)
        if opinion and opinion.of_other > max(LEAST_CONFIDENCE, ODDS * opinion.of_label):
            evidence = (
                f"A model of the other takes gives {opinion.other} {opinion.of_other:.0%}, "
                f"and its label {label} {opinion.of_label:.1%}"
            )
            yield Finding("label", name, evidence, opinion.of_other)


def strangeness_of(takes: Takes, opinions: dict[int, Opinion]) -> np.ndarray:
    """Return each take's deviations from its label's usual familiarity, or 0 if it had no test."""
    is_tested = np.isin(takes.positions, list(opinions))
    strangeness = np.zeros(len(is_tested))
    if is_tested.any():
        found = np.array([opinions[i].familiarity for i in takes.positions if i in opinions])
        strangeness[is_tested] = in_spreads(usual(found, takes.labels[is_tested]) - found, 0.1)
    return strangeness
