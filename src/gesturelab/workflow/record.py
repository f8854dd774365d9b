"""What a run logs so that it can be repeated, and what has changed between two such records."""

from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from gesturelab.core.cache import RESULT_CODE, own_code
from gesturelab.core.files import digest_of, file_digest, path_digest
from gesturelab.core.project import from_root, library_versions
from gesturelab.data.index import Dataset, listed, name_of
from gesturelab.model.building import leaves
from gesturelab.model.config import with_paths
from gesturelab.tracking.source import code_files
from gesturelab.workflow.experiment import Experiment

RECORD = "record.json"
MOST_NAMED = 5  # files, in one difference
Record = dict[str, Any]


def record_of(experiment: Experiment, dataset: Dataset) -> Record:
    root = experiment.root
    named = [*experiment.recipe.watched_files()]
    if listing := experiment.config.dataset.exclude:
        named.append(Path(listing))
    return {
        "config": with_paths(experiment.values, lambda path: from_root(path, root)),
        "versions": versions_for(experiment, dataset),
        "gesturelab_code": own_code(*RESULT_CODE),
        "code": {from_root(file, root): file_digest(file) for file in code_files(root)},
        "files": {from_root(path, root): path_digest(path) for path in named},
        "recordings": {
            name_of(row): digest_of([row, dataset.content_digest(row)])[:16] for row in dataset.rows
        },
    }


def versions_for(experiment: Experiment, dataset: Dataset) -> dict[str, str]:
    """Return the versions of the libraries that every run uses, and that this model names."""
    targets = targets_in(experiment.values["model"])
    modules = {target.partition(".")[0] for target in targets} - {"gesturelab", "sklearn"}
    owners = metadata.packages_distributions() if modules else {}
    packages = [package for module in sorted(modules) for package in owners.get(module, [])]
    if any(target.endswith(".Network") for target in targets):
        packages += ["torch", "pytorch-lightning"]
    packages += ["mediapipe", "av"] if dataset.holds_video else []
    return library_versions() | {package: metadata.version(package) for package in packages}


def targets_in(config: Any) -> list[str]:
    return [str(value) for key, value in leaves(config) if key == "_target_"]


def differences(before: Record, now: Record) -> Iterator[str]:
    yield from _changes("data", "recordings", before["recordings"], now["recordings"])
    yield from _changes("data", "files that the config names", before["files"], now["files"])
    yield from _changes("code", "files", before["code"], now["code"])
    yield from version_differences(before["versions"], now["versions"])
    is_same_version = before["versions"]["gesturelab"] == now["versions"]["gesturelab"]
    if is_same_version and before["gesturelab_code"] != now["gesturelab_code"]:
        yield "version: the code of gesturelab or of its libraries has changed"


def version_differences(before: Mapping[str, str], now: Mapping[str, str]) -> Iterator[str]:
    for name in before:
        if name in now and before[name] != now[name]:
            yield f"version: {name} was {before[name]}, and is {now[name]}"


def _changes(
    subject: str, noun: str, before: Mapping[str, str], now: Mapping[str, str]
) -> Iterator[str]:
    changed = {name for name in before.keys() & now.keys() if before[name] != now[name]}
    groups = {"changed": changed, "gone": before.keys() - now, "new": now.keys() - before}
    for state, names in groups.items():
        if names:
            yield f"{subject}: {state} {noun} ({len(names)}): {listed(names, MOST_NAMED)}"
