"""Finding the runs that were made here: by a search, a `runs:/ID` or a folder."""

import re
from pathlib import Path

from mlflow.entities import Run, ViewType

from gesturelab.core.errors import InputError
from gesturelab.tracking.store import DEFAULT_EXPERIMENT, Store

FINISHED = "attributes.status = 'FINISHED'"
FAILED = "attributes.status = 'FAILED'"
# Either is enough, since a user can delete a tag.
_MARKS_OF_A_LOCAL_RUN = ("tags.origin = 'local'", "tags.key != ''")


def local_runs(
    store: Store, experiment: str | None, *conditions: str, view: int = ViewType.ACTIVE_ONLY
) -> list[Run]:
    """Return the runs that meet the conditions, the newest first: no published one, or parent."""
    runs: dict[str, Run] = {}
    for mark in _MARKS_OF_A_LOCAL_RUN:
        search = " and ".join([mark, *conditions])
        runs |= {run.info.run_id: run for run in store.runs(experiment, search, view)}
    return sorted(runs.values(), key=lambda run: run.info.start_time, reverse=True)


def runs_at(source: str, root: Path, store: Store) -> list[Run]:
    """A run, or the finished runs of a sweep; or the last run of each folder at or below one."""
    if source.startswith("runs:/"):
        runs = _by_id(source.removeprefix("runs:/").strip("/").partition("/")[0], store)
    else:
        runs = _in_folder(Path(source).resolve(), root, store)
    if not runs:
        raise InputError(
            f"{source}: no finished run is tracked there. Give a run's folder, or the runs:/ID "
            "that it printed"
        )
    return sorted(runs, key=lambda run: run.info.start_time)


def _by_id(run_id: str, store: Store) -> list[Run]:
    if not re.fullmatch(r"[0-9a-f]{32}", run_id):
        return []
    children = local_runs(store, None, f"tags.`mlflow.parentRunId` = '{run_id}'")
    if not children:
        return [store.client.get_run(run_id)]
    return [run for run in children if run.info.status == "FINISHED"]


def _in_folder(folder: Path, root: Path, store: Store) -> list[Run]:
    """A deleted run has still replaced the older ones in its folder."""
    newest: dict[Path, Run] = {}
    for run in local_runs(store, DEFAULT_EXPERIMENT, FINISHED, "tags.out != ''", view=ViewType.ALL):
        newest.setdefault(root.resolve() / run.data.tags["out"], run)
    if folder in newest:
        runs = [newest[folder]]
    else:
        runs = [run for out, run in newest.items() if out.is_relative_to(folder) and out.is_dir()]
    return [run for run in runs if run.info.lifecycle_stage == "active"]
