"""The commit that a run came from, and whether that commit holds all that the run used."""

import getpass
import os
import subprocess
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from gesturelab.core.project import PACKAGE
from gesturelab.data.index import Dataset

# An untracked file counts as a change if it is one of these. Outputs do not.
_INPUTS = ("src", "conf", "params.yaml", "*.py", "*.ipynb", "*.dvc")
_NO_OUTPUTS = (
    *(":!metrics", ":!dvc.lock", ":!docs/results.md"),
    *(f":!results/*.{suffix}" for suffix in ("lock", "csv", "json", "png", "md")),
)
_CODE_SUFFIXES = (".py", ".yaml", ".yml")


def source_tags(root: Path) -> dict[str, str]:
    """The tags that fill MLflow's Source field, and `uncommitted_changes` for the code."""
    tags = {"mlflow.source.name": "gesturelab", "mlflow.source.type": "LOCAL"}
    with suppress(OSError, KeyError):  # a container may have no user
        tags["mlflow.user"] = getpass.getuser()
    if commit := _git(root, "rev-parse", "--verify", "HEAD"):
        changed = _git(
            root, "status", "--porcelain", "--untracked-files=no", "--", ":/", *_NO_OUTPUTS
        )
        untracked = _git(root, "ls-files", "--others", "--exclude-standard", "--", *_INPUTS)
        tags["mlflow.source.git.commit"] = commit.strip()
        tags["uncommitted_changes"] = str(bool(changed or untracked)).lower()
    return tags


def code_files(root: Path) -> list[Path]:
    """The Python and YAML files in the project's src/ and conf/, but for gesturelab's own code."""
    is_project = (root / "params.yaml").is_file() and (root / "conf").is_dir()
    files = (file for name in ("src", "conf") if is_project for file in (root / name).rglob("*"))
    return sorted(
        file
        for file in files
        if file.suffix in _CODE_SUFFIXES
        and file.is_file()
        and not file.is_relative_to(PACKAGE)
        and not any(part.startswith(".") for part in file.relative_to(root).parts)
    )


def uncommitted_code(root: Path) -> list[Path]:
    """Those that the commit lacks or has otherwise. Links and what git ignores are left out."""
    files = [file for file in code_files(root) if file.resolve().is_relative_to(root.resolve())]
    new = _git(root, "ls-files", "-z", "--others", "--exclude-standard", "--", "src", "conf")
    if not files or new is None:
        return files
    changed = _git(root, "diff", "-z", "--name-only", "--relative", "HEAD", "--", "src", "conf")
    if changed is None:  # there is no commit yet
        changed = _git(root, "ls-files", "-z", "--", "src", "conf")
    names = set(f"{new}{changed}".split("\0"))
    return [file for file in files if file.relative_to(root).as_posix() in names]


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
