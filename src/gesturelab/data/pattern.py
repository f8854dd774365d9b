"""An index from file names, by a pattern such as `{person}-{label}-{take}-r{view}.dat`.

`{name}` is a column's value, and `{name:regex}` one of that form. `*` is any text within a name,
and `**/` any folders. A pattern describes the end of a path, so it may leave out outer folders.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from gesturelab.core.errors import InputError
from gesturelab.data.columns import Row, column_name
from gesturelab.data.folder_names import are_numbered_people, declared_column

_TOKEN = re.compile(r"\{([\w -]+)(?::((?:[^{}]|\{[\d,]+\})+))?\}|(\*\*/|\*)|([^{}*]+)|(.)")
_MAX_FIELDS = 16  # each one multiplies the ways to split a name


@dataclass(frozen=True)
class _Reading:
    """One way to split a path by the pattern."""

    values: tuple[tuple[str, str], ...]
    outer: str  # the folders above those that the pattern describes
    without_view: str  # the same for all views of one performance


def rows_from_pattern(pattern: str, files: Sequence[str]) -> list[Row]:
    """Return a row for each file that matches."""
    expressions = _expressions(pattern)
    readings = {file: found for file in files if (found := _readings(file, expressions))}
    if not readings:
        example = f", such as {files[0]}" if files else ""
        raise InputError(f"dataset.pattern={pattern} matches none of its recordings{example}")
    certain = {value for found in readings.values() if len(found) == 1 for value in found[0].values}
    chosen = {file: _likeliest(file, found, certain) for file, found in readings.items()}
    conditions = _outer_columns([reading.outer for reading in chosen.values()])
    rows = []
    for (file, reading), outer in zip(chosen.items(), conditions, strict=True):
        row = {"file": file} | outer | dict(reading.values)
        if "view" in row:
            row.setdefault("recording", reading.without_view)
        rows.append(row)
    return rows


def _outer_columns(folders: Sequence[str]) -> list[Row]:
    """Return the columns that folders above the pattern's own declare by their names."""
    parts = [folder.split("/")[:-1] for folder in folders]
    rows: list[Row] = [{} for _ in folders]
    for depth in range(min(map(len, parts))):
        names = {path[depth] for path in parts}
        column = "person" if are_numbered_people(names) else declared_column(names)
        if column:
            rows = [row | {column: path[depth]} for row, path in zip(rows, parts, strict=True)]
    return rows


def _expressions(pattern: str) -> list[re.Pattern[str]]:
    """Turn the pattern into regular expressions, each with a different greedy field."""
    tokens = _TOKEN.findall(pattern.removeprefix("./"))
    fields = list(dict.fromkeys(column_name(name) for name, *_ in tokens if name))
    if any(stray for *_, stray in tokens) or not 0 < len(fields) <= _MAX_FIELDS or "file" in fields:
        raise InputError(
            f"dataset.pattern={pattern}: write each column as {{name}}, as in {{label}}"
        )
    try:
        return [_expression(tokens, greedy) for greedy in fields]
    except re.error as error:
        raise InputError(f"dataset.pattern={pattern}: {error.msg}") from None


def _expression(tokens: Sequence[tuple[str, ...]], greedy: str) -> re.Pattern[str]:
    pieces, seen = [], set()
    for heading, form, wildcard, text, _ in tokens:
        if (name := column_name(heading)) in seen:
            pieces.append(f"(?P={name})")
        elif name:
            seen.add(name)
            pieces.append(f"(?P<{name}>{form or ('[^/]+' if name == greedy else '[^/]+?')})")
        elif wildcard:
            pieces.append("[^/]*?" if wildcard == "*" else "(?:[^/]+/)*")
        else:
            pieces.append(re.escape(text.replace("\\", "/")))
    return re.compile(f"(?P<_outer>(?:[^/]+/)*){''.join(pieces)}", re.IGNORECASE)


def _readings(file: str, expressions: Sequence[re.Pattern[str]]) -> list[_Reading]:
    stem = file.rpartition(".")[0] or file  # a pattern may leave out the suffix
    readings = {}
    for expression in expressions:
        if match := expression.fullmatch(stem) or expression.fullmatch(file):
            values = tuple(item for item in match.groupdict().items() if item[0][0] != "_")
            start, end = match.span("view") if "view" in expression.groupindex else (0, 0)
            readings[values] = _Reading(values, match["_outer"], f"{stem[:start]}{stem[end:]}")
    return list(readings.values())


def _likeliest(file: str, readings: list[_Reading], certain: set[tuple[str, str]]) -> _Reading:
    """Choose how to split a name like `ann_swipe_left_1`, by what other files' names show."""

    def support(reading: _Reading) -> int:
        known = sum(value in certain for value in reading.values)
        return known + dict(reading.values).get("take", "").isdecimal()

    best, *others = sorted(readings, key=support, reverse=True)
    if others and support(others[0]) == support(best):
        ways = " or as ".join(str(dict(reading.values)) for reading in (best, others[0]))
        raise InputError(
            f"dataset.pattern reads {file} as {ways}. Give a field's form, as in "
            "{person:[a-z]+} or {take:[0-9]+}"
        )
    return best
