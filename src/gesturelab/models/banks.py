"""From banks of series to one standardised vector of random-kernel features for each view.

A bank is channels × steps, channels × variants × steps, or channels × copies × variants × steps.
The features of a view's variants are averaged. Its further copies, such as one with added noise,
are further rows in training, and are not used afterwards.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from gesturelab.core.errors import InputError
from gesturelab.core.steps import STEPS, Features, step
from gesturelab.models.kernels import RandomKernels

FITTING_VIEWS = 400  # at most, from which the kernels' biases are drawn
BATCH_VIEWS = 256
SCALE_FLOOR = 0.1  # of the mean spread; keeps a nearly constant feature from being blown up


def copies_of(view: Features) -> int:
    return max(bank.shape[1] if bank.ndim == 4 else 1 for bank in view.values())


def _series(bank: np.ndarray, copy: int) -> np.ndarray:
    """Variants × channels × steps."""
    chosen = bank[:, copy] if bank.ndim == 4 else bank
    return chosen.reshape(len(chosen), -1, STEPS).swapaxes(0, 1)


@step(version=1)
class BankFeatures(BaseEstimator):
    """
    Args:
        banks: for each bank's name, its `share` of `count` and the arguments of RandomKernels.
            Those that the features lack are passed over.
        count: kernels for a bank whose share is 1.
    """

    def __init__(
        self, banks: Mapping[str, Mapping[str, Any]], count: int, random_state: int
    ) -> None:
        self.banks = banks
        self.count = count
        self.random_state = random_state

    def fit_transform(self, views: Sequence[Features], copies: Sequence[int]) -> np.ndarray:
        """A row for each view, from its copy of that number. Its squared length is 1 on average."""
        names = [name for name in self.banks if name in views[0]]
        if not names or any(
            views[0][name].ndim < 2 or views[0][name].shape[-1] != STEPS for name in names
        ):
            raise InputError(
                f"the default estimator needs features of channels × {STEPS} steps, "
                "such as `series`"
            )
        some = np.linspace(0, len(views) - 1, min(len(views), FITTING_VIEWS)).astype(int)
        self.kernels_ = {}
        for number, name in enumerate(names):
            shape = dict(self.banks[name])
            count = max(1, round(self.count * shape.pop("share")))
            examples = np.array([_series(views[i][name], copies[i])[0] for i in some], np.float32)
            kernels = RandomKernels(count, **shape, random_state=100 * self.random_state + number)
            self.kernels_[name] = kernels.fit(examples)

        features = self._pooled(views, copies)
        sample = features[some].astype(np.float32)
        self.mean_, spread = sample.mean(axis=0), sample.std(axis=0)
        for part in self.slices().values():
            spread[part] += SCALE_FLOOR * spread[part].mean() + 1e-6
        self.scale_ = spread * np.float32(len(spread) ** 0.5)
        return self._standardised(features)

    def transform(self, views: Sequence[Features]) -> np.ndarray:
        return self._standardised(self._pooled(views, [0] * len(views)))

    def reweighted(self, features: np.ndarray, weights: Mapping[str, float]) -> np.ndarray:
        """Scale each bank's part of the Gram matrix, in these features and from now on."""
        factors = np.empty_like(self.scale_)
        for name, part in self.slices().items():
            factors[part] = weights[name]
        factors = np.sqrt(factors / factors.mean())
        self.scale_ = self.scale_ / factors
        features *= factors
        return features

    def slices(self) -> dict[str, slice]:
        """Where each bank's features stand."""
        ends = np.cumsum([kernels.size for kernels in self.kernels_.values()])
        return {
            name: slice(end - one.size, end)
            for (name, one), end in zip(self.kernels_.items(), ends, strict=True)
        }

    def _pooled(self, views: Sequence[Features], copies: Sequence[int]) -> np.ndarray:
        slices = self.slices()
        width = sum(kernels.size for kernels in self.kernels_.values())
        is_large = len(views) * width > 2**26  # half precision then saves a gigabyte
        features = np.empty((len(views), width), np.float16 if is_large else np.float32)
        for start in range(0, len(views), BATCH_VIEWS):
            rows = slice(start, start + BATCH_VIEWS)
            for name, kernels in self.kernels_.items():
                series = [
                    _series(view[name], copy)
                    for view, copy in zip(views[rows], copies[rows], strict=True)
                ]
                pooled = kernels.transform(np.concatenate(series, dtype=np.float32))
                features[rows, slices[name]] = pooled.reshape(len(series), -1, kernels.size).mean(
                    axis=1
                )
        return features

    def _standardised(self, features: np.ndarray) -> np.ndarray:
        for start in range(0, len(features), BATCH_VIEWS):
            rows = slice(start, start + BATCH_VIEWS)
            features[rows] = (features[rows] - self.mean_) / self.scale_
        return features
