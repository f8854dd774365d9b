"""The `split` section of the config, and the folds that it asks for."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, field_validator

from gesturelab.core.errors import InputError
from gesturelab.core.settings import Section
from gesturelab.data.columns import Row, comparable, default_group
from gesturelab.data.index import is_condition, spelling_in
from gesturelab.evaluation.splitters import (
    ClusterSplitter,
    CrossGroupSplitter,
    Fold,
    HeldOut,
    IndexSplitter,
    LateTakesSplitter,
    RandomSplitter,
    column,
    distinct_groups,
    tested_parts,
)

Values = Annotated[list[str], Field(min_length=1)]


class Split(Section):
    by: str | list[str] = Field(min_length=1)
    held_out: HeldOut
    folds: int = Field(ge=2, le=100)
    test_fraction: float = Field(gt=0, lt=1)
    shots: int = Field(ge=0)
    train_size: int | None = Field(ge=2)
    max_folds: int | None = Field(ge=1)
    unknown: float = Field(ge=0, lt=1)
    train: Values | None = None
    test: Values | None = None
    gestures: Values | None = None
    pairs: bool = False
    allow_twins: bool = False
    people: float = Field(default=1, gt=0, le=1)
    takes: float = Field(default=1, gt=0, le=1)

    @field_validator("train", "test", "gestures", mode="before")
    @classmethod
    def _as_texts(cls, values: Any) -> list[str] | None:
        if values is None:
            return None
        return [str(value) for value in (values if isinstance(values, list) else [values])]

    @property
    def names_values(self) -> bool:
        """Say whether it is one fold, of the values that `train` or `test` names."""
        return bool(self.train or self.test)

    @property
    def hides_gestures(self) -> bool:
        """Say whether some of the gestures are kept out of training."""
        return bool(self.unknown or self.gestures)

    @property
    def columns(self) -> list[str]:
        """Return the columns whose values are held out."""
        if isinstance(self.by, list):
            return self.by
        return [] if self.by in ("random", "time", "clusters") else [self.by]

    @property
    def title(self) -> str:
        title = " and ".join(self.columns) or str(self.by)
        if self.names_values:
            train, test = (" ".join(some or ["others"]) for some in (self.train, self.test))
            title += f" ({train} to {test})"
        elif self.held_out in ("last", "even"):
            title += f" ({self.held_out})"
        return title + (f" + {self.shots} shots" if self.shots else "")

    def uses(self, name: str) -> bool:
        """Say whether one of the section's keys changes anything in this split."""
        is_in_folds = self.by in ("auto", "random", "clusters") or self.held_out == "folds"
        used = {
            "held_out": bool(self.columns) and not self.names_values,
            "folds": is_in_folds,
            "test_fraction": self.by == "time",
        }
        return used.get(name, True)

    def resolved(self, rows: Sequence[Row]) -> Self:
        """Replace `auto` with the strictest split that the index allows."""
        if self.by != "auto":
            return self
        if self.names_values:
            return self.model_copy(update={"by": self._column_of_values(rows)})
        group = default_group(rows)
        if group != "person" and tested_parts(list({row.get("part", "") for row in rows})):
            return self.model_copy(update={"by": "part"})
        if group:  # a fit for each of 40 people would take hours
            has_many = len({row.get(group) for row in rows}) > self.folds
            held_out = "folds" if has_many and self.held_out == "each" else self.held_out
            return self.model_copy(update={"by": group, "held_out": held_out})
        return self.model_copy(update={"by": "clusters"})

    def _column_of_values(self, rows: Sequence[Row]) -> str:
        named = [*(self.train or ()), *(self.test or ())]
        wanted = {comparable("", value) for value in named}
        holding = [
            name
            for name in rows[0]
            if (name == "person" or is_condition(name))
            and wanted <= {comparable("", row[name]) for row in rows}
        ]
        if len(holding) != 1:
            found = f"{' and '.join(holding)} both hold" if holding else "no column holds"
            raise InputError(
                f"split.train and split.test: {found} {', '.join(named)}. "
                "Name the column, as in split.by=room"
            )
        return holding[0]

    def _sides(self, rows: Sequence[Row]) -> tuple[list[str], list[str]]:
        """Return the values that train and those that test, in the index's own spelling."""
        (name,) = self.columns
        train = {spelling_in(rows, name, value, "split.train") for value in self.train or ()}
        test = {spelling_in(rows, name, value, "split.test") for value in self.test or ()}
        others = {row[name] for row in rows} - train - test
        if train & test:
            raise InputError(
                f"split.train and split.test both name {min(train & test)}: keep it in one"
            )
        if not (others or (train and test)):
            raise InputError(f"split.train and split.test must leave a {name} for each side")
        return sorted(train or others), sorted(test or others)

    def check(self, rows: Sequence[Row]) -> None:
        """Name a fault that shows in the index, before any file is read."""
        if self.shots and not self.columns:
            raise InputError(
                f"split.shots={self.shots} needs a held-out group, not split={self.by}. "
                "Give split=person, or split.by=COLUMN"
            )
        if self.pairs and self.hides_gestures:
            raise InputError("split.pairs cannot be combined with split.unknown or split.gestures")
        if (self.names_values or self.pairs) and len(self.columns) != 1:
            raise InputError(
                "split.train, split.test and split.pairs need one column, as in split.by=room"
            )
        if self.people < 1:
            column(rows, "person")
        for name in self.columns:
            distinct_groups(name, column(rows, name))
        if self.names_values:
            self._sides(rows)
        if self.by == "time":
            column(rows, "take")

    def splitter(
        self,
        rows: Sequence[Row],
        families: np.ndarray | None,
        seed: int,
        embedding: np.ndarray | None,
    ) -> IndexSplitter:
        if self.by == "time":
            return LateTakesSplitter(rows, families, fraction=self.test_fraction)
        if self.columns:
            train, test = self._sides(rows) if self.names_values else (None, None)
            return CrossGroupSplitter(
                rows,
                families,
                by=self.by,
                held_out=self.held_out,
                folds=self.folds,
                shots=self.shots,
                train=train,
                test=test,
            )
        at_random = RandomSplitter(rows, families, folds=self.folds, seed=seed)
        holds_streams = (at_random.labels != at_random.labels[at_random.families]).any()
        if embedding is None or holds_streams:  # a stream of several gestures is in no one cluster
            return at_random
        return ClusterSplitter(rows, families, embedding, self.folds)


