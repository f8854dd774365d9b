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
from gesturelab.report.outputs import with_interval
from gesturelab.report.pages import render
from gesturelab.report.panels import CONTROLS
from gesturelab.report.pictures import Pictures
from gesturelab.report.studies import StudyResults, published, run_here
from gesturelab.report.verdicts import against_controls
from gesturelab.sensors import BUILT_IN
from gesturelab.tracking.points import differing_keys
from gesturelab.tracking.published import FAILED_HERE, FINISHED_HERE
from gesturelab.tracking.runs import failure_of, read_mistakes
from gesturelab.tracking.source import source_tags
from gesturelab.tracking.store import DEFAULT_EXPERIMENT, Store, project_store

MAX_RUNS = 24  # the newest plain runs that are shown in full
MAX_FAILURES = 3
_CONTROL_COLUMNS = CONTROLS | {"majority": "Majority"}


def write_report(root: Path, path: Path) -> None:
    store = project_store(root)
    finished = _distinct_runs(store)
    newest = finished[:MAX_RUNS]
    runs = [_run_section(store, run, newest) for run in newest]
    own_studies, published_studies, faults = _studies(root, store)
    pictures = Pictures(root)
    page = render(
        "report.html",
        faults=_failures(store, newest[0] if newest else None) + faults,
        origin=_origin(root),
        runs=runs,
        older_runs=len(finished) - len(newest),
        summary=_summary(runs),
        own_studies=[_study_section(one, pictures) for one in own_studies],
        published_studies=[_study_section(one, pictures) for one in published_studies],
        steps={name: pictures.steps(name) for name in BUILT_IN},
    )
    write_text(path, page)


def _distinct_runs(store: Store) -> list[Run]:
    """The newest first. Of those with the same data, settings and code, only the last."""
    distinct: dict[str, Run] = {}
    for run in store.runs(DEFAULT_EXPERIMENT, FINISHED_HERE):
        distinct.setdefault(run.data.tags["key"], run)
    return list(distinct.values())


def _failures(store: Store, last: Run | None) -> list[str]:
    """The runs that have failed since the last finished one, or in the same sweep as it."""
    failed = list(store.runs(DEFAULT_EXPERIMENT, FAILED_HERE))
    if last:
        sweep = last.data.tags["sweep"] or None
        failed = [
            run
            for run in failed
            if run.info.start_time > last.info.start_time or run.data.tags["sweep"] == sweep
        ]
    notes = [f"A run failed, {failure_of(run)}" for run in failed[:MAX_FAILURES]]
    if len(failed) > MAX_FAILURES:
        notes.append(f"{len(failed) - MAX_FAILURES} more runs failed: see `gesturelab ui`.")
    return notes


def _run_section(store: Store, run: Run, runs: Sequence[Run]) -> dict[str, Any]:
    metrics = store.read(f"runs:/{run.info.run_id}/metrics.json", read_json)
    return {
        "name": run.info.run_name + _remark(run, runs),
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
            f"Best on {one['data']}, {one['split']} split: {one['setting']}. "
            f"Chosen without the test fold, the best scores {one['chosen_blind']:.0%}."
        )
    for metric, title in (("unknown_auroc", "AUROC"), ("event_f1", "Event F1")):
        if f"metrics.{metric}" in results.rows:
            means = results.rows.groupby("data")[f"metrics.{metric}"].mean().dropna()
            return f"{title}: {', '.join(f'{mean:.2f} on {data}' for data, mean in means.items())}."
    return ""


def _on_first_claim(claims: Sequence[dict[str, Any]]) -> str:
    """As in "A beats B: held in 1 of 4 tests"."""
    verdicts = [one["verdict"] for one in claims if one["says"] == claims[0]["says"]]
    words = {"holds": "held", "fails": "failed"}
    counts = Counter(words.get(one.partition(":")[0], "undecided") for one in verdicts)
    tally = ", ".join(f"{word} in {count}" for word, count in sorted(counts.items()))
    return f"“{claims[0]['says']}”: {tally} of {len(verdicts)} test{'s' * (len(verdicts) > 1)}."


def _origin(root: Path) -> str:
    tags = source_tags(root)
    origin = f"Written on {datetime.now():%Y-%m-%d at %H:%M} by gesturelab {__version__}"
    if commit := tags.get("mlflow.source.git.commit"):
        changes = ", with uncommitted changes" * (tags["uncommitted_changes"] == "true")
        origin += f", at the project's commit {commit[:7]}{changes}"
    return f"{origin}."
