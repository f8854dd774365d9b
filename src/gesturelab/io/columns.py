"""Which columns of a table hold measurements, which the time, and which neither."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.io.clocks import CLOCK_NAME, clock_unit

_COUNTER_NAME = re.compile(
    r"|#|n|no|nr|idx|index|seq|unnamed.*"
    r"|(frame|packet|sample|row)s?[_ ]?(id|no|nr|num|number|index|idx|count)?"
)
_REMARK_NAME = re.compile(
    r"(label|class|gesture|activity|action|target|person|subject|participant|user|take|trial|"
    r"session|room|rssi|noise|mac|channel_?(no|number)|note|comment)s?([_ ]?(id|name|\d+|[abc]))?"
)
PERSON_WORDS = (
    "person|people|subject|subj|sub|participant|user|usr|signer|performer|volunteer|actor|"
    "speaker|individual|human|patient|student|tester|pid|uid"
)
LABEL_WORDS = "label|gesture|class|activity|action|sign|target|category|gloss"
TAKE_WORDS = "take|trial|repetition|repeat|rep|instance|attempt"
# Recordings that share one of these share a room's state, so a default split holds it out.
SESSION_WORDS = "session|sess|day|date|week|visit|sitting"
PLACE_WORDS = "room|place|environment|env|location|loc|scene|scenario|site"
ID_ENDING = r"(?:_?(?:id|name|no|nr|num|number|idx|index|code))?"
SURE_ROWS = 9  # no noisy measurement only ever rises over so many


class Widths(NamedTuple):
    """Says how many measurements a sensor expects in a row.

    Attributes:
        usual: of a whole row.
        optional: of a second half that some rows may lack, as they do a second hand.
    """

    usual: Collection[int] = ()
    optional: Collection[int] = ()


ANY_WIDTH = Widths()


@dataclass(frozen=True)
class Columns:
    measured: list[int]
    clock: int | None = None
    time_unit: str | None = None  # None if the clock is of no use
    counter: int | None = None  # the rows' own numbers


def is_measurement(name: str) -> bool:
    """False for the name of a counter, a clock, a label and the like."""
    patterns = (_COUNTER_NAME, CLOCK_NAME, _REMARK_NAME)
    return not any(pattern.fullmatch(name.lower()) for pattern in patterns)


def is_counter_or_clock(name: str) -> bool:
    return bool(_COUNTER_NAME.fullmatch(name.lower()) or CLOCK_NAME.fullmatch(name))


def choose_columns(
    table: np.ndarray, names: Sequence[str], widths: Collection[int], description: FileDescription
) -> Columns:
    """Names and declared keys decide. Without them, only what is sure is set aside.

    Args:
        table: rows × columns, NaN where a cell holds no number.
        names: of the columns, or none.
        widths: the numbers of measurements that are usual for the sensor.
    """
    if not description.use_columns:
        return _found_columns(table, names, widths, description)
    declared = declared_columns(description.use_columns, names, table.shape[1])
    if description.time_column is not None:
        found = _found_columns(table, names, widths, description)
        return replace(found, measured=[i for i in declared if i != found.clock])
    with suppress(InputError):  # a doubt about the other columns does not matter now
        found = _found_columns(table, names, {table.shape[1] - min(declared)}, description)
        if found.clock not in declared and found.counter not in declared:
            return replace(found, measured=declared)
    return Columns(declared)


def _found_columns(
    table: np.ndarray, names: Sequence[str], widths: Collection[int], description: FileDescription
) -> Columns:
    filled = np.flatnonzero(~np.isnan(table).all(axis=0)).tolist()
    lowered = [name.lower() for name in names]
    used = [i for i, name in enumerate(lowered) if name] or _unnamed(filled, table.shape[1], widths)
    counters = [i for i in filled if names and _COUNTER_NAME.fullmatch(lowered[i])]
    if "middle" in lowered:  # a glove's fingers
        counters = [i for i in counters if lowered[i] != "index"]
    clocks = [i for i in filled if names and CLOCK_NAME.fullmatch(lowered[i])]
    if description.time_column is not None:
        clocks = _declared_clock(description.time_column, lowered, table.shape[1])
    remarks = [i for i in used if names and _REMARK_NAME.fullmatch(lowered[i])]
    columns = Columns(
        [i for i in used if i not in {*counters, *clocks, *remarks}],
        counter=next(iter(counters), None),
    )
    for clock in clocks:
        if unit := clock_unit(names[clock] if names else "", table[:, clock].real, description):
            return replace(columns, clock=clock, time_unit=unit)
    is_unnamed = all(re.fullmatch(r"-?[\d.]*", name) for name in names)
    if is_unnamed and description.time_column is None:
        return _without_leading_clocks(
            table, _without_constants(table, columns, widths), widths, description
        )
    return replace(columns, clock=next(iter(clocks), None))


def declared_columns(items: Sequence[str], names: Sequence[str], width: int) -> list[int]:
    """Return the places that `dataset.use_columns` names, by the header or else from 0."""
    by_name = {name.lower(): i for i, name in reversed(list(enumerate(names)))}
    by_number = {str(i): i for i in range(width)}
    are_names = all(end.strip() in by_name for item in items for end in item.split("-"))
    places = by_number | by_name if are_names else by_name | by_number
    chosen = []
    for item in items:
        first, _, last = (end.strip() for end in item.partition("-"))
        if item in places:
            chosen.append(places[item])
        elif first in places and last in places and places[first] <= places[last]:
            chosen += range(places[first], places[last] + 1)
        else:
            ends = f", from {names[0]} to {names[-1]}" if names else ""
            raise InputError(
                f"dataset.use_columns names {item}, but it has the columns 0-{width - 1}{ends}"
            )
    return list(dict.fromkeys(chosen))


def _unnamed(filled: list[int], width: int, widths: Collection[int]) -> list[int]:
    """Empty columns at the edges are stray separators, unless a usual width needs them.

    Those, and empty ones between others, are null subcarriers or joints that were never seen.
    """
    is_whole = width in widths and width - 1 not in widths
    has_stray_separator = filled[-1:] == [width - 2] and not is_whole
    if not has_stray_separator and (width in widths or (width - 1 in widths and 0 in filled)):
        return list(range(width))
    if not filled:
        raise InputError("it holds no numbers")
    return list(range(filled[0], filled[-1] + 1))


def _declared_clock(declared: str | int, names: Sequence[str], width: int) -> list[int]:
    wanted = str(declared).lower()
    if wanted == "none":
        return []
    if wanted in names:
        return [names.index(wanted)]
    if wanted.isdecimal() and int(wanted) < width:
        return [int(wanted)]
    raise InputError(f"it has no column {declared}, which dataset.time_column names")


def _without_constants(table: np.ndarray, columns: Columns, widths: Collection[int]) -> Columns:
    """Last columns that hold one whole number throughout are labels, if a usual width is left."""
    measured = list(columns.measured)
    if _is_settled(table, measured, widths):
        return columns
    while len(measured) > 1 and len(measured) not in widths and len(table) > 1:
        values = table[:, measured.pop()]
        if (values != values[0]).any() or values[0].real % 1:
            break
        if _is_settled(table, measured, widths):
            return replace(columns, measured=measured)
    return columns


def _is_settled(table: np.ndarray, measured: list[int], widths: Collection[int]) -> bool:
    """Whether these columns have a usual width, after any first ones that only rise."""
    return any(
        len(measured) - extra in widths and all(_rises(table[:, i]) for i in measured[:extra])
        for extra in (0, 1, 2)
    )


def _without_leading_clocks(
    table: np.ndarray, columns: Columns, widths: Collection[int], description: FileDescription
) -> Columns:
    """Up to two first columns that only rise: whole numbers count rows, and others time them."""
    used = columns.measured
    for position, i in enumerate(used[: min(2, len(used) // 2)]):
        values, left = table[:, i].real, len(used) - position
        if left in widths or not _rises(table[:, i]):
            break
        is_whole = (values % 1 == 0).all()
        if not (left - 1 in widths or len(used) - 2 in widths):  # the width does not show it
            if len(values) < SURE_ROWS or _rises(table[:, used[len(used) // 2]]):
                break  # where all is smooth, other columns rise too
            if not (
                is_whole or values[0] == 0 or values[0] > 10 * np.nanmax(np.abs(table[:, used[2:]]))
            ):
                raise InputError(
                    f"its column {i} only rises. If that is the time, give dataset.time_column={i} "
                    f"or --time-column {i}; if it is a measurement, give none there, or name the "
                    "measurements with dataset.use_columns"
                )
        columns = replace(columns, measured=used[position + 1 :])
        if is_whole and not description.time_unit:
            columns = replace(columns, counter=i)
        else:
            columns = replace(columns, clock=i, time_unit=clock_unit("", values, description))
    return columns


def _rises(column: np.ndarray) -> bool:
    """Rows may repeat a time, as two bodies in one frame do."""
    steps = np.diff(column.real)
    return bool(
        not column.imag.any() and (steps >= 0).all() and np.sum(steps > 0) >= 0.45 * len(steps)
    )
