"""The columns of an index: what labs call them, and how they spell the values."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from gesturelab.core.errors import InputError
from gesturelab.core.files import printable
from gesturelab.io.columns import (
    ID_ENDING,
    LABEL_WORDS,
    PERSON_WORDS,
    PLACE_WORDS,
    SESSION_WORDS,
    TAKE_WORDS,
)

Row = dict[str, str]  # `file`, `label`, and where known `person`, `take`, `recording`, `view`, …

_PARTS = {
    "test": "test(ing)?|eval(uation)?|hold.?out",
    "val": "val(id(ation)?)?|dev",
    "train": "train(ing)?",
}
_PART_FILLER = r"(?:[\W_]*(?:set|data(?:set)?|split|part|files|samples|\d+))*"
# These columns take the standard name.
_RENAMED = {"filename": "file", "file_name": "file", "path": "file", "gesture": "label"}
_RENAMED |= dict.fromkeys(("subject", "participant", "user"), "person")
_RENAMED |= {"start": "start_s", "end": "end_s"}  # as `spot` prints them
# These keep their own name too, since `split.by` and `dataset.where` may use it.
_COPIED = {
    "file": "(file|recording)_?(path|name)|fname",
    "label": f"({LABEL_WORDS})s?{ID_ENDING}|y",
    "person": f"({PERSON_WORDS})s?{ID_ENDING}|who",
    "take": f"({TAKE_WORDS})s?{ID_ENDING}",
}
# In a column of people. With a capital, "Na" and "Nan" are names.
_NOBODY = re.compile(
    r"(?i:#?n[/._]a\.?|<na>|none|null|unknown|missing|[-–—?. ]*)|NA|na|NaN|nan|NAN"
)


def column_name(heading: str) -> str:
    """Return a heading in the index's spelling: `Subject ID` becomes `subject_id`."""
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


def part_of(value: str) -> str | None:
    """Return which of "train", "val" and "test" a value such as `Test_set` means, if any."""
    for part, words in _PARTS.items():
        if re.fullmatch(f"{_PART_FILLER}[\\W_]*(?:{words}){_PART_FILLER}", value.lower()):
            return part
    return None


def could_be(name: str, columns: Collection[str], declared: Mapping[str, str]) -> bool:
    """Say whether one of `columns` would become the standard column `name`."""
    if name in declared:
        return column_name(declared[name]) in columns
    return any(
        name in (raw, _RENAMED.get(raw)) or re.fullmatch(_COPIED[name], raw) for raw in columns
    )


def standard_rows(rows: Sequence[Row], declared: Mapping[str, str]) -> list[Row]:
    """Return the rows with the standard column names, and one spelling for each value.

    Args:
        rows: all with the same columns.
        declared: `dataset.columns`, from a standard name to the column that holds it. An empty
            value says that no column does.
    """
    table = {name: [row[name] for row in rows] for name in rows[0]}
    table = _with_standard_names(table, {name: column_name(of) for name, of in declared.items()})
    if "person" in table:
        table["person"] = ["" if _NOBODY.fullmatch(name) else name for name in table["person"]]
    table = {
        name: values if name == "file" else _one_spelling(name, values)
        for name, values in table.items()
        if any(values) or name in ("file", "label")
    }
    return [dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True)]


def _with_standard_names(
    table: dict[str, list[str]], declared: Mapping[str, str]
) -> dict[str, list[str]]:
    for name, source in declared.items():
        if source and source not in table:
            raise InputError(f"dataset.columns.{name}={source}: the columns are {', '.join(table)}")
    taken = {*table, *declared}
    named = {}
    for name, values in table.items():
        standard = _RENAMED.get(name, name)
        if standard not in taken and name not in declared.values():
            taken.add(name := standard)
        named[name] = values
    named |= {name: table[source] for name, source in declared.items() if source}
    free = {name: values for name, values in named.items() if name not in declared.values()}
    for standard, pattern in _COPIED.items():
        if standard not in taken:
            named |= _only_one(
                standard, {k: v for k, v in free.items() if re.fullmatch(pattern, k)}
            )
    if "part" not in taken:
        named |= _only_one("part", {k: v for k, v in free.items() if _holds_parts(k, v)})
    return {name: values for name, values in named.items() if declared.get(name) != ""}


def _holds_parts(name: str, values: Sequence[str]) -> bool:
    parts = {part_of(value) for value in set(values) if value}
    return name not in ("file", "label", "person") and len(parts) > 1 and None not in parts


def _only_one(standard: str, candidates: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Columns that group the rows alike, as a person's number and name do, count as one."""
    if not candidates:
        return {}
    combinations = set(zip(*candidates.values(), strict=True))
    if any(len(set(values)) != len(combinations) for values in candidates.values()):
        raise InputError(
            f"which column holds the {standard}, {' or '.join(candidates)}? "
            f"Say so as in dataset.columns.{standard}={next(iter(candidates))}"
        )
    return {standard: next(iter(candidates.values()))}


def comparable(column: str, value: str) -> str:
    """Normalise a value's case, spacing, leading zeros and trailing `.0`, for comparison.

    "Ann" and "ann" as two people would put one person on both sides of a split. Labels keep their
    zeros, and those of a single letter their case: people draw both A and a.
    """
    value = " ".join(unicodedata.normalize("NFC", value).split())
    if column == "label":
        return value if len(value) == 1 else value.casefold()
    if column in ("start_s", "end_s", "rate_hz", "recording"):
        return value.casefold()
    value = value.casefold().replace("−", "-")
    if column == "person":  # anywhere else, that hyphen may be the sign of an angle or a place
        value = re.sub(r"(?<=[^\W\d_])-(?=\d)", "", value)
    return re.sub(r"^([^\W\d_]*)[ _+]?(-?)0*(\d+)(?:[.,]0+)?$", r"\1\2\3", value)


def _one_spelling(column: str, values: Sequence[str]) -> list[str]:
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for value, count in Counter(values).items():
        spellings[comparable(column, value)][value] = count
    usual = {
        value: printable(counts.most_common(1)[0][0])
        for counts in spellings.values()
        for value in counts
    }
    return [usual[value] for value in values]


def is_session_or_place(column: str) -> bool:
    return bool(re.fullmatch(f"({SESSION_WORDS}|{PLACE_WORDS}){ID_ENDING}", column))


def default_group(rows: Sequence[Row]) -> str | None:
    """Return the column that an honest test holds out: person, or else session or place."""
    if len({row.get("person") for row in rows}) > 1:
        return "person"
    for name in rows[0]:
        if is_session_or_place(name):
            values = defaultdict(set)
            for row in rows:
                values[row["label"]].add(row.get(name, ""))
            if all(len(seen) > 1 and "" not in seen for seen in values.values()):
                return name
    return None
