"""The values that `read` hands out. They know that they have been converted already.

A model reads a bare array as its training files were: perhaps with y down, or in decibels. These
values have y up and no decibels, and must not be converted a second time.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from gesturelab.core.recording import Recording


class Values(np.ndarray):
    """An array whose rows, slices and copies remember their recording. Arithmetic forgets it."""

    source: Recording | None = None

    def __array_finalize__(self, original: Any) -> None:
        self.source = getattr(original, "source", None)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __reduce__(self) -> tuple:
        return _marked, (np.asarray(self), self.source)


def handed_out(recording: Recording) -> Recording:
    """Return the recording, with values that remember it."""
    return replace(recording, values=_marked(recording.values, recording.rows(np.arange(0))))


def source_of(values: object) -> Recording | None:
    """Return the recording whose rows these are, or None for any other array."""
    if not isinstance(values, Values) or values.source is None:
        return None
    row_shape = values.source.values.shape[1:]
    return values.source if row_shape in (values.shape, values.shape[1:]) else None


def recording_with(values: object, rate_hz: float | None) -> Recording | None:
    """Return handed-out values as a recording again, or None for any other array."""
    if (source := source_of(values)) is None:
        return None
    rows = np.asarray(values).reshape(-1, *source.values.shape[1:])
    return source.with_values(rows, rate_hz or source.rate_hz)


def _marked(array: np.ndarray, source: Recording | None) -> Values:
    values = array.view(Values)
    values.source = source
    return values
