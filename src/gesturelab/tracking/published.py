"""Runs as flat rows: from the store, and from and to the tables committed in results/."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from filelock import FileLock
from mlflow.entities import Run, ViewType

from gesturelab.base.files import file_digest, read_csv
from gesturelab.base.project import find_root
from gesturelab.tracking.store import Store, open_store, project_store

FINISHED_HERE = "attributes.status = 'FINISHED' and tags.origin = 'local'"
_KEPT_TAGS = ("simulated", "point", "data_digest", "profiles")


def row_of(run: Run) -> dict[str, object]:
    """Named as by `mlflow.search_runs`."""
    data = run.data
    return (
        {"run_id": run.info.run_id, "name": run.info.run_name}
        | {f"metrics.{key}": value for key, value in sorted(data.metrics.items()) if "/" not in key}
        | {f"params.{key}": value for key, value in sorted(data.params.items())}
        | {f"tags.{key}": data.tags.get(key, "") for key in _KEPT_TAGS}
    )


def tracked_runs(experiment: str = "gesturelab") -> pd.DataFrame:
    """The finished runs of a study, or of plain runs and sweeps, the newest first."""
    return pd.DataFrame(map(row_of, project_store(find_root()).runs(experiment, FINISHED_HERE)))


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
        for table in sorted((root / "results").glob("*.csv")):
            experiment = store.client.get_experiment_by_name(table.stem)
            if experiment and experiment.lifecycle_stage == "deleted":
                continue
            version = file_digest(table)
            _delete_outdated(store, table.stem, version)
            loaded = store.runs(None, f"tags.table = '{version}'", ViewType.ALL)
            present = {_identity(row_of(run)) for run in loaded}
            rows = published_rows(table).to_dict("records")
            if missing := [row for row in rows if _identity(row) not in present]:
                yield table.stem
            for row in missing:
                _load_row(store, table.stem, row, version)


def _identity(row: dict) -> frozenset:
    """What tells a published run from the others of its study, whatever it is now called."""
    point = ("point", row.get("tags.point", ""))
    return frozenset([point, *_section(row, "params.").items()])


def _delete_outdated(store: Store, study: str, version: str) -> None:
    """The runs of another version of the table, and those whose loading was cut short."""
    for run in list(store.runs(study, "tags.origin = 'published'")):
        if run.data.tags["table"] != version or run.info.status != "FINISHED":
            store.client.set_tag(run.info.run_id, "table", "outdated")  # not deleted by the user
            store.client.delete_run(run.info.run_id)


def _load_row(store: Store, study: str, row: dict, version: str) -> None:
    tags = _section(row, "tags.") | {"origin": "published", "table": version}
    run_id = store.start(study, row["name"], _section(row, "params."), tags)
    store.log_metrics(run_id, {key: [value] for key, value in _section(row, "metrics.").items()})
    store.client.set_terminated(run_id)


def _section(row: dict, prefix: str) -> dict:
    filled = {key: value for key, value in row.items() if value != "" and pd.notna(value)}
    return {
        key.removeprefix(prefix): value for key, value in filled.items() if key.startswith(prefix)
    }
