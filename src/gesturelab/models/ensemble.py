"""The default model of every sensor: banks of random kernels, each with a ridge classifier."""

from collections.abc import Callable, Mapping, Sequence
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator

from gesturelab.base.steps import STEPS, Features, Sample, step
from gesturelab.models.classifier import Classifier, mean_per_sample
from gesturelab.models.kernels import RandomKernels
from gesturelab.models.ridge import fit_ridge

_DRAWS = np.random.default_rng(0).standard_normal((16, 7))
DIRECTIONS = 32  # principal ones, that describe the known gestures
MAX_ROWS = 5000  # of one ridge problem; more are split and averaged, which keeps the cost linear


def variants(count: int, render: Callable[[np.ndarray, np.ndarray], Features]) -> Features:
    """Features for KernelEnsemble: a gesture as recorded, then retimed as another take might be.

    `render(progress, jitter)` returns STEPS × channels per bank. `progress` runs from about 0 to 1
    over the gesture, and `jitter` holds three standard-sized numbers for the sensor's own
    variations. Every recording gets the same variants, in opposite pairs.
    """
    even = np.linspace(0, 1, STEPS)
    rendered = []
    for variant in range(count):
        z = _DRAWS[(variant + 1) // 2] * (0 if variant == 0 else (-1) ** variant)
        warped = even + 0.06 * z[0] * np.sin(np.pi * even) + 0.03 * z[1] * np.sin(2 * np.pi * even)
        rendered.append(render(0.05 * z[2] + warped * (1 + 0.05 * (z[3] - z[2])), z[4:]))
    return {
        bank: np.stack([one[bank].T for one in rendered]).clip(-6e4, 6e4).astype(np.float16)
        for bank in rendered[0]
    }


@step(version=1)
class Bank(BaseEstimator):
    """Random kernels and a ridge classifier on the series called `name`."""

    def __init__(self, name: str, kernels: RandomKernels, ridge: float) -> None:
        self.name, self.kernels, self.ridge = name, kernels, ridge

    def fit(self, X: Sequence[Sample], targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Fit, and return each sample's scores from a model that has not seen its group."""
        rows = sum(len(self._of(view)) for sample in X for view in sample)
        parts = min(-(-rows // MAX_ROWS), len(X))
        order = np.random.default_rng(0).permutation(len(X))
        held_out = np.empty_like(targets)
        fits: list[list[np.ndarray]] = []
        for part in np.array_split(order, parts):
            series, counts = self._series([X[i] for i in part])
            features = self._standardised(series) if fits else self._fit_space(series, counts)
            *fit, scores = fit_ridge(
                features,
                np.repeat(targets[part], counts, axis=0),
                np.repeat(groups[part], counts),
                self.ridge * len(self._of(X[0][0])),
            )
            fits.append(fit)
            held_out[part] = mean_per_sample(scores, counts)
        self.weights_, self.intercept_ = (np.mean(each, axis=0) for each in zip(*fits, strict=True))
        return held_out

    def assess(self, X: Sequence[Sample]) -> np.ndarray:
        """Samples × (a score per class, then the energy outside the training set's directions)."""
        batches = []
        for start in range(0, len(X), 256):
            series, counts = self._series(X[start : start + 256])
            features = mean_per_sample(self._standardised(series), counts).astype(np.float32)
            outside = (features**2).sum(axis=1) - ((features @ self.directions_.T) ** 2).sum(axis=1)
            batches.append(np.c_[features @ self.weights_ + self.intercept_, outside])
        return np.concatenate(batches)

    def _fit_space(self, series: np.ndarray, counts: Sequence[int]) -> np.ndarray:
        from sklearn.utils.extmath import randomized_svd

        features = self.kernels.fit_transform(series)
        self.mean_, spread = features.mean(axis=0), features.std(axis=0)
        # The floor keeps a nearly constant feature from being blown up.
        self.scale_ = (spread + 0.1 * spread.mean() + 1e-6) * np.float32(len(spread) ** 0.5)
        features = (features - self.mean_) / self.scale_
        means = mean_per_sample(features, counts).astype(np.float32)
        rank = min(DIRECTIONS, (len(means) + 1) // 2)
        self.directions_ = randomized_svd(means, rank, n_iter=2, random_state=0)[2].copy("C")
        return features

    def _standardised(self, series: np.ndarray) -> np.ndarray:
        return (self.kernels.transform(series) - self.mean_) / self.scale_

    def _series(self, X: Sequence[Sample]) -> tuple[np.ndarray, list[int]]:
        series = np.concatenate([self._of(view) for sample in X for view in sample], dtype="f4")
        return series, [sum(len(self._of(view)) for view in sample) for sample in X]

    def _of(self, view: Features) -> np.ndarray:
        return view[self.name].reshape(-1, *view[self.name].shape[-2:])


@step(version=1)
class KernelEnsemble(Classifier):
    """Weighs its banks, and calibrates, by how they score groups held out of the training set."""

    uses_all_cores = True

    def __init__(
        self, banks: Mapping[str, Mapping], count: int, ridge: float, random_state: int = 0
    ) -> None:
        self.banks, self.count, self.ridge, self.random_state = banks, count, ridge, random_state

    def fit(self, X: Sequence[Sample], y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.banks_ = [
            Bank(
                name,
                RandomKernels(self.count, **shape, random_state=self.random_state * 100 + i),
                self.ridge,
            )
            for i, (name, shape) in enumerate(self.banks.items())
        ]
        self.classes_, codes = np.unique(y, return_inverse=True)
        targets = np.eye(len(self.classes_), dtype=np.float32)[codes]
        if groups is None or not _shared_by_groups(codes, groups).any():
            groups = np.arange(len(X))
        centred = targets - np.float32(1 / len(self.classes_))
        held_out = np.stack([bank.fit(X, centred, groups) for bank in self.banks_], axis=-1)
        fair = _shared_by_groups(codes, groups)
        self.mix_ = _calibrated_mix(held_out[fair], targets[fair])
        return self

    def assess(self, X: Sequence[Sample]) -> tuple[np.ndarray, np.ndarray]:
        """A new gesture scores unlike any one class, or moves in ways that no known one does."""
        mixed = np.stack([bank.assess(X) for bank in self.banks_], axis=-1) @ self.mix_
        scores, outside = mixed[:, :-1] / self.mix_.sum(), mixed[:, -1] / self.mix_.sum()
        ideal = np.eye(len(self.classes_))[scores.argmax(axis=1)] - 1 / len(self.classes_)
        strangeness = np.linalg.norm(scores - ideal, axis=1) + np.log(outside.clip(1e-6)) / 2
        return softmax(mixed[:, :-1], axis=1), -strangeness


def _shared_by_groups(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Which samples have their class in another group too, and so can be recognised held out."""
    return np.array([len(set(groups[codes == code])) > 1 for code in range(codes.max() + 1)])[codes]


def _calibrated_mix(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Positive weights of the banks (last axis) that minimise the log loss of `scores`.

    Platt's soft targets keep a perfect validation from giving certainty, and a weak prior keeps
    the banks' weights alike when there are few samples.
    """
    samples, classes, banks = scores.shape
    doubt = 1 / (samples + 2)
    soft = targets * (1 - doubt) + doubt / classes

    def loss(log_mix: np.ndarray) -> float:
        fit = -(soft * log_softmax(scores @ np.exp(log_mix), axis=1)).sum()
        return fit + ((log_mix - log_mix.mean()) ** 2).sum()

    return np.exp(minimize(loss, np.zeros(banks), bounds=[(-5, 4)] * banks).x)