def check_gestures(gestures: Collection[str]) -> None:
    if len(gestures) < 2:
        raise InputError(
            "a data set needs recordings of at least two gestures, "
            f"but this has {f'only {min(gestures)}' if gestures else 'none'}"
        )


def make_folds(
    rows: Sequence[Row],
    split: Split,
    seed: int,
    families: np.ndarray | None = None,
    embedding: np.ndarray | None = None,
    background: str | None = None,
) -> list[Fold]:
    """Return the splitter's folds, with as little to train on as `split` asks.

    Args:
        embedding: of the rows, for `split=clusters`.
        background: the label that is no gesture.
    """
    splitter = split.splitter(rows, families, seed, embedding)
    labels, gestures = splitter.labels, sorted(set(splitter.labels) - {background})
    check_gestures(gestures)
    takes = len(set(splitter.families))
    hint = f" (the {len(rows)} recordings are copies of {takes} takes)" if takes < len(rows) else ""
    rng, folds = np.random.default_rng(seed), []
    for fold in splitter.named_folds():
        train = fold.train
        if split.unknown:
            count = max(1, round(split.unknown * len(gestures)))
            train = train[~np.isin(labels[train], rng.permutation(gestures)[:count])]
        if split.gestures:
            learnt = [spelling_in(rows, "label", name, "split.gestures") for name in split.gestures]
            train = train[np.isin(labels[train], [*learnt, background or ""])]
        if split.people < 1 or split.takes < 1:
            others = np.setdiff1d(train, fold.shots)
            train = np.union1d(_fewer(others, rows, split, rng), np.setdiff1d(train, others))
        if split.train_size:
            train = _subset(train, labels, split.train_size, rng)
        if len(set(labels[train]) - {background}) < 2:
            raise InputError(
                f"split={split.title}: fold {fold.name} "
                f"has fewer than two gestures to train on{hint}"
            )
        folds.append(fold._replace(train=train, shots=np.intersect1d(fold.shots, train)))
    if not folds:
        raise InputError(f"split={split.title} leaves nothing to test: more takes are needed{hint}")
    return folds[: split.max_folds]


def _fewer(
    train: np.ndarray, rows: Sequence[Row], split: Split, rng: np.random.Generator
) -> np.ndarray:
    """Draw a random share of the people, and of each one's takes of each gesture."""

    def share_of(items: Sequence, share: float) -> list:
        return rng.permutation(items)[: max(1, round(share * len(items)))].tolist()

    takes = defaultdict(list)
    for i in train.tolist():
        takes[rows[i].get("person", ""), rows[i]["label"]].append(i)
    people = share_of(sorted({person for person, _ in takes}), split.people)
    kept = [share_of(some, split.takes) for (person, _), some in takes.items() if person in people]
    return np.concatenate(kept)


def _subset(
    train: np.ndarray, labels: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw `size` random samples, with the gestures taking turns."""
    if size > len(train):
        raise InputError(f"split.train_size={size}: a fold has only {len(train)} to train on")
    train, turn = rng.permutation(train), np.zeros(len(train), int)
    for label in set(labels[train]):
        turn[labels[train] == label] = np.arange(np.sum(labels[train] == label))
    return np.sort(train[np.argsort(turn, kind="stable")[:size]])
