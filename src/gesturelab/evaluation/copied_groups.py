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
FEWEST_TAKES = 6  # of a gesture, among which a distance is usual
MOST_NAMED = 5


class _Limits(NamedTuple):
    """Holds median distances to another group, as shares of the usual one within a gesture."""

    sure: float  # below which the groups share takes
    in_parts: float  # likewise, for a set that comes divided
    if_nearest: float  # likewise, if takes are nearer to another group than to their own


# Separate takes of the public sets lie above 0.55 in the embedding, and above 0.23 in courses.
_LIMITS = {embedding: _Limits(0, 0.45, 0.5), courses: _Limits(0.06, 0.12, 0.2)}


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
    for describe, limits in _LIMITS.items():
        found = list(_neighbours(survey, groups, unit(describe(extracted))))
        shares = [take.to_other / take.usual for take in found if take.recording in tested]
        limit = limits.in_parts if name == "part" else limits.sure
        if _are_nearest_to_others(found):
            limit = limits.if_nearest
        if not (shares and np.median(shares) < limit):
            continue
        cause = f"the values of {name} ({listed(groups, MOST_NAMED)}) seem to be copies"
        if name == "part":
            cause = "the parts seem to have been shuffled after the takes were augmented"
        closest = min(found, key=lambda take: take.to_other / take.usual)
        first, second = (
            name_of(survey.rows[i]) for i in (closest.recording, closest.nearest_other)
        )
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


def _are_nearest_to_others(found: Sequence[_Neighbours]) -> bool:
    """Return whether the nearest take is of another group more often than chance allows."""
    from scipy.special import bdtrc

    found = [take for take in found if np.isfinite(take.to_own)]
    if not found:
        return False
    count = sum(take.to_other < take.to_own for take in found)
    chance = np.mean([take.chance for take in found])
    return bool(bdtrc(count - 1, len(found), chance) < BY_CHANCE)
