"""One self-contained HTML page from the tracked runs."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from gesturelab import __version__
from gesturelab.core.errors import InputError, describe
from gesturelab.core.files import read_json, write_text
from gesturelab.core.project import conf_files
from gesturelab.data.index import data_title
from gesturelab.report.outputs import with_interval
from gesturelab.report.pages import render
from gesturelab.report.panels import CONTROLS
from gesturelab.report.pictures import Pictures
from gesturelab.report.studies import StudyResults, published, run_here
from gesturelab.report.verdicts import against_controls
from gesturelab.sensors import BUILT_IN
from gesturelab.tracking.lookup import FAILED, FINISHED, local_runs
from gesturelab.tracking.points import differing_keys
from gesturelab.tracking.runs import damage_of, failure_of, read_mistakes
from gesturelab.tracking.source import source_tags
from gesturelab.tracking.store import DEFAULT_EXPERIMENT, Store, project_store

MAX_RUNS = 24  # the newest plain runs that are shown in full
MAX_FAILURES = 3
_CONTROL_COLUMNS = CONTROLS | {"majority": "Majority"}


def write_report(root: Path, path: Path) -> None:
    store = project_store(root)
    newest, older_count, damages = _newest_runs(store)
    runs = [_run_section(store, run, newest) for run in newest]
    own_studies, published_studies, faults = _studies(root, store)
    pictures = Pictures(root)
    page = render(
        "report.html",
        faults=_failures(store, newest[0] if newest else None) + damages + faults,
        origin=_origin(root),
        runs=runs,
        older_runs=older_count,
        last_study=_study_after(own_studies, newest),
        summary=_summary(runs),
        own_studies=[_study_section(one, pictures) for one in own_studies],
        published_studies=[_study_section(one, pictures) for one in published_studies],
        steps={name: pictures.steps(name) for name in BUILT_IN},
    )
    write_text(path, page)


def _newest_runs(store: Store) -> tuple[list[Run], int, list[str]]:
    """Return the runs to show, the number of older ones, and why any others are left out.

    Of runs with the same data, settings and code, only the last counts.
    """
    distinct: dict[str, Run] = {}
    damages = []
    for run in local_runs(store, DEFAULT_EXPERIMENT, FINISHED):
        if run.data.tags.get("key") in distinct:
            continue
        if damage := damage_of(store, run, with_files=len(distinct) < MAX_RUNS):
            damages.append(damage)
        else:
            distinct[run.data.tags["key"]] = run
    return list(distinct.values())[:MAX_RUNS], max(0, len(distinct) - MAX_RUNS), damages


def _study_after(studies: Sequence[StudyResults], runs: Sequence[Run]) -> dict[str, str] | None:
    """Return the last study's title and answer, if no plain run has come after it."""
    last = max(studies, key=lambda results: results.ended_ms, default=None)
    if last is None or (runs and runs[0].info.start_time > last.ended_ms):
        return None
    return {"title": last.study.title, "answer": _answer(last)}


def _failures(store: Store, last: Run | None) -> list[str]:
    """The runs that have failed since the last finished one, or in the same sweep as it."""
    failed = local_runs(store, DEFAULT_EXPERIMENT, FAILED)
    if last:
        sweep = last.data.tags["sweep"]
        failed = [
            run
            for run in failed
            if run.info.start_time > last.info.start_time
            or (sweep and run.data.tags.get("sweep") == sweep)
        ]
    notes = [f"A run failed, {failure_of(run)}" for run in failed[:MAX_FAILURES]]
    if len(failed) > MAX_FAILURES:
        notes.append(f"{len(failed) - MAX_FAILURES} more runs failed: see `gesturelab ui`.")
    return notes


def _run_section(store: Store, run: Run, runs: Sequence[Run]) -> dict[str, Any]:
    metrics = store.read(f"runs:/{run.info.run_id}/metrics.json", read_json)
    # The user may have renamed it, so the name does not vouch for its data.
    data = data_title(run.data.params["dataset"], run.data.tags["simulated"] == "true")
    name = run.info.run_name
    return {
        "name": (name if f" {data} " in f" {name} " else f"{name}, on {data}") + _remark(run, runs),
        "metrics": metrics,
        "mistakes": read_mistakes(store, run.info.run_id),
    }


