"""`gesturelab export`: figures, tables and methods, as files for a paper."""

import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import fill

from gesturelab.core.errors import InputError
from gesturelab.core.files import (
    digest_of,
    file_digest,
    read_json,
    write_bytes,
    write_csv,
    write_json,
    write_text,
)
from gesturelab.core.outputs import check_replaceable
from gesturelab.core.project import conf_files
from gesturelab.evaluation.study import read_study
from gesturelab.report.figures import figure_of
from gesturelab.report.latex import escaped, latex_figure, latex_table
from gesturelab.report.methods_text import methods_paragraph
from gesturelab.report.own_runs import results_of
from gesturelab.report.studies import StudyResults, published, run_here
from gesturelab.tracking.lookup import local_runs, runs_at
from gesturelab.tracking.store import Store, project_store

VECTOR_FORMATS = ("pdf", "svg")
_MANIFESTS = ("manifest.csv", "manifest.xlsx")
_FILES = "gesturelab_exported"  # the key under which a listing holds them


def results_to_export(
    sources: Sequence[str], name: str, root: Path, only_published: bool
) -> StudyResults:
    """Of the study that the one source names, or else of the runs that the sources name."""
    store, study = project_store(root), sources[0].removeprefix("study=")
    names_runs = study not in conf_files(root, "study") and (
        study.startswith("runs:/") or Path(study).exists()
    )
    if len(sources) > 1 or names_runs:
        runs = {run.info.run_id: run for one in sources for run in runs_at(one, root, store)}
        return results_of(list(runs.values()), name, store)
    read_study(root, study)  # a wrong name gets the list of studies
    results = (None if only_published else run_here(root, store, study)) or published(root, study)
    if results is None:
        raise InputError(
            f"{study} has no results here: run `gesturelab run -m study={study}` first"
        )
    return results


def export_study(results: StudyResults, folder: Path) -> list[Path]:
    """Replace all of the study's earlier export, unless a file was edited. Returns the files."""
    name = _file_name(results.name)
    if name != results.name:  # two such names must not share their files
        name += "-" + digest_of(results.name)[:6]
    listing = folder / f".{name}.json"  # each file's digest, by which we know it as ours
    old = _read_listing(listing)
    with TemporaryDirectory() as scratch:
        _write_figures(results, name, Path(scratch))
        _write_tables(results, name, Path(scratch))
        methods = escaped(methods_paragraph(results.rows))
        write_text(
            Path(scratch, f"{name}-methods.tex"),
            fill(methods, 100, break_long_words=False, break_on_hyphens=False) + "\n",
        )
        new = {file.name: file_digest(file) for file in sorted(Path(scratch).iterdir())}
        outdated = [file.name for file in folder.glob("*") if file.name in old.keys() - new.keys()]
        ours = {*old.values(), *new.values()}
        check_replaceable(*(folder / file for file in (*new, *outdated)), digests=ours)
        for file in new:
            write_bytes(folder / file, Path(scratch, file).read_bytes())
    for file in outdated:
        (folder / file).unlink()
    write_json(listing, {_FILES: new})
    return [folder / file for file in new]


def _read_listing(listing: Path) -> dict[str, str]:
    if not listing.exists():
        return {}
    try:
        return dict(read_json(listing)[_FILES])
    except (ValueError, TypeError, KeyError):
        raise InputError(f"{listing} is in the way: move it, or choose another --out") from None


def check_outside_data(folder: Path, root: Path, store: Store) -> None:
    """Its tables would be taken for recordings or a manifest, and change the data set."""
    runs = local_runs(store, None, "params.`dataset.path` != ''")
    named = {root / run.data.params["dataset.path"] for run in runs}
    known = {one.resolve() for one in (root / "data", root / "recordings", *named) if one.is_dir()}
    for place in (folder.resolve(), *folder.resolve().parents):
        if place in known or any((place / name).is_file() for name in _MANIFESTS):
            raise InputError(
                f"--out {folder}: {place} holds recordings; choose a folder outside it"
            )


def _write_figures(results: StudyResults, name: str, folder: Path) -> None:
    """The charts of the main metric as one figure and, if there are several, each by itself."""
    charts = results.charts()
    figures = {name: [chart for chart in charts if chart.metric == charts[0].metric]}
    if len(charts) > 1:
        for number, chart in enumerate(charts, 1):
            figures[f"{name}-{number}-" + _file_name(f"{chart.metric} {chart.title}")] = [chart]
    for stem, some in figures.items():
        for format in VECTOR_FORMATS:
            write_bytes(folder / f"{stem}.{format}", figure_of(some, format))
    caption = f"{results.study.title}. {results.caption()}"
    latex = latex_figure(f"{name}.pdf", caption, name, is_wide=len(figures[name]) > 1)
    write_text(folder / f"{name}-figure.tex", latex)


def _write_tables(results: StudyResults, name: str, folder: Path) -> None:
    for table in results.tables():
        stem = f"{name}-{table.name}"
        write_text(folder / f"{stem}.tex", latex_table(table, results.study.title, stem))
        write_csv(folder / f"{stem}.csv", table.records)


def _file_name(text: str) -> str:
    """One that LaTeX can include, and use as a label."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:100] or "study"
