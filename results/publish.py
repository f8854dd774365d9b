"""The stages of results/dvc.yaml: each study's table, its figure, and then the docs' tables."""

import os
import re
import sys
from pathlib import Path

import pandas as pd

from gesturelab.core.errors import InputError
from gesturelab.core.files import write_bytes, write_csv, write_json, write_text
from gesturelab.core.project import find_root
from gesturelab.evaluation.study import read_study
from gesturelab.report.figures import figure_of
from gesturelab.report.panels import panels_of, seeds_sentence
from gesturelab.report.studies import StudyResults, published
from gesturelab.report.tables import Table
from gesturelab.tracking.findings import findings
from gesturelab.tracking.points import DECIMALS
from gesturelab.tracking.published import day_of, row_of
from gesturelab.tracking.store import project_store
from gesturelab.workflow.sweep import sweep

# Times differ at every run, and the last fold's accuracy says little: they stay in MLflow.
_UNPUBLISHED = ["run_id", "metrics.fit_s_per_fold", "metrics.ms_per_query", "metrics.fold_accuracy"]


def study(name: str) -> None:
    root, workers = find_root(), ["hydra/launcher=joblib", "hydra.launcher.batch_size=1"]
    result = sweep([f"study={name}", *workers], redo=bool(os.environ.get("GESTURELAB_REDO")))
    if result.failures:
        raise InputError(f"{result.failures[0].name}: {result.failures[0].cause}")
    store = project_store(root)
    runs = [store.client.get_run(outcome.run_id) for outcome in result.outcomes]
    rows = pd.DataFrame(row_of(run) | {"measured": day_of(run)} for run in runs)
    table = root / "results" / f"{name}.csv"
    write_json(table.with_suffix(".json"), findings(read_study(root, name), rows, store))
    rows = rows.drop(columns=_UNPUBLISHED).round(DECIMALS).astype(object).fillna("")
    write_csv(table, rows.to_dict("records"))


def figure(name: str) -> None:
    root = find_root()
    charts = _published(root, name).charts()
    image = figure_of(charts, most_columns=2 if len(charts) <= 4 else 3)
    write_bytes(root / "results" / f"{name}.png", image)


def tables() -> None:
    """Rewrite what stands between `<!-- study NAME -->` and `<!-- end -->` on the two pages."""
    root = find_root()
    marked = re.compile(r"<!-- study (\w+) -->.*?<!-- end -->", re.DOTALL)
    for page in (root / "docs" / "results.md", root / "results" / "README.md"):
        write_text(
            page, marked.sub(lambda found: _section(root, found[1]), page.read_text("utf-8"))
        )


def _published(root: Path, name: str) -> StudyResults:
    if results := published(root, name):
        return results
    raise InputError(f"results/{name}.csv is missing: run `make results`")


def _section(root: Path, name: str) -> str:
    results = _published(root, name)
    title = results.study.title
    caption = results.caption()
    if results.study.plot != "events":  # each page explains intervals and controls once
        caption = seeds_sentence(panels_of(results.study, results.rows))
    parts = [
        f"<!-- study {name} -->\n### {title}",
        f"`study={name}`, [{len(results.rows)} runs](../results/{name}.csv). {caption}",
        f"![{title}](../results/{name}.png)",
    ]
    scores_are_the_result = results.study.plot in ("table", "events")
    tables = [
        table for table in results.tables() if table.name != "scores" or scores_are_the_result
    ]
    parts += map(_markdown, tables)
    if results.study.against:
        parts.append(tables[-1].caption)
    return "\n\n".join(parts) + "\n<!-- end -->"


def _markdown(table: Table) -> str:
    header, *rows = ([re.sub(r"([|<])", r"\\\1", cell) for cell in row] for row in table.cells)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


if __name__ == "__main__":
    stage, *arguments = sys.argv[1:]
    {"study": study, "figure": figure, "tables": tables}[stage](*arguments)
