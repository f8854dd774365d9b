"""The MLflow store: the project's own SQLite file, or the server in MLFLOW_TRACKING_URI."""

import json
import logging
import os
import re
import shlex
import socket
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time
from typing import Any, TypeVar
from urllib.parse import unquote

import psutil
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import (
    Dataset,
    DatasetInput,
    Experiment,
    InputTag,
    Metric,
    Param,
    Run,
    ViewType,
)
from mlflow.exceptions import MlflowException

from gesturelab.core.errors import InputError
from gesturelab.core.files import printable, write_bytes
from gesturelab.core.project import home_of

# A server that has gone away is reported in seconds, not after MLflow's minutes of retries.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
for _library in ("mlflow", "alembic", "urllib3"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)  # what they log, they also raise

T = TypeVar("T")
DEFAULT_EXPERIMENT = "gesturelab"  # of plain runs and sweeps; a study has its own
DESCRIPTION_TAG = "mlflow.note.content"
NAME_TAG = "gesturelab.name"  # of an experiment, by which it is found after a renaming
_EXPERIMENTS_PER_SEARCH = 500  # databases limit the values in one query
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def local_uri(root: Path) -> str:
    """Creates the database if need be: by one process, and all of it or none."""
    database = root / "mlflow.db"
    with FileLock(f"{database}.lock"):
        if not database.exists():
            _create_database(database)
        _follow_move(database, root / "mlruns")
    return f"sqlite:///{database}?timeout=120"


def _create_database(database: Path) -> None:
    """It is copied into place: MLflow keeps the file open, and Windows cannot rename that."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        MlflowClient(f"sqlite:///{scratch}/new.db").search_experiments()
        write_bytes(database, Path(scratch, "new.db").read_bytes())


def _follow_move(database: Path, artifacts: Path) -> None:
    """MLflow stores absolute paths, by which a moved or copied project would use the old folder."""
    with closing(sqlite3.connect(database, timeout=120)) as store, store:
        for (old,) in store.execute("SELECT artifact_location FROM experiments").fetchall():
            if (name := _name_in(old)) and old != (new := (artifacts / name).as_uri()):
                for table, column in _PATH_COLUMNS:
                    store.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE instr({column} || '/', :old || '/') = 1",
                        {"old": old, "new": new},
                    )


def _name_in(location: str) -> str | None:
    """Return the name under which gesturelab made an experiment's folder, if it did."""
    found = re.fullmatch(r"file:.*/mlruns/(?!\d+$)([^/]+)", location)
    return unquote(found[1]) if found else None


def _first_name(experiment: Experiment) -> str | None:
    return experiment.tags.get(NAME_TAG) or _name_in(experiment.artifact_location)


@cache
def open_store(root: Path, uri: str | None) -> "Store":
    store = Store(root, uri)
    store.close_abandoned_runs()
    return store


def project_store(root: Path) -> "Store":
    return open_store(home_of(root), os.environ.get("MLFLOW_TRACKING_URI") or None)


