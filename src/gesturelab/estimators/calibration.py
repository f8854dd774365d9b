"""What the default classifier learns from people that it was not trained on, inside one fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gesturelab.core.parallel import one_blas_thread

DIRECTIONS = 32  # principal ones, that describe the known gestures
OUTSIDE_WEIGHT = 0.75  # of the log energy outside those, against the top score
MOST_SHOTS = 5
ADAPTATION_RIDGES = (0.03, 0.3, 3.0, 30.0)  # from trusting new takes fully to hardly at all
LEAST_TESTS = 40  # in a simulated adaptation, for its result to count
LEAST_GAP = 5  # takes between its shots and its tests; neighbours share the room's state
PARTS = 5  # of the probe, that are held out in turn
FEW_SAMPLES = 200  # up to which it matters that a probe has helped to fit the scales
LEAST_FLOOR = 0.02  # of a scale
QUANTILES = np.linspace(0, 1, 201)  # at which the familiarity of held-out recordings is kept


def inner_folds(groups: np.ndarray, count: int) -> np.ndarray:
    """Return each row's fold, from 0 to `count` - 1. The groups take turns."""
    return np.unique(groups, return_inverse=True)[1] % count


def softmax(scores: np.ndarray) -> np.ndarray:
    """Turn each row into probabilities. SciPy's would add a tenth to the time of `predict`."""
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def familiarity(scores: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Score how familiar each row is. A new gesture scores low, or moves in unknown ways."""
    return scores.max(axis=1) - OUTSIDE_WEIGHT * np.log(outside.clip(1e-6))


def principal_axes(gram: np.ndarray) -> np.ndarray:
    """Return rows × axes: the mixtures of the rows that are their main directions, of length 1."""
    from sklearn.utils.extmath import randomized_svd

    rank = min(DIRECTIONS, (len(gram) + 1) // 2)
    with one_blas_thread():
        vectors, values, _ = randomized_svd(gram, rank, n_iter=2, random_state=0)
    return vectors / np.sqrt(values + 1e-6 * values[0] + 1e-12)


def temperature(scores: np.ndarray, codes: np.ndarray) -> float:
    """Return the factor on the scores with the least log loss.

    Platt's soft targets keep a perfect validation from giving certainty.
    """
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    if len(scores) == 0:
        return 1.0
    count, classes = scores.shape
    doubt = 1 / (count + 2)

    def loss(log_factor: float) -> float:
        logs = log_softmax(scores * np.exp(log_factor), axis=1)
        return -((1 - doubt) * logs[np.arange(count), codes] + doubt * logs.mean(axis=1)).sum()

    return float(
        np.exp(minimize_scalar(loss, bounds=(-3, 4 + np.log(classes)), method="bounded").x)
    )


def residual_coefficients(
    gram: np.ndarray, residuals: np.ndarray, ridge: float, offset: float = 1
) -> np.ndarray:
    """Fit a ridge to a model's errors on new takes. `offset` lets it shift all scores alike."""
    return np.linalg.solve(gram + offset + ridge * np.eye(len(gram)), residuals)


def standardised_without_each_part(features: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
    """Return a small probe's features as they are standardised without each of its parts.

    A scale that is fitted to few samples suits those better than new ones, which then look strange.
    """
    parts = inner_folds(groups, PARTS)
    if len(features) > FEW_SAMPLES or not parts.any():
        return []
    unit = features.shape[1] ** 0.5
    floor = (1 - unit * features.std(axis=0)).clip(LEAST_FLOOR)
    others = [features[parts != part] for part in np.unique(parts)]
    return [(features - rest.mean(axis=0)) / (unit * rest.std(axis=0) + floor) for rest in others]


class Adapted(NamedTuple):
    """How a model does after adapting, on later takes of the same people."""

    scores: np.ndarray
    familiarity: np.ndarray
    codes: np.ndarray


@dataclass(frozen=True)
class Probe:
    """Some training samples in order, scored by a model that did not see their group.

    Attributes:
        part_grams: for a few samples, the Gram matrices of `standardised_without_each_part`.
    """

    gram: np.ndarray
    scores: np.ndarray
    codes: np.ndarray
    groups: np.ndarray
    part_grams: Sequence[np.ndarray] = ()

    def calibration(self, to_adapt: bool) -> tuple[np.ndarray, np.ndarray, float]:
        """Return the temperatures, the familiarity's quantiles, and an adaptation's ridge.

        The first two have a row for 0 takes of adaptation and, with `to_adapt`, for 1 to 5.
        """
        known, unexplained = np.isfinite(self.scores[:, 0]), self.unexplained()
        scores, outside = self.scores[known], unexplained.diagonal()[known]
        states = [Adapted(scores, familiarity(scores, outside), self.codes[known])]
        ridge = ADAPTATION_RIDGES[1]
        if to_adapt:
            ridge = self.adaptation_ridge(unexplained)
            for shots in range(1, MOST_SHOTS + 1):
                states.append(self.adapted(unexplained, shots, ridge) or states[-1])
        temperatures = [temperature(state.scores, state.codes) for state in states]
        quantiles: list = [
            np.quantile(state.familiarity, QUANTILES) if known.any() else [] for state in states
        ]
        return np.array(temperatures), np.array(quantiles), ridge

    def unexplained(self) -> np.ndarray:
        """Return the Gram matrix less other groups' main directions. It holds within a group."""
        rest, parts = self.gram.copy(), inner_folds(self.groups, PARTS)
        for part in np.unique(parts) if parts.any() else ():
            own, others = np.flatnonzero(parts == part), np.flatnonzero(parts != part)
            gram = self.part_grams[part] if self.part_grams else self.gram
            inside = gram[np.ix_(own, others)] @ principal_axes(gram[np.ix_(others, others)])
            rest[np.ix_(own, own)] = gram[np.ix_(own, own)] - inside @ inside.T
        return rest

    def adapted(self, unexplained: np.ndarray, shots: int, ridge: float) -> Adapted | None:
        """Adapt to each group's first takes and test on its last, or return None if too few."""
        classes, found = self.scores.shape[1], []
        for group in np.unique(self.groups):
            rows = np.flatnonzero((self.groups == group) & np.isfinite(self.scores[:, 0]))
            if len(rows) <= classes:
                continue
            by_class = [rows[self.codes[rows] == code] for code in range(classes)]
            early = np.concatenate([takes[:shots] for takes in by_class])
            late = np.concatenate(
                [takes[max(shots + LEAST_GAP, len(takes) // 2) :] for takes in by_class]
            )
            if len(late) == 0:
                continue
            residuals = np.eye(classes)[self.codes[early]] - 1 / classes - self.scores[early]
            coefficients = residual_coefficients(self.gram[np.ix_(early, early)], residuals, ridge)
            scores = self.scores[late] + (self.gram[np.ix_(late, early)] + 1) @ coefficients
            shared = unexplained[np.ix_(early, late)]
            learnt = residual_coefficients(
                unexplained[np.ix_(early, early)], shared, 1e-4, offset=0
            )
            outside = unexplained[late, late] - (shared * learnt).sum(axis=0)
            found.append(Adapted(scores, familiarity(scores, outside), self.codes[late]))
        if sum(len(state.codes) for state in found) < LEAST_TESTS:
            return None
        return Adapted(*map(np.concatenate, zip(*found, strict=True)))

    def adaptation_ridge(self, unexplained: np.ndarray) -> float:
        """Choose how much new takes weigh: less if people are alike. Squared error breaks ties."""

        def error(ridge: float) -> tuple[float, float]:
            if (found := self.adapted(unexplained, 2, ridge)) is None:
                return 0, abs(ridge - ADAPTATION_RIDGES[1])
            targets = np.eye(found.scores.shape[1])[found.codes]
            return np.mean(found.scores.argmax(axis=1) != found.codes), np.mean(
                (found.scores - targets) ** 2
            )

        return min(ADAPTATION_RIDGES, key=error)
