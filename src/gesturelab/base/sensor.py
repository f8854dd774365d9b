"""What a sensor package provides. Shared code knows a sensor through this alone."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, Self

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.base.settings import SensorSettings

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

Features = dict[str, np.ndarray]  # of one file
Sample = Sequence[Features]  # the views of one performance
Layout = dict[str, Any]  # what a model depends on, such as the number of subcarriers
Layouts = dict[str, list[Any]]  # the sorted values that a data set has for each of those

ONSET_S = 0.1


@dataclass(frozen=True)
class Recording(ABC):
    """One file's measurements. Each sensor's subclass states the axes and units of `values`."""

    values: np.ndarray  # time first
    rate_hz: float | None  # None for an array that has no time stamps
    format: str = "array"
    skipped: Mapping[str, int] = field(default_factory=dict)  # cause: count

    flexible: ClassVar[tuple[str, ...]] = ()  # layout keys that may vary within a data set

    @property
    @abstractmethod
    def layout(self) -> Layout: ...

    @abstractmethod
    def onset(self) -> np.ndarray:
        """A summary of the first tenth of a second, for the control of that name.

        Summaries of different layouts are cut to the shortest, so what all have must come first.
        """

    @property
    def rate(self) -> float:
        if self.rate_hz is None:
            raise InputError("it has no time stamps: give its rate (dataset.rate_hz or --rate-hz)")
        return self.rate_hz

    @property
    def seconds(self) -> float:
        return len(self.values) / self.rate

    @property
    def digest(self) -> str:
        """Equal for equal measurements, whatever file they came from."""
        return hashlib.sha256(np.ascontiguousarray(self.values).data).hexdigest()

    def cut(self, start_s: float, end_s: float) -> Self:
        return self.rows(slice(*(max(0, round(s * self.rate)) for s in (start_s, end_s))))

    def rows(self, which: slice | np.ndarray) -> Self:
        """A subclass with further arrays over time extends this and `followed_by`."""
        return replace(self, values=self.values[which])

    def followed_by(self, later: Self) -> Self:
        """This recording and the next piece of the same stream."""
        return replace(self, values=np.concatenate([self.values, later.values]))

    def details(self) -> dict[str, Any]:
        """What `inspect` says beyond the shape and rate."""
        return {}

    def adapted(self, seen: Layouts) -> Self:
        """This recording as a model trained on `seen` needs it, or an error with the difference."""
        for key, value in self.layout.items():
            if key not in self.flexible and value not in seen[key]:
                raise InputError(f"{key}: {value} here, but {seen[key][0]} in the training set")
        return self


@dataclass(frozen=True)
class Method:
    """A way from recordings to labels: a step that learns nothing, then an estimator."""

    extract: Callable[[Any, Any], Features]  # (recording, settings); cached
    extract_keys: tuple[str, ...]  # the settings that `extract` may read
    build: Callable[[Any, int], Any]  # (settings, seed) to a models.classifier.Classifier
    build_keys: tuple[str, ...]
    build_spotter: Callable[[Any, int], Any] | None = None  # a quicker one, for sliding windows


@dataclass(frozen=True)
class Sensor:
    name: str
    settings: type[SensorSettings]
    suffixes: tuple[str, ...]
    read: Callable[[Path, float | None], Any]  # (file, rate of an array) to a Recording
    stream: Callable[[BinaryIO, float | None], Iterator[Any]]  # pieces, as they arrive
    methods: Mapping[str, Method]
    simulate: Callable[[Path, Any, int], list[dict[str, Any]]]  # writes files, returns index rows
    plot: Callable[[Any, Any, FigureBase], None]  # (recordings, settings): the method's steps
    # (recording, settings) to levels of motion, evenly over time. NaN marks a break in the stream.
    motion: Callable[[Any, Any], np.ndarray]
    continuous: bool = False  # whether gestures run into other movement, with no stillness between
    # Further metrics, from (settings, index rows, features, fitted estimator). Lists of numbers
    # go under "profiles".
    diagnose: Callable[[Any, Sequence[Mapping[str, str]], Sequence[Features], Any], dict] = (
        lambda *_: {}
    )
