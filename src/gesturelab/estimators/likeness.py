"""The spotter's one score of "this is that gesture": a kernel ridge on the takes.

It has no intercept, so every score falls to 0 away from the takes. Unlike a probability, it need
not choose among the gestures, and can say that a movement is none of them.
"""

from typing import NamedTuple, Self

import numpy as np

from gesturelab.core.steps import HasParameters, step
from gesturelab.estimators.ridge import solve_dual

BACKGROUND = ""  # the label of a row that holds no gesture; no gesture's label can be empty
PENALTY = 0.1
SCALE_FLOOR = 0.1  # of the median spread; keeps a nearly constant feature from being blown up
FARTHEST = 10  # a feature that is further from its mean is as unlike every take
MOST_GESTURE_ROWS, LEAST_ROWS_EACH = 1200, 10  # every row costs time in each step of a stream
MOST_BACKGROUND_ROWS, ROUNDS = 1000, 4
BATCH_ROWS = 2000
USUAL_SHARE = 0.25  # of held-out takes, that score below the usual score
LEAST_USUAL, UNMEASURED_USUAL = 0.1, 0.6  # the second holds if no gesture has two takes
UNIT = 0.08  # of the score, that makes a margin of 1
# Background lowers the scores of other movements, and so allows a lower threshold.
BACKGROUND_GAIN = 0.2


class Tuning(NamedTuple):
    sharpness: float  # of the kernel exp(-sharpness · distance²)
    power: float  # of the usual score, by which all scores are divided
    half_gain_rows: int  # of background, that give half of BACKGROUND_GAIN: about a minute's


# They were chosen on the public sets. On a fixed scale, a score means more by itself.
FIXED_SCALE = Tuning(sharpness=1.0, power=0.25, half_gain_rows=700)
STANDARDISED = Tuning(sharpness=0.5, power=1.0, half_gain_rows=30)


class Rows(NamedTuple):
    """What the score is fitted to. Each field has an entry for each window."""

    features: np.ndarray
    labels: np.ndarray
    groups: np.ndarray  # a take, or a person, that is held out together
    copies: np.ndarray  # 0 for a take as it is, and higher where its ends were moved

    def chosen(self, which: np.ndarray) -> "Rows":
        return Rows(*(field[which] for field in self))

    def followed_by(self, other: "Rows") -> "Rows":
        return Rows(*map(np.concatenate, zip(self, other, strict=True)))


