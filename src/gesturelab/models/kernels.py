"""Random dilated convolutions, pooled into the share of steps above a bias (after ROCKET)."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from gesturelab.core.parallel import compiled, in_threads
from gesturelab.core.steps import STEPS, step

TAPS = 9
MAX_DILATION = (STEPS - 1) // (TAPS - 1)
BIASES = 2  # per kernel
_MARGIN = MAX_DILATION * (TAPS // 2)


@step(version=1)
class RandomKernels(TransformerMixin, BaseEstimator):
    """Series (n × channels × STEPS) to n × (count · BIASES · 2) features.

    Each kernel spans up to `width` channels. Its response is pooled twice, with weights that
    fall and rise over time, which keeps the order of a gesture's parts but not their exact timing.
    A share `level_free` of the kernels sums to zero, and so sees change but no level.
    """

    def __init__(
        self, count: int, width: int, level_free: float, rescale: bool, random_state: int = 0
    ) -> None:
        self.count, self.width, self.level_free = count, width, level_free
        self.rescale, self.random_state = rescale, random_state

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        rng = np.random.default_rng(self.random_state)
        self.mean_ = X.mean(axis=(0, 2), dtype=np.float32)[:, None]
        spread = X.std(axis=(0, 2), dtype=np.float32)[:, None]
        self.scale_ = spread + 1e-6 if self.rescale else np.ones_like(spread)
        self.channels_ = rng.integers(0, X.shape[1], (self.count, self.width))
        self.widths_ = rng.integers(1, self.width + 1, self.count)
        self.dilations_ = ((MAX_DILATION + 1) ** rng.random(self.count)).astype(np.int64)
        self.weights_ = rng.standard_normal((self.count, self.width, TAPS), dtype=np.float32)
        level_free = rng.random(self.count) < self.level_free
        self.weights_[level_free] -= self.weights_[level_free].mean(axis=-1, keepdims=True)
        self.biases_ = np.zeros((self.count, BIASES), np.float32)
        examples = self._padded(X[rng.permutation(len(X))[:512]])
        responses = _responses(
            examples, rng.integers(0, len(examples), (self.count, 4)), *self._kernels()
        )
        ordered = np.sort(responses.reshape(self.count, -1))
        quantiles = rng.integers(0, ordered.shape[1] - 1, (self.count, BIASES))
        # Halfway between two responses, so that rounding cannot move one across its bias.
        self.biases_ = np.take_along_axis(ordered[:, 1:] + ordered[:, :-1], quantiles, 1) / 2
        return self

    @property
    def size(self) -> int:
        """The number of features."""
        return 2 * self.biases_.size

    def transform(self, X: np.ndarray) -> np.ndarray:
        padded, kernels = self._padded(X), self._kernels()
        pooled = np.empty((len(X), len(self.biases_), BIASES, 2), np.float32)

        def work(start: int, stop: int) -> None:
            _pool(padded[start:stop], pooled[start:stop], self.biases_, *kernels)

        in_threads(work, len(X), least=8)
        return pooled.reshape(len(X), -1)

    def _padded(self, X: np.ndarray) -> np.ndarray:
        padded = np.zeros((*X.shape[:2], STEPS + 2 * _MARGIN), np.float32)
        padded[..., _MARGIN:-_MARGIN] = (X - self.mean_) / self.scale_
        return padded

    def _kernels(self) -> tuple[np.ndarray, ...]:
        """The kernels, within bounds: compiled code would follow a damaged model out of them."""
        count, width = self.channels_.shape
        shapes = (self.weights_.shape, self.widths_.shape, self.biases_.shape)
        if shapes != ((count, width, TAPS), (count,), (count, BIASES)):
            raise ValueError("the kernels' arrays do not match")
        return (
            self.channels_.clip(0, len(self.mean_) - 1),
            self.widths_.clip(0, width),
            self.dilations_.clip(1, MAX_DILATION).reshape(count),
            self.weights_,
        )


@compiled(fastmath=True, inline="always")
def _convolve(
    series: np.ndarray, channels: np.ndarray, dilation: int, weights: np.ndarray, out: np.ndarray
) -> None:
    out[:] = 0
    start, d = np.uint64(_MARGIN - dilation * (TAPS // 2)), np.uint64(dilation)
    for m in range(len(channels)):
        x = series[channels[m]]
        for t in range(STEPS):
            total = out[t]
            for tap in range(TAPS):  # unsigned indices spare the check for negative ones
                total += weights[m, tap] * x[start + np.uint64(tap) * d + np.uint64(t)]
            out[t] = total


@compiled(fastmath=True)
def _responses(
    X: np.ndarray,
    examples: np.ndarray,
    channels: np.ndarray,
    widths: np.ndarray,
    dilations: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    out = np.empty((*examples.shape, STEPS), np.float32)
    for k in range(len(examples)):
        for e in range(examples.shape[1]):
            series = X[examples[k, e]]
            _convolve(series, channels[k, : widths[k]], dilations[k], weights[k], out[k, e])
    return out


@compiled(fastmath=True)
def _pool(
    X: np.ndarray,
    out: np.ndarray,
    biases: np.ndarray,
    channels: np.ndarray,
    widths: np.ndarray,
    dilations: np.ndarray,
    weights: np.ndarray,
) -> None:
    response = np.empty(STEPS, np.float32)
    for i in range(len(X)):
        for k in range(len(channels)):
            _convolve(X[i], channels[k, : widths[k]], dilations[k], weights[k], response)
            for b in range(BIASES):
                bias, above, late = biases[k, b], np.float32(0), np.float32(0)
                for t in range(STEPS):
                    hit = np.float32(response[t] > bias)
                    above += hit
                    late += hit * np.float32(t)
                out[i, k, b, 1] = late / (STEPS - 1)
                out[i, k, b, 0] = above - late / (STEPS - 1)
