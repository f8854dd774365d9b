"""The train × test matrix of a column: each of its values trains alone, and each is tested."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.data.examples import Examples
from gesturelab.data.index import natural
from gesturelab.evaluation.folds import FoldResult, cross_validate
from gesturelab.evaluation.metrics import direction
from gesturelab.evaluation.splits import Split, make_folds
from gesturelab.evaluation.splitters import Fold, column
from gesturelab.recognition.recipe import Recipe

MOST_VALUES = 30


def check_pairs(rows: list[dict[str, str]], split: Split) -> None:
    if (count := len(set(column(rows, split.columns[0])))) > MOST_VALUES:
        raise InputError(f"split.pairs: {count} values are past the limit of {MOST_VALUES}")


def pairs_matrix(
    recipe: Recipe, examples: Examples, split: Split, embedding: np.ndarray
) -> dict[str, Any]:
    """`cells` has a row for each training value. A cell that cannot be scored is None.

    Args:
        embedding: of the examples, for a value that holds no people or sessions to hold out.
    """
    values = column(examples.rows, split.columns[0])
    names = sorted(set(values.tolist()), key=natural)
    cells = []
    for name in names:
        folds = list(_folds(examples, split, name, recipe.seed, embedding))
        hits = _hits(examples, cross_validate(recipe, examples, folds)) if folds else {}
        by_value = [[hit for i, hit in hits.items() if values[i] == one] for one in names]
        cells.append([direction(np.array(some)) if some else None for some in by_value])
    return {"column": split.columns[0], "values": names, "cells": cells}


def _folds(
    examples: Examples, split: Split, value: str, seed: int, embedding: np.ndarray
) -> Iterator[Fold]:
    """One that tests all the other values, and the default split within this value."""
    families, background = examples.families, examples.dataset.background
    across = split.model_copy(update={"train": [value], "test": None})
    with suppress(InputError):  # it holds too little to train on
        yield from make_folds(examples.rows, across, seed, families, None, background)

    own = np.flatnonzero(column(examples.rows, split.columns[0]) == value)
    rows = [examples.rows[i] for i in own]
    default = {"by": "auto", "held_out": "each", "train": None, "test": None, "shots": 0}
    within = split.model_copy(update=default).resolved(rows)
    with suppress(InputError):
        for fold in make_folds(rows, within, seed, families[own], embedding[own], background):
            yield Fold(fold.name, own[fold.train], own[fold.test])


def _hits(examples: Examples, results: Iterator[FoldResult]) -> dict[int, bool]:
    return {
        i: answer.label == examples.labels[i]
        for result in results
        for i, answer in zip(result.fold.test.tolist(), result.answers, strict=True)
    }
