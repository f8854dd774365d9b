"""One self-contained HTML page from the tracked runs."""

import base64
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.entities import Run

from gesturelab.base.files import read_json, write_text
from gesturelab.base.project import conf_files
from gesturelab.evaluation.study import read_study
from gesturelab.reporting.figures import study_figure
from gesturelab.reporting.findings import findings
from gesturelab.reporting.outputs import table_rows
from gesturelab.reporting.pages import render
from gesturelab.reporting.steps import simulated_steps
from gesturelab.reporting.tables import study_tables
from gesturelab.sensors import BUILT_IN, get_sensor
from gesturelab.tracking.published import FINISHED_HERE, published_rows, row_of
from gesturelab.tracking.store import DEFAULT_EXPERIMENT, Store, project_store

MAX_RUNS = 24  # the newest plain runs that are shown in full


def write_report(root: Path, path: Path) -> None:
    store = project_store(root)
    runs = list(_runs(store))
    studies = sorted(_studies(root, store), key=lambda study: study["name"] != "leaderboard")
    summary = table_rows([(run["name"], run["metrics"]) for run in runs])
    steps = {name: _embedded(simulated_steps(get_sensor(name))) for name in BUILT_IN}
    page = render("report.html", summary=summary, runs=runs, studies=studies, steps=steps)
    write_text(path, page)


def _runs(store: Store) -> Iterator[dict[str, Any]]:
    """In the order in which they ran; of those with the same data, settings and code, the last."""
    distinct: dict[str, Run] = {}
    for run in store.runs(DEFAULT_EXPERIMENT, FINISHED_HERE):
        distinct.setdefault(run.data.tags["key"], run)
    runs = list(distinct.values())[:MAX_RUNS][::-1]
    for run in runs:
        metrics = store.read(f"runs:/{run.info.run_id}/metrics.json", read_json)
        yield {"name": _name(run, runs), "metrics": metrics}


def _name(run: Run, runs: Sequence[Run]) -> str:
    """The model, and what tells the run from others of that data set, model and split."""
    own, shown = run.data.params, ("dataset", "model", "split")
    others = [one.data.params for one in runs if one is not run]
    others = [other for other in others if all(other[key] == own[key] for key in shown)]
    differing = [key for key in sorted(own) if any(other.get(key) != own[key] for other in others)]
    words = [own["model"], *(f"{key}={own[key]}" for key in differing)]
    if own in others:  # the recordings or the code have changed
        words.append(f"({datetime.fromtimestamp(run.info.start_time / 1000):%Y-%m-%d %H:%M:%S})")
    return " ".join(words)


def _last_sweeps(store: Store, study: str) -> pd.DataFrame:
    """For each data set, the runs of the study's last sweep: those of two may not be comparable."""
    runs = sorted(store.runs(study, FINISHED_HERE), key=lambda run: run.data.tags["sweep"])
    last = {run.data.params["dataset"]: run.data.tags["sweep"] for run in runs}
    runs = [run for run in runs if run.data.tags["sweep"] == last[run.data.params["dataset"]]]
    return pd.DataFrame(map(row_of, sorted(runs, key=lambda run: run.info.start_time)))


def _studies(root: Path, store: Store) -> Iterator[dict[str, Any]]:
    """Each study as run here and, unless all of it was, as published in results/."""
    for name in conf_files(root, "study"):
        study, table = read_study(root, name), root / "results" / f"{name}.csv"
        rows = _last_sweeps(store, name)
        parts = [] if rows.empty else [("run here", rows, findings(study, rows, store))]
        if table.exists():
            published = published_rows(table)
            if rows.empty or not published["name"].isin(rows["name"]).all():
                parts.append(("published", published, read_json(table.with_suffix(".json"))))
        for origin, rows, found in parts:
            yield {
                "name": name,
                "title": study.title,
                "origin": origin,
                "count": len(rows),
                "splits": ", ".join(rows["params.split"].unique()),
                "image": _embedded(study_figure(study, rows)),
                "tables": study_tables(study.plot, rows, found),
            }


def _embedded(image: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(image).decode()
