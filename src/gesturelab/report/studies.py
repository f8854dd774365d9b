"""The results of a study: from its runs in the store, or as published in results/."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from mlflow.entities import Run

from gesturelab.core.errors import InputError
from gesturelab.core.files import read_json
from gesturelab.evaluation.study import Study, read_study
from gesturelab.report.charts import Chart, charts_of
from gesturelab.report.panels import panels_of, seeds_sentence
from gesturelab.report.tables import CONTROLS_SENTENCE, EVENTS_SENTENCE, Table, study_tables
from gesturelab.tracking.findings import Findings, context_of, findings
from gesturelab.tracking.lookup import FAILED, FINISHED, local_runs
from gesturelab.tracking.points import with_points
from gesturelab.tracking.published import published_rows, row_of
from gesturelab.tracking.runs import damage_of, failure_of
from gesturelab.tracking.store import Store, project_store


@dataclass(frozen=True)
class StudyResults:
    name: str
    study: Study
    rows: pd.DataFrame  # one for each run; a study's have been through `with_points`
    found: Findings
    notes: tuple[str, ...] = ()  # on all that is missing from them
    further_tables: tuple[Table, ...] = ()
    ended_ms: int = 0  # when its last run did, if that was here

    def charts(self) -> list[Chart]:
        return charts_of(self.study, self.rows)

    def tables(self) -> list[Table]:
        return [*study_tables(self.study, self.rows, self.found), *self.further_tables]

    def caption(self) -> str:
        """Of the charts."""
        if self.study.plot == "events":
            return EVENTS_SENTENCE
        marks = {"curve": "Bands", "heatmap": "Brackets"}.get(self.study.plot, "Whiskers")
        seeds = seeds_sentence(panels_of(self.study, self.rows))
        return f"{seeds} {marks} are 95% intervals. {CONTROLS_SENTENCE}"

    def points(self) -> set[tuple[str, str]]:
        return set(zip(self.rows["params.dataset"], self.rows["tags.point"], strict=True))


def run_here(root: Path, store: Store, name: str) -> StudyResults | None:
    """For each data set, the study's last sweep: the runs of two may not be comparable."""
    if not (tracked := local_runs(store, name, FINISHED)):
        return None
    study = read_study(root, name)
    needs_files = bool(study.claims or study.winner or study.against)
    damages = [damage_of(store, run, needs_files) for run in tracked]
    whole = (run for run, damage in zip(tracked, damages, strict=True) if not damage)
    if not (finished := sorted(whole, key=lambda run: run.data.tags["sweep"])):
        raise InputError(str(damages[0]))
    last = {run.data.params["dataset"]: run.data.tags["sweep"] for run in finished}

    def is_current(run: Run) -> bool:
        return run.data.tags.get("sweep", "") >= last.get(run.data.params.get("dataset"), "")

    runs = sorted(filter(is_current, finished), key=lambda run: run.info.start_time)
    rows = with_points(pd.DataFrame(map(row_of, runs)))
    if study.plot == "events" and "metrics.event_f1" not in rows:
        raise InputError("`plot: events` needs runs with spotting=true")
    found = findings(study, rows, store)
    failed = list(filter(is_current, local_runs(store, name, FAILED)))
    ended = max(run.info.end_time or 0 for run in runs)
    notes = _notes(study, rows, found, failed, earlier=len(finished) - len(runs))
    return StudyResults(name, study, rows, found, (*filter(None, damages), *notes), ended_ms=ended)


def findings_in_words(root: Path, name: str) -> Iterator[str]:
    """Yield the paired tests of a study that has just been run, and a line for each claim."""
    study = read_study(root, name)
    results = run_here(root, project_store(root), name) if study.claims or study.against else None
    tables = (
        [table for table in results.tables() if table.name.startswith("models")] if results else []
    )
    for table in tables:
        yield "\n" + pd.DataFrame(table.cells).to_string(header=False, index=False)
    yield from (table.caption for table in tables[:1])
    for one in results.found["claims"] if results else ():
        yield (
            f"{one['says']} ({one['data']}, {one['models']}): {one['verdict']}; "
            f"{one['better']:.1%} against {one['worse']:.1%}, p = {one['p_value']:g} "
            f"({one['mean_over']})"
        )


def _notes(
    study: Study, rows: pd.DataFrame, found: Findings, failed: list[Run], earlier: int
) -> Iterator[str]:
    if failed:
        yield f"{len(failed)} failed runs are left out, such as {failure_of(failed[0])}"
    if earlier:
        yield (
            f"{earlier} runs of earlier sweeps are left out. To get them back, run the study "
            "again with their settings: finished runs are not repeated."
        )
    judged = {one["says"] for one in found["claims"]}
    for claim in study.claims:
        if claim.says not in judged:
            yield (
                f"“{claim.says}” was not tested: no data set has both runs with {claim.better} "
                f"and runs with {claim.worse}."
            )
    drawn = {chart.metric for chart in charts_of(study, rows)}
    for metric in study.also:
        if metric not in drawn:
            yield f"No run has the metric {metric}."


def published(root: Path, name: str) -> StudyResults | None:
    table = root / "results" / f"{name}.csv"
    if not table.exists():
        return None
    rows, found = with_points(published_rows(table)), read_json(table.with_suffix(".json"))
    for finding in (*found["claims"], *found["winners"]):
        if "models" not in finding:  # as earlier releases wrote it
            runs = rows[rows["data"] == finding["data"]]
            context = context_of(finding["data"], [runs], "")
            if runs["params.model"].nunique() > 1:  # which of them it is about was not stored
                context["models"] = "several models"
            finding |= context | finding
    return StudyResults(name, read_study(root, name), rows, found)
