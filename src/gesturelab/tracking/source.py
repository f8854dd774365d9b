"""The commit that a run came from, and whether that commit holds all that the run used."""

import getpass
import os
import subprocess
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from gesturelab.data.index import Dataset

# An untracked file counts as a change if it is one of these. Outputs do not.
_INPUTS = ("src", "conf", "params.yaml", "*.py", "*.ipynb", "*.dvc")


def source_tags(root: Path) -> dict[str, str]:
    """The tags that fill MLflow's Source field, and `uncommitted_changes` for the code."""
    tags = {"mlflow.source.name": "gesturelab", "mlflow.source.type": "LOCAL"}
    with suppress(OSError, KeyError):  # a container may have no user
        tags["mlflow.user"] = getpass.getuser()
    if commit := _git(root, "rev-parse", "--verify", "HEAD"):
        changed = _git(root, "status", "--porcelain", "--untracked-files=no")
        untracked = _git(root, "ls-files", "--others", "--exclude-standard", "--", *_INPUTS)
        tags["mlflow.source.git.commit"] = commit.strip()
        tags["uncommitted_changes"] = str(bool(changed or untracked)).lower()
    return tags


def is_committed(root: Path, dataset: Dataset) -> bool:
    """Whether the project's commit gives this data: by its code, by git, or by a .dvc file."""
    if dataset.simulated or dataset.is_pinned:
        return True
    folder = dataset.root.resolve()
    if not folder.is_relative_to(root.resolve()):
        return False
    files = {row["file"] for row in dataset.rows}
    tracked = set((_git(folder, "ls-files", "-z") or "").split("\0"))
    if files <= tracked and not _git(folder, "status", "--porcelain", "--", "."):
        return True
    versioned = [*(folder / file for file in files if len(files) == 1), folder, *folder.parents]
    pointers = (Path(f"{path}.dvc") for path in versioned if root.resolve() in path.parents)
    pointer = next(filter(Path.is_file, pointers), None)
    return bool(pointer and _dvc_is_clean(pointer, pointer.read_bytes(), dataset.digest))


@lru_cache(maxsize=16)
def _dvc_is_clean(pointer: Path, *_state: object) -> bool:
    command = [sys.executable, "-m", "dvc", "status", "--quiet", pointer.name]
    return subprocess.run(command, cwd=pointer.parent, capture_output=True).returncode == 0


def _git(folder: Path, *arguments: str) -> str | None:
    """None outside a repository, or without git."""
    with suppress(OSError):
        done = subprocess.run(
            ["git", "--no-optional-locks", *arguments], cwd=folder, capture_output=True
        )
        return None if done.returncode else os.fsdecode(done.stdout)
    return None
