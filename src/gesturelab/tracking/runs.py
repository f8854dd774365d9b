"""Logging one MLflow run: its parameters, data, scores, files and model."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow import entities

from gesturelab.core.files import printable, read_json
from gesturelab.core.outputs import MODEL_FILES
from gesturelab.data.index import Dataset
from gesturelab.evaluation.comparison import read_predictions
from gesturelab.evaluation.metrics import numbers
from gesturelab.model.config import flat
from gesturelab.tracking.descriptions import as_markdown, description_of
from gesturelab.tracking.pyfunc import write_mlflow_files
from gesturelab.tracking.source import is_committed, source_tags, uncommitted_code
from gesturelab.tracking.store import (
    DEFAULT_EXPERIMENT,
    DESCRIPTION_TAG,
    Store,
    owner_tags,
    project_store,
)

LONGEST_TAG = 4000  # characters; MLflow refuses much more
_MISTAKES = "mistakes.json"
_NEEDED_TAGS = ("simulated", "key", "sweep", "point", "data_digest")
_NEEDED_FILES = ("metrics.json", "predictions.csv")
_READERS = {"metrics.json": read_json, _MISTAKES: read_json, "predictions.csv": read_predictions}


@dataclass(frozen=True)
class RunLog:
    store: Store
    run_id: str
    experiment_id: str
    root: Path

    def log_dataset(self, dataset: Dataset) -> None:
        if not is_committed(self.root, dataset):
            self.set_tag("uncommitted_changes", "true")
        source = printable(str(dataset.root))
        self.store.log_dataset(self.run_id, dataset.name, dataset.digest, source, len(dataset.rows))

    def log_json(self, name: str, value: Any) -> None:
        self.store.client.log_text(self.run_id, json.dumps(value, indent=1), name)

    def log_uncommitted_code(self) -> None:
        for file in uncommitted_code(self.root):
            folder = file.parent.relative_to(self.root).as_posix()
            self.store.client.log_artifact(self.run_id, str(file), f"uncommitted/{folder}")

    def log_scores(self, metrics: Mapping[str, Any], series: Mapping[str, Sequence[float]]) -> None:
        """`series` are further metrics, with a value for each step."""
        single = {name: [value] for name, value in numbers(metrics).items()}
        folds = {"fold_accuracy": list(metrics["per_fold"].values())}
        self.store.log_metrics(self.run_id, {**single, **folds, **series})
        if metrics.get("profiles"):
            self.set_tag("profiles", json.dumps(metrics["profiles"], separators=(",", ":")))
        self.set_tag(DESCRIPTION_TAG, "\n\n".join(map(as_markdown, metrics["notes"]))[:LONGEST_TAG])

    def fail(self, cause: str, status: str = "FAILED") -> None:
        self.set_tag("error", cause[:LONGEST_TAG])
        self.store.client.set_terminated(self.run_id, status)

    def set_tag(self, key: str, value: str) -> None:
        self.store.client.set_tag(self.run_id, key, printable(value))

    def log_mistakes(self, mistakes: Sequence[Any]) -> None:
        """The pictures of misclassified recordings, for the report."""
        if mistakes:
            self.log_json(_MISTAKES, mistakes)

    def log_files(self, folder: Path) -> None:
        """Those of a run's folder."""
        for name in ("metrics.json", "predictions.csv", "confusion.html"):
            self.store.client.log_artifact(self.run_id, str(folder / name))
        if (folder / "model").is_dir():
            self.log_model(folder / "model")

    def log_model(self, folder: Path) -> None:
        """Both under the run's model/, and as one of MLflow's logged models."""
        client = self.store.client
        size = sum((folder / name).stat().st_size for name in MODEL_FILES)
        self.store.log_metrics(self.run_id, {"model_mb": [size / 1e6]})
        model = client.create_logged_model(self.experiment_id, "model", self.run_id)
        with TemporaryDirectory() as scratch:
            for name in MODEL_FILES:
                shutil.copy(folder / name, scratch)
            write_mlflow_files(Path(scratch), self.run_id, model.model_id)
            client.log_artifacts(self.run_id, scratch, "model")
            client.log_model_artifacts(model.model_id, scratch)
        client.finalize_logged_model(model.model_id, "READY")
        client.log_outputs(self.run_id, [entities.LoggedModelOutput(model.model_id, step=0)])


@contextmanager
def tracked_run(
    root: Path, experiment: str, name: str, parameters: Mapping[str, Any], tags: Mapping[str, str]
) -> Iterator[RunLog]:
    """A run that ends as finished, failed or killed, as the block does."""
    store = project_store(root)
    experiment_id = store.experiment_id(experiment, description_of(root, experiment))
    run_id = store.start(
        experiment, name, parameters, {**source_tags(root), **owner_tags(), **tags}
    )
    log = RunLog(store, run_id, experiment_id, root)
    try:
        yield log
    except BaseException as error:
        with suppress(Exception):  # the store may be what failed; the next run closes this one
            status = "FAILED" if isinstance(error, Exception) else "KILLED"
            log.fail(f"{type(error).__name__}: {error}", status)
        raise
    if store.client.get_run(run_id).info.status == "RUNNING":
        store.client.set_terminated(run_id)


def failure_of(run: entities.Run) -> str:
    """A failed run's name and error."""
    cause = run.data.tags.get("error", "").removeprefix("InputError: ")
    return f"“{run.info.run_name}”: {cause}"


def damage_of(store: Store, run: entities.Run, with_files: bool = True) -> str | None:
    """Say which tag or file of a finished run is gone or unreadable, if one is."""
    run_id = run.info.run_id
    faults = [f"tag {name} is gone" for name in _NEEDED_TAGS if name not in run.data.tags]
    if with_files:
        files = {file.path for file in store.client.list_artifacts(run_id)}
        faults += [f"file {name} is gone" for name in _NEEDED_FILES if name not in files]
        for name in sorted(files & _READERS.keys()):
            try:
                store.read(f"runs:/{run_id}/{name}", _READERS[name])
            except ValueError:
                faults.append(f"file {name} is damaged")
    if not faults:
        return None
    return f"“{run.info.run_name}” (runs:/{run_id}) is left out: its {faults[0]}."


def read_mistakes(store: Store, run_id: str) -> list[Any]:
    return store.artifact(run_id, _MISTAKES, read_json) or []


def log_adapted(root: Path, folder: Path, trained_on: Mapping[str, Any]) -> str:
    """A run that holds the model of `adapt`, so that MLflow can serve it. Returns its id."""
    name = f"adapt {trained_on['dataset']} {folder.name}"
    parameters, tags = flat({"trained_on": trained_on}), {"origin": "adapt"}
    with tracked_run(root, DEFAULT_EXPERIMENT, name, parameters, tags) as log:
        log.log_model(folder)
    return log.run_id
