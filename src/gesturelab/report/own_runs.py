"""Any tracked runs as the results of a study, so that they are exported in the same way."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from os.path import abspath, commonpath, relpath

import pandas as pd
from mlflow.entities import Run

from gesturelab.core.errors import InputError
from gesturelab.core.files import read_json
from gesturelab.evaluation.study import Study
from gesturelab.report.model_table import model_table
from gesturelab.report.outputs import pairs_cells
from gesturelab.report.studies import StudyResults
from gesturelab.report.tables import Table
from gesturelab.tracking.findings import with_predictions
from gesturelab.tracking.points import CONDITION, SPLIT_KEYS, differing_keys, with_points
from gesturelab.tracking.published import row_of
from gesturelab.tracking.runs import damage_of
from gesturelab.tracking.store import Store

_STUDY = Study(
    title="Gesture recognition", grids=[""], x=["split"], series="model", labels={"split": "Split"}
)
# The keys that a column's title already tells, or that change no accuracy.
_NO_CONDITIONS = {"dataset", "dataset.path", "split.pairs", *SPLIT_KEYS} - {"split.held_out"}
_NO_SETTINGS = ("model", "seed", "refit")


def results_of(runs: Sequence[Run], name: str, store: Store) -> StudyResults:
    """Of runs with the same settings and seed, the last counts."""
    if scored := [run for run in runs if "control_onset" not in run.data.metrics]:
        raise InputError(f"“{scored[0].info.run_name}” is no finished run with controls")
    if published := [run for run in runs if run.data.tags.get("origin") == "published"]:
        raise InputError(f"“{published[0].info.run_name}” is published: export its study by name")
    damages = [damage_of(store, run) for run in runs]
    if all(damages):
        raise InputError(str(damages[0]))
    runs = [run for run, damage in zip(runs, damages, strict=True) if not damage]
    every = _with_distinct_names(pd.DataFrame(map(row_of, runs)))
    every["tags.point"] = _points(every)
    every["params.split"] = _splits_with_conditions(every)
    same = ["params.dataset", "params.split", "params.model", "params.seed", "tags.point"]
    rows = every.drop_duplicates(same, keep="last")
    notes = [*filter(None, damages), *_notes(rows, repeated=len(every) - len(rows))]
    tables = [model_table(with_predictions(rows, store)), *_pairs_tables(rows, store)]
    found: dict[str, list] = {"claims": [], "winners": []}
    return StudyResults(name, _STUDY, rows, found, tuple(notes), tuple(tables))


def _with_distinct_names(rows: pd.DataFrame) -> pd.DataFrame:
    """Folders of one name are told apart by the rest of their paths."""
    if "params.dataset.path" not in rows:
        return rows
    names = rows["params.dataset"].copy()
    for _, paths in rows.groupby("params.dataset")["params.dataset.path"]:
        if len(distinct := paths.dropna().map(abspath)) and distinct.nunique() > 1:
            shared = commonpath(distinct.tolist())
            names.update(distinct.map(partial(relpath, start=shared)))
    return rows.assign(**{"params.dataset": names})


def _points(rows: pd.DataFrame) -> pd.Series:
    """Each run's settings in which another run of its model and data set differs."""
    points = pd.Series("", rows.index)
    for _, alike in rows.groupby(["params.dataset", "params.model"]):
        parameters = _parameters(alike)
        keys = differing_keys([*parameters.values()])
        keys = [key for key in keys if key not in _NO_SETTINGS and not CONDITION.match(key)]
        for i, own in parameters.items():
            points[i] = " ".join(f"{key}={own[key]}" for key in keys if key in own)
    return points


def _splits_with_conditions(rows: pd.DataFrame) -> pd.Series:
    """Name each split with what else differs in its task, so that no two tasks share a column."""
    titles = rows["params.split"].copy()
    for _, alike in rows.groupby(["params.dataset", "params.split"]):
        parameters = _parameters(alike)
        keys = differing_keys([*parameters.values()])
        keys = [key for key in keys if CONDITION.match(key) and key not in _NO_CONDITIONS]
        for i, own in parameters.items():
            conditions = [f"{key}={own[key]}" for key in keys if own.get(key, "None") != "None"]
            titles[i] = ", ".join([titles[i], *conditions])
    return titles


def _parameters(rows: pd.DataFrame) -> dict[Hashable, dict[str, str]]:
    table = rows.filter(regex=r"^params\.").rename(columns=lambda name: name.partition(".")[2])
    return {i: run.dropna().to_dict() for i, run in table.iterrows()}


def _notes(rows: pd.DataFrame, repeated: int) -> Iterator[str]:
    if repeated:
        yield f"{repeated} runs are left out, since later ones have the same settings and seed."
    real = rows[rows["tags.simulated"] != "true"]
    for name, digests in real.groupby("params.dataset")["tags.data_digest"]:
        if digests.nunique() > 1:
            yield f"The runs on {name} did not all have the same recordings."


def _pairs_tables(rows: pd.DataFrame, store: Store) -> Iterator[Table]:
    """One for each model and setting, with the mean over its seeds."""
    rows = rows[rows.get("params.split.pairs", pd.Series("", rows.index)) == "True"]
    groups = rows.groupby(["params.dataset", "params.model", "params.split", "tags.point"])
    for number, (_, runs) in enumerate(groups, 1):
        uris = (f"runs:/{run_id}/metrics.json" for run_id in runs["run_id"])
        matrices = [store.read(uri, read_json)["pairs"] for uri in uris]
        pairs = matrices[0] | {"cells": _mean_cells([one["cells"] for one in matrices])}
        records = [
            {"train": train, "test": test, **cell}
            for train, cells in zip(pairs["values"], pairs["cells"], strict=True)
            for test, cell in zip(pairs["values"], cells, strict=True)
            if cell
        ]
        name = "pairs" if len(groups) == 1 else f"pairs-{number}"
        yield Table(name, _pairs_caption(runs, pairs["column"]), pairs_cells(pairs), records)


def _pairs_caption(runs: pd.DataFrame, column: str) -> str:
    first = with_points(runs).iloc[0]
    model = f"{first['params.model']} {first['setting']}".strip()
    seeds = f", as the mean over {len(runs)} seeds" if len(runs) > 1 else ""
    return (
        f"The model {model} on {first['data']}, trained on one {column} and tested on each{seeds}. "
        "Brackets are 95% intervals over recordings. Each row comes from the default split within "
        f"its {column}, so people are held out in every cell if it has several."
    )


def _mean_cells(matrices: Sequence[list[list[dict | None]]]) -> list[list[dict | None]]:
    def mean(cells: Sequence[dict | None]) -> dict | None:
        return pd.DataFrame(cells).mean().to_dict() if all(cells) else None

    return [list(map(mean, zip(*rows, strict=True))) for rows in zip(*matrices, strict=True)]
