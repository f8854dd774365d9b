"""`gesturelab rerun`: a tracked run again, from its logged config and today's files and code."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow.entities import Run

from gesturelab.core.errors import InputError, error_context
from gesturelab.core.files import read_json
from gesturelab.core.project import SHIPPED, find_root
from gesturelab.core.user_code import use_project
from gesturelab.evaluation.comparison import read_predictions
from gesturelab.model.config import with_paths
from gesturelab.model.legacy.configs import upgraded_model
from gesturelab.model.trust import Trust
from gesturelab.tracking.lookup import runs_at
from gesturelab.tracking.points import DECIMALS
from gesturelab.tracking.store import project_store
from gesturelab.workflow.config import experiment_from
from gesturelab.workflow.experiment import Experiment
from gesturelab.workflow.old_runs import differences_in_parameters, experiment_of_parameters
from gesturelab.workflow.record import RECORD, Record, differences, record_of, targets_in
from gesturelab.workflow.runs import Tracked

_TARGET = re.compile(r"_target_:\s*([\w.]+)")


@dataclass(frozen=True)
class Rerun:
    """What `rerun` returns for each run.

    Attributes:
        same: whether the same recordings were tested, and each got the same label.
        differences: what had changed beforehand, in sentences.
        run_id: of the new run.
        summary: a sentence on the two runs' predictions.
    """

    same: bool
    differences: list[str]
    run_id: str
    summary: str


def rerun(
    source: str | Path, trust: Iterable[str] = (), on_difference: Callable[[str], Any] = print
) -> list[Rerun]:
    """Repeat a run, or each run of a sweep. Only MLflow gets the new files.

    Args:
        source: a `runs:/ID`, or a run's folder.
        trust: modules that the logged config may name, as for `load`.
        on_difference: is told each difference, before the run starts.

    Example:
        >>> rerun("waves")[0].same
        True
    """
    root = find_root()
    use_project(root)
    runs = runs_at(str(source), root, project_store(root))
    with error_context(source):
        return [_repeated(run, root, Trust(trust), on_difference) for run in runs]


def _repeated(run: Run, root: Path, trust: Trust, on_difference: Callable[[str], Any]) -> Rerun:
    if run.data.params.get("split") == "saved model":
        raise InputError("it is a score of a saved model: repeat it with `gesturelab score`")
    if "accuracy" not in run.data.metrics:
        raise InputError("it has no score to compare with. Start it anew with `gesturelab run`")
    store = project_store(root)
    record = store.artifact(run.info.run_id, RECORD, read_json)
    experiment = _experiment(record, root, trust) if record else experiment_of_parameters(run, root)
    dataset = experiment.open_dataset()
    if record:
        found = list(differences(record, record_of(experiment, dataset)))
    else:
        found = list(differences_in_parameters(run, experiment, dataset))
    for difference in found:
        on_difference(difference)

    tracked = Tracked(experiment, run.data.tags.get("point", ""), repeats=run)
    with TemporaryDirectory() as scratch:
        outcome = tracked.evaluate(dataset, Path(scratch))
        now = read_predictions(Path(scratch))
    before = store.artifact(run.info.run_id, "predictions.csv", read_predictions)
    same, summary = _compared(
        before, now, run.data.metrics["accuracy"], outcome.metrics["accuracy"]
    )
    store.client.set_tag(outcome.run_id, "same_predictions", str(same).lower())
    return Rerun(same, found, outcome.run_id, summary)


def _experiment(record: Record, root: Path, trust: Trust) -> Experiment:
    values = with_paths(record["config"], lambda path: root / path)
    values["model"] = upgraded_model(values["model"])
    _check_trusted(values["model"], root, trust)
    return experiment_from(values | {"out": None}, root)


def _check_trusted(model: Mapping[str, Any], root: Path, trust: Trust) -> None:
    """A store may be shared, so a logged config names only what a saved model or conf/ may."""
    if "${" in str(model):
        raise InputError("its logged model holds an interpolation, which no run writes")
    files = [*root.glob("conf/**/*.yaml"), *SHIPPED.glob("conf/**/*.yaml")]
    configured = {name for file in files for name in _TARGET.findall(file.read_text("utf-8"))}
    for name in sorted(set(targets_in(model)) - configured):
        trust.resolve(name)


def _compared(
    before: Sequence[Mapping[str, str]] | None,
    now: Sequence[Mapping[str, str]],
    old_accuracy: float,
    accuracy: float,
) -> tuple[bool, str]:
    scores = f"The accuracy was {old_accuracy:.1%}, and is {accuracy:.1%}."
    if before is None:
        same = round(old_accuracy, DECIMALS) == round(accuracy, DECIMALS)
        return same, f"The run has no predictions to compare. {scores}"
    old, new = ({row["file"]: row["predicted"] for row in rows} for rows in (before, now))
    if old == new:
        return True, f"All {len(new)} predictions are the same, with an accuracy of {accuracy:.1%}."
    changed = sum(old[file] != new[file] for file in old.keys() & new.keys())
    unshared = len(old.keys() ^ new.keys())
    return False, (
        f"The predictions are not the same: {changed} differ, and {unshared} recordings were "
        f"tested in only one run. {scores}"
    )
