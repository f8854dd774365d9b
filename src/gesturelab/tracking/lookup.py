"""The tracked runs that a `runs:/ID` or a folder stands for."""

import re
from pathlib import Path

from mlflow.entities import Run, ViewType

from gesturelab.core.errors import InputError
from gesturelab.tracking.published import finished_here
from gesturelab.tracking.store import DEFAULT_EXPERIMENT, Store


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
    run = store.client.get_run(run_id)
    if run.data.tags.get("origin") != "sweep":
        return [run]
    return finished_here(store, None, f"tags.`mlflow.parentRunId` = '{run_id}'")


def _in_folder(folder: Path, root: Path, store: Store) -> list[Run]:
    """A deleted run has still replaced the older ones in its folder."""
    newest: dict[Path, Run] = {}
    for run in finished_here(store, DEFAULT_EXPERIMENT, "tags.out != ''", view=ViewType.ALL):
        newest.setdefault(root.resolve() / run.data.tags["out"], run)
    if folder in newest:
        runs = [newest[folder]]
    else:
        runs = [run for out, run in newest.items() if out.is_relative_to(folder) and out.is_dir()]
    return [run for run in runs if run.info.lifecycle_stage == "active"]
