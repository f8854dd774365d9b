"""`gesturelab run -m`: many experiments, through Hydra's own sweepers and launchers."""

import math
import os
import re
import shutil
import sys
import traceback
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from gesturelab.core.cache import CommandCache
from gesturelab.core.errors import InputError, NotForThisSensor, describe
from gesturelab.core.files import read_json, write_json
from gesturelab.core.project import conf_files, find_root
from gesturelab.data.index import data_title
from gesturelab.evaluation.study import read_study, settings_of
from gesturelab.tracking.runs import tracked_run
from gesturelab.tracking.store import DEFAULT_EXPERIMENT
from gesturelab.workflow.composer import Composer, as_overrides, quoted
from gesturelab.workflow.config import experiment_of
from gesturelab.workflow.experiment import Experiment
from gesturelab.workflow.points import constant_keys, parsed, points_of
from gesturelab.workflow.runs import Outcome, Sweep, Tracked, name_idle_settings, why_idle

# Sweepers minimise unless one of these keys says otherwise: Optuna's, Nevergrad's and Ax's.
_MAXIMISING = {
    "direction": "maximize",
    "optim.maximize": "true",
    "ax_config.experiment.minimize": "false",
}


@dataclass(frozen=True)
class Failure:
    name: str
    cause: str


@dataclass(frozen=True)
class _Grid:
    """One Hydra sweep. A study has several."""

    overrides: list[str]
    points: list[list[str]]
    is_search: bool


@dataclass(frozen=True)
class SweepResult:
    outcomes: list[Outcome]
    failures: list[Failure]
    run_id: str  # of their parent


@dataclass(frozen=True)
class _Task:
    """What a launcher calls for each point, perhaps on another machine, with its config alone."""

    root: Path
    sweep: Sweep
    unnamed: Mapping[str, set[str]]  # the keys that tell no point from another, by data set
    folder: Path  # for a file with each point's outcome
    total: str
    done_before: int
    redo: bool

    def __call__(self, config: DictConfig) -> float:
        """Return the objective: the error rate, or the accuracy if the sweeper maximises."""
        hydra = HydraConfig.get()
        number = self.done_before + hydra.job.num + 1
        result = self._run(config, hydra.overrides.task, f"[{number}{self.total}]")
        if result is None:
            return 1.0
        fields = {
            key: str(value) if isinstance(value, Path) else value
            for key, value in asdict(result).items()
        }
        write_json(self.folder / f"{number:05}.json", fields)
        accuracy = result.metrics["accuracy"] if isinstance(result, Outcome) else 0.0
        return accuracy if _maximises(hydra.sweeper) else 1 - accuracy

    def _run(
        self, config: DictConfig, overrides: Sequence[str], progress: str
    ) -> Outcome | Failure | None:
        name = " ".join(overrides)
        try:
            experiment = experiment_of(self.root, config, list(overrides))
            unnamed = self.unnamed[experiment.dataset_name if self.sweep.study else ""]
            point = " ".join(
                f"{key}={value}"
                for key, value in settings_of(overrides).items()
                if key not in unnamed and (self.sweep.study or experiment.uses(key))
            )
            fixed = [
                f"{key}={value}"
                for key, value in settings_of(overrides).items()
                if key in unnamed and experiment.uses(key)
            ]
            tracked = Tracked(experiment, point, self.sweep, typed=fixed)
            data = data_title(experiment.dataset_name, experiment.simulated)
            name = f"{point or experiment.config.model.name}, {data}"
            outcome = tracked.run(self.redo)
        except NotForThisSensor as error:
            print(progress, f"left out: {str(error).partition(', only')[0]}", file=sys.stderr)
            return None
        except Exception as error:  # one point's failure must not lose the others
            if not (cause := describe(error)):
                traceback.print_exc()
            print(progress, f"{name}: failed", file=sys.stderr)
            return Failure(name, cause or repr(error))
        print(progress, f"{name}: {outcome.metrics['accuracy']:.1%}", file=sys.stderr)
        return outcome


def _maximises(sweeper: DictConfig) -> bool:
    return any(
        str(OmegaConf.select(sweeper, key)).lower().endswith(value)
        for key, value in _MAXIMISING.items()
    )


