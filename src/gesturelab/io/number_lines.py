"""Turn lines of numbers from a serial port into a table with time stamps.

They are what Arduino's serial plotter and Edge Impulse's data forwarder take: numbers between
commas, tabs or spaces, each perhaps after a label, as in `ax:0.1,ay:0.2`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.io.columns import is_measurement

FEWEST_LINES = 4  # that must hold equally many numbers
MEASURING_S = 0.6  # for which the first lines are timed
LONGEST_LAG_S = 0.5  # by which a line may come later than its rate says; after more, some are lost
CATCH_UP = 0.1  # the share by which a step may be longer or shorter, to follow the computer's clock
CLOCK_RATES = (1, 1e3, 1e6)  # of a board that prints seconds, millis() or micros()
_NUMBER = r"[-+]?(?:\d+\.?\d*(?:e[-+]?\d+)?|\.\d+|nan|inf|ovf)"
_CELL = re.compile(rf"(?:([^\s,;:=]+)\s*[:=]\s*)?({_NUMBER})(?:[\s,;]+|$)", re.IGNORECASE)


class TimedLine(NamedTuple):
    seconds: float  # when it came, by the computer's clock
    data: bytes


class _Row(NamedTuple):
    seconds: float
    labels: tuple[str, ...]  # one for each number, and empty where it has none
    numbers: list[str]


def recognises(head: bytes) -> bool:
    """Return whether the last lines of this text hold equally many numbers."""
    counts = [len(_cells(line)) for line in head.splitlines()[-2 * FEWEST_LINES :]]
    return any(size and times >= FEWEST_LINES for size, times in Counter(counts).items())


def as_table(lines: Iterable[TimedLine]) -> Iterator[bytes]:
    """Yield a header and rows of CSV, with the time last. Other lines are passed over."""
    rows = _rows(lines)
    first = _first_rows(rows)
    if not first:
        return
    yield (",".join([*_names(first), "time_s"]) + "\n").encode()

    arrivals = np.array([row.seconds for row in first])
    step, start = np.polyfit(np.arange(len(first)), arrivals, 1)
    clock = _Clock(start, step, len(first))
    for number, row in enumerate(chain(first, rows)):
        if row.labels == first[0].labels:
            seconds = number * step if number < len(first) else clock.time_of(row.seconds)
            yield (",".join([*row.numbers, f"{seconds:.5f}"]) + "\n").encode()


def described(description: FileDescription) -> FileDescription:
    """Return the description of `as_table`, whose clock and axes are not those of any file."""
    return description.model_copy(update={"time_column": None, "time_unit": None, "axes": None})


def _cells(line: bytes) -> list[tuple[str, str]]:
    """Return each label and number, or nothing if the line holds anything else."""
    text = line.translate(None, b"()[]").replace(b"|", b",").decode(errors="replace").strip()
    cells = list(_CELL.finditer(text))
    is_whole = sum(len(cell[0]) for cell in cells) == len(text)
    return [(cell[1] or "", cell[2]) for cell in cells] if is_whole else []


def _rows(lines: Iterable[TimedLine]) -> Iterator[_Row]:
    for seconds, data in lines:
        if cells := _cells(data):
            numbers = ["nan" if text.lower() in ("inf", "ovf") else text for _, text in cells]
            labels = tuple("" if label.isdecimal() else label for label, _ in cells)
            yield _Row(seconds, labels, numbers)


def _first_rows(rows: Iterator[_Row]) -> list[_Row]:
    """Collect rows with the usual labels, without a backlog that came at once with the first."""
    seen: list[_Row] = []
    for row in rows:
        seen.append(row)
        if row.seconds - seen[0].seconds < MEASURING_S:
            continue
        [(labels, _)] = Counter(row.labels for row in seen).most_common(1)
        later = [row for row in seen if row.seconds > seen[0].seconds + MEASURING_S / 10]
        usual = [row for row in later if row.labels == labels]
        if len(usual) >= FEWEST_LINES and usual[-1].seconds > usual[0].seconds:
            _check_one_line_for_each_moment(later)
            return usual
    return []


def _check_one_line_for_each_moment(rows: list[_Row]) -> None:
    """Refuse kinds of lines that take turns. A rare line of another kind is only a message."""
    counts = Counter(row.labels for row in rows)
    frequent = [labels for labels, count in counts.items() if 2 * count > max(counts.values())]
    if len(frequent) > 1:
        kinds = [",".join(filter(None, labels)) or f"{len(labels)} numbers" for labels in frequent]
        raise InputError(
            f"its lines take turns ({'; '.join(kinds)}): print all numbers of a moment on one line"
        )


def _names(first: list[_Row]) -> list[str]:
    """Name the columns. A clock or a leading count is called `row`, which readers set aside."""
    labels = enumerate(first[-1].labels)  # `T` may be a temperature: only the values show a clock
    names = [label if is_measurement(label) else f"channel{i}" for i, label in labels]
    seconds = first[-1].seconds - first[0].seconds
    columns = np.array([row.numbers for row in first], dtype=float).T
    for i, steps in enumerate(np.diff(columns)):
        rises_evenly = (steps > 0).all() and steps.std() < 0.5 * steps.mean()
        is_count = (i == 0 or first[-1].labels[i] not in ("", names[i])) and not (steps % 1).any()
        is_clock = np.isclose(steps.sum() / seconds, CLOCK_RATES, rtol=0.15).any()
        if rises_evenly and (is_count or is_clock) and len(names) > 1:
            names[i] = "row"
    return names


class _Clock:
    """Gives even time stamps to rows that come in bursts, at the mean rate so far."""

    def __init__(self, start: float, step: float, count: int) -> None:
        self._origin, self._step = start, step
        self._now = (count - 1) * step
        self._since, self._count = 0.0, count - 1  # the time and the steps of this unbroken stretch

    def time_of(self, arrival: float) -> float:
        arrival -= self._origin
        if arrival - self._now > LONGEST_LAG_S + self._step:
            self._now, self._since, self._count = arrival, arrival, 0
            return self._now
        self._count += 1
        if arrival - self._since > MEASURING_S:
            self._step = (arrival - self._since) / self._count
        lag = np.clip(arrival - self._now - self._step, -self._step, self._step)
        self._now += self._step + CATCH_UP * lag
        return self._now
