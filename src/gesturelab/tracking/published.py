"""Runs as flat rows: from the store, and from and to the tables committed in results/."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
from filelock import FileLock
from mlflow.entities import Run, ViewType

from gesturelab.core.files import file_digest, read_csv
from gesturelab.core.project import conf_files, find_root
from gesturelab.tracking.descriptions import description_of
from gesturelab.tracking.lookup import FINISHED, local_runs
from gesturelab.tracking.store import DESCRIPTION_TAG, Store, open_store, project_store

_KEPT_TAGS = ("simulated", "point", "data_digest", "profiles", "versions")


def row_of(run: Run) -> dict[str, object]:
    """Named as by `mlflow.search_runs`."""
    data = run.data
    return (
        {"run_id": run.info.run_id, "name": run.info.run_name}
        | {f"metrics.{key}": value for key, value in sorted(data.metrics.items()) if "/" not in key}
        | {f"params.{key}": value for key, value in sorted(data.params.items())}
        | {f"tags.{key}": data.tags.get(key, "") for key in _KEPT_TAGS}
    )


def day_of(run: Run) -> str:
    """As a published table gives it."""
    return f"{datetime.fromtimestamp(run.info.start_time / 1000, UTC):%Y-%m-%d}"


def tracked_runs(experiment: str = "gesturelab") -> pd.DataFrame:
    """The finished runs of a study, or of plain runs and sweeps, the newest first."""
    return pd.DataFrame(map(row_of, local_runs(project_store(find_root()), experiment, FINISHED)))


def published_rows(table: Path) -> pd.DataFrame:
    rows = pd.DataFrame(read_csv(table))
    for column in rows.filter(regex=r"^metrics\."):
        rows[column] = pd.to_numeric(rows[column], errors="coerce")
    return rows


def load_published(root: Path) -> Iterator[str]:
    """Bring the local store's published runs in step with results/*.csv. Yields what it loads.

    What the user has renamed or deleted in the UI stays so.
    """
    store = open_store(root, None)
    with FileLock(root / "mlflow.db.published.lock"):
        for study in conf_files(root, "study"):
            table = root / "results" / f"{study}.csv"
            experiment = store.experiment(study)
            if not table.exists() or (experiment and experiment.lifecycle_stage == "deleted"):
                continue
            store.experiment_id(study, description_of(root, study))
            version = file_digest(table)
            _delete_outdated(store, study, version)
            loaded = store.runs(None, f"tags.table = '{version}'", ViewType.ALL)
            present = {_identity(row_of(run)) for run in loaded}
            rows = published_rows(table).to_dict("records")
            if missing := [row for row in rows if _identity(row) not in present]:
                yield study
            for row in missing:
                _load_row(store, table, row, version)


def _identity(row: dict) -> frozenset:
    """What tells a published run from the others of its study, whatever it is now called."""
    point = ("point", row.get("tags.point", ""))
    return frozenset([point, *_section(row, "params.").items()])


def _delete_outdated(store: Store, study: str, version: str) -> None:
    """The runs of another version of the table, and those whose loading was cut short."""
    for run in list(store.runs(study, "tags.origin = 'published'")):
        if run.data.tags.get("table") != version or run.info.status != "FINISHED":
            store.client.set_tag(run.info.run_id, "table", "outdated")  # not deleted by the user
            store.client.delete_run(run.info.run_id)


def _load_row(store: Store, table: Path, row: dict, version: str) -> None:
    """The run is dated by the day of its measurement, or else by its table's file."""
    seconds = table.stat().st_mtime
    if "measured" in row:
        seconds = datetime.fromisoformat(row["measured"]).replace(tzinfo=UTC).timestamp()
    time_ms = int(1000 * seconds)
    tags = _section(row, "tags.") | {
        "origin": "published",
        "table": version,
        "mlflow.user": "published",
        "mlflow.source.name": "published results",
        "mlflow.source.type": "UNKNOWN",
        DESCRIPTION_TAG: f"Loaded from `results/{table.name}`, not run here. It has no files.",
    }
    run_id = store.start(table.stem, row["name"], _section(row, "params."), tags, time_ms)
    store.log_metrics(run_id, {key: [value] for key, value in _section(row, "metrics.").items()})
    if digest := tags.get("data_digest"):
        name, rows = row["params.dataset"], _section(row, "metrics.").get("recordings", 0)
        store.log_dataset(run_id, name, digest, f"dataset={name}", int(rows))
    store.client.set_terminated(run_id, end_time=time_ms)


def _section(row: dict, prefix: str) -> dict:
    filled = {key: value for key, value in row.items() if value != "" and pd.notna(value)}
    return {
        key.removeprefix(prefix): value for key, value in filled.items() if key.startswith(prefix)
    }
