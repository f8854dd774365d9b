"""Which recordings train and which test, as scikit-learn cross-validators over an index.

Whatever a splitter tests, no copy or other view of it trains, and no range that overlaps it.
"""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.model_selection import BaseCrossValidator, StratifiedGroupKFold, StratifiedKFold

from gesturelab.core.errors import InputError
from gesturelab.data.columns import Row, default_group, part_of
from gesturelab.data.index import name_of, natural, range_of
from gesturelab.evaluation.clusters import cluster_folds
from gesturelab.features.copies import equal_pairs, families_of

ORDERED_TAKE = re.compile(r"\D*\d+([.,]0+)?\D*|\d{4}\D?\d\d\D?\d\d.*")  # a number, or a date
HeldOut = Literal["each", "last", "even", "folds"]
_NONE = np.empty(0, int)


class Fold(NamedTuple):
    name: str
    train: np.ndarray
    test: np.ndarray
    shots: np.ndarray = _NONE  # those of `train` that come from the held-out group
    last_third: np.ndarray = _NONE  # those of `test` that were recorded longest after the shots


class IndexSplitter(BaseCrossValidator):
    """A gesture that has a single take is never tested. It trains, unless its group is held out.

    Args:
        rows: the index, with a row for each example.
        families: equal for examples that are copies of one take.
    """

    by: Sequence[str] = ()  # the columns whose values are held out

    def __init__(self, rows: Sequence[Row], families: np.ndarray | None = None) -> None:
        self.rows = rows
        links = [*equal_pairs([] if families is None else list(families))]
        if "view" not in self.by:
            links += equal_pairs(row.get("recording") or i for i, row in enumerate(rows))
        self.families = families_of(len(rows), links)
        self.labels = column(rows, "label")
        takes = Counter(label for label, _ in set(zip(self.labels, self.families, strict=True)))
        self.testable = np.array([takes[label] > 1 for label in self.labels])

    def _proposed(self) -> Iterator[Fold]:
        """Propose folds, in which the leaks have not been closed yet."""
        raise NotImplementedError

    def named_folds(self) -> Iterator[Fold]:
        for fold in self._proposed():
            test = fold.test[self.testable[fold.test]]
            if len(test):
                untested = _NONE if self.by else np.setdiff1d(fold.test, test)
                train = np.union1d(fold.train, untested)
                train = train[~self._related(test)[train]]
                shots, last_third = (
                    np.intersect1d(fold.shots, train),
                    np.intersect1d(fold.last_third, test),
                )
                yield Fold(fold.name, train, test, shots, last_third)

    def split(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Return the positions in X that train, and those that test.

        X has an item for each row of the index. If it has fewer, as inside another
        cross-validation, or another order, it must show which rows it holds: as their paths, as
        the rows themselves, or by a pandas index. A splitter that holds out one column also takes
        its values as `groups`, together with y.
        """
        return ((fold.train, fold.test) for fold in self._for(X, y, groups).named_folds())

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return sum(1 for _ in self.split(X, y, groups))

    def _for(self, X: Any, y: Any, groups: Any) -> "IndexSplitter":
        """Return this splitter over the rows that X stands for."""
        positions = None if X is None else _positions(X, self.rows)
        if positions is not None:
            rows, families = [self.rows[i] for i in positions], self.families[positions]
        elif X is None or self._is_in_order(len(X), y, groups):
            return self
        elif len(self.by) == 1 and y is not None and groups is not None:
            pairs = zip(y, groups, strict=True)
            rows = [{"label": str(label), self.by[0]: str(group)} for label, group in pairs]
            families = None
        else:
            raise InputError(
                f"X has {len(X)} items, which are not the index's {len(self.rows)} rows in their "
                "order. Give X as their paths, or as a pandas frame that is indexed by the rows' "
                "numbers"
            )
        part = copy(self)
        IndexSplitter.__init__(part, rows, families)
        return part

    def _is_in_order(self, count: int, y: Any, groups: Any) -> bool:
        """Say whether y and `groups` agree with the index. They may rename or merge values."""
        if count != len(self.rows):
            return False
        if y is not None and not _is_nested(y, self.labels):
            return False
        if groups is None or len(self.by) != 1:
            return True
        return _is_nested(groups, column(self.rows, self.by[0]))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self.rows)} rows)"

    def _related(self, test: np.ndarray) -> np.ndarray:
        """Mark the examples that share a family, or a stretch of a file, with a tested one."""
        sources = [(row.get("file", i), row.get("bundle_item")) for i, row in enumerate(self.rows)]
        ranges = [range_of(row) or (0, np.inf) for row in self.rows]
        tested = defaultdict(list)
        for i in test.tolist():
            tested[sources[i]].append(ranges[i])
        overlaps = [
            any(start < other[1] and other[0] < end for other in tested.get(source, ()))
            for source, (start, end) in zip(sources, ranges, strict=True)
        ]
        return np.isin(self.families, self.families[test]) | overlaps

    def _take_order(self, groups: np.ndarray) -> Iterator[tuple[list[int], list[list[str | int]]]]:
        """List the examples and takes of each group and gesture. A copy has its original's take."""
        takes = column(self.rows, "take")
        if unclear := [take for take in takes.tolist() if not ORDERED_TAKE.fullmatch(take)]:
            raise InputError(
                f"take {unclear[0]!r} has no clear order: use numbers, or dates year first"
            )
        members = defaultdict(list)
        earliest: dict[int, list[str | int]] = {}
        for i in sorted(range(len(takes)), key=lambda i: natural(takes[i])):
            members[groups[i], self.labels[i]].append(i)
            earliest.setdefault(self.families[i], natural(takes[i]))
        for examples in members.values():
            yield examples, [earliest[self.families[i]] for i in examples]


class RandomSplitter(IndexSplitter):
    """Stratified folds.

    Example:
        >>> cross_val_score(classifier, features, labels, cv=RandomSplitter(dataset.rows, folds=5))
    """

    def __init__(
        self,
        rows: Sequence[Row],
        families: np.ndarray | None = None,
        *,
        folds: int = 5,
        seed: int = 0,
    ) -> None:
        super().__init__(rows, families)
        self.folds, self.seed = folds, seed

    def _proposed(self) -> Iterator[Fold]:
        candidates = np.flatnonzero(self.testable)
        if len(candidates) == 0:
            return
        labels, families = self.labels[candidates], self.families[candidates]
        count = min(self.folds, max(Counter(labels).values()), len(set(families)))
        kind = StratifiedKFold if len(set(families)) == len(families) else StratifiedGroupKFold
        with warnings.catch_warnings(action="ignore"):  # of gestures with fewer takes than folds
            parts = list(
                kind(count, shuffle=True, random_state=self.seed).split(labels, labels, families)
            )
        for number, (_, part) in enumerate(parts, 1):
            test = candidates[part]
            yield Fold(str(number), np.setdiff1d(np.arange(len(self.rows)), test), test)


class ClusterSplitter(IndexSplitter):
    """Keeps each gesture's similar recordings together. `embedding` has a row for each."""

    def __init__(
        self, rows: Sequence[Row], families: np.ndarray | None, embedding: np.ndarray, folds: int
    ) -> None:
        super().__init__(rows, families)
        self.embedding, self.folds = embedding, folds

    def _proposed(self) -> Iterator[Fold]:
        firsts, members = np.unique(self.families, return_inverse=True)
        sums = np.zeros((len(firsts), self.embedding.shape[1]), np.float32)
        np.add.at(sums, members, self.embedding)
        folds = cluster_folds(sums, self.labels[firsts], self.folds)[members]
        for number, fold in enumerate(np.unique(folds), 1):
            yield Fold(str(number), np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))


