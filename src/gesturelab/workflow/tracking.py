"""Running an experiment as one MLflow run."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from gesturelab.base.files import digest_of, read_json
from gesturelab.base.outputs import RUN_FILES, check_replaceable
from gesturelab.datasets.index import Dataset
from gesturelab.evaluation.validation import evaluate
from gesturelab.reporting.outputs import data_title, numbers, write_outputs
from gesturelab.tracking.store import DEFAULT_EXPERIMENT, project_store
from gesturelab.workflow.experiment import Experiment


@dataclass(frozen=True)
class Outcome:
    model: str
    point: str
    run_id: str
    metrics: dict[str, Any]
    folder: Path | None  # None for a study's point, whose files are kept in MLflow alone


@dataclass(frozen=True)
class Tracked:
    experiment: Experiment
    point: str = ""  # what a sweep varies, as in "wifi.hampel.h=3"
    study: str | None = None
    sweep: str = ""  # sorts by when the sweep began

    @property
    def name(self) -> str:
        title = data_title(self.experiment.dataset_name, self.experiment.simulated)
        if self.study:
            return f"{self.point}, {title}".removeprefix(", ")
        return f"{title} {self.experiment.config.model.name} {self.point}".strip()

    def run(self, redo: bool = False) -> Outcome:
        """A study's point that has finished before is not run again, unless `redo`."""
        with self.failures():
            dataset = self.experiment.open_dataset()
            key = self.key(dataset)
        if not self.study:
            return self.evaluate(dataset, self.experiment.cache, self._folder(dataset))
        with FileLock(self.experiment.cache / f"{key[:32]}.lock"):
            if outcome := self._resumed(key, redo):
                return outcome
            with tempfile.TemporaryDirectory() as scratch:
                outcome = self.evaluate(dataset, self.experiment.cache, Path(scratch))
        return replace(outcome, folder=None)

    def _resumed(self, key: str, redo: bool) -> Outcome | None:
        """The point's finished run, if there is one, now named and tagged as part of this sweep."""
        store = project_store(self.experiment.root)
        for run in list(store.runs(self.study, f"tags.key = '{key}'")):
            run_id, status = run.info.run_id, run.info.status
            if status == "RUNNING":  # on a node that is gone, since the lock is free
                store.client.set_terminated(run_id, "KILLED")
            elif status == "FINISHED" and redo:
                store.client.delete_run(run_id)
            elif status == "FINISHED":
                if self.sweep > run.data.tags["sweep"]:
                    store.client.update_run(run_id, name=self.name)
                    store.client.set_tag(run_id, "point", self.point)
                    store.client.set_tag(run_id, "sweep", self.sweep)
                metrics = store.read(f"runs:/{run_id}/metrics.json", read_json)
                return Outcome(self.experiment.config.model.name, self.point, run_id, metrics, None)
        return None

    def evaluate(self, dataset: Dataset, cache: Path, folder: Path) -> Outcome:
        config = self.experiment.config
        check_replaceable(*(folder / name for name in RUN_FILES))
        with self._running(dataset) as run_id:
            result = evaluate(dataset, self.experiment.recipe, config.split, cache, config.refit)
            # Two runs may share a folder: neither may log the other's files.
            with FileLock(self.experiment.cache / f"{digest_of(str(folder.absolute()))[:32]}.lock"):
                write_outputs(result, folder)
                self._log(run_id, folder, result.timings)
        return Outcome(
            self.experiment.config.model.name, self.point, run_id, result.metrics, folder
        )

    def ensure_logged(self, dataset: Dataset, folder: Path) -> None:
        """Log a folder that DVC restored from its cache, or pulled, without running anything."""
        condition = f"tags.key = '{self.key(dataset)}' and attributes.status = 'FINISHED'"
        if not any(project_store(self.experiment.root).runs(DEFAULT_EXPERIMENT, condition)):
            with self._running(dataset) as run_id:
                self._log(run_id, folder, {})

    def key(self, dataset: Dataset) -> str:
        """Equal for runs with equal results. A study also tells points by their idle settings."""
        parameters = self.experiment.parameters() | {"dataset.path": None} if self.study else None
        return digest_of([self.experiment.key(dataset), parameters])

    @contextmanager
    def failures(self) -> Iterator[None]:
        """Log a failed run if the block, which comes before the run proper, fails."""
        try:
            yield
        except Exception:
            with suppress(Exception), self._running(None):  # a failing store must not hide it
                raise
            raise

    @contextmanager
    def _running(self, dataset: Dataset | None) -> Iterator[str]:
        experiment, store = self.experiment, project_store(self.experiment.root)
        parameters = experiment.parameters()
        tags = {
            "simulated": str(experiment.simulated).lower(),
            "origin": "local",
            "point": self.point,
            "sweep": self.sweep,
        }
        if dataset:
            split = experiment.config.split.settled(dataset.rows)
            parameters |= {"split.by": split.by, "split": split.title}
            tags |= {"data_digest": dataset.digest, "key": self.key(dataset)}
        tags |= _git(experiment.root)
        run_id = store.start(self.study or DEFAULT_EXPERIMENT, self.name, parameters, tags)
        try:
            yield run_id
        except BaseException as error:
            with suppress(Exception):  # the store may be what failed; the next run closes this one
                store.client.set_tag(run_id, "error", f"{type(error).__name__}: {error}"[:4000])
                store.client.set_terminated(
                    run_id, "FAILED" if isinstance(error, Exception) else "KILLED"
                )
            raise
        store.client.set_terminated(run_id)

    def _log(self, run_id: str, folder: Path, timings: Mapping[str, float]) -> None:
        from gesturelab.workflow.flavour import describe_model

        store, metrics = project_store(self.experiment.root), read_json(folder / "metrics.json")
        series = {name: [value] for name, value in (numbers(metrics) | dict(timings)).items()}
        series["fold_accuracy"] = list(metrics["per_fold"].values())
        store.log_metrics(run_id, series | read_json(folder / "curves.json"))
        if metrics["profiles"]:
            compact = json.dumps(
                metrics["profiles"], separators=(",", ":")
            )  # tags are cut at 8,000
            store.client.set_tag(run_id, "profiles", compact)
        store.client.set_tag(
            run_id, "mlflow.note.content", "\n\n".join(map(_as_text, metrics["notes"]))[:4000]
        )
        for name in ("metrics.json", "predictions.csv", "confusion.html"):
            store.client.log_artifact(run_id, str(folder / name))
        for name in ("model.json", "arrays.npz"):
            store.client.log_artifact(run_id, str(folder / "model" / name), "model")
        store.client.log_text(run_id, describe_model(run_id), "model/MLmodel")

    def _folder(self, dataset: Dataset) -> Path:
        config = self.experiment.config
        point = re.sub(r"[^\w.=+-]+", "_", self.point)
        point = point if len(point) < 150 else digest_of(point)[:16]
        if config.out:
            return Path(config.out, point)
        split = "_".join(re.findall(r"\w+", config.split.settled(dataset.rows).title))
        name = f"{dataset.name}-{config.model.name}-{split}"
        return self.experiment.root / "build" / "runs" / name / point


def _as_text(note: str) -> str:
    """MLflow shows a run's note as Markdown."""
    return re.sub(r"([\\`*_\[\]<>!#|&])", r"\\\1", note)


@cache
def _git(root: Path) -> dict[str, str]:
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        found = subprocess.check_output(command, cwd=root, text=True, stderr=subprocess.DEVNULL)
        commit, _, dirty = found.strip().partition("-")
        return {"mlflow.source.git.commit": commit, "uncommitted_changes": str(bool(dirty)).lower()}
    return {}
