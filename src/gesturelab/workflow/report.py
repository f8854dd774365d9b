"""One self-contained HTML page from the tracked runs."""

import base64
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from gesturelab.base.files import read_json, write_text
from gesturelab.sensors import get_sensor, sensor_names
from gesturelab.workflow.figures import study_figure
from gesturelab.workflow.findings import findings
from gesturelab.workflow.outputs import table_rows
from gesturelab.workflow.pages import render
from gesturelab.workflow.project import conf_files
from gesturelab.workflow.published import local_rows, published_rows
from gesturelab.workflow.steps import simulated_steps
from gesturelab.workflow.store import Store, project_store
from gesturelab.workflow.study import read_study
from gesturelab.workflow.tables import study_tables
from gesturelab.workflow.tracking import DEFAULT_EXPERIMENT

MAX_RUNS = 24  # the newest plain runs that are shown in full


def write_report(root: Path, path: Path) -> None:
    store = project_store(root)
    runs = list(_runs(store))
    studies = sorted(_studies(root, store), key=lambda study: study["name"] != "leaderboard")
    summary = table_rows([(run["name"], run["metrics"]) for run in runs])
    steps = {name: _embedded(simulated_steps(get_sensor(name))) for name in sensor_names()}
    page = render("report.html", summary=summary, runs=runs, studies=studies, steps=steps)
    write_text(path, page)


def _newest(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Of runs that were repeated, the last; in the order in which they ran."""
    return rows if rows.empty else rows.drop_duplicates(by).iloc[::-1]


def _runs(store: Store) -> Iterator[dict[str, Any]]:
    rows = _newest(local_rows(store, DEFAULT_EXPERIMENT), ["name", "params.split"])
    for row in rows.tail(MAX_RUNS).to_dict("records"):
        with tempfile.TemporaryDirectory() as scratch:
            file = store.download(f"runs:/{row['run_id']}/metrics.json", Path(scratch))
            name = f"{row['params.model']} {row['tags.point']}".strip()
            yield {"name": name, "metrics": read_json(file)}


def _studies(root: Path, store: Store) -> Iterator[dict[str, Any]]:
    """Each study as run here and, unless all of it was, as published in results/."""
    for name in conf_files(root, "study"):
        study, table = read_study(root, name), root / "results" / f"{name}.csv"
        rows = _newest(local_rows(store, name), ["name"])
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