def _remark(run: Run, runs: Sequence[Run]) -> str:
    """What tells the run from others that have the same name."""
    own = _settings(run)
    alike = (one for one in runs if one is not run and one.info.run_name == run.info.run_name)
    others = [_settings(one) for one in alike]
    differing = (key for key in differing_keys([own, *others]) if key in own and key != "split")
    words = [f"{key}={own[key]}" for key in differing]
    if own in others:  # the recordings, the code or a saved model have changed
        words.append(f"{datetime.fromtimestamp(run.info.start_time / 1000):%Y-%m-%d %H:%M:%S}")
    return f" ({' '.join(words)})" if words else ""


def _settings(run: Run) -> dict[str, str]:
    return {
        key: value for key, value in run.data.params.items() if not key.startswith("trained_on.")
    }


def _summary(runs: Sequence[dict[str, Any]]) -> list[list[str]]:
    cells = [["Run", "Split", "Accuracy", "Verdict", *_CONTROL_COLUMNS.values()]]
    for run in runs:
        metrics = run["metrics"]
        baseline = "its controls" if "control_onset" in metrics else "the majority"
        verdict = f"{against_controls(metrics)} {baseline}"
        scores = [metrics["split"], with_interval(metrics), verdict]
        controls = [f"{metrics[key]:.0%}" if key in metrics else "-" for key in _CONTROL_COLUMNS]
        cells.append([run["name"], *scores, *controls])
    return cells


def _studies(root: Path, store: Store) -> tuple[list[StudyResults], list[StudyResults], list[str]]:
    """Those that were run here; the published ones, unless all their points were; any faults."""
    own, others, faults = [], [], []
    for name in conf_files(root, "study"):
        try:
            here, elsewhere = run_here(root, store, name), published(root, name)
        except (InputError, MlflowException, OSError) as error:
            faults.append(f"The study {name} cannot be shown: {describe(error)}")
            continue
        if here:
            own.append(here)
        if elsewhere and not (here and elsewhere.points() <= here.points()):
            others.append(elsewhere)
    others.sort(key=lambda one: (one.name != "leaderboard", one.study.paper or ""))
    return own, others, faults


def _study_section(results: StudyResults, pictures: Pictures) -> dict[str, Any]:
    return {
        "name": results.name,
        "title": results.study.title,
        "notes": results.notes,
        "count": len(results.rows),
        "splits": ", ".join(results.rows["params.split"].unique()),
        "answer": _answer(results),
        "charts": pictures.charts(results),
        "caption": results.caption(),
        "tables": results.tables(),
    }


def _answer(results: StudyResults) -> str:
    """To the study's own question."""
    if claims := results.found["claims"]:
        return _on_first_claim(claims)
    if winners := results.found["winners"]:
        one = winners[0]
        return (
            f"Best for {one['models']} on {one['data']}, {one['split']} split: {one['setting']}. "
            f"Chosen without the test fold, the best scores {one['chosen_blind']:.0%}."
        )
    for metric, title in (("unknown_auroc", "AUROC"), ("event_f1", "Event F1")):
        if f"metrics.{metric}" in results.rows:
            means = results.rows.groupby("data")[f"metrics.{metric}"].mean().dropna()
            return f"{title}: {', '.join(f'{mean:.2f} on {data}' for data, mean in means.items())}."
    return ""


def _on_first_claim(claims: Sequence[dict[str, Any]]) -> str:
    """Tally the verdicts, as in "“A beats B”, with paper: held in 1 of 2 real tests"."""
    tests = [claim for claim in claims if claim["says"] == claims[0]["says"]]
    models = dict.fromkeys(name for test in tests for name in test["models"].split(", "))
    real, simulated = ([test for test in tests if test["simulated"] == kind] for kind in (0, 1))
    tallies = [_tally(real, "real") if real else "not tested on real recordings"]
    if simulated:
        tallies.append(_tally(simulated, "simulated"))
    return f"“{claims[0]['says']}”, with {', '.join(models)}: {'; '.join(tallies)}."


def _tally(tests: Sequence[dict[str, Any]], kind: str) -> str:
    words = {"holds": "held", "fails": "failed"}
    counts = Counter(words.get(test["verdict"].partition(":")[0], "undecided") for test in tests)
    tally = ", ".join(f"{word} in {count}" for word, count in sorted(counts.items()))
    return f"{tally} of {len(tests)} {kind} test{'s' if len(tests) > 1 else ''}"


def _origin(root: Path) -> str:
    tags = source_tags(root)
    origin = f"Written on {datetime.now():%Y-%m-%d at %H:%M} by gesturelab {__version__}"
    if commit := tags.get("mlflow.source.git.commit"):
        changes = ", with uncommitted changes" * (tags["uncommitted_changes"] == "true")
        origin += f", at the project's commit {commit[:7]}{changes}"
    return f"{origin}."
