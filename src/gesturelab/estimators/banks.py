"""From the named features of views to the standardised matrix that a ridge is fitted to."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.steps import STEPS, Features, HasParameters, step
from gesturelab.estimators.kernels import RandomKernels
from gesturelab.estimators.rocket import as_copies, pooled

FITTING_VIEWS = 400  # at most, from which the kernels' biases and the scales are taken
USUAL_COUNT = 1000
BATCH_VIEWS = 256
SCALE_FLOOR = 0.1  # of a bank's mean spread; keeps a nearly constant feature from being blown up


@step(version=1)
class BankFeatures(HasParameters):
    """A view's further copies, such as one with added noise, are further rows in training.

    Args:
        banks: None if each bank is features × copies already. If they are
            series: for each, its `share` of `count` and the arguments of RandomKernels.
        count: kernels for a bank whose share is 1.
        share: of each vector that is used, from its start.
    """

    def __init__(
        self,
        banks: Mapping[str, Mapping[str, Any]] | None,
        count: int | None,
        random_state: int,
        share: float = 1.0,
    ) -> None:
        self.banks = banks
        self.count = count
        self.random_state = random_state
        self.share = share

    def fit(self, views: Sequence[Features]) -> Self:
        """Rows will have a squared length of 1 on average."""
        chosen = np.linspace(0, len(views) - 1, min(len(views), FITTING_VIEWS)).astype(int)
        some = [views[i] for i in chosen]
        self._check_suits(some[0])
        self.kernels_ = self._fitted_kernels(some, self.banks) if self.banks else {}
        vectors = self.vectors(some)
        self.sizes_ = {
            name: max(1, round(self.share * len(values))) for name, values in vectors[0].items()
        }
        sample = self._stacked(rows_of(vectors)[0])
        self.mean_ = sample.mean(axis=0)
        sample -= self.mean_
        spread = np.sqrt(np.einsum("ij,ij->j", sample, sample) / len(sample))
        for part in self.slices().values():
            spread[part] += SCALE_FLOOR * spread[part].mean() + 1e-6
        self.scale_ = spread * np.float32(len(spread) ** 0.5)
        return self

    def _check_suits(self, view: Features) -> None:
        has_kernel_features = any(bank.dtype == np.uint8 for bank in view.values())
        if has_kernel_features and (self.banks or self.count):
            raise InputError(
                "this model's kernels belong to its features: set model.features.count or "
                "model.features.kernels, in place of the estimator's count or banks"
            )
        if not has_kernel_features and not self.banks:
            raise InputError(
                "this estimator takes the default model's own features. For others, use "
                "gesturelab.RocketRidgeClassifier, or give it `banks`"
            )

    def _fitted_kernels(
        self, views: Sequence[Features], banks: Mapping[str, Mapping[str, Any]]
    ) -> dict[str, RandomKernels]:
        names = [name for name in banks if name in views[0]]
        shapes = [views[0][name].shape for name in names]
        if not names or any(len(shape) < 2 or shape[-1] % STEPS for shape in shapes):
            raise InputError(
                f"this estimator needs features of channels × {STEPS} steps, such as `series`"
            )
        kernels = {}
        for number, name in enumerate(names):
            shape = dict(banks[name])
            count = max(1, round((self.count or USUAL_COUNT) * shape.pop("share")))
            examples = np.array([as_copies(view[name])[0, 0] for view in views], np.float32)
            seed = (100 * self.random_state + number) % 2**32
            kernels[name] = RandomKernels(count, **shape, random_state=seed).fit(examples)
        return kernels

    def vectors(self, views: Sequence[Features]) -> Sequence[Features]:
        """The views with features × copies for each bank."""
        if not self.kernels_:
            return views
        found: list[Features] = [{} for _ in views]
        for start in range(0, len(views), BATCH_VIEWS):
            batch = views[start : start + BATCH_VIEWS]
            for name, kernels in self.kernels_.items():
                series = np.concatenate([as_copies(view[name]) for view in batch], dtype="f4")
                features = pooled(kernels, series).astype(np.float16)
                for view, own in zip(found[start:], np.hsplit(features, len(batch)), strict=False):
                    view[name] = own
        return found

    def matrix(self, rows: Sequence[tuple[Features, int]]) -> np.ndarray:
        """A standardised row for each of these views of `vectors` and numbers of a copy."""
        matrix = self._stacked(rows)
        matrix -= self.mean_
        matrix /= self.scale_
        return matrix

    def _stacked(self, rows: Sequence[tuple[Features, int]]) -> np.ndarray:
        slices = self.slices()
        matrix = np.empty((len(rows), max(part.stop for part in slices.values())), np.float32)
        for name, part in slices.items():
            size = part.stop - part.start
            for row, (view, copy) in zip(matrix, rows, strict=True):
                row[part] = view[name][:size, copy]
        return matrix

    def reweigh(self, weights: Mapping[str, float]) -> dict[str, float]:
        """Scale each bank's part of the Gram matrix from now on. Returns those factors."""
        sizes = {name: part.stop - part.start for name, part in self.slices().items()}
        mean = np.average([weights[name] for name in sizes], weights=list(sizes.values()))
        factors = {name: float(weights[name] / mean) for name in sizes}
        for name, part in self.slices().items():
            self.scale_[part] /= factors[name] ** 0.5
        return factors

    def slices(self) -> dict[str, slice]:
        """Where each bank's features stand."""
        sizes = {name: kernels.size for name, kernels in self.kernels_.items()} or self.sizes_
        ends = np.cumsum(list(sizes.values())).tolist()
        return {name: slice(end - sizes[name], end) for name, end in zip(sizes, ends, strict=True)}


def rows_of(views: Sequence[Features]) -> tuple[list[tuple[Features, int]], np.ndarray]:
    """Each copy of each view, and the number of its view."""
    counts = [next(iter(view.values())).shape[1] for view in views]
    rows = [
        (view, copy) for view, count in zip(views, counts, strict=True) for copy in range(count)
    ]
    return rows, np.repeat(np.arange(len(views)), counts)
