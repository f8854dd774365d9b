"""The default classifier of every sensor: one ridge on banks of random-kernel features."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from gesturelab.core.steps import Features, Sample, step
from gesturelab.estimators import calibration
from gesturelab.estimators.banks import BankFeatures, rows_of
from gesturelab.estimators.calibration import Probe
from gesturelab.estimators.classifier import Classifier, mean_per_sample, softmax
from gesturelab.estimators.ridge import fit_dual, fit_primal, solve_dual

PROBE_SAMPLES = 1500  # at most, on which the banks are weighed and the model is calibrated
PROBE_GROUPS = 5  # at least, among which those are shared
FEW_ROWS = 6000  # up to which the Gram matrix is solved, even where the features are fewer
SPARE_SHARE = 0.2  # of a large set, that is held out once
LEAST_SKILL, LEAST_ERROR = 0.05, 0.03  # so that no bank is silenced, and none drowns the rest
BATCH_SAMPLES = 512
OVERSHOOT = 0.6  # over the number of a new gesture's takes: later ones score less than those few


@step(version=1)
class BankRidge(Classifier):
    """Probabilities are calibrated on groups that are held out inside the fit.

    Args:
        banks, count, share: as for BankFeatures. Without `banks`, it takes `rocket_features`.
        ridge: the penalty, for features whose squared length is 1.
        weighed: each listed bank is weighted by its own cross-validated accuracy.
    """

    can_adapt = True
    validates_itself = True
    uses_all_cores = True

    def __init__(
        self,
        banks: Mapping[str, Mapping[str, Any]] | None = None,
        count: int | None = None,
        ridge: float = 0.1,
        weighed: Sequence[str] = (),
        random_state: int | None = None,
        share: float = 1.0,
    ) -> None:
        self.banks = banks
        self.count = count
        self.ridge = ridge
        self.weighed = weighed
        self.random_state = random_state
        self.share = share

    def fit(
        self,
        X: Sequence[Sample],
        y: np.ndarray,
        groups: np.ndarray | None = None,
        *,
        originals: int | None = None,
        to_adapt: bool = True,
    ) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        groups = _usable_groups(codes, groups)
        targets = np.eye(len(self.classes_), dtype=np.float32)[codes] - 1 / len(self.classes_)

        # Every copy of every view is a row. A sample is judged by the mean of its real views.
        views = [view for sample in X for view in sample]
        self.features_ = BankFeatures(self.banks, self.count, self.random_state or 0, self.share)
        rows, view_numbers = rows_of(self.features_.fit(views).vectors(views))
        owners = np.repeat(np.arange(len(X)), [len(sample) for sample in X])[view_numbers]
        penalty = self.ridge * len(rows) / len(views)

        probe = _probe(groups[:originals])
        probe_rows = np.flatnonzero(np.isin(owners, probe) & [copy == 0 for _, copy in rows])
        counts = [len(X[i]) for i in probe]
        means = mean_per_sample(self._matrix(rows, probe_rows), counts)
        apart = calibration.standardised_without_each_part(means, groups[probe])
        unweighted = self.features_.scale_.copy()
        gram = self._weigh_banks(means, targets[probe], groups[probe])
        apart = [one * (unweighted / self.features_.scale_) for one in apart]

        if len(probe) == len(rows):
            fit = fit_dual(means, gram, targets, groups, penalty)
        elif len(rows) <= max(FEW_ROWS, means.shape[1]):
            matrix = self.features_.matrix(rows)
            fit = fit_dual(matrix, matrix @ matrix.T, targets[owners], groups[owners], penalty)
        else:
            spare = _spare(groups, probe)[owners]
            fit = fit_primal(lambda some: self._matrix(rows, some), targets[owners], spare, penalty)
        self.weights_, self.intercept_ = fit.weights, fit.intercept

        scores = mean_per_sample(fit.held_out[probe_rows], counts)
        scores[~_is_in_several_groups(codes, groups)[probe]] = np.nan
        self.directions_ = (calibration.principal_axes(gram).T @ means).astype(np.float32)
        part_grams = [one @ one.T for one in apart]
        found = Probe(gram, scores, codes[probe], groups[probe], part_grams).calibration(to_adapt)
        self.temperatures_, self.familiarities_, self.adaptation_ridge_ = found
        self.shots_ = 0
        if to_adapt:
            members = (np.flatnonzero(codes[owners] == code) for code in range(targets.shape[1]))
            self.class_means_ = np.array([self._mean(rows, some) for some in members], np.float16)
        return self

    def _matrix(self, rows: Sequence[tuple[Features, int]], chosen: np.ndarray) -> np.ndarray:
        return self.features_.matrix([rows[i] for i in chosen])

    def _mean(self, rows: Sequence[tuple[Features, int]], chosen: np.ndarray) -> np.ndarray:
        batches = np.array_split(chosen, 1 + len(chosen) // BATCH_SAMPLES)
        return sum(self._matrix(rows, some).sum(axis=0) for some in batches) / np.array(len(chosen))

    def _weigh_banks(
        self, features: np.ndarray, targets: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        """Rescale the banks, in `features` and from now on. Returns the Gram matrix."""
        slices = self.features_.slices()
        if not set(self.weighed) & set(slices) or len(set(groups)) < 2:
            return features @ features.T
        grams, skills = {}, {}
        for name, part in slices.items():
            bank = features[:, part]
            grams[name] = bank @ bank.T
            alone = grams[name] * (features.shape[1] / bank.shape[1])
            skills[name] = _skill(solve_dual(alone, targets, groups, self.ridge)[1], targets)
        factors = self.features_.reweigh(skills)
        for name, part in slices.items():
            features[:, part] *= factors[name] ** 0.5
        return np.sum([factors[name] * grams[name] for name in slices], axis=0)

    def assess(self, X: Sequence[Sample]) -> tuple[np.ndarray, np.ndarray]:
        scores, outside = [], []
        for start in range(0, len(X), BATCH_SAMPLES):
            # In double precision, an answer does not depend on the rest of its batch.
            features = self._features(X[start : start + BATCH_SAMPLES]).astype(float)
            inside = features @ self.directions_.T
            scores.append(features @ self.weights_ + self.intercept_)
            outside.append(np.vecdot(features, features) - np.vecdot(inside, inside))
        joined = np.concatenate(scores)
        probabilities = softmax(joined * self.temperatures_[self.shots_])
        return probabilities, calibration.familiarity(joined, np.concatenate(outside))

    def held_out_familiarity(
        self, X: Sequence[Sample], y: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        return self.familiarities_[self.shots_]

    def _features(self, X: Sequence[Sample]) -> np.ndarray:
        views = self.features_.vectors([view for sample in X for view in sample])
        matrix = self.features_.matrix([(view, 0) for view in views])
        return mean_per_sample(matrix, [len(sample) for sample in X])

    def adapted(self, X: Sequence[Sample], y: np.ndarray) -> Self:
        """A copy that has also learnt a few new takes, by a second ridge on its errors in them.

        Gestures that have no new take should keep their scores. So their means join in with no
        error, and so do the main directions in which the training recordings differ.
        """
        model, takes = self._with_classes(np.union1d(self.classes_, y)), self._features(X)
        codes, classes = np.searchsorted(model.classes_, y), len(model.classes_)
        residuals = (
            np.eye(classes)[codes]
            - 1 / len(self.classes_)
            - (takes @ model.weights_ + model.intercept_)
        )
        anchors = self.class_means_[~np.isin(self.classes_, y)].astype(np.float32)
        is_new = ~np.isin(model.classes_, self.classes_)
        if len(anchors):
            anchors = np.concatenate([anchors, self.directions_])
            overshoot = OVERSHOOT * is_new[codes] / np.bincount(codes)[codes]
            residuals *= 1 + overshoot[:, None]
        rows = np.concatenate([takes, anchors])
        residuals = np.concatenate([residuals, np.zeros((len(anchors), classes))])
        # Only takes of all gestures can show a shift that is the person's.
        offset = float(len(anchors) == 0)
        for columns, ridge in ((~is_new, self.adaptation_ridge_), (is_new, self.ridge)):
            coefficients = calibration.residual_coefficients(
                rows @ rows.T, residuals[:, columns], ridge, offset
            )
            model.weights_[:, columns] += rows.T @ coefficients.astype(np.float32)
            model.intercept_[columns] += offset * coefficients.sum(axis=0)

        for code in np.flatnonzero(is_new):
            model.class_means_[code] = takes[codes == code].mean(axis=0)
        outside = takes - takes @ self.directions_.T @ self.directions_
        _, strengths, directions = np.linalg.svd(outside, full_matrices=False)
        model.directions_ = np.concatenate([self.directions_, directions[strengths > 0.01]])
        # The threshold must suit the gesture that has the fewest new takes.
        model.shots_ = min(
            self.shots_ + int(np.bincount(codes, minlength=classes).min()), calibration.MOST_SHOTS
        )
        return model

    def _with_classes(self, classes: np.ndarray) -> Self:
        """A copy in which further classes score as a wrong class does."""
        model, old = copy(self), np.searchsorted(classes, self.classes_)
        model.classes_ = classes
        model.weights_ = np.zeros((len(self.weights_), len(classes)), np.float32)
        model.intercept_ = np.full(len(classes), -1 / len(self.classes_), np.float32)
        model.class_means_ = np.zeros((len(classes), len(self.weights_)), np.float16)
        model.weights_[:, old], model.intercept_[old] = self.weights_, self.intercept_
        model.class_means_[old] = self.class_means_
        return model


def _skill(scores: np.ndarray, targets: np.ndarray) -> float:
    """The square of the accuracy above chance, over the error."""
    accuracy = np.mean(scores.argmax(axis=1) == targets.argmax(axis=1))
    above_chance = max(accuracy - 1 / targets.shape[1], LEAST_SKILL)
    return (above_chance / (1 - accuracy + LEAST_ERROR)) ** 2


def _is_in_several_groups(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Which samples have their class in another group too, and so can be recognised held out."""
    return np.array([len(set(groups[codes == code])) > 1 for code in range(codes.max() + 1)])[codes]


def _usable_groups(codes: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    if groups is None or not _is_in_several_groups(codes, groups).any():
        return np.arange(len(codes))
    return np.unique(groups, return_inverse=True)[1]


def _probe(groups: np.ndarray) -> np.ndarray:
    """All of a small set. Of a large one, evenly spaced samples of some groups."""
    sizes = np.bincount(groups)
    count = min(len(sizes), max(PROBE_GROUPS, int(PROBE_SAMPLES / sizes.mean())))
    if len(groups) <= PROBE_SAMPLES:
        return np.arange(len(groups))
    candidates = np.flatnonzero(np.isin(groups, np.linspace(0, len(sizes) - 1, count).astype(int)))
    return candidates[np.unique(np.linspace(0, len(candidates) - 1, PROBE_SAMPLES).astype(int))]


def _spare(groups: np.ndarray, probe: np.ndarray) -> np.ndarray:
    """Which samples a large fit holds out: as many of the probe's groups as it can spare."""
    candidates = np.unique(groups[probe])
    shares = np.cumsum(np.bincount(groups)[candidates]) / len(groups)
    return np.isin(groups, candidates[: max(1, np.sum(shares <= SPARE_SHARE))])