@step(version=1)
class Likeness(HasParameters):
    """Scores windows against the takes of each gesture.

    Args:
        standardize: False if the features have a scale of their own, on which different gestures
            lie about 1.5 apart.
        threshold: the share of a usual take's score, from which a window is a gesture.
    """

    def __init__(self, standardize: bool, threshold: float) -> None:
        self.standardize = standardize
        self.threshold = threshold

    def fit(self, rows: Rows, poses: list[str]) -> Self:
        """Background is not learnt where it looks like one of `poses`, since a pose is still."""
        takes = rows.features[rows.labels != BACKGROUND].astype(np.float32)
        self.mean_, self.scale_ = takes.mean(axis=0), np.ones(1, np.float32)
        if self.standardize:
            spread = takes.std(axis=0)
            floored = spread + SCALE_FLOOR * np.median(spread) + 1e-9
            self.scale_ = floored * (np.linalg.norm(spread / floored) + 1e-9)
        self.background_rows_ = int(np.sum(rows.labels == BACKGROUND))
        rows = rows._replace(features=self._scaled(rows.features))
        return self._fit_with_background(rows, poses, np.zeros(len(rows.labels), bool))

    def adapted(self, new: Rows) -> "Likeness":
        """Return a copy that has also learnt these rows. They overrule the earlier background."""
        model = Likeness(self.standardize, self.threshold)
        model.mean_, model.scale_ = self.mean_, self.scale_
        model.background_rows_ = self.background_rows_ + int(np.sum(new.labels == BACKGROUND))
        old = Rows(self.features_, self.labels_, self.groups_, self.copies_)
        groups = new.groups + old.groups.max() + 1
        rows = new._replace(features=self._scaled(new.features), groups=groups).followed_by(old)
        is_new = np.arange(len(rows.labels)) < len(new.labels)
        return model._fit_with_background(rows, np.unique(new.labels).tolist(), is_new)

    def margins(self, X: np.ndarray) -> np.ndarray:
        """Return windows × `classes_`. A window is a gesture where its margin is above 0."""
        return self._margins(self._scores(self._scaled(X)))

    def background_share(self, X: np.ndarray) -> np.ndarray:
        """Return, from 0 to 1, how much more each window is like background than any gesture."""
        scores = self._scores(self._scaled(X)).clip(0)
        gesture, background = (scores[:, :-1] / self.norms_).max(axis=1), scores[:, -1]
        return background / (background + gesture + 1e-9)

    @property
    def _tuning(self) -> Tuning:
        return STANDARDISED if self.standardize else FIXED_SCALE

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return ((X - self.mean_) / self.scale_).clip(-FARTHEST, FARTHEST).astype(np.float16)

    def _scores(self, scaled: np.ndarray) -> np.ndarray:
        batches = np.array_split(scaled, 1 + len(scaled) // BATCH_ROWS)
        return np.vstack([self._kernel(X.astype(np.float32)) @ self.coefficients_ for X in batches])

    def _kernel(self, X: np.ndarray) -> np.ndarray:
        if not hasattr(self, "_known"):
            known = self.features_.astype(np.float32)
            self._known: tuple = known, np.vecdot(known, known)
        known, sizes = self._known
        distances = np.vecdot(X, X) + sizes[:, None] - 2 * (known @ X.T)
        return np.exp(-self._tuning.sharpness * distances.T)

    def _margins(self, scores: np.ndarray) -> np.ndarray:
        share = self.background_rows_ / (self.background_rows_ + self._tuning.half_gain_rows)
        threshold = self.threshold - BACKGROUND_GAIN * share
        return (scores[:, :-1] / self.norms_ - threshold) / UNIT

    def _fit_with_background(self, rows: Rows, protected: list[str], is_new: np.ndarray) -> Self:
        """Fit the takes first, to see which windows of background are worth their cost."""
        takes = rows.chosen(_affordable_takes(rows, is_new))
        self._solve(takes)
        is_background = rows.labels == BACKGROUND
        if not is_background.any():
            return self
        background, is_new = rows.chosen(is_background), is_new[is_background]
        margins = self._margins(self._scores(background.features))
        is_protected = np.isin(self.classes_[margins.argmax(axis=1)], protected)
        conflicts = is_protected & (margins.max(axis=1) > 0) & ~is_new
        self._solve_with_hardest(takes, background.chosen(~conflicts), is_new[~conflicts])
        return self

    def _solve_with_hardest(self, takes: Rows, background: Rows, is_new: np.ndarray) -> None:
        """Start with a sample of the background. Add, in rounds, what still scores highest."""
        is_chosen = np.full(len(is_new), len(is_new) <= MOST_BACKGROUND_ROWS)
        round_size = MOST_BACKGROUND_ROWS // ROUNDS
        is_chosen[evenly(np.flatnonzero(is_new | (background.copies == 0)), round_size // 2)] = True
        is_chosen[evenly(np.arange(len(is_new)), round_size // 2)] = True
        self._solve(takes.followed_by(background.chosen(is_chosen)))
        for _ in range(0 if is_chosen.all() else ROUNDS - 1):
            rest = np.flatnonzero(~is_chosen)
            hardness = self._scores(background.features[rest])[:, :-1].max(axis=1)
            is_chosen[rest[np.argsort(-hardness, kind="stable")[:round_size]]] = True
            self._solve(takes.followed_by(background.chosen(is_chosen)))

    def _solve(self, rows: Rows) -> None:
        self.features_, self.labels_, self.groups_, self.copies_ = rows
        vars(self).pop("_known", None)
        self.classes_ = np.setdiff1d(rows.labels, [BACKGROUND])
        targets = rows.labels[:, None] == np.append(self.classes_, BACKGROUND)
        kernel = self._kernel(rows.features.astype(np.float32))
        dual, held_out = solve_dual(kernel, targets.astype(np.float32), rows.groups, PENALTY, 0)
        self.coefficients_ = dual

        takes = np.flatnonzero((rows.copies == 0) & (rows.labels != BACKGROUND))
        labels, groups = rows.labels[takes], rows.groups[takes]
        are_peers = (labels[:, None] == labels) & (groups[:, None] != groups)
        usual = with_one_take = UNMEASURED_USUAL
        if are_peers.any():
            own_scores = held_out[takes][targets[takes]]
            usual = np.quantile(own_scores[are_peers.any(axis=1)], USUAL_SHARE)
            with_one_take = np.quantile(kernel[np.ix_(takes, takes)][are_peers], USUAL_SHARE)
        # A gesture with fewer takes than the others scores less.
        counts = targets[takes, :-1].sum(axis=0)
        lack = (1 / counts - 1 / np.median(counts)).clip(0)
        expected = usual - lack * max(usual - with_one_take, 0)
        self.norms_ = expected.clip(LEAST_USUAL) ** self._tuning.power


def most_rows_each(gestures: int) -> int:
    return max(LEAST_ROWS_EACH, MOST_GESTURE_ROWS // gestures)


def evenly(positions: np.ndarray, most: int) -> np.ndarray:
    """Return at most so many of the positions, evenly spaced."""
    return positions[np.linspace(0, len(positions) - 1, min(most, len(positions))).astype(int)]


def _affordable_takes(rows: Rows, is_new: np.ndarray) -> np.ndarray:
    """Choose the rows of each gesture: the new ones first, then the takes, then their copies."""
    gestures = np.setdiff1d(rows.labels, [BACKGROUND])
    ranks = np.where(is_new, -1, rows.copies)
    chosen = []
    for gesture in gestures:
        room = most_rows_each(len(gestures))
        for rank in np.unique(ranks):
            chosen.append(evenly(np.flatnonzero((rows.labels == gesture) & (ranks == rank)), room))
            room -= len(chosen[-1])
    return np.concatenate(chosen)
