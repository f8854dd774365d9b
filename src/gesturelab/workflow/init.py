"""Making a new project folder."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from gesturelab.core.errors import InputError
from gesturelab.core.files import write_text
from gesturelab.core.project import SHIPPED

_COPIED = (
    "params.yaml",
    "dvc.yaml",
    ".gitignore",
    ".dvcignore",
    ".dvc/config",
    "recordings/README.md",
)
_OUTDATED = (
    "77905b1727cbab5a7c5f3023f57af741cc0980ca623f8253cb032f551fe32117",
)  # dvc.yaml of 0.1.0
_SRC_README = "Your own feature functions, networks and sensors go here. They are importable.\n"
_CONF_README = """\
Your own Hydra overlays go here, in dataset/, model/, split/ and study/. They are found before
gesturelab's own.
"""


def init(folder: Path) -> list[str]:
    """Make `folder` a project. Returns the files that were already there, and are untouched."""
    if shutil.which("git") is None:
        raise InputError("git is needed, and was not found")
    folder.mkdir(parents=True, exist_ok=True)
    texts = {name: (SHIPPED / name).read_text(encoding="utf-8") for name in _COPIED}
    # DVC cannot see an upgrade of an installed package, so a quick stage looks each time.
    texts["dvc.yaml"] = texts["dvc.yaml"].replace(
        "deps: [src, constraints.txt]", "always_changed: true"
    )
    texts |= {"conf/README.md": _CONF_README, "src/README.md": _SRC_README}
    kept = [name for name in texts if (folder / name).exists() and not _is_outdated(folder / name)]
    for made, command in ((".git", ["git"]), (".dvc", [sys.executable, "-m", "dvc"])):
        if not (folder / made).exists():
            _output([*command, "init", "-q"], folder)
    for name in texts.keys() - kept:
        write_text(folder / name, texts[name])
    if ".gitignore" in kept:
        _exclude(folder, texts[".gitignore"])
    return kept


def _is_outdated(path: Path) -> bool:
    """Whether an earlier release's `init` wrote this file, and nobody has changed it since."""
    return (
        path.is_file()
        and hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() in _OUTDATED
    )


def _exclude(folder: Path, patterns: str) -> None:
    """Keep data and runs out of commits by git's own list, with the user's .gitignore untouched."""
    path = folder / _output(["git", "rev-parse", "--git-path", "info/exclude"], folder)
    listed = path.read_text(encoding="utf-8") if path.exists() else ""
    if patterns not in listed:
        write_text(path, f"{listed}\n{patterns}")


def _output(command: list[str], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"{folder}: `{' '.join(command)}` failed: {done.stderr.strip()}")
    return done.stdout.strip()
