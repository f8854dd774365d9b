"""The default classifier of every sensor: one ridge on a matrix of random-kernel features."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from gesturelab.core.steps import HasParameters, step
from gesturelab.estimators import calibration
from gesturelab.estimators.calibration import Probe, softmax
from gesturelab.estimators.likeness import evenly
from gesturelab.estimators.ridge import fit_dual, fit_primal, solve_dual
from gesturelab.estimators.views import first_rows, mean_of_views

SCALING_ROWS = 400  # at most, and their copies, from which the scales are taken
SCALE_FLOOR = 0.1  # of a bank's mean spread; keeps a nearly constant feature from being blown up
PROBE_RECORDINGS = 1500  # at most, on which the model is calibrated
PROBE_GROUPS = 5  # at least, among which those are shared
WEIGHING_RECORDINGS = 800  # at most, of those, on which each bank is tried by itself
FEW_ROWS = 6000  # up to which the Gram matrix is solved, even where the features are fewer
SPARE_SHARE = 0.2  # of a large set, that is held out once
LEAST_SKILL, LEAST_ERROR = 0.05, 0.03  # so that no bank is silenced, and none drowns the rest
BATCH_ROWS = 512
OVERSHOOT = 0.6  # over the number of a new gesture's takes: later ones score less than those few
Banks = Mapping[str, slice]


@step(version=1)
class BankRidge(HasParameters):
    """A ridge classifier whose probabilities are calibrated on groups that its fit holds out.

    It follows scikit-learn's interface without its base classes, which would double the time
    that `gesturelab predict` takes to start.

    Args:
        ridge: the penalty, for features whose squared length is 1.
        weighed: if any of these banks is present, each is weighted by its own held-out accuracy.
        capped: banks that get no more than the others' mean weight. Their accuracy may belong to
            the room, which a training set from one room cannot show.
    """

    uses_all_cores = True

    def __init__(
        self, ridge: float = 0.1, weighed: Sequence[str] = (), capped: Sequence[str] = ()
    ) -> None:
        self.ridge = ridge
        self.weighed = weighed
        self.capped = capped

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        recordings: np.ndarray | None = None,
        banks: Banks | None = None,
        to_adapt: bool = False,
    ) -> Self:
        """Fit to rows × features.

        Args:
            groups: such as each row's person. The probabilities then suit a new group.
            recordings: says which rows are views of one recording, and which are copies.
            banks: named slices of the columns, each of which has its own scale and weight.
            to_adapt: whether `adapted` may be called afterwards.
        """
        X, codes = self._validated(X, y, groups)
        recordings = np.arange(len(X)) if recordings is None else recordings
        groups = _usable_groups(codes, groups, recordings)
        targets = balanced_targets(codes)
        rows_per_original = len(X) / np.sum(recordings >= 0)
        penalty = self.ridge * rows_per_original
        banks = banks or {"": slice(0, X.shape[1])}
        self.mean_, self.scale_ = standard_scale(X, banks, round(SCALING_ROWS * rows_per_original))

        # Some recordings, each the mean of its views, weigh the banks and calibrate the model.
        probe_rows = _probe_rows(groups, recordings)
        probe = probe_rows[first_rows(recordings[probe_rows])]
        means = mean_of_views(self._standardised(X[probe_rows]), recordings[probe_rows])
        apart = calibration.standardised_without_each_part(means, groups[probe])
        unweighted = self.scale_.copy()
        gram = self._weigh_banks(means, banks, targets[probe], groups[probe])
        apart = [features * (unweighted / self.scale_) for features in apart]
        self.directions_ = (calibration.principal_axes(gram).T @ means).astype(np.float32)

        if len(probe) == len(X):
            fit = fit_dual(means, gram, targets, groups, penalty)
        elif len(X) <= max(FEW_ROWS, X.shape[1]):
            matrix = self._standardised(X)
            fit = fit_dual(matrix, matrix @ matrix.T, targets, groups, penalty)
        else:
            del means  # a large fit needs the room
            spare = _spare(groups, probe)
            fit = fit_primal(lambda rows: self._standardised(X[rows]), targets, spare, penalty)
        self.weights_, self.intercept_ = fit.weights, fit.intercept

        scores = mean_of_views(fit.held_out[probe_rows], recordings[probe_rows])
        scores[~_is_in_several_groups(codes, groups)[probe]] = np.nan
        part_grams = [features @ features.T for features in apart]
        found = Probe(gram, scores, codes[probe], groups[probe], part_grams).calibration(to_adapt)
        self.temperatures_, self.familiarities_, self.adaptation_ridge_ = found
        self.shots_ = 0
        if to_adapt:
            raw = [X[codes == code].mean(axis=0, dtype="f4") for code in range(targets.shape[1])]
            self.class_means_ = self._standardised(np.array(raw)).astype(np.float16)
        return self

    def _validated(self, X: Any, y: Any, groups: Any) -> tuple[np.ndarray, np.ndarray]:
        from sklearn.utils.multiclass import check_classification_targets
        from sklearn.utils.validation import check_consistent_length, validate_data

        is_half = getattr(X, "dtype", None) == np.float16  # a check would copy a large matrix
        X, y = validate_data(self, X, y, dtype=["f4", "f2"], ensure_all_finite=not is_half)
        check_classification_targets(y)
        check_consistent_length(X, groups)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("it needs recordings of two classes or more, and has one class")
        return X, codes

    def _standardised(self, X: Any) -> np.ndarray:
        matrix = np.array(X, np.float32)
        matrix -= self.mean_
        matrix /= self.scale_
        return matrix

    def _weigh_banks(
        self, features: np.ndarray, banks: Banks, targets: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        """Rescale the banks, in `features` and from now on. Return the Gram matrix."""
        if not set(self.weighed) & set(banks) or len(set(groups)) < 2:
            return features @ features.T
        grams, sizes, skills = [], [], []
        rows = evenly(np.arange(len(features)), WEIGHING_RECORDINGS)
        for columns in banks.values():
            bank = features[:, columns]
            grams.append(bank @ bank.T)
            sizes.append(bank.shape[1])
            alone = grams[-1][np.ix_(rows, rows)] * (features.shape[1] / bank.shape[1])
            _, scores = solve_dual(alone, targets[rows], groups[rows], self.ridge)
            skills.append(_skill(scores, targets[rows]))
        is_capped = np.isin(list(banks), self.capped)
        cap = np.average(skills, weights=sizes * ~is_capped)
        weights = np.where(is_capped, np.minimum(skills, cap), skills)
        factors = (weights / np.average(weights, weights=sizes)).tolist()
        for columns, factor in zip(banks.values(), factors, strict=True):
            self.scale_[columns] /= factor**0.5
            features[:, columns] *= factor**0.5
        return np.sum([factor * gram for factor, gram in zip(factors, grams, strict=True)], axis=0)

    def assess(self, X: Any, recordings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each recording's probabilities, and a familiarity that is low for a new class."""
        scores, outside = [], []
        starts = first_rows(recordings)[::BATCH_ROWS]
        for rows in map(slice, starts, [*starts[1:], None]):
            # In double precision, an answer does not depend on the rest of its batch.
            features = mean_of_views(self._standardised(X[rows]), recordings[rows]).astype(float)
            inside = features @ self.directions_.T
            scores.append(features @ self.weights_ + self.intercept_)
            outside.append(np.vecdot(features, features) - np.vecdot(inside, inside))
        joined = np.concatenate(scores)
        probabilities = softmax(joined * self.temperatures_[self.shots_])
        return probabilities, calibration.familiarity(joined, np.concatenate(outside))

    def held_out_familiarity(self) -> np.ndarray:
        """Return quantiles of the familiarity of the groups that the fit held out."""
        return self.familiarities_[self.shots_]

    def predict_proba(self, X: Any) -> np.ndarray:
        from sklearn.utils.validation import check_is_fitted, validate_data

        check_is_fitted(self)
        X = validate_data(self, X, dtype=["f4", "f2"], reset=False)
        return self.assess(X, np.arange(len(X)))[0]

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any) -> float:
        return float(np.mean(self.predict(X) == np.asarray(y)))

    def set_params(self, **parameters: Any) -> Self:
        if unknown := parameters.keys() - self.get_params().keys():
            raise ValueError(f"BankRidge has no parameter {min(unknown)}")
        vars(self).update(parameters)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def adapted(self, X: Any, y: np.ndarray, recordings: np.ndarray, known: np.ndarray) -> Self:
        """Return a copy that has also learnt a few new takes, by a second ridge on its errors.

        Gestures that have no new take should keep their scores. So their means join in with no
        error, and so do the main directions in which the training recordings differ.

        Args:
            y: each row's class, as a number from 0.
            known: the numbers that the model's own classes have among those.
        """
        takes = mean_of_views(self._standardised(X), recordings)
        codes, classes = y[first_rows(recordings)], len(np.union1d(known, y))
        model = self._with_classes(classes, known)
        scores = takes @ model.weights_ + model.intercept_
        residuals = np.eye(classes)[codes] - 1 / len(known) - scores
        anchors = self.class_means_[~np.isin(known, codes)].astype(np.float32)
        is_new = ~np.isin(model.classes_, known)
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
        fewest = int(np.bincount(codes, minlength=classes).min())
        model.shots_ = min(self.shots_ + fewest, calibration.MOST_SHOTS)
        return model

    def _with_classes(self, count: int, known: np.ndarray) -> Self:
        """Return a copy in which further classes score as a wrong class does."""
        model = copy(self)
        model.classes_ = np.arange(count)
        model.weights_ = np.zeros((len(self.weights_), count), np.float32)
        model.intercept_ = np.full(count, -1 / len(known), np.float32)
        model.class_means_ = np.zeros((count, len(self.weights_)), np.float16)
        model.weights_[:, known], model.intercept_[known] = self.weights_, self.intercept_
        model.class_means_[known] = self.class_means_
        return model


