"""`gesturelab run`: one experiment, or many through one of Hydra's launchers."""

import math
import sys
import traceback
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from gesturelab.base.errors import InputError, describe
from gesturelab.base.project import find_root
from gesturelab.evaluation.study import read_study, settings_of
from gesturelab.workflow.config import Composer, checked, for_loader, read_experiment
from gesturelab.workflow.experiment import Experiment
from gesturelab.workflow.tracking import Outcome, Tracked

MAX_POINTS = 10_000


def run(*arguments: str) -> Outcome:
    """One tracked experiment, as `gesturelab run` with these arguments."""
    if any(one.startswith(("study=", "hydra/launcher=")) for one in arguments):
        raise InputError("a study or a launcher needs -m, for a sweep")
    experiment = read_experiment(*arguments)
    _name_idle_settings(arguments, [experiment])
    return Tracked(experiment).run()


@dataclass(frozen=True)
class Failure:
    name: str
    cause: str


@dataclass(frozen=True)
class _Task:
    """What a launcher calls for each point, perhaps on another machine, with its config alone."""

    root: Path
    paths: Mapping[str, str]
    study: str | None
    sweep: str
    count: int
    redo: bool

    def __call__(self, config: DictConfig) -> Outcome | Failure:
        point = Tracked(
            checked(config, self.root, self.paths), config.point, self.study, self.sweep
        )
        progress = f"[{HydraConfig.get().job.num + 1}/{self.count}]"
        try:
            outcome = point.run(self.redo)
        except Exception as error:  # one point's failure must not lose the others
            if not (cause := describe(error)):
                traceback.print_exc()
            print(progress, f"{point.name}: failed", file=sys.stderr)
            return Failure(point.name, cause or repr(error))
        print(progress, f"{point.name}: {outcome.metrics['accuracy']:.1%}", file=sys.stderr)
        return outcome


def sweep(arguments: Sequence[str], redo: bool = False) -> list[Outcome | Failure]:
    """Every point is composed and checked before the first one starts."""
    root, study = find_root(), settings_of(arguments).get("study")
    composer = Composer(root, [one for one in arguments if not one.startswith("study=")])
    for_hydra = [one for one in composer.overrides if one.lstrip("+~").startswith("hydra")]
    overrides = [one for one in composer.overrides if one not in for_hydra]
    grids = read_study(root, study).sweeps(overrides) if study else [overrides]
    jobs = list({tuple(job): job for grid in grids for job in _expanded(grid)}.values())
    experiments = [composer.experiment(job) for job in jobs]
    if study and experiments[0].config.out:
        raise InputError("out: a study keeps its runs in MLflow; see `gesturelab report`")
    _name_idle_settings(overrides, experiments)
    names = _point_names([settings_of(job) for job in jobs], experiments, bool(study))
    jobs = [
        [*for_loader(job), f"+point={_quoted(name)}"] for job, name in zip(jobs, names, strict=True)
    ]
    begun = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    task = _Task(root, composer.paths, study, begun, len(jobs), redo)
    folder = _quoted(root / "build" / "sweeps" / begun)  # for Slurm's logs
    config = composer.compose([f"hydra.sweep.dir={folder}", *for_hydra], RunMode.MULTIRUN)
    launcher = Plugins.instance().instantiate_launcher(
        HydraContext(composer.loader, Callbacks(config)), task, config
    )
    warnings.filterwarnings("ignore", "A worker stopped")  # joblib replaces one that has grown
    return [job.return_value for job in launcher.launch(jobs, initial_job_idx=0)]


def _name_idle_settings(arguments: Sequence[str], experiments: Sequence[Experiment]) -> None:
    """Equal scores must not pass for evidence that a setting does not matter."""
    for key in settings_of(arguments):
        if not any(experiment.uses(key) for experiment in experiments):
            models = ",".join(dict.fromkeys(one.config.model.name for one in experiments))
            print(f"gesturelab: {key} changes nothing for model={models}", file=sys.stderr)


def _expanded(grid: Sequence[str]) -> list[list[str]]:
    """Hydra's own product of a grid's values. A later argument replaces an earlier one."""
    parsed = []
    for argument in grid:
        try:
            parsed.append(OverridesParser.create().parse_override(argument))
        except HydraException as error:
            raise InputError(f"{argument}: {str(error).splitlines()[0]}") from None
    swept = [one for one in parsed if one.is_sweep_override()]
    if not all(one.is_discrete_sweep() for one in swept):
        raise InputError("a sweep takes lists and ranges of values, not intervals")
    counts = [
        sum(1 for _ in zip(range(MAX_POINTS + 1), one.sweep_iterator(), strict=False))
        for one in swept
    ]
    if not 0 < math.prod(counts) <= MAX_POINTS:
        raise InputError(f"a sweep must have from 1 to {MAX_POINTS:,} points")
    return BasicSweeper.split_arguments(parsed, None)[0]


def _point_names(
    jobs: Sequence[Mapping[str, str]], experiments: Sequence[Experiment], within_dataset: bool
) -> list[str]:
    """The arguments that tell a point from the others, or in a study from those on its data set."""
    values: dict[tuple[str, str], set[str | None]] = {}
    keys = {key for job in jobs for key in job}
    scopes = [one.dataset_name if within_dataset else "" for one in experiments]
    for job, scope in zip(jobs, scopes, strict=True):
        for key in keys:
            values.setdefault((scope, key), set()).add(job.get(key))
    return [
        " ".join(f"{key}={value}" for key, value in job.items() if len(values[scope, key]) > 1)
        for job, scope in zip(jobs, scopes, strict=True)
    ]


def _quoted(text: str | Path) -> str:
    return QuotedString(str(text), Quote.single).with_quotes()
