"""The texts that the MLflow UI shows above an experiment's runs."""

import re
from pathlib import Path

from gesturelab.core.project import conf_files
from gesturelab.evaluation.study import read_study
from gesturelab.tracking.store import DEFAULT_EXPERIMENT, DESCRIPTION_TAG, Store


def description_of(root: Path, experiment: str) -> str:
    if experiment == DEFAULT_EXPERIMENT:
        return "Your own runs, sweeps and scores."
    return as_markdown(read_study(root, experiment).title)


def describe_experiments(root: Path, store: Store) -> None:
    """Describe those that were made without a description."""
    for name in (DEFAULT_EXPERIMENT, *conf_files(root, "study")):
        found = store.experiment(name)
        if found and found.lifecycle_stage == "active" and DESCRIPTION_TAG not in found.tags:
            text = description_of(root, name)
            store.client.set_experiment_tag(found.experiment_id, DESCRIPTION_TAG, text)


def as_markdown(text: str) -> str:
    """MLflow shows descriptions as Markdown, in which this text stays text."""
    return re.sub(r"([\\`*_\[\]<>!#|&])", r"\\\1", text)
