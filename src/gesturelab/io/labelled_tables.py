"""A table with a labelled pose or take in each row, or with the frames of many takes."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.io.arrays import read_table
from gesturelab.io.columns import is_counter_or_clock, is_measurement

# The name of a measurement has a number or an axis beside another word: sc12, x0, wrist_x.
_IN_A_SERIES = re.compile(r"\d|[\W_][xyz]$|^[xyz][\W_]|(?-i:[a-z][XYZ]$)", re.IGNORECASE)
_TIME_IN_NAME = re.compile(r"(?<![a-z])(?:frame|time|step|f|t)[_ ]?(\d+)", re.IGNORECASE)
_TAKE = re.compile(
    r"(take|trial|sequence|seq|video|clip|sample|recording|file)[_ ]?(id|no|name|number)?",
    re.IGNORECASE,
)
_FRAME = re.compile(r"frames?[_ ]?(id|no|nr|num|number|index|idx)?", re.IGNORECASE)
Columns = dict[str, list[str]]  # a value for each recording


def read_labelled_table(
    path: Path, kind: str, declared: Collection[str]
) -> tuple[list[np.ndarray], list[str], Columns]:
    """Each recording as frames × measurements, the measurements' names, and the other columns.

    Args:
        declared: the columns that `dataset.columns` names; by number from 0, with no header.
    """
    wanted = {_plain(name) for name in declared}

    def describes(name: str) -> bool:
        if _plain(name) in wanted or _TAKE.fullmatch(name):
            return True
        return not (is_measurement(name) or is_counter_or_clock(name))

    names, numbers, words = read_table(path, kind, describes)
    titles = names or [str(i) for i in range(numbers.shape[1])]
    measured = _measured(names, numbers, words)
    texts = {titles[i]: cells.tolist() for i, cells in words.items() if np.isnan(numbers[0, i])}
    for i, name in enumerate(names):
        if i not in measured and i not in words and not is_counter_or_clock(name):
            texts[name] = _as_text(numbers[:, i])
    if not declared and all(title.isdecimal() or not title for title in titles):
        measured, texts = _with_unnamed_label(numbers, measured, texts)

    frames = next((numbers[:, i] for i, name in enumerate(names) if _FRAME.fullmatch(name)), None)
    starts = _starts_of_takes(texts, frames, len(numbers))
    columns = {name: [cells[start] for start in starts] for name, cells in texts.items()}
    values, names = numbers[:, measured], [names[i] for i in measured] if names else []
    if by_time := _by_time(names):
        first_frame = [_TIME_IN_NAME.sub("", names[i], 1).strip("_ .") for i in by_time[0]]
        return list(values[starts][:, by_time]), first_frame, columns
    return [values[start:end] for start, end in pairwise([*starts, len(values)])], names, columns


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def _as_text(values: np.ndarray) -> list[str]:
    return ["" if np.isnan(value) else f"{value:.15g}" for value in values.real]


def _measured(names: Sequence[str], numbers: np.ndarray, words: Collection[int]) -> list[int]:
    """Beside a series of measurements, a column such as `signer` is none."""
    if names:
        found = [i for i, name in enumerate(names) if i not in words and is_measurement(name)]
        in_series = [i for i in found if _IN_A_SERIES.search(names[i])]
        found = in_series if 2 * len(in_series) > len(found) else found
    else:
        found = [i for i in range(numbers.shape[1]) if i not in words]
        has_stray_separator = np.isnan(numbers[:, -1]).all() and found[-1:] == [len(numbers.T) - 1]
        found = found[:-1] if has_stray_separator else found
    if not found:
        raise InputError("none of its columns holds measurements")
    return found


def _with_unnamed_label(
    numbers: np.ndarray, measured: list[int], texts: Columns
) -> tuple[list[int], Columns]:
    """The label is the only column of text, or else the only one of repeated whole numbers."""
    if len(texts) == 1:
        return measured, {"label": next(iter(texts.values()))}
    whole = [
        i
        for i in measured
        if (numbers[:, i].real % 1 == 0).all() and 1 < len(set(numbers[:, i])) <= len(numbers) / 2
    ]
    ends = [i for i in whole if i in (measured[0], measured[-1])]
    if texts or len(ends) != 1 or 2 * len(whole) > len(measured):
        return measured, texts
    return [i for i in measured if i != ends[0]], {"label": _as_text(numbers[:, ends[0]])}


def _starts_of_takes(
    texts: Mapping[str, list[str]], frames: np.ndarray | None, count: int
) -> list[int]:
    """Each row is a recording, unless rows share a take's name or their frames count anew."""
    restarts = np.zeros(count - 1, bool) if frames is None else np.diff(frames.real) < 0
    takes = [name for name in texts if _TAKE.fullmatch(name)]
    if not takes and not restarts.any():
        return list(range(count))
    for name, cells in texts.items():
        changes = np.array(cells[1:]) != np.array(cells[:-1])
        varies_within_takes = is_measurement(name) and name not in takes and changes.mean() > 0.5
        restarts |= False if varies_within_takes else changes
    return [0, *(np.flatnonzero(restarts) + 1).tolist()]


def _by_time(names: Sequence[str]) -> list[list[int]] | None:
    """For each frame its columns, if the names give a frame, as frame3_x0 or t3_sc0 do."""
    frames = defaultdict(list)
    for i, name in enumerate(names):
        if not (found := _TIME_IN_NAME.search(name)):
            return None
        frames[int(found[1])].append(i)
    rests = {tuple(_TIME_IN_NAME.sub("", names[i], 1) for i in one) for one in frames.values()}
    is_grid = len(rests) == 1 and len(frames) > 1 and all(next(iter(rests)))
    return [frames[time] for time in sorted(frames)] if is_grid else None
