"""The default classifier of every sensor: random kernels on banks of series, and one ridge."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from gesturelab.core.steps import Sample, step
from gesturelab.models import calibration
from gesturelab.models.banks import BankFeatures, copies_of
from gesturelab.models.calibration import Probe
from gesturelab.models.classifier import Classifier, mean_per_sample
from gesturelab.models.ridge import fit_ridge, solve_dual

PROBE_SAMPLES = 1500  # at most, on which the banks are weighed and the model is calibrated
PROBE_GROUPS = 5  # at least, among which those are shared
SPARE_SHARE = 0.2  # of a large set, that is held out once
LEAST_SKILL, LEAST_ERROR = 0.05, 0.03  # so that no bank is silenced, and none drowns the rest
BATCH_SAMPLES = 512
QUANTILES = np.linspace(0, 1, 201)  # at which familiarities are kept


@step(version=1)
class KernelRidgeClassifier(Classifier):
    """Probabilities are calibrated on groups that are held out inside the fit.

    Args:
        banks, count: as for BankFeatures.
        ridge: the penalty, for features whose squared length is 1.
        weighed: banks that count less, the worse each does alone on held-out groups.
    """

    can_adapt = True
    validates_itself = True
    uses_all_cores = True

    def __init__(
        self,
        banks: Mapping[str, Mapping[str, Any]],
        count: int = 1000,
        ridge: float = 0.1,
        weighed: Sequence[str] = (),
        random_state: int | None = None,
    ) -> None:
        self.banks = banks
        self.count = count
        self.ridge = ridge
        self.weighed = weighed
        self.random_state = random_state

    def fit(self, X: Sequence[Sample], y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        groups = _usable_groups(codes, groups)
        targets = np.eye(len(self.classes_), dtype=np.float32)[codes] - 1 / len(self.classes_)

        # Every copy of every view is a row. A sample is judged by the mean of its real views.
        rows = [
            (i, view, number)
            for i, sample in enumerate(X)
            for view in sample
            for number in range(copies_of(view))
        ]
        owners, copies = (np.array([row[part] for row in rows]) for part in (0, 2))
        self.features_ = BankFeatures(self.banks, self.count, self.random_state or 0)
        features = self.features_.fit_transform([view for _, view, _ in rows], copies.tolist())
        probe = _probe(groups)
        probe_rows = np.flatnonzero(np.isin(owners, probe) & (copies == 0))
        counts = [len(X[i]) for i in probe]
        if set(self.weighed) & set(self.features_.slices()) and len(set(groups[probe])) > 1:
            means = mean_per_sample(features[probe_rows].astype(np.float32), counts)
            features = self.features_.reweighted(
                features, self._skills(means, targets[probe], groups[probe])
            )

        spare = _spare(groups, probe)[owners]
        self.weights_, self.intercept_, held_out = fit_ridge(
            features, targets[owners], groups[owners], self.ridge * (copies.max() + 1), spare
        )
        self.class_means_ = np.array(
            [
                features[codes[owners] == code].mean(axis=0, dtype=np.float32)
                for code in range(len(self.classes_))
            ]
        ).astype(np.float16)
        means = mean_per_sample(features[probe_rows].astype(np.float32), counts).astype(np.float32)
        scores = mean_per_sample(held_out[probe_rows], counts)
        scores[~_is_in_several_groups(codes, groups)[probe]] = np.nan
        self._calibrate(Probe(means @ means.T, scores, codes[probe], groups[probe]), means)
        return self

    def _skills(
        self, features: np.ndarray, targets: np.ndarray, groups: np.ndarray
    ) -> dict[str, float]:
        """For each bank, the square of its held-out accuracy above chance, over its error."""
        skills = {}
        for name, part in self.features_.slices().items():
            gram = (
                features[:, part]
                @ features[:, part].T
                * (features.shape[1] / (part.stop - part.start))
            )
            scores = solve_dual(gram.astype(np.float32), targets, groups, self.ridge)[1]
            accuracy = np.mean(scores.argmax(axis=1) == targets.argmax(axis=1))
            above_chance = max(accuracy - 1 / targets.shape[1], LEAST_SKILL)
            skills[name] = (above_chance / (1 - accuracy + LEAST_ERROR)) ** 2
        return skills

    def _calibrate(self, probe: Probe, features: np.ndarray) -> None:
        """`temperatures_` and `familiarities_` have a row for 0 to 5 takes of adaptation."""
        self.directions_ = (calibration.principal_axes(probe.gram).T @ features).astype(np.float32)
        known, unexplained = np.isfinite(probe.scores[:, 0]), probe.unexplained()
        scores = probe.scores[known]
        states = [
            calibration.Adapted(
                scores,
                calibration.familiarity(scores, unexplained.diagonal()[known]),
                probe.codes[known],
            )
        ]
        self.adaptation_ridge_ = probe.adaptation_ridge(unexplained)
        for shots in range(1, calibration.MOST_SHOTS + 1):
            states.append(probe.adapted(unexplained, shots, self.adaptation_ridge_) or states[-1])
        self.temperatures_ = np.array(
            [calibration.temperature(one.scores, one.codes) for one in states]
        )
        self.familiarities_ = np.array(
            [np.quantile(one.familiarity, QUANTILES) if known.any() else [] for one in states]
        )
        self.shots_ = 0

    def assess(self, X: Sequence[Sample]) -> tuple[np.ndarray, np.ndarray]:
        scores, outside = [], []
        for start in range(0, len(X), BATCH_SAMPLES):
            features = self._features(X[start : start + BATCH_SAMPLES])
            scores.append(features @ self.weights_ + self.intercept_)
            outside.append(
                (features**2).sum(axis=1) - ((features @ self.directions_.T) ** 2).sum(axis=1)
            )
        joined = np.concatenate(scores).astype(float)
        return softmax(joined * self.temperatures_[self.shots_], axis=1), calibration.familiarity(
            joined, np.concatenate(outside)
        )

    def held_out_familiarity(
        self, X: Sequence[Sample], y: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        return self.familiarities_[self.shots_]

    def _features(self, X: Sequence[Sample]) -> np.ndarray:
        features = self.features_.transform([view for sample in X for view in sample])
        return mean_per_sample(features, [len(sample) for sample in X]).astype(np.float32)

    def adapted(self, X: Sequence[Sample], y: np.ndarray) -> Self:
        """A copy that has also learnt a few new takes, by a second ridge on its errors in them.

        The mean of each gesture that has no new take joins in, to keep its scores as they are.
        """
        model, takes = self._with_classes(np.union1d(self.classes_, y)), self._features(X)
        codes, classes = np.searchsorted(model.classes_, y), len(model.classes_)
        residuals = (
            np.eye(classes)[codes]
            - 1 / len(self.classes_)
            - (takes @ model.weights_ + model.intercept_)
        )
        anchors = self.class_means_[~np.isin(self.classes_, y)].astype(np.float32)
        rows = np.concatenate([takes, anchors])
        residuals = np.concatenate([residuals, np.zeros((len(anchors), classes))])
        # Only takes of all gestures can show a shift that is the person's.
        offset = float(len(anchors) == 0)
        is_new = ~np.isin(model.classes_, self.classes_)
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
