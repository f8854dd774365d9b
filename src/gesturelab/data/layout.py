"""What the folders of a data set stand for: gestures, people, parts or conditions.

The convention is `label/` or `person/label/`. The folders' names can show more, or show that the
convention does not hold. A wrong guess would flatter the score, so doubt ends in a question.
"""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from gesturelab.core.errors import InputError
from gesturelab.data import vocabulary
from gesturelab.data.columns import (
    LABEL_WORDS,
    PERSON_WORDS,
    PLACE_WORDS,
    SESSION_WORDS,
    TAKE_WORDS,
    Row,
    part_of,
)

# What a level of folders holds, where its names do not tell the column.
_WORDS, _NUMBERS, _UNCLEAR = "words", "numbers", "unclear"
_GESTURES, _NAMES = "gestures", "given names"
_NUMBERED = re.compile(r"([a-z]+)[\W_]*(?:\d+\w?|(?<=[\W_])[a-z])")  # session2, room_a
_DATE = re.compile(r"(19|20)\d\d\D?\d\d?\D?\d\d?(\D.*)?|\d\d?[-._]\d\d?([-._]\d{2,4})?")
_MEASURE = re.compile(r"[\d.]+\s?(m|cm|deg|°|hz|mhz|ghz|db)")


def rows_from_folders(files: Sequence[str]) -> list[Row]:
    """An index of files that all lie in folders, equally deep."""
    paths = [PurePosixPath(file) for file in files]
    depths = {len(path.parts): path for path in paths}
    if len(depths) > 1:
        raise InputError(
            "recordings must all be in label/ or all in person/label/, unless a manifest or "
            f"dataset.pattern describes them; found {' and '.join(map(str, depths.values()))}"
        )
    columns = _columns(_levels(paths), paths[0])
    rows = [
        {"file": str(path)} | dict(zip(reversed(columns), path.parts[-2::-1], strict=True))
        for path in paths
    ]
    if "take" not in columns and (takes := _takes(paths)):
        rows = [row | {"take": take} for row, take in zip(rows, takes, strict=True)]
    if "person" not in columns and (people := _people(paths)):
        rows = [row | {"person": person} for row, person in zip(rows, people, strict=True)]
    return rows


def conditions_from_folders(folders: Sequence[str]) -> list[Row]:
    """Columns for folders above those that a pattern describes: parts, sessions and the like."""
    parts = [PurePosixPath(folder).parts for folder in folders]
    rows: list[Row] = [{} for _ in folders]
    for depth in range(min(map(len, parts))):
        kind = _kind({one[depth].lower() for one in parts})
        if kind not in (_WORDS, _NUMBERS, _UNCLEAR, _GESTURES, _NAMES):
            rows = [row | {kind: one[depth]} for row, one in zip(rows, parts, strict=True)]
    return rows


def _levels(paths: Sequence[PurePosixPath]) -> list[set[str]]:
    """The names of the folders at each depth, from the outside in."""
    return [
        {name.lower() for name in names}
        for names in zip(*(path.parts[:-1] for path in paths), strict=True)
    ]


def _columns(levels: list[set[str]], example: PurePosixPath) -> list[str]:
    """The index's column for each level."""
    kinds = [_kind(names) for names in levels]
    innermost = len(levels) - 1
    if kinds[-1] in ("part", "person", "take", "session") and _is_numbered_or_part(levels[-1]):
        # As in swipe/user1. The label is then the one level that is known to hold gestures.
        if kinds.count(_GESTURES) != 1:
            raise _question(levels, innermost, example)
        label_at = kinds.index(_GESTURES)
    elif kinds[-1] == _NAMES:
        raise _question(levels, innermost, example)
    else:
        label_at = innermost  # even "morning" and "home" can be signs

    columns: list[str] = []
    for depth, kind in enumerate(kinds):
        if depth == label_at:
            column = "label"
        elif len(levels[depth]) == 1 and len(levels) > 2 and kind in (_WORDS, _NUMBERS, _UNCLEAR):
            column = f"folder{depth + 1}"
        elif kind == _NAMES or _can_be_people(
            kind, kinds[label_at], levels[depth], levels[label_at]
        ):
            column = "person"
        else:
            column = kind
        if column in (_WORDS, _NUMBERS, _UNCLEAR, _GESTURES) or column in columns:
            raise _question(levels, depth, example)
        columns.append(column)
    return columns


