"""One recording, of any sensor."""

import hashlib
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from gesturelab.core.errors import InputError

T = TypeVar("T")
Layout = dict[str, Any]  # what a model depends on, such as the number of subcarriers
Layouts = dict[str, list[Any]]  # the sorted values that a training set has for each of those

USUAL_BACKGROUND = "nothing"  # the label that means no gesture, in any data set
ONSET_S = 0.1  # the start of a recording, in which no gesture can have been made


class Quality(NamedTuple):
    """How well a recording was taken."""

    sent_hz: float  # the rate that it would have had with no loss
    lost: float  # the share of its time that has no measurements
    clipped: float = 0.0  # the share of its values that are at full scale


@dataclass(frozen=True)
class Recording:
    """Measurements over time. The built-in sensors' subclasses state their axes and units.

    Attributes:
        values: an array whose first axis is time.
        rate_hz: rows a second; None for an array that has no time stamps.
        format: the name of the file's format, for `inspect`.
        skipped: how many rows the reader left out, for each cause.
        remarks: choices that the reader made, such as which columns it used.

    Example:
        >>> Recording(np.zeros((100, 2)), rate_hz=50).cut(0, 1).values.shape
        (50, 2)
    """

    values: np.ndarray
    rate_hz: float | None = None
    format: str = "array"
    skipped: Mapping[str, int] = field(default_factory=dict)
    remarks: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def layout(self) -> Layout:
        """Return what must be the same in all the recordings of a model."""
        return {"channels": math.prod(self.values.shape[1:])}

    @property
    def rate(self) -> float:
        """Return `rate_hz`, or raise an InputError if there is none."""
        if self.rate_hz is None:
            raise InputError("it has no time stamps: give its rate (dataset.rate_hz or --rate-hz)")
        return self.rate_hz

    @property
    def seconds(self) -> float:
        return len(self.values) / self.rate

    @property
    def digest(self) -> str:
        """Digest the measurements, whatever file they came from."""
        return hashlib.sha256(np.ascontiguousarray(self.values).data).hexdigest()

    def onset(self) -> np.ndarray:
        """Sum up the first tenth of a second as a vector, for the control of that name.

        Vectors of different layouts are cut to the shortest, so what all have must come first.
        """
        first_rows = self.values[: max(1, round(ONSET_S * self.rate))]
        return np.nan_to_num(first_rows).real.mean(axis=0).ravel()

    def quality(self) -> Quality:
        is_missing = np.isnan(self.values.reshape(len(self.values), -1)).all(axis=1)
        return Quality(self.rate, float(is_missing.mean()))

    def traits(self) -> dict[str, np.ndarray]:
        """Return named vectors that show the set-up more than the gesture, for `audit`.

        They are on a scale like a logarithm's: a distance below 0.3 is never odd.
        """
        values = np.nan_to_num(np.abs(self.values) if np.iscomplexobj(self.values) else self.values)
        return {"the channels' levels": np.arcsinh(np.median(values, axis=0)).ravel()}

    def handedness(self) -> np.ndarray:
        """Return a unit vector that a mirror image negates, or zeros if there is no such image."""
        return np.zeros(1)

    def mirrored(self) -> Self:
        """Return the recording as if it had been performed with the other hand."""
        raise InputError("only a skeleton has a mirror image: take `mirror` out of model.augment")

    def slowed(self, factor: float) -> Self:
        """Return the same rows, over `factor` times as long."""
        return replace(self, rate_hz=self.rate / factor)

    def cut(self, start_s: float, end_s: float) -> Self:
        """Return the part between two times, in seconds from the start."""
        start, end = (max(0, round(seconds * self.rate)) for seconds in (start_s, end_s))
        return self.rows(slice(start, end))

    def rows(self, which: slice | np.ndarray) -> Self:
        """Select rows. A subclass with further arrays over time extends this and `followed_by`."""
        return replace(self, values=self.values[which])

    def followed_by(self, later: Self) -> Self:
        """Return this recording and the next piece of the same stream."""
        return replace(self, values=np.concatenate([self.values, later.values]))

    def followed_by_all(self, pieces: Sequence[Self]) -> Self:
        """Return this recording and the next pieces. The short pieces are joined first."""
        if not pieces:
            return self
        return self.followed_by(reduce(lambda first, later: first.followed_by(later), pieces))

    @property
    def clock(self) -> np.ndarray | None:
        """Return the rows' own time stamps in seconds, or None if they are evenly spaced."""
        return None

    def delayed(self, seconds: float) -> Self:
        """Return the same rows, with later time stamps if they have any."""
        return self

    def after(self, earlier: Self) -> Self:
        """Return the same rows. If their clock starts again, it goes on from an earlier piece's."""
        if self.clock is None or earlier.clock is None or len(self.clock) == 0:
            return self
        gap = self.clock[0] - earlier.clock[-1]
        return self if gap >= 0 else self.delayed(1 / (self.rate_hz or earlier.rate) - gap)

    def with_values(self, values: np.ndarray, rate_hz: float | None) -> Self:
        """Return a recording of this kind that holds other rows, evenly spaced."""
        return replace(self, values=values, rate_hz=rate_hz, skipped={})

    def as_lost(self) -> Self:
        """Return a piece of a stream that stands for these rows, had they been lost."""
        return self.with_values(np.full(self.values.shape, np.nan, np.float32), self.rate_hz)

    def remembered(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """Compute `function(self, *arguments)` once. Features and spotting share such steps."""
        memory = self.__dict__.setdefault("_memory", {})
        if (function, arguments) not in memory:
            memory[function, arguments] = function(self, *arguments)
        return memory[function, arguments]

    def health(self) -> dict[str, str]:
        """Return what the studio shows of the last moments of a stream."""
        return {"rate": f"{self.rate:.0f} Hz"}

    def details(self) -> dict[str, Any]:
        """Return what `inspect` says beyond the shape and rate."""
        return {}
