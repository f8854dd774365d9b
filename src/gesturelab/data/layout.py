"""An index from folders, by the convention `label/` or `person/label/`.

A wrong reading would flatter the score, so any doubt ends in a question.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from gesturelab.core.errors import InputError
from gesturelab.data import folder_names
from gesturelab.data.columns import Row
from gesturelab.data.index import listed
from gesturelab.data.pattern import rows_from_pattern
from gesturelab.io.columns import PERSON_WORDS

MOST_NAMED = 4  # values of a column, in a question
# What one, two or three levels of folders can be, where their names declare nothing.
_READINGS = {
    1: ["label", "person"],
    2: ["person label", "label person", "session label", "room label", "label take"],
    3: [
        "person session label",
        "session person label",
        "room person label",
        "person label session",
        "person label take",
        "label person session",
    ],
}
# Likewise, with the files' names last.
_READINGS_WITH_NAMES = {
    1: ["person label", "label person", "label *"],
    2: ["person session label", "session person label", "session label person", "person label *"],
}
_TAKE_NUMBER = re.compile(r"([ _-]?)[0-9]+$")
_STEMS = (
    "{person}_{session}",
    "{person}-{session}",
    "{person} {session}",
    r"{person:[^\W\d_]+\d*(?=[\W_])|[^\W\d_]+}{session:[^/]*}",
    r"{person:\D+}{session:\d+}",
)

Levels = list[set[str]]  # the names of the folders at each depth, from the outside in


def rows_from_folders(files: Sequence[str]) -> list[Row]:
    """Return an index of files that all lie in folders, equally deep."""
    paths = [PurePosixPath(file) for file in files]
    depths = {len(path.parts): path for path in paths}
    if len(depths) > 1:
        raise InputError(
            "recordings must all be in label/ or all in person/label/, unless a manifest or "
            f"dataset.pattern describes them; found {' and '.join(map(str, depths.values()))}"
        )
    columns = _columns(files)
    rows = [
        {"file": str(path)} | dict(zip(reversed(columns), path.parts[-2::-1], strict=True))
        for path in paths
    ]
    if takes := _takes(paths):
        rows = [row | {"take": take} for row, take in zip(rows, takes, strict=True)]
    if "person" not in columns and (people := _people(paths)):
        rows = [row | {"person": person} for row, person in zip(rows, people, strict=True)]
    return rows


def other_reading(files: Sequence[str]) -> str | None:
    """Return the pattern that swaps people and gestures, if only convention tells them apart."""
    columns = _columns(files)
    if "person" not in columns or folder_names.are_numbered_people(
        _levels(files)[columns.index("person")]
    ):
        return None
    swapped = [{"person": "label", "label": "person"}.get(name, name) for name in columns]
    return "/".join([*(f"{{{name}}}" for name in swapped), "*"])


def _levels(files: Sequence[str]) -> Levels:
    return [set(names) for names in zip(*(file.split("/")[:-1] for file in files), strict=True)]


def _columns(files: Sequence[str]) -> list[str]:
    """Return the index's column for each level."""
    levels = _levels(files)
    columns = [folder_names.declared_column(names) for names in levels]
    for depth in range(len(levels)):  # a folder that only wraps the others
        if columns.count(None) > 2 and columns[depth] is None and len(levels[depth]) == 1:
            columns[depth] = f"folder{depth + 1}"
    if len(set(columns) - {None}) < len(columns) - columns.count(None):
        columns = [None] * len(levels)  # two levels declare one column
    undeclared = [names for names, column in zip(levels, columns, strict=True) if column is None]
    if (
        not 1 <= len(undeclared) <= 2
        or folder_names.may_be_no_gestures(undeclared[-1])
        or (len(undeclared) == 2 and folder_names.may_be_no_people(*undeclared))
    ):
        raise _question(files, levels, columns)
    if folder_names.share_their_names(files):
        raise _question_of_names(files, columns)
    roles = iter(["person", "label"][-len(undeclared) :])
    return [column or next(roles) for column in columns]


