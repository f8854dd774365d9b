"""Rows that are views of one recording.

An estimator may take `recordings`, a number for each row. Consecutive rows with the same number
are judged together. A negative number marks a copy, which is only trained on.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np


def first_rows(recordings: np.ndarray) -> np.ndarray:
    """Return the position of each recording's first row."""
    return np.flatnonzero(np.diff(recordings, prepend=np.nan) != 0)


def mean_of_views(rows: np.ndarray, recordings: np.ndarray | None) -> np.ndarray:
    """Return the mean of each recording's rows."""
    if recordings is None or len(firsts := first_rows(recordings)) == len(rows):
        return rows
    counts = np.diff(firsts, append=len(rows)).astype(rows.dtype)
    return np.add.reduceat(rows, firsts) / counts[:, None]


def lists_of_views(X: Sequence[Any], recordings: np.ndarray) -> list[list[Any]]:
    """Return the rows of each recording."""
    parts = np.split(np.arange(len(X)), first_rows(recordings)[1:])
    return [[X[i] for i in part] for part in parts]