def sweep(arguments: Sequence[str], redo: bool = False) -> SweepResult:
    """Every point is composed and checked before the first one starts."""
    root, study = find_root(), settings_of(arguments).get("study")
    composer = Composer(root)
    typed = [argument for argument in arguments if not argument.startswith("study=")]
    lines = read_study(root, study).sweeps(typed) if study else [typed]
    grids = [_grid(composer, as_overrides(line)) for line in lines]
    points, experiments = _checked(composer, grids, leaves_out=bool(study))
    if study and experiments[0].config.out:
        raise InputError("out: a study keeps its runs in MLflow; see `gesturelab report`")
    _refuse_idle_keys(composer, points, experiments)
    name_idle_settings(typed, experiments)

    scopes = [experiment.dataset_name if study else "" for experiment in experiments]
    unnamed = constant_keys(points, scopes)
    is_search = any(grid.is_search for grid in grids)
    total = "" if is_search else f"/{sum(len(grid.points) for grid in grids)}"
    begun = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    folder = root / "build" / "sweeps" / begun
    warnings.filterwarnings("ignore", "A worker stopped")  # joblib replaces one that has grown
    tags = {"origin": "sweep", "sweep": begun}
    name, cache = _parent_name(points, experiments, study), CommandCache(folder, math.inf)
    with tracked_run(root, study or DEFAULT_EXPERIMENT, name, {}, tags) as parent:
        shared = Sweep(begun, parent.run_id, study, cache)
        try:
            for grid in grids:
                done = max((int(file.stem) for file in folder.glob("points/*.json")), default=0)
                task = _Task(root, shared, unnamed, folder / "points", total, done, redo)
                directory = f"hydra.sweep.dir={quoted(folder)}"
                composer.multirun(task, [directory, *grid.overrides])
        finally:
            shutil.rmtree(cache.home, ignore_errors=True)
        result = _collected(folder / "points", parent.run_id)
        if result.failures:
            parent.fail(f"{len(result.failures)} of its points failed")
    return result


def _checked(
    composer: Composer, grids: Sequence[_Grid], leaves_out: bool
) -> tuple[list[list[str]], list[Experiment]]:
    """Return the points and their experiments. A study leaves out another sensor's models."""
    points, experiments, errors = [], [], []
    for point in (point for grid in grids for point in grid.points):
        try:
            experiments.append(experiment_of(composer.root, composer.compose(point), point))
            points.append(point)
        except NotForThisSensor as error:
            errors.append(error)
    if errors and not (leaves_out and points):
        raise errors[0]
    return points, experiments


def _refuse_idle_keys(
    composer: Composer, points: Sequence[Sequence[str]], experiments: Sequence[Experiment]
) -> None:
    """Equal scores must not pass for evidence that a setting does not matter."""
    settings = [settings_of(point) for point in points]
    for key in {key for point in settings for key in point}:
        having = [i for i, point in enumerate(settings) if key in point]
        is_swept = len({settings[i][key] for i in having}) > 1
        if is_swept and (cause := why_idle(key, [experiments[i] for i in having])):
            if key.startswith("split."):
                raise InputError(f"{cause}, so it cannot be swept")
            models = ", ".join(_models_that_read(key, composer, points[having[0]]))
            readers = f"These models read it: {models}" if models else "No model reads it here"
            raise InputError(f"{cause}, so it cannot be swept. {readers}")


def _models_that_read(key: str, composer: Composer, point: Sequence[str]) -> Iterator[str]:
    others = [override for override in point if not re.match(r"[+~]*model[.=]", override)]
    for name in conf_files(composer.root, "model"):
        overrides = [f"model={name}", *others]
        with suppress(InputError):  # it is another sensor's
            if experiment_of(composer.root, composer.compose(overrides), overrides).uses(key):
                yield name


def _grid(composer: Composer, overrides: Sequence[str]) -> _Grid:
    typed = parsed(overrides)
    hydra = composer.compose(
        [str(arg.input_line) for arg in typed if not arg.is_sweep_override()]
    ).hydra
    _check_launcher(hydra.launcher._target_)
    from_config = [f"{key}={value}" for key, value in (hydra.sweeper.get("params") or {}).items()]
    swept = [arg for arg in parsed([*from_config, *overrides]) if not arg.is_hydra_override()]
    is_search = not hydra.sweeper._target_.endswith("BasicSweeper")
    return _Grid([str(arg.input_line) for arg in typed], points_of(swept, not is_search), is_search)


def _check_launcher(target: str) -> None:
    uri = os.environ.get("MLFLOW_TRACKING_URI", "")
    is_one_machine = target.endswith(
        ("BasicLauncher", "JoblibLauncher", "LocalLauncher", "RayLauncher")
    )
    if not is_one_machine and ("://" not in uri or uri.startswith(("sqlite", "file"))):
        raise InputError(
            "jobs on several machines would share one SQLite file, which can corrupt it: "
            "set MLFLOW_TRACKING_URI to a tracking server"
        )


def _parent_name(
    points: Sequence[Sequence[str]], experiments: Sequence[Experiment], study: str | None
) -> str:
    if study:
        return f"study {study}"
    constant = constant_keys(points, [""] * len(points))[""]
    varied = [key for key in settings_of(points[0]) if key not in constant]
    return f"sweep of {', '.join(varied) or experiments[0].dataset_name}"


def _collected(folder: Path, parent: str) -> SweepResult:
    outcomes, failures = {}, []
    for fields in map(read_json, sorted(folder.glob("*.json"))):
        if "cause" in fields:
            failures.append(Failure(**fields))
        else:  # two grids of a study may share a point
            outcomes[fields["run_id"]] = Outcome(
                **fields | {"folder": fields["folder"] and Path(fields["folder"])}
            )
    return SweepResult(list(outcomes.values()), failures, parent)