def _is_numbered_or_part(names: Collection[str]) -> bool:
    return all(_NUMBERED.fullmatch(name) or part_of(name) for name in names)


def _can_be_people(kind: str, label_kind: str, names: set[str], labels: set[str]) -> bool:
    """Whether folders whose names say nothing are people by the convention, or may be gestures."""
    if kind not in (_WORDS, _NUMBERS):
        return False
    if label_kind == _GESTURES or len(names) == 1:
        return True
    if kind == _NUMBERS:  # as many sets number their gestures as their people
        may_be_names = all(label.isalnum() and label not in vocabulary.GESTURES for label in labels)
        return not may_be_names
    may_be_initials = all(re.fullmatch("[a-z]{2,3}", label) for label in labels)
    return not may_be_initials


def _kind(names: set[str]) -> str:
    """The column that these folders' names show, or else what sort of names they are."""
    parts = [part_of(name) for name in names]
    if all(parts):
        return "part"
    if "train" in parts or "test" in parts:
        return _GESTURES if _mostly(names, vocabulary.GESTURES) else _UNCLEAR
    if all(_DATE.fullmatch(name) for name in names):
        return "date"
    if all(_MEASURE.fullmatch(name) for name in names):
        return "condition"
    if all(name.isdecimal() for name in names):
        return _NUMBERS
    prefixes = {found[1] if (found := _NUMBERED.fullmatch(name)) else None for name in names}
    if len(prefixes) == 1 and (prefix := prefixes.pop()):
        return _kind_of_numbered(prefix)
    for kind, words in (
        (_GESTURES, vocabulary.GESTURES),
        (_NAMES, vocabulary.GIVEN_NAMES),
        ("room", vocabulary.PLACES | set(PLACE_WORDS.split("|"))),
        ("session", vocabulary.TIMES | set(SESSION_WORDS.split("|"))),
        ("condition", vocabulary.CONDITIONS),
    ):
        if _mostly(names, words):
            return kind
    return _WORDS


def _kind_of_numbered(prefix: str) -> str:
    for kind, words in (
        ("person", f"{PERSON_WORDS}|p|s|u"),
        (_GESTURES, f"{LABEL_WORDS}|g|a|digit|letter|pose"),
        ("take", TAKE_WORDS),
        ("session", SESSION_WORDS),
        ("room", PLACE_WORDS),
        (prefix, vocabulary.NUMBERED_CONDITIONS),
    ):
        if re.fullmatch(words, prefix):
            return kind
    return _UNCLEAR


def _mostly(names: Collection[str], words: Collection[str]) -> bool:
    """Whether at least half of the names hold one of the words."""
    hits = sum(any(word in words for word in re.findall("[a-z]+", name)) for name in names)
    return 2 * hits >= len(names)


def _question(levels: list[set[str]], depth: int, example: PurePosixPath) -> InputError:
    def pattern(meaning: str, other: str) -> str:
        fields = ["*"] * len(levels)
        if len(levels) > 1:
            fields[-1 if depth < len(levels) - 1 else -2] = f"{{{other}}}"
        fields[depth] = f"{{{meaning}}}"
        name = "{label}_{take}" if "{label}" not in fields else "*"
        return f"dataset.pattern='{'/'.join([*fields, name])}'"

    names = ", ".join(sorted(levels[depth])[:4])
    return InputError(
        f"in paths such as {example}, are the folders {names} people, gestures or "
        f"something else? For people give {pattern('person', 'label')}, "
        f"and for gestures {pattern('label', 'person')}. "
        "For a session, a room or a part, put that word in the braces"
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
