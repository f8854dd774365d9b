"""The stages of results/dvc.yaml: each study's table and figure, then the docs' tables."""

import os
import re
from pathlib import Path

import pandas as pd

from gesturelab.base.errors import InputError
from gesturelab.base.files import read_json, write_bytes, write_csv, write_json, write_text
from gesturelab.base.project import find_root
from gesturelab.evaluation.study import read_study
from gesturelab.reporting.figures import study_figure
from gesturelab.reporting.findings import findings
from gesturelab.reporting.tables import Table, study_tables
from gesturelab.tracking.published import published_rows, row_of
from gesturelab.tracking.store import project_store
from gesturelab.workflow.sweep import sweep

# Times differ at every run, and the last fold's accuracy says little: they stay in MLflow.
_UNPUBLISHED = ["run_id", "metrics.fit_s_per_fold", "metrics.ms_per_query", "metrics.fold_accuracy"]


def study(name: str) -> None:
    root, workers = find_root(), ["hydra/launcher=joblib", "hydra.launcher.batch_size=1"]
    result = sweep([f"study={name}", *workers], redo=bool(os.environ.get("GESTURELAB_REDO")))
    if result.failures:
        raise InputError(f"{result.failures[0].name}: {result.failures[0].cause}")
    run_ids = [outcome.run_id for outcome in result.outcomes]
    store, design = project_store(root), read_study(root, name)
    rows = pd.DataFrame(row_of(store.client.get_run(run_id)) for run_id in run_ids)
    table = root / "results" / f"{name}.csv"
    write_json(table.with_suffix(".json"), findings(design, rows, store))
    write_csv(
        table, rows.drop(columns=_UNPUBLISHED).round(4).astype(object).fillna("").to_dict("records")
    )
    write_bytes(table.with_suffix(".png"), study_figure(design, published_rows(table)))


def tables() -> None:
    """Rewrite what stands between `<!-- study NAME -->` and `<!-- end -->` in docs/results.md."""
    root = find_root()
    page = root / "docs" / "results.md"
    marked = re.compile(r"<!-- study (\w+) -->.*?<!-- end -->", re.DOTALL)
    write_text(page, marked.sub(lambda found: _section(root, found[1]), page.read_text("utf-8")))


def _section(root: Path, name: str) -> str:
    design, table = read_study(root, name), root / "results" / f"{name}.csv"
    rows = published_rows(table)
    found = study_tables(design.plot, rows, read_json(table.with_suffix(".json")))
    parts = [
        f"<!-- study {name} -->\n### {design.title}",
        f"`study={name}`: [{len(rows)} runs](../results/{name}.csv).",
        f"![{design.title}](../results/{name}.png)",
        *map(_markdown, found),
    ]
    return "\n\n".join(parts) + "\n<!-- end -->"


def _markdown(table: Table) -> str:
    header, *rows = ([re.sub(r"([|<])", r"\\\1", cell) for cell in row] for row in table)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
