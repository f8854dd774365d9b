"""Random dilated convolutions, pooled into the share of steps above a bias (after ROCKET)."""

from typing import Self

import numpy as np

from gesturelab.core.parallel import compiled, in_threads
from gesturelab.core.steps import STEPS, HasParameters, step

TAPS = 9
BIASES = 2  # per kernel
MOST_EXAMPLES = 512  # whose responses can become biases
EXAMPLES_PER_KERNEL = 4
LARGEST_FEATURE = STEPS // 2


@step(version=1)
class RandomKernels(HasParameters):
    """Series, n × channels × a multiple of 64 steps, to n × (count · 4) features from 0 to 32.

    Each kernel spans up to `width` channels. Its response is pooled twice, with weights that
    fall and rise over time, which keeps the order of a gesture's parts but not their exact timing.
    A share `level_free` of the kernels sums to zero, and so sees change but no level.
    With `rescale`, each channel is scaled by its spread in `fit`. Past its ends a series is taken
    as its mean in `fit` or, with `hold_ends`, as its first and last value.
    """

    def __init__(
        self,
        count: int,
        width: int,
        level_free: float,
        rescale: bool,
        random_state: int = 0,
        hold_ends: bool = False,
    ) -> None:
        self.count = count
        self.width = width
        self.level_free = level_free
        self.rescale = rescale
        self.random_state = random_state
        self.hold_ends = hold_ends

    def fit(self, X: np.ndarray) -> Self:
        """Draw the kernels, and take their biases from their responses to some of the series."""
        rng = np.random.RandomState(self.random_state)  # its draws are the same in every NumPy
        self.mean_ = X.mean(axis=(0, 2), dtype=np.float32)[:, None]
        spread = X.std(axis=(0, 2), dtype=np.float32)[:, None]
        self.scale_ = spread + 1e-6 if self.rescale else np.ones_like(spread)

        self.channels_ = rng.randint(0, X.shape[1], (self.count, self.width), np.int64)
        self.widths_ = rng.randint(1, self.width + 1, self.count, np.int64)
        self.dilations_ = ((_widest(X.shape[2]) + 1) ** rng.rand(self.count)).astype(np.int64)
        self.weights_ = rng.randn(self.count, self.width, TAPS).astype(np.float32)
        level_free = rng.rand(self.count) < self.level_free
        self.weights_[level_free] -= self.weights_[level_free].mean(axis=-1, keepdims=True)

        self.biases_ = np.zeros((self.count, BIASES), np.float32)
        examples = self._padded(X[rng.permutation(len(X))[:MOST_EXAMPLES]])
        shape = (self.count, EXAMPLES_PER_KERNEL)
        chosen = rng.randint(0, len(examples), shape, np.int64)
        starts = rng.randint(0, X.shape[2] - STEPS + 1, shape, np.int64)
        responses = _responses(examples, chosen, starts, *self._kernels(X.shape[2]))
        ordered = np.sort(responses.reshape(self.count, -1))
        ranks = rng.randint(0, ordered.shape[1] - 1, (self.count, BIASES), np.int64)
        # Halfway between two responses, so that rounding cannot move one across its bias.
        self.biases_ = np.take_along_axis(ordered[:, 1:] + ordered[:, :-1], ranks, 1) / 2
        return self

    @property
    def size(self) -> int:
        """Return the number of features."""
        return 2 * self.biases_.size

    def transform(self, X: np.ndarray) -> np.ndarray:
        padded, kernels = self._padded(X), self._kernels(X.shape[2])
        pooled = np.empty((len(X), len(self.biases_), BIASES, 2), np.float32)

        def work(start: int, stop: int) -> None:
            _pool(padded[start:stop], pooled[start:stop], X.shape[2], self.biases_, *kernels)

        in_threads(work, len(X), least=8)
        return pooled.reshape(len(X), -1)

    def _padded(self, X: np.ndarray) -> np.ndarray:
        steps, margin = X.shape[2], _margin(X.shape[2])
        if steps % STEPS or X.shape[1] != len(self.mean_):
            raise ValueError(f"series of the shape {X.shape[1:]} do not suit these kernels")
        padded = np.zeros((*X.shape[:2], steps + 2 * margin), np.float32)
        padded[..., margin:-margin] = (X - self.mean_) / self.scale_
        if self.hold_ends:
            padded[..., :margin] = padded[..., margin, None]
            padded[..., -margin:] = padded[..., -margin - 1, None]
        return padded

    def _kernels(self, steps: int) -> tuple:
        """Return the kernels within bounds, since compiled code would follow damaged ones."""
        if not hasattr(self, "_checked") or self._checked[0] != _margin(steps):
            count, width = self.channels_.shape
            shapes = (self.weights_.shape, self.widths_.shape, self.biases_.shape)
            if shapes != ((count, width, TAPS), (count,), (count, BIASES)):
                raise ValueError("the kernels' arrays do not match")
            self._checked: tuple = (
                _margin(steps),
                self.channels_.clip(0, len(self.mean_) - 1),
                self.widths_.clip(0, width),
                self.dilations_.clip(1, _widest(steps)).reshape(count),
                self.weights_,
            )
        return self._checked


def _widest(steps: int) -> int:
    """Return the dilation at which a kernel spans the whole series."""
    return (steps - 1) // (TAPS - 1)


def _margin(steps: int) -> int:
    return _widest(steps) * (TAPS // 2)


@compiled(fastmath=True, inline="always")
def _convolve(
    series: np.ndarray,
    first: int,
    channels: np.ndarray,
    dilation: int,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """Compute one kernel's response at the 64 steps from `first`."""
    out[:] = 0
    start, d = np.uint64(first - dilation * (TAPS // 2)), np.uint64(dilation)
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
    starts: np.ndarray,
    margin: int,
    channels: np.ndarray,
    widths: np.ndarray,
    dilations: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    out = np.empty((*examples.shape, STEPS), np.float32)
    for k in range(len(examples)):
        for e in range(examples.shape[1]):
            series, first = X[examples[k, e]], margin + starts[k, e]
            _convolve(series, first, channels[k, : widths[k]], dilations[k], weights[k], out[k, e])
    return out


@compiled(fastmath=True)
def _pool(
    X: np.ndarray,
    out: np.ndarray,
    steps: int,
    biases: np.ndarray,
    margin: int,
    channels: np.ndarray,
    widths: np.ndarray,
    dilations: np.ndarray,
    weights: np.ndarray,
) -> None:
    response = np.empty(STEPS, np.float32)
    per_step = np.float32(STEPS / steps)
    out[:] = 0
    for i in range(len(X)):
        for k in range(len(channels)):
            for first in range(0, steps, STEPS):
                used = channels[k, : widths[k]]
                _convolve(X[i], margin + first, used, dilations[k], weights[k], response)
                for b in range(BIASES):
                    bias, above, late = biases[k, b], np.float32(0), np.float32(0)
                    for t in range(STEPS):
                        hit = np.float32(response[t] > bias)
                        above += hit
                        late += hit * np.float32(t)
                    late = (late + above * np.float32(first)) / np.float32(steps - 1)
                    out[i, k, b, 0] += (above - late) * per_step
                    out[i, k, b, 1] += late * per_step