def balanced_targets(codes: np.ndarray) -> np.ndarray:
    """Return rows × classes. For k equal classes, a row has 1 − 1/k for its own, and else −1/k.

    A class's score grows with its number of takes, so its target falls with their root. A fuller
    correction would leave the largest class of real recordings with the lowest recall.
    """
    counts = np.bincount(codes)
    targets = np.diag(np.sqrt(counts.mean() / counts)) - 1 / len(counts)
    return targets.astype(np.float32)[codes]


def standard_scale(
    X: np.ndarray, banks: Banks, most_rows: int = SCALING_ROWS
) -> tuple[np.ndarray, np.ndarray]:
    """Return the means and scales that give rows a squared length of about 1."""
    sample = evenly(X, most_rows).astype(np.float32)
    mean = sample.mean(axis=0)
    sample -= mean
    spread = np.sqrt(np.einsum("ij,ij->j", sample, sample) / len(sample))
    for columns in banks.values():
        spread[columns] += SCALE_FLOOR * spread[columns].mean() + 1e-6
    return mean, spread * np.float32(len(spread) ** 0.5)


def _skill(scores: np.ndarray, targets: np.ndarray) -> float:
    """Return the square of the accuracy above chance, over the error."""
    accuracy = np.mean(scores.argmax(axis=1) == targets.argmax(axis=1))
    above_chance = max(accuracy - 1 / targets.shape[1], LEAST_SKILL)
    return (above_chance / (1 - accuracy + LEAST_ERROR)) ** 2


