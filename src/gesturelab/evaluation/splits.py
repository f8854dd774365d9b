"""Which samples train and which test."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field
from sklearn.model_selection import StratifiedKFold

from gesturelab.base.errors import InputError
from gesturelab.base.settings import Section
from gesturelab.datasets.index import Row, natural, range_of

_ORDERED = re.compile(r"\D*\d+([.,]0+)?\D*|\d{4}\D?\d\d\D?\d\d.*")  # a number, or a date


class Fold(NamedTuple):
    name: str
    train: np.ndarray
    test: np.ndarray


class Split(Section):
    by: str
    held_out: Literal["each", "last", "even"]
    folds: int = Field(ge=2, le=100)
    test_fraction: float = Field(gt=0, lt=1)
    shots: int = Field(ge=0)
    train_size: int | None = Field(ge=2)
    max_folds: int | None = Field(ge=1)
    unknown: float = Field(ge=0, lt=1)

    @property
    def by_group(self) -> bool:
        return self.by not in ("random", "time")

    @property
    def title(self) -> str:
        title = self.by + {"each": "", "last": " (last)", "even": " (even)"}[self.held_out]
        return title + (f" + {self.shots} shots" if self.shots else "")

    def settled(self, rows: Sequence[Row]) -> Self:
        """With `auto` replaced by the strictest split that the index allows."""
        if self.by != "auto":
            return self
        by = "random"
        if len({row.get("person") for row in rows}) > 1:
            by = "person"
        elif _test_part({row.get("part", "") for row in rows}):
            by = "part"
        elif all(_ORDERED.fullmatch(row.get("take", "")) for row in rows):
            counts = Counter(row["label"] for row in rows)
            spans = [
                len(takes) > 1 for (_, label), takes in _takes(rows).items() if counts[label] > 1
            ]
            by = "time" if all(spans) else by
        return self.model_copy(update={"by": by})


def make_folds(rows: Sequence[Row], split: Split, seed: int) -> list[Fold]:
    """A gesture that has a single recording only ever trains."""
    labels = np.array([row["label"] for row in rows])
    counts = Counter(labels)
    if len(counts) < 2:
        raise InputError("a data set needs recordings of at least two gestures")
    if split.shots and not split.by_group:
        raise InputError(f"split.shots={split.shots} needs a held-out group, not split={split.by}")
    testable = np.array([counts[label] > 1 for label in labels])
    if split.by == "random":
        tests = _random(labels, testable, split.folds, seed)
    elif split.by == "time":
        tests = iter([("late takes", _late(rows, split.test_fraction))])
    else:
        tests = _groups(rows, split)
    rng, folds = np.random.default_rng(seed), []
    for name, test in tests:
        if not (test & testable).any():
            continue
        train = np.flatnonzero(~(test & testable) & ~_overlapping(rows, test & testable))
        if split.unknown:
            count = max(1, round(split.unknown * len(counts)))
            train = train[~np.isin(labels[train], rng.permutation(sorted(counts))[:count])]
        if split.train_size:
            train = _subset(train, labels, split.train_size, rng)
        if len(set(labels[train])) < 2:
            raise InputError(
                f"split={split.by}: fold {name} has fewer than two gestures to train on"
            )
        folds.append(Fold(name, train, np.flatnonzero(test & testable)))
    if not folds:
        raise InputError(f"split={split.title} leaves nothing to test: more takes are needed")
    return folds[: split.max_folds]


_Tests = Iterator[tuple[str, np.ndarray]]


def _overlapping(rows: Sequence[Row], test: np.ndarray) -> np.ndarray:
    """Which rows are cut from a stretch of a file that a tested row shares."""
    ranges = [range_of(row) or (0, np.inf) for row in rows]
    tested = defaultdict(list)
    for i in np.flatnonzero(test).tolist():
        tested[rows[i]["file"]].append(ranges[i])
    return np.array(
        [
            any(start < other[1] and other[0] < end for other in tested[row["file"]])
            for row, (start, end) in zip(rows, ranges, strict=True)
        ]
    )


def _random(labels: np.ndarray, testable: np.ndarray, folds: int, seed: int) -> _Tests:
    folds = min(folds, max(Counter(labels).values()))
    if folds < 2:
        return
    candidates = np.flatnonzero(testable)
    with warnings.catch_warnings(action="ignore"):  # of gestures with fewer takes than folds
        splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
        parts = list(splitter.split(candidates, labels[candidates]))
    for number, (_, part) in enumerate(parts, 1):
        yield str(number), np.isin(np.arange(len(labels)), candidates[part])


def _groups(rows: Sequence[Row], split: Split) -> _Tests:
    values = column(rows, split.by)
    groups = sorted(set(values.tolist()), key=natural)
    if len(groups) < 2:
        raise InputError(f"split={split.by} needs two values of {split.by}, but there is only one")
    chosen = {"each": [[one] for one in groups], "last": [groups[-1:]], "even": [groups[1::2]]}
    early = (
        _take_ranks(rows, split.by)[0] < split.shots if split.shots else np.zeros(len(rows), bool)
    )
    given = _test_part(groups) if split.by == "part" else []
    for held_out in [given] if given else chosen[split.held_out]:
        yield " ".join(held_out), np.isin(values, held_out) & ~early


def _test_part(parts: Collection[str]) -> list[str]:
    """Of a set that comes already divided, the part to test on. All the others train."""
    for names in ("test(ing)?", "val(id(ation)?)?|dev") if len(parts) > 1 else ():
        if found := sorted(part for part in parts if re.fullmatch(names, part.lower())):
            return found
    return []


def _late(rows: Sequence[Row], fraction: float) -> np.ndarray:
    ranks, counts = _take_ranks(rows, "person")
    return ranks >= np.maximum(1, counts - np.maximum(1, np.round(counts * fraction)))


def _takes(rows: Sequence[Row], group: str = "person") -> dict[tuple, set[str]]:
    takes = defaultdict(set)
    for row in rows:
        takes[row.get(group), row["label"]].add(row["take"])
    return takes


def _take_ranks(rows: Sequence[Row], group: str) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's place among its group's takes of that gesture, and how many those are."""
    for take in set(column(rows, "take").tolist()):
        if not _ORDERED.fullmatch(take):
            raise InputError(f"take {take!r} has no clear order: use numbers, or dates year first")
    ordered = {key: sorted(takes, key=natural) for key, takes in _takes(rows, group).items()}
    lists = [ordered[row.get(group), row["label"]] for row in rows]
    ranks = [takes.index(row["take"]) for row, takes in zip(rows, lists, strict=True)]
    return np.array(ranks), np.array([len(takes) for takes in lists])


def _subset(
    train: np.ndarray, labels: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """`size` random samples, with the gestures taking turns."""
    if size > len(train):
        raise InputError(f"split.train_size={size}: a fold has only {len(train)} to train on")
    train, turn = rng.permutation(train), np.zeros(len(train), int)
    for label in set(labels[train]):
        turn[labels[train] == label] = np.arange(np.sum(labels[train] == label))
    return np.sort(train[np.argsort(turn, kind="stable")[:size]])


def column(rows: Sequence[Row], name: str) -> np.ndarray:
    lacking = [row["file"] for row in rows if not row.get(name)]
    if len(lacking) == len(rows):
        raise InputError(f"the split needs a column {name!r}; the index has {', '.join(rows[0])}")
    if lacking:
        raise InputError(
            f"the split needs one {name} for each recording, but {lacking[0]} has none"
        )
    return np.array([row[name] for row in rows])
