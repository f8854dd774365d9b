"""A table with a labelled pose or take in each row, or with the frames of many takes."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.io.arrays import Table, read_table
from gesturelab.io.clocks import CLOCK_NAME
from gesturelab.io.columns import (
    ID_ENDING,
    LABEL_WORDS,
    PERSON_WORDS,
    PLACE_WORDS,
    SESSION_WORDS,
    TAKE_WORDS,
    declared_columns,
    is_counter_or_clock,
    is_measurement,
)

# The name of a measurement has a number or an axis beside another word: sc12, x0, wrist_x.
_IN_A_SERIES = re.compile(r"\d|[\W_][xyz]$|^[xyz][\W_]|(?-i:[a-z][XYZ]$)", re.IGNORECASE)
_TIME_IN_NAME = re.compile(r"(?<![a-z])(?:frame|time|step|f|t)[_ ]?(\d+)", re.IGNORECASE)
_TAKE = re.compile(f"({TAKE_WORDS}|sequence|seq|video|clip|sample|recording|file){ID_ENDING}")
_FRAME = re.compile(r"frames?[_ ]?(id|no|nr|num|number|index|idx)?", re.IGNORECASE)
_OF_A_TAKE = re.compile(
    f"({LABEL_WORDS}|{PERSON_WORDS}|who|{SESSION_WORDS}|{PLACE_WORDS}|view|part|split)s?{ID_ENDING}"
)
MOST_LOST = 0.05  # as a share of the rows, where each is a recording
FEWEST_FRAMES = 5  # of a usual take, beside which a single row is a total or a slip
Columns = dict[str, list[str]]  # a value for each recording


class LabelledTable(NamedTuple):
    recordings: list[np.ndarray]  # each frames × measurements
    names: list[str]  # of the measurements
    columns: Columns
    notes: list[str]


def read_labelled_table(
    path: Path,
    kind: str,
    description: FileDescription,
    declared: Mapping[str, str],
    optional: Collection[int],
) -> LabelledTable:
    """Take a table apart into its recordings.

    Args:
        declared: `dataset.columns`. With no header, a column is named by its number from 0.
        optional: the numbers of last values that a row may lack.
    """
    wanted = {_plain(name) for name in declared.values()}

    def describes(name: str) -> bool:
        if _plain(name) in wanted or _TAKE.fullmatch(_plain(name)):
            return True
        return not (is_measurement(name) or is_counter_or_clock(name))

    table = read_table(path, kind, describes, optional)
    names, numbers, words, *_ = table
    titles = names or [str(i) for i in range(numbers.shape[1])]
    if description.use_columns:
        measured = declared_columns(description.use_columns, names, numbers.shape[1])
        if texts_among := [titles[i] for i in measured if i in words]:
            raise InputError(f"dataset.use_columns names {texts_among[0]}, which is no measurement")
    else:
        measured = _measured(names, numbers, words)
    texts = {titles[i]: cells.tolist() for i, cells in words.items() if np.isnan(numbers[0, i])}
    for i, name in enumerate(names):
        if i not in measured and i not in words and not is_counter_or_clock(name):
            texts[name] = _as_text(numbers[:, i])
    if not declared and all(title.isdecimal() or not title for title in titles):
        candidates = list(range(len(titles))) if description.use_columns else measured
        others, texts = _with_unnamed_label(numbers, candidates, texts)
        measured = [i for i in measured if i in others]

    texts = {name: _spelt_alike(cells) for name, cells in texts.items()}
    starts, notes = _starts_of_takes(table, texts, declared)
    has_poses, lengths = len(starts) == len(numbers), np.diff([*starts, len(numbers)])
    ranges = list(pairwise([*starts, len(numbers)]))
    if np.median(lengths) >= FEWEST_FRAMES and (lengths == 1).any():
        ranges = [(start, end) for start, end in ranges if end - start > 1]
        starts = [start for start, _ in ranges]
        notes.append(f"{np.sum(lengths == 1)} single rows belong to no take, and are left out.")
    varying = [
        name
        for name, cells in texts.items()
        if any(len(set(cells[start:end])) > 1 for start, end in ranges)
    ]
    columns = {name: [texts[name][i] for i in starts] for name in texts if name not in varying}
    for cause, count in table.skipped.items():
        if has_poses and count > MOST_LOST * len(numbers):
            raise InputError(
                f"each row is a recording, and {count} are {cause}: pad them, or mend them"
            )
        notes.append(f"{count} {cause} are left out.")
    if varying:
        notes.append(
            f"These columns change within takes, and are set aside: {', '.join(varying)}. If one "
            "tells takes apart, say what it is, as in dataset.columns.person=NAME."
        )

    values, names = numbers[:, measured], [names[i] for i in measured] if names else []
    if by_time := _by_time(names):
        first_frame = [_TIME_IN_NAME.sub("", names[i], 1).strip("_ .") for i in by_time[0]]
        return LabelledTable(list(values[starts][:, by_time]), first_frame, columns, notes)
    return LabelledTable([values[start:end] for start, end in ranges], names, columns, notes)


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def _spelt_alike(cells: list[str]) -> list[str]:
    """Give cells that differ only in case or Unicode form their most usual spelling."""
    usual: dict[str, str] = {}
    spelling = {}
    for cell, _ in Counter(cells).most_common():
        key = normalize("NFKC", cell.casefold() if len(cell) > 1 else cell)
        spelling[cell] = usual.setdefault(key, cell)
    return [spelling[cell] for cell in cells]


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
    table: Table, texts: Columns, declared: Mapping[str, str]
) -> tuple[list[int], list[str]]:
    """Return the first row of each recording, and any note on how they were told apart.

    Each row is one, unless a column names the takes, frames count anew, or blank lines part them.
    """
    names, numbers = table.names, table.numbers
    changes = {_plain(name): np.array(cells[1:]) != cells[:-1] for name, cells in texts.items()}
    roles = {_plain(column): role for role, column in declared.items()}
    takes = [name for name in changes if roles.get(name) == "take" or _TAKE.fullmatch(name)]
    lasting = [name for name in takes if 2 * changes[name].sum() < len(numbers)]
    others = [name for name in changes if name in roles or _OF_A_TAKE.fullmatch(name)]
    is_new = np.zeros(len(numbers) - 1, bool)
    for name in [*(lasting or takes), *others]:  # beside `take`, a `sample` may count the rows
        is_new |= changes[name]

    frames_restart, notes = _runs_backward(numbers, names, _FRAME), []
    if takes or frames_restart.any():
        is_new |= frames_restart | _runs_backward(numbers, names, CLOCK_NAME)
    elif _part_takes(blanks := _has_blank_before(table), is_new, texts):
        is_new |= blanks
        notes = [f"Blank lines part {is_new.sum() + 1} takes. If each row is a pose, remove them."]
    else:
        is_new[:] = True
    return [0, *(np.flatnonzero(is_new) + 1).tolist()], notes


def _has_blank_before(table: Table) -> np.ndarray:
    """Mark the steps between rows that pass over a blank line."""
    if not table.line_numbers:
        return np.zeros(len(table.numbers) - 1, bool)
    return np.diff(np.searchsorted(table.blank_lines, table.line_numbers)) > 0


def _runs_backward(numbers: np.ndarray, names: Sequence[str], kind: re.Pattern) -> np.ndarray:
    """Mark the steps between rows at which the first column of this kind falls."""
    for i, name in enumerate(names):
        if kind.fullmatch(name):
            return np.diff(numbers[:, i].real) < 0
    return np.zeros(len(numbers) - 1, bool)


def _part_takes(blanks: np.ndarray, changes: np.ndarray, texts: Columns) -> bool:
    """Return whether blank lines part takes, and are not stray or only between the labels."""
    blocks = blanks.sum() + 1
    fewest_values = min(
        (len(set(cells)) for cells in texts.values() if len(set(cells)) > 1), default=1
    )
    are_at_changes = 2 * np.sum(blanks & changes) > changes.sum()
    return bool(are_at_changes and fewest_values < blocks <= len(blanks) / 2)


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