def _question(files: Sequence[str], levels: Levels, columns: Sequence[str | None]) -> InputError:
    return InputError(
        f"in paths such as {files[0]}, are the folders people, gestures or something else? "
        "Say so with dataset.pattern, which names each part in braces."
        f"{_offers(files, _patterns(levels, columns))}"
    )


def _question_of_names(files: Sequence[str], columns: Sequence[str | None]) -> InputError:
    """Ask what the files' names are, since every folder has the same."""
    suffixes = {PurePosixPath(file).suffix for file in files}
    ending = suffixes.pop() if len(suffixes) == 1 else ""
    numbers = [_TAKE_NUMBER.search(PurePosixPath(file).stem) for file in files]
    separators = [number[1] for number in numbers if number]
    if len(separators) == len(files):
        ending = separators[0] + "{take:[0-9]+}" + ending
    patterns = []
    for *roles, last in map(str.split, _READINGS_WITH_NAMES[columns.count(None)]):
        remaining = iter(roles)
        names = [column or next(remaining) for column in columns]
        folders = "".join(f"{{{name}}}/" for name in names)
        if len({*names, last}) > len(names):
            patterns.append(folders + ("*" if last == "*" else f"{{{last}}}{ending}"))
    return InputError(
        f"every folder holds files of the same names, as in {files[0]}. Are those gestures, people "
        f"or takes? Say so with dataset.pattern.{_offers(files, patterns)}"
    )


def _offers(files: Sequence[str], patterns: Iterable[str]) -> str:
    """List the patterns that read every path, each on a line with what it gives."""
    offers: dict[str, str] = {}
    for pattern in patterns:
        with suppress(InputError):
            rows = rows_from_pattern(pattern, files)
            is_whole = len(rows) == len(files) and any(row.get("session", True) for row in rows)
            if is_whole and len({row["label"] for row in rows}) > 1:
                offers.setdefault(_described(rows), pattern)
    return "".join(
        f"\n  dataset.pattern='{pattern}'  ({gives})" for gives, pattern in offers.items()
    )


def _patterns(levels: Levels, columns: Sequence[str | None]) -> Iterator[str]:
    """List the possible patterns, the likeliest first."""
    for reading in _READINGS.get(columns.count(None), [""]):
        roles = iter(reading.split())
        names = [column or next(roles, "*") for column in columns]
        if len(set(names)) < len(names):
            continue
        fields = [f"{{{name}}}" for name in names]
        fields.append("*" if "label" in names else "{label}_{take}")
        if "person" in names and "session" not in names:
            at = names.index("person")
            if folder_names.shares_a_stem(levels[at]) and not folder_names.are_numbered_people(
                levels[at]
            ):
                yield from ("/".join([*fields[:at], stem, *fields[at + 1 :]]) for stem in _STEMS)
        yield "/".join(fields)
        if "label" not in names:
            yield "/".join([*fields[:-1], "{label}"])


def _described(rows: Sequence[Row]) -> str:
    titles = {"person": "people", "label": "gestures", "session": "sessions", "room": "rooms"}
    return "; ".join(
        f"{title}: {listed((row[column] for row in rows), MOST_NAMED)}"
        for column, title in titles.items()
        if column in rows[0]
    )


def _takes(paths: Sequence[PurePosixPath]) -> list[str] | None:
    """Names that differ in nothing but their last number tell the order of the takes."""
    names = [re.fullmatch(r"(.*?)([0-9]+)([^0-9]*)", path.stem) for path in paths]
    series = {(path.parent, name and name[1]) for path, name in zip(paths, names, strict=True)}
    if all(names) and len(series) == len({path.parent for path in paths}):
        return [name[2] for name in names if name]
    return None


def _people(paths: Sequence[PurePosixPath]) -> list[str] | None:
    """File names such as `user3_12.dat` name a person, even where no folder does."""
    named = re.compile(rf"(?<![a-z])(?:{PERSON_WORDS})[_-]?\d+")
    people = [named.search(path.stem.lower()) for path in paths]
    return [person[0] for person in people if person] if all(people) else None
