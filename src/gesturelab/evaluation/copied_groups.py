"""Notice held-out groups that are augmented copies of the others, whatever they are called."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.data.index import listed, name_of
from gesturelab.evaluation.clusters import courses, distances, embedding, unit
from gesturelab.evaluation.splitters import Fold, column
from gesturelab.features.extraction import Extracted
from gesturelab.features.survey import Survey

BY_CHANCE = 0.001  # the probability, below which takes are too often nearest to another group's
NEARER_THAN_OWN = 0.9  # the median distance to another group, over that within one's own
# The median distance to the other part, over the usual one within a gesture: for the `embedding`,
# and for `courses`. Separate takes of the public sets lie above 0.55 and 0.23.
NEARER_THAN_USUAL = (0.45, 0.12)
FEWEST_TAKES = 6  # of a gesture, among which a distance is usual
MOST_NAMED = 5


class _Neighbours(NamedTuple):
    """Describes the surroundings of one recording, among those of its gesture."""

    recording: int
    nearest_other: int  # of another group
    to_other: float
    to_own: float  # infinite if it is alone in its group
    usual: float  # the median distance within the gesture
    chance: float  # that a random take is of another group


def check_groups_are_no_copies(extracted: Extracted, name: str, folds: Sequence[Fold]) -> None:
    """Refuse to hold out the values of a column, if the same takes lie on both sides."""
    survey = extracted.survey
    groups = column(survey.rows, name)
    tested = {i for fold in folds for i in fold.test.tolist()}
    for describe, least_share in zip((embedding, courses), NEARER_THAN_USUAL, strict=True):
        found = list(_neighbours(survey, groups, unit(describe(extracted))))
        shares = [take.to_other / take.usual for take in found if take.recording in tested]
        if _are_copies_of_each_other(found):
            cause = f"the values of {name} ({listed(groups, MOST_NAMED)}) seem to be copies"
        elif name == "part" and shares and np.median(shares) < least_share:
            cause = "the parts seem to have been shuffled after the takes were augmented"
        else:
            continue
        closest = min(found, key=lambda take: take.to_other / take.usual)
        first, second = (name_of(survey.rows[i]) for i in closest[:2])
        raise InputError(
            f"{cause}: most takes have a near twin on the other side, as {first} has in {second}. "
            "The score would flatter. Leave the copies out, or give split=clusters. If you know "
            "that they are separate takes, give split.allow_twins=true"
        )


def _neighbours(survey: Survey, groups: np.ndarray, rows: np.ndarray) -> Iterator[_Neighbours]:
    """Copies that the survey has found are kept apart from the test already, and count once."""
    is_compared = survey.is_gesture & rows.any(axis=1) & (survey.families == survey.everything)
    for label in np.unique(survey.labels[is_compared]):
        members = np.flatnonzero(is_compared & (survey.labels == label))
        if len(members) < FEWEST_TAKES:
            continue
        between = distances(rows[members])
        usual = float(np.median(between[np.triu_indices(len(members), 1)])) + 1e-9
        np.fill_diagonal(between, np.inf)
        is_other = groups[members, None] != groups[members]
        to_other, to_own = np.where(is_other, between, np.inf), np.where(is_other, np.inf, between)
        for i in np.flatnonzero(is_other.any(axis=1)):
            nearest, chance = members[to_other[i].argmin()], is_other[i].sum() / (len(members) - 1)
            yield _Neighbours(
                members[i], nearest, to_other[i].min(), to_own[i].min(), usual, chance
            )


def _are_copies_of_each_other(found: Sequence[_Neighbours]) -> bool:
    """A person's takes are most like each other. At worst, all people are alike."""
    from scipy.special import bdtrc

    found = [take for take in found if np.isfinite(take.to_own)]
    if not found:
        return False
    ratios = np.array([take.to_other / (take.to_own + 1e-9) for take in found])
    chance = np.mean([take.chance for take in found])
    is_no_chance = bdtrc(np.sum(ratios < 1) - 1, len(found), chance) < BY_CHANCE
    return bool(is_no_chance and np.median(ratios) < NEARER_THAN_OWN)
