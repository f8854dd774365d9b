"""The train × test matrix of a column: each of its values trains alone, and each is tested."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.data.index import natural
from gesturelab.evaluation.clusters import embedding
from gesturelab.evaluation.folds import FoldResult, cross_validate
from gesturelab.evaluation.metrics import direction
from gesturelab.evaluation.splits import Split, make_folds
from gesturelab.evaluation.splitters import Fold, column
from gesturelab.features.extraction import Extracted
from gesturelab.features.survey import Survey
from gesturelab.model.recipe import Recipe

MOST_VALUES = 30


def check_pairs(rows: list[dict[str, str]], split: Split) -> None:
    if (count := len(set(column(rows, split.columns[0])))) > MOST_VALUES:
        raise InputError(
            f"split.pairs: {count} values are past the limit of {MOST_VALUES}. "
            "Keep some with dataset.where"
        )


def pairs_matrix(recipe: Recipe, extracted: Extracted, split: Split) -> dict[str, Any]:
    """Score each pair. `cells` has a row for each training value, and None where nothing can be."""
    survey, places = extracted.survey, embedding(extracted)
    values = column(survey.rows, split.columns[0])
    names = sorted(set(values.tolist()), key=natural)
    cells = []
    for name in names:
        folds = _folds(survey, split, values == name, recipe.seed, places)
        hits = _hits(survey, cross_validate(recipe, extracted, folds)) if folds else {}
        by_value = [[hit for i, hit in hits.items() if values[i] == tested] for tested in names]
        cells.append([direction(np.array(some)) if some else None for some in by_value])
    return {"column": split.columns[0], "values": names, "cells": cells}


def _folds(
    survey: Survey, split: Split, is_own: np.ndarray, seed: int, places: np.ndarray
) -> list[Fold]:
    """Make the default split within one value. Its models test the other values too.

    So a row of the matrix compares like with like. Where people are held out, a person's
    recordings are tested by the fold that holds that person out, in every cell.
    """
    own, families = np.flatnonzero(is_own), survey.families
    rows, background = [survey.rows[i] for i in own], survey.dataset.background
    default = {"by": "auto", "held_out": "each", "train": None, "test": None, "shots": 0}
    within = split.model_copy(update=default).resolved(rows)
    try:
        inner = make_folds(rows, within, seed, families[own], places[own], background)
    except InputError:  # it holds too little to train on
        return []
    people = [row.get("person") for row in survey.rows]
    trained = [{people[i] for i in own[fold.train]} for fold in inner]
    tests = [own[fold.test].tolist() for fold in inner]
    others = np.flatnonzero(~is_own & ~np.isin(families, families[own]))
    for turn, i in enumerate(others.tolist()):
        strangers = [number for number, known in enumerate(trained) if people[i] not in known]
        choices = strangers or range(len(inner))
        tests[choices[turn % len(choices)]].append(i)
    pairs = zip(inner, tests, strict=True)
    return [Fold(fold.name, own[fold.train], np.array(test)) for fold, test in pairs]


def _hits(survey: Survey, results: Iterator[FoldResult]) -> dict[int, bool]:
    return {
        i: answer.label == survey.labels[i]
        for result in results
        for i, answer in zip(result.fold.test.tolist(), result.answers, strict=True)
    }
