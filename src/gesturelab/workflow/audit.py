"""`gesturelab audit`: a data set is opened as a run would open it, and then audited."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gesturelab.core.description import UNDESCRIBED
from gesturelab.core.errors import InputError
from gesturelab.core.project import conf_files, find_root
from gesturelab.core.sensor import Sensor
from gesturelab.data.index import Dataset
from gesturelab.data.overview import sensor_of
from gesturelab.evaluation.audit.audit import audit_dataset
from gesturelab.evaluation.audit.findings import Finding
from gesturelab.evaluation.study import settings_of
from gesturelab.workflow.config import read_experiment


class Audit(NamedTuple):
    """What `audit_folder` returns. Each finding has a `kind`, a `file` and a `detail`."""

    findings: list[Finding]
    dataset: Dataset
    sensor: Sensor


def audit_folder(data: str | Path, *settings: str) -> Audit:
    """Return a data set's faults, the worst first. Nothing is changed or tracked.

    Args:
        data: a folder, a manifest, a bundle, or the name of a set in conf/dataset/.
        settings: each a "dataset.key=value", as for `run`.

    Example:
        >>> audit_folder("takes", "dataset.sensor=wifi").findings[0].kind
        'unreadable'
    """
    experiment = read_experiment(*dataset_arguments(str(data), settings), *settings)
    dataset, cache = experiment.open_dataset(), experiment.cache
    is_among_data = cache.folder.resolve().is_relative_to(dataset.root.resolve())
    findings = audit_dataset(dataset, experiment.recipe, None if is_among_data else cache)
    return Audit(findings, dataset, experiment.recipe.sensor)


def dataset_arguments(data: str, settings: Sequence[str]) -> list[str]:
    """Return the arguments of `run` for this data. The files may show the sensor."""
    if not Path(data).exists():
        if data in conf_files(find_root(), "dataset"):
            return [f"dataset={data}"]
        raise InputError(f"{data}: no such folder")
    arguments = ["dataset=folder", f"dataset.path={data}"]
    if "dataset.sensor" in settings_of(settings):
        return arguments
    if Path(data).is_dir():
        with suppress(InputError):
            return [*arguments, f"dataset.sensor={sensor_of(Path(data), UNDESCRIBED)}"]
    raise InputError(f"{data}: name its sensor, as in dataset.sensor=wifi")