class LateTakesSplitter(IndexSplitter):
    """One fold, which tests the last `fraction` of each person's takes of each gesture."""

    def __init__(
        self, rows: Sequence[Row], families: np.ndarray | None = None, *, fraction: float = 0.3
    ) -> None:
        super().__init__(rows, families)
        self.fraction = fraction

    def _proposed(self) -> Iterator[Fold]:
        late = np.zeros(len(self.rows), bool)
        for examples, takes in self._take_order(
            np.array([row.get("person", "") for row in self.rows])
        ):
            distinct = sorted({tuple(take) for take in takes})
            early = max(1, len(distinct) - max(1, round(len(distinct) * self.fraction)))
            late[examples] = [tuple(take) > distinct[early - 1] for take in takes]
        yield Fold("late takes", np.flatnonzero(~late), np.flatnonzero(late))


class CrossGroupSplitter(IndexSplitter):
    """Holds out the values of a column, such as each person in turn.

    Args:
        by: the column. With several, a fold tests one value of each, and trains on what shares
            none of them: a new person in a new room.
        held_out: "each" value in turn, the "last", the "even" ones, or all in `folds` turns.
        shots: so many early takes of each gesture of the held-out group train as well.
        train, test: with one column, the values of a single fold. `test` replaces `held_out`,
            and `train` is by default all the others.

    Example:
        >>> cross_val_score(classifier, features, labels, cv=CrossGroupSplitter(dataset.rows))
    """

    def __init__(
        self,
        rows: Sequence[Row],
        families: np.ndarray | None = None,
        *,
        by: str | Sequence[str] = "person",
        held_out: HeldOut = "each",
        folds: int = 5,
        shots: int = 0,
        train: Sequence[str] | None = None,
        test: Sequence[str] | None = None,
    ) -> None:
        self.by = [by] if isinstance(by, str) else list(by)
        super().__init__(rows, families)
        self.held_out, self.folds, self.shots = held_out, folds, shots
        self.train, self.test = train, test

    def _proposed(self) -> Iterator[Fold]:
        columns = [column(self.rows, name) for name in self.by]
        early, late = self._early_and_late(columns)
        turns = [self._turns(name, values) for name, values in zip(self.by, columns, strict=True)]
        for turn in product(*turns):
            inside = np.array(
                [np.isin(values, some) for values, some in zip(columns, turn, strict=True)]
            )
            held_out, others = inside.all(axis=0), ~inside.any(axis=0)
            if self.train:
                others &= np.isin(columns[0], self.train)
            name = ", ".join(" ".join(some) for some in turn)
            parts = (
                others | held_out & early,
                held_out & ~early,
                held_out & early,
                held_out & late,
            )
            yield Fold(name, *map(np.flatnonzero, parts))

    def _turns(self, name: str, values: np.ndarray) -> list[list[str]]:
        groups = distinct_groups(name, values)
        if self.test:
            return [list(self.test)]
        if name == "part" and (given := tested_parts(groups)):
            return [given]
        return {
            "each": [[group] for group in groups],
            "last": [groups[-1:]],
            "even": [groups[1::2]],
            "folds": [groups[turn :: self.folds] for turn in range(min(self.folds, len(groups)))],
        }[self.held_out]

    def _early_and_late(self, columns: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Return the shots and the last third of the takes. Sessions may repeat take numbers."""
        early, late = np.zeros((2, len(self.rows)), bool)
        groups = np.array(["/".join(values) for values in zip(*columns, strict=True)])
        for examples, takes in self._take_order(groups) if self.shots else ():
            rows = [self.rows[i] for i in examples]
            session = default_group(rows) or ""
            order = sorted(
                range(len(rows)), key=lambda i: (natural(rows[i].get(session, "")), takes[i])
            )
            families = list(dict.fromkeys(self.families[examples][order].tolist()))
            early[examples] = np.isin(self.families[examples], families[: self.shots])
            late[examples] = np.isin(
                self.families[examples], families[len(families) - len(families) // 3 :]
            )
        return early, late


def _is_nested(first: Any, second: np.ndarray) -> bool:
    """Say whether one of two groupings only divides the other further."""
    names = [str(value) for value in np.asarray(first).tolist()]
    pairs = set(zip(names, second.tolist(), strict=True))
    return len(pairs) in (len(set(names)), len(set(second.tolist())))


def _positions(X: Any, rows: Sequence[Row]) -> list[int] | None:
    """Return the positions of the rows that X names, or None if it names none."""
    is_numbered = hasattr(X, "iloc") and X.index.dtype.kind in "iu"
    if is_numbered and X.index.tolist() != list(range(len(rows))):
        return X.index.tolist() if X.index.isin(range(len(rows))).all() else None
    items = X.tolist() if getattr(X, "ndim", None) == 1 else X
    if not isinstance(items, list | tuple):
        return None
    places = {name_of(row): i for i, row in enumerate(rows) if "file" in row}
    positions = []
    for item in items:
        if isinstance(item, str | Path):
            parts = Path(item).parts
            names = ["/".join(parts[start:]) for start in range(len(parts))]
        else:
            names = [name_of(item)] if isinstance(item, dict) and "file" in item else []
        if not (found := [places[name] for name in names if name in places]):
            return None
        positions.append(found[0])
    return positions


def tested_parts(parts: Sequence[str]) -> list[str]:
    """Return the parts to test on, for a set that comes already divided. The others train."""
    for wanted in ("test", "val"):
        if found := sorted(part for part in parts if part_of(part) == wanted):
            return found if len(found) < len(parts) else []
    return []


def distinct_groups(name: str, values: np.ndarray) -> list[str]:
    """Return a column's values in their natural order, and refuse a column with only one."""
    groups = sorted(set(values.tolist()), key=natural)
    if len(groups) < 2:
        raise InputError(
            f"split={name} needs two values of {name}, but there is only one: "
            "record another, or give split=clusters"
        )
    return groups


def column(rows: Sequence[Row], name: str) -> np.ndarray:
    lacking = [row for row in rows if not row.get(name)]
    if len(lacking) == len(rows):
        raise InputError(f"the split needs a column {name!r}; the index has {', '.join(rows[0])}")
    if lacking:
        raise InputError(
            f"the split needs one {name} for each recording, but {len(lacking)} have none, such as "
            f"{lacking[0].get('file')}: fill it in, or leave them out with dataset.where.{name}"
        )
    return np.array([row[name] for row in rows])