class Store:
    def __init__(self, root: Path, uri: str | None) -> None:
        self.uri = uri or local_uri(root)
        self.artifacts = None if self.uri.startswith("http") else root / "mlruns"
        self.client = MlflowClient(self.uri)

    def experiment(self, name: str) -> Experiment | None:
        """Return the experiment that was created under this name, or else the one that has it."""
        named = self.client.get_experiment_by_name(name)
        if named and _first_name(named) == name:
            return named
        everything = _all_pages(partial(self.client.search_experiments, ViewType.ALL))
        return next((other for other in everything if _first_name(other) == name), named)

    def experiment_id(self, name: str, description: str = "") -> str:
        """Return the id. The experiment is created, with that description, if need be."""
        if (experiment := self.experiment(name)) is None:
            tags = {
                "mlflow.experimentKind": "custom_model_development",
                DESCRIPTION_TAG: description,
                NAME_TAG: name,
            }
            location = (self.artifacts / name).as_uri() if self.artifacts else None
            try:
                return self.client.create_experiment(name, location, tags)
            except MlflowException:
                if (experiment := self.experiment(name)) is None:  # or another worker was first
                    raise
        if experiment.lifecycle_stage == "deleted":
            command = f"mlflow experiments restore -x {experiment.experiment_id}"
            if self.uri != os.environ.get("MLFLOW_TRACKING_URI"):
                command = f"MLFLOW_TRACKING_URI={shlex.quote(self.uri.partition('?')[0])} {command}"
            raise InputError(
                f"the MLflow experiment {experiment.name!r} was deleted, which blocks its name: "
                f"restore it with `{command}`"
            )
        return experiment.experiment_id

    def runs(
        self, experiment: str | None, condition: str, view: int = ViewType.ACTIVE_ONLY
    ) -> Iterator[Run]:
        """The runs of one experiment, the newest first, or of all, that meet a search filter."""
        if experiment is None:
            found = list(_all_pages(partial(self.client.search_experiments, view)))
        else:
            found = [self.experiment(experiment)]
        ids = [one.experiment_id for one in found if one]
        for start in range(0, len(ids), _EXPERIMENTS_PER_SEARCH):
            some = ids[start : start + _EXPERIMENTS_PER_SEARCH]
            yield from _all_pages(partial(self.client.search_runs, some, condition, view))

    def start(
        self,
        experiment: str,
        name: str,
        parameters: Mapping[str, Any],
        tags: Mapping[str, str],
        time_ms: int | None = None,
    ) -> str:
        run = self.client.create_run(
            self.experiment_id(experiment),
            start_time=time_ms,
            tags={key: printable(value) for key, value in tags.items()},
            run_name=printable(name),
        )
        params = [Param(_name(key), printable(str(value))) for key, value in parameters.items()]
        self.client.log_batch(run.info.run_id, params=params)
        return run.info.run_id

    def log_metrics(self, run_id: str, series: Mapping[str, Sequence[float]]) -> None:
        now = int(time() * 1000)
        metrics = [Metric(k, v, now, step) for k, vs in series.items() for step, v in enumerate(vs)]
        self.client.log_batch(run_id, metrics)

    def log_dataset(self, run_id: str, name: str, digest: str, source: str, rows: int) -> None:
        uri, profile = json.dumps({"uri": source}), json.dumps({"num_rows": rows})
        dataset = Dataset(name, digest[:16], "local", uri, profile=profile)
        inputs = [DatasetInput(dataset, [InputTag("mlflow.data.context", "evaluation")])]
        try:
            self.client.log_inputs(run_id, inputs)
        except MlflowException:  # another worker added the data set at the same moment
            self.client.log_inputs(run_id, inputs)

    def close_abandoned_runs(self) -> None:
        """Mark as killed what a process of this machine left running when it died."""
        for run in list(self.runs(None, "attributes.status = 'RUNNING'")):
            owner = run.data.tags.get("process")
            here = owner and run.data.tags.get("host") == socket.gethostname()
            if here and _process(int(owner.split()[0])) != owner:
                self.client.set_terminated(run.info.run_id, "KILLED")

    def artifact(self, run_id: str, name: str, reader: Callable[[Path], T]) -> T | None:
        """None if the run has no such file."""
        if name not in [file.path for file in self.client.list_artifacts(run_id)]:
            return None
        return self.read(f"runs:/{run_id}/{name}", reader)

    def read(self, uri: str, reader: Callable[[Path], T]) -> T:
        """What `reader` makes of the file or folder that a `runs:/` or `models:/` URI names."""
        from mlflow.artifacts import download_artifacts

        with TemporaryDirectory() as scratch:
            path = download_artifacts(
                uri, dst_path=scratch, tracking_uri=self.uri, registry_uri=self.uri
            )
            return reader(Path(path))


def _name(key: str) -> str:
    """MLflow refuses other characters in a parameter's name, such as those of `angle[deg]`."""
    return re.sub(r"[^\w.\- ]", "_", printable(key))


def _all_pages(search: Callable[..., Any]) -> Iterator[Any]:
    """MLflow answers a search 1,000 results at a time."""
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page


def owner_tags() -> dict[str, str]:
    """By which `close_abandoned_runs` can tell that a run's process has died."""
    return {"host": socket.gethostname(), "process": _process(os.getpid())}


def _process(pid: int) -> str:
    """A live process's id and start, which together are never used again."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return f"{pid} {process.create_time() - psutil.boot_time():.1f}"
    return ""