def _is_in_several_groups(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Mark the rows whose class is in another group too, and so can be recognised held out."""
    return np.array([len(set(groups[codes == code])) > 1 for code in range(codes.max() + 1)])[codes]


def _usable_groups(codes: np.ndarray, groups: Any, recordings: np.ndarray) -> np.ndarray:
    """Number the groups from 0. If none can be held out, each recording with its copies is one."""
    if groups is None or not _is_in_several_groups(codes, np.asarray(groups)).any():
        groups = np.maximum(recordings, -1 - recordings)
    return np.unique(groups, return_inverse=True)[1]


def _probe_rows(groups: np.ndarray, recordings: np.ndarray) -> np.ndarray:
    """Choose all the originals of a small set, and of a large one some from a few groups."""
    chosen = first_rows(recordings)
    chosen = chosen[recordings[chosen] >= 0]
    if len(chosen) > PROBE_RECORDINGS:
        sizes = np.bincount(groups[chosen])
        count = min(len(sizes), max(PROBE_GROUPS, int(PROBE_RECORDINGS / sizes.mean())))
        chosen = chosen[np.isin(groups[chosen], np.linspace(0, len(sizes) - 1, count).astype(int))]
        chosen = evenly(chosen, PROBE_RECORDINGS)
    return np.flatnonzero(np.isin(recordings, recordings[chosen]))


def _spare(groups: np.ndarray, probe: np.ndarray) -> np.ndarray:
    """Mark the rows that a large fit holds out: as many of the probe's groups as it can spare."""
    candidates = np.unique(groups[probe])
    shares = np.cumsum(np.bincount(groups)[candidates]) / len(groups)
    return np.isin(groups, candidates[: max(1, np.sum(shares <= SPARE_SHARE))])
