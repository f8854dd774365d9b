"""The experiment of a run that has no record: one of 0.1.0 or 0.2.0, or a published one."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mlflow.entities import Run

from gesturelab.data.index import Dataset, listed
from gesturelab.model.config import flat, read_params
from gesturelab.workflow.composer import typed
from gesturelab.workflow.config import read_experiment
from gesturelab.workflow.experiment import Experiment
from gesturelab.workflow.record import MOST_NAMED


def experiment_of_parameters(run: Run, root: Path) -> Experiment:
    """The model is today's of that name, so no logged `_target_` is used."""
    logged, known = run.data.params, flat(read_params(root))
    dataset = "folder" if _value(logged.get("dataset.path", "None")) else logged["dataset"]
    arguments = [f"dataset={typed(dataset)}", f"model={typed(logged['model'])}"]
    for key, text in logged.items():
        is_setting = key in known or key in ("refit", "spotting", "sensitivity")
        if is_setting or key.startswith("dataset."):
            arguments.append(f"{key}={typed(_value(text))}")
    return read_experiment(*arguments)


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def differences_in_parameters(run: Run, experiment: Experiment, dataset: Dataset) -> Iterator[str]:
    yield "version: the run has no record of its code and libraries, only its parameters"
    if run.data.tags.get("data_digest") != dataset.digest:
        yield "data: the digest of the recordings differs"
    now = {key: str(value) for key, value in experiment.parameters().items()}
    logged = {key: text for key, text in run.data.params.items() if not key.startswith("split")}
    if others := [
        key for key, text in logged.items() if _value(now.get(key, "None")) != _value(text)
    ]:
        yield f"config: parameters that are gone or differ now: {listed(others, MOST_NAMED)}"
