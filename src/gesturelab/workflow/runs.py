"""Running one experiment as one MLflow run."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow.entities import Run

from gesturelab.core.cache import CommandCache
from gesturelab.core.errors import InputError, complain
from gesturelab.core.files import digest_of, read_json
from gesturelab.core.outputs import RUN_FILES, check_replaceable
from gesturelab.core.project import from_root
from gesturelab.data.index import Dataset, data_title
from gesturelab.evaluation.audit.audit import free_findings
from gesturelab.evaluation.comparison import read_predictions
from gesturelab.evaluation.study import settings_of
from gesturelab.evaluation.validation import Result, evaluate
from gesturelab.features.extraction import Extracted
from gesturelab.model.config import idle_key
from gesturelab.model.recipe import Recipe
from gesturelab.model.saving import Writer
from gesturelab.report.mistakes import Mistake, draw_mistakes
from gesturelab.report.outputs import write_outputs
from gesturelab.tracking.runs import RunLog, damage_of, tracked_run
from gesturelab.tracking.store import DEFAULT_EXPERIMENT, project_store
from gesturelab.workflow.config import read_experiment
from gesturelab.workflow.experiment import Experiment
from gesturelab.workflow.names import run_name
from gesturelab.workflow.record import RECORD, record_of

LONGEST_FOLDER_NAME = 150  # characters; file systems allow 255 bytes
_UNSAVEABLE = "The model cannot be saved, but its scores are kept: {}."
_announced: set[str] = set()  # a sweep describes each data set once


@dataclass(frozen=True)
class Outcome:
    """What `run` returns.

    Attributes:
        model: its name.
        point: in a sweep, the settings that tell this run from the others.
        run_id: in MLflow.
        metrics: as in metrics.json.
        folder: None where the files are kept in MLflow alone, as a study's are.
    """

    model: str
    point: str
    run_id: str
    metrics: dict[str, Any]
    folder: Path | None


def run(*arguments: str) -> Outcome:
    """Run and track one experiment, as `gesturelab run` does.

    Args:
        arguments: each a "key=value", as on the command line.

    Example:
        >>> run("dataset=sim_wifi", "model=paper", "out=waves").metrics["accuracy"]
    """
    experiment = read_experiment(*arguments)
    name_idle_settings(arguments, [experiment])
    return Tracked(experiment, typed=arguments).run()


def name_idle_settings(arguments: Sequence[str], experiments: Sequence[Experiment]) -> None:
    for key in settings_of(arguments):
        if cause := why_idle(key, experiments):
            complain(str(cause))


def why_idle(key: str, experiments: Sequence[Experiment]) -> str | None:
    """Return a sentence that says so, if none of the experiments reads this key."""
    if any(experiment.uses(key) for experiment in experiments):
        return None
    if key.startswith("split."):
        return idle_key(key, f"split={experiments[0].config.split.title}")
    models = ",".join(dict.fromkeys(experiment.config.model.name for experiment in experiments))
    return idle_key(key, f"model={models}")


@dataclass(frozen=True)
class Sweep:
    """What the runs of one sweep share."""

    begun: str  # sorts by time
    parent: str  # the id of their parent run
    study: str | None
    cache: CommandCache  # for the features of the user's own code


@dataclass(frozen=True)
class Tracked:
    experiment: Experiment
    point: str = ""  # what a sweep varies, as in "wifi.hampel.h=3"
    sweep: Sweep | None = None
    typed: Sequence[str] = ()  # its other arguments
    repeats: Run | None = None  # for `rerun`

    @property
    def study(self) -> str | None:
        return self.sweep.study if self.sweep else None

    def name(self, dataset: Dataset | None = None) -> str:
        """Name the run. With the data set, the name says which split `auto` came to."""
        if self.repeats:
            return f"rerun {self.repeats.info.run_name.removeprefix('rerun ')}"
        config = self.experiment.config
        split = config.split.resolved(dataset.rows) if dataset else config.split
        data = data_title(self.experiment.dataset_name, self.experiment.simulated)
        return run_name(self.typed, self.point, config.model.name, split.title, data)

    def run(self, redo: bool = False) -> Outcome:
        """A study's point that has finished before is not run again, unless `redo`."""
        with self.failures():
            dataset = self.experiment.open_dataset()
        if not self.study:
            return self.evaluate(dataset, self._folder(dataset))
        key = self.key(dataset)
        with self.experiment.cache.locked(key):
            if outcome := self._resumed(dataset, key, redo):
                return outcome
            with TemporaryDirectory() as scratch:
                return replace(self.evaluate(dataset, Path(scratch)), folder=None)

    def _resumed(self, dataset: Dataset, key: str, redo: bool) -> Outcome | None:
        """Return the point's finished run, if any, named and tagged as part of this sweep."""
        store = project_store(self.experiment.root)
        for found in list(store.runs(self.study, f"tags.key = '{key}'")):
            run_id, status = found.info.run_id, found.info.status
            if status == "RUNNING":  # on a node that is gone, since the lock is free
                store.client.set_terminated(run_id, "KILLED")
            elif status == "FINISHED" and redo:
                store.client.delete_run(run_id)
            elif status == "FINISHED" and not damage_of(store, found):
                if self._tags()["sweep"] > found.data.tags["sweep"]:
                    store.client.update_run(run_id, name=self.name(dataset))
                    for tag, value in self._tags().items():
                        store.client.set_tag(run_id, tag, value)
                metrics = store.read(f"runs:/{run_id}/metrics.json", read_json)
                return Outcome(self.experiment.config.model.name, self.point, run_id, metrics, None)
        return None

    def evaluate(
        self, dataset: Dataset, folder: Path, features: Extracted | None = None
    ) -> Outcome:
        """Evaluate, train and log. `features` are those that DVC's stage has written."""
        experiment, config, recipe = self.experiment, self.experiment.config, self.experiment.recipe
        check_replaceable(*(folder / name for name in RUN_FILES))
        self._announce(dataset)
        if unsaveable := why_unsaveable(recipe):
            complain(str(unsaveable))
        cache = self.sweep.cache if self.sweep and not recipe.is_built_in else experiment.cache

        with self._running(dataset) as log:
            options = (config.refit, config.spotting, config.sensitivity, features)
            result = evaluate(dataset, recipe, config.split, cache, *options)
            findings = free_findings(result.examples, result.metrics)
            result.metrics["findings"] = [finding.as_json() for finding in findings]
            series = {name: [value] for name, value in result.timings.items()}
            log.log_scores(
                result.metrics, series | {k: v.tolist() for k, v in result.curves.items()}
            )
            mistakes = self._log_mistakes(log, dataset, result.metrics, result.predictions)
            # Two runs may share a folder: neither may log the other's files.
            with experiment.cache.locked(digest_of(str(folder.absolute()))):
                written = _write(result, mistakes, folder, log, unsaveable)
            if written and not (self.study or self.repeats):
                log.set_tag("out", from_root(written, experiment.root))
        return Outcome(config.model.name, self.point, log.run_id, result.metrics, written)

    def _log_mistakes(
        self,
        log: RunLog,
        dataset: Dataset,
        metrics: Mapping[str, Any],
        predictions: Sequence[Mapping[str, Any]],
    ) -> list[Mistake]:
        """The report shows no single run of a study, so those draw none."""
        if self.study:
            return []
        mistakes = draw_mistakes(dataset, self.experiment.recipe.sensor, metrics, predictions)
        log.log_mistakes(mistakes)
        return mistakes

    def _announce(self, dataset: Dataset) -> None:
        if not (self.repeats or (self.sweep and dataset.summary() in _announced)):
            _announced.add(dataset.summary())
            print(dataset.summary().encode(errors="backslashreplace").decode(), flush=True)

    def ensure_logged(self, dataset: Dataset, folder: Path) -> None:
        """Log a folder that DVC restored from its cache, or pulled, without running anything."""
        condition = f"tags.key = '{self.key(dataset)}' and attributes.status = 'FINISHED'"
        store = project_store(self.experiment.root)
        if all(damage_of(store, run) for run in store.runs(DEFAULT_EXPERIMENT, condition)):
            with self._running(dataset) as log:
                metrics = read_json(folder / "metrics.json")
                log.log_scores(metrics, read_json(folder / "curves.json"))
                self._log_mistakes(log, dataset, metrics, read_predictions(folder))
                log.log_files(folder)
                log.set_tag("out", from_root(folder, self.experiment.root))

    def key(self, dataset: Dataset) -> str:
        """Return a key shared by runs with equal results. In a study, idle settings count too."""
        parameters = self.experiment.parameters() | {"dataset.path": None} if self.study else None
        return digest_of([self.experiment.key(dataset), parameters])

    @contextmanager
    def failures(self) -> Iterator[None]:
        """Log a failed run if the block, which comes before the run proper, fails."""
        try:
            yield
        except Exception:
            with (
                suppress(Exception),
                self._started(self.name(), {}, {}),
            ):  # a failing store must not hide it
                raise
            raise

    @contextmanager
    def _running(self, dataset: Dataset) -> Iterator[RunLog]:
        split = self.experiment.config.split.resolved(dataset.rows)
        parameters = {"split.by": split.by, "split": split.title, "split.held_out": split.held_out}
        with self._started(
            self.name(dataset),
            parameters,
            {"data_digest": dataset.digest, "key": self.key(dataset)},
        ) as log:
            log.log_dataset(dataset)
            record = record_of(self.experiment, dataset)
            log.log_json(RECORD, record)
            log.set_tag("versions", json.dumps(record["versions"]))
            log.log_uncommitted_code()
            yield log

    def _started(
        self, name: str, parameters: dict[str, Any], tags: dict[str, str]
    ) -> AbstractContextManager[RunLog]:
        experiment = self.experiment
        tags = (
            self._tags()
            | tags
            | {"simulated": str(experiment.simulated).lower(), "origin": "local"}
        )
        return tracked_run(
            experiment.root,
            self.study or DEFAULT_EXPERIMENT,
            name,
            experiment.parameters() | parameters,
            tags,
        )

    def _tags(self) -> dict[str, str]:
        if self.repeats:
            return {"point": self.point, "sweep": "", "rerun_of": self.repeats.info.run_id}
        if self.sweep is None:
            return {"point": self.point, "sweep": ""}
        return {
            "point": self.point,
            "sweep": self.sweep.begun,
            "mlflow.parentRunId": self.sweep.parent,
        }

    def _folder(self, dataset: Dataset) -> Path:
        config = self.experiment.config
        point = re.sub(r"[^\w.=+-]+", "_", self.point)
        if len(point) > LONGEST_FOLDER_NAME:
            point = digest_of(point)[:16]
        if config.out:
            return Path(config.out, point)
        split = "_".join(re.findall(r"\w+", config.split.resolved(dataset.rows).title))
        name = re.sub(r'[\\/:*?"<>|]', "_", f"{dataset.name}-{config.model.name}-{split}")
        return self.experiment.root / "build" / "runs" / name / point


def why_unsaveable(recipe: Recipe) -> str | None:
    """Return the reason, if the untrained model shows already that it cannot be saved."""
    extractor = recipe.extractors().use
    try:
        Writer().encode([extractor.function, list(extractor.preprocess), recipe.build()])
    except InputError as error:
        return _UNSAVEABLE.format(error)
    return None


def _write(
    result: Result, mistakes: list[Mistake], folder: Path, log: RunLog, unsaveable: str | None
) -> Path | None:
    """Write a run's folder and log its files. A run with no model never replaces one that has."""
    if not unsaveable:
        try:
            write_outputs(result, mistakes, folder)
            log.log_files(folder)
            return folder
        except InputError as error:
            unsaveable = _UNSAVEABLE.format(error)
    result.metrics["notes"].append(unsaveable)
    with TemporaryDirectory() as scratch:
        target = Path(scratch) if (folder / "model").exists() else folder
        write_outputs(result, mistakes, target, with_model=False)
        log.log_files(target)
    return folder if target == folder else None
