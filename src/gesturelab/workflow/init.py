"""Making a project folder, and upgrading that of an earlier release."""

import hashlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

from gesturelab.core.errors import InputError
from gesturelab.core.files import write_text
from gesturelab.core.project import SHIPPED, library_versions

_COPIED = (
    "params.yaml",
    "dvc.yaml",
    ".gitignore",
    ".gitattributes",
    ".dvcignore",
    ".dvc/config",
    "recordings/README.md",
)
# The SHA-256 of what an earlier release's `init` wrote, and that `init` now replaces.
_OUTDATED = {
    "77905b1727cbab5a7c5f3023f57af741cc0980ca623f8253cb032f551fe32117",  # dvc.yaml of 0.1.0
    "cff4bdfb4de8feca977a15d24e824d56e1d719a9e968f93fad4310c7a4739148",  # dvc.yaml of 0.2.0
    "3be498da8f7f5a698ea03e317cc0be659b49b6c460e4d6cb8b4cbf017092de1f",  # dvc.yaml of 0.3.0
    "69ef51f7ee99ddf02997e8ca72f917a8a24ebeecd9d0b8ae2ed3488c213119b6",  # params.yaml of 0.1.0
    "4f4746c29a908e00f728d6606d8d87fccf645f86113e93447b500f36c2399c11",  # params.yaml of 0.2.0
    "8807de89f4fa78fa0a3f87db4423c214c948b18ffacaecb68df8edadc6b01dcc",  # params.yaml of 0.3.0
}
VERSIONS = "versions.txt"  # the stages depend on it, since DVC cannot see an installed package
_VERSIONS_HEAD = "# Written by `gesturelab init .`. Run that again after an upgrade.\n"
_SRC_README = "Your own feature functions, networks and sensors go here. They are importable.\n"
_CONF_README = """\
Your own Hydra overlays go here, in dataset/, model/, split/ and study/. They are found before
gesturelab's own.
"""


def init(folder: Path) -> list[str]:
    """Make `folder` a project. Returns the files that the user has edited, which are untouched."""
    if shutil.which("git") is None:
        raise InputError("git is needed, and was not found: install it")
    folder.mkdir(parents=True, exist_ok=True)
    texts = {name: (SHIPPED / name).read_text(encoding="utf-8") for name in _COPIED}
    texts["dvc.yaml"] = _for_a_project(texts["dvc.yaml"])
    texts |= {
        "conf/README.md": _CONF_README,
        "src/README.md": _SRC_README,
        VERSIONS: versions_text(),
    }
    texts = {name: text for name, text in texts.items() if _text_of(folder / name) != text}
    kept = [name for name in texts if (folder / name).exists() and not _is_outdated(folder / name)]
    for made, command in ((".git", ["git"]), (".dvc", [sys.executable, "-m", "dvc"])):
        if not (folder / made).exists():
            _output([*command, "init", "-q"], folder)
    for name in texts.keys() - kept:
        write_text(folder / name, texts[name])
    if ".gitignore" in kept:
        _exclude(folder, texts[".gitignore"])
    if not (folder / "data").exists() and not (folder / "data.dvc").exists():
        (folder / "data").mkdir()
        _output([sys.executable, "-m", "dvc", "add", "-q", "data"], folder)
    return kept


def versions_text() -> str:
    lines = [f"{name}=={version}\n" for name, version in library_versions().items()]
    return "".join([_VERSIONS_HEAD, *lines])


def _for_a_project(pipeline: str) -> str:
    """Adapt the pipeline to a project, whose code is its own src/ and an installed gesturelab."""
    pipeline = re.sub(r"( +)- src/gesturelab/report\n", rf"\1- {VERSIONS}\n", pipeline)
    pipeline = re.sub(r"(( +)- src/gesturelab/.*\n)+", r"\2- src\n", pipeline)
    return pipeline.replace("constraints.txt", VERSIONS)


def _text_of(path: Path) -> str | None:
    return path.read_text("utf-8", "replace") if path.is_file() else None


def _is_outdated(path: Path) -> bool:
    """Say whether an earlier release's `init` wrote this file, and it is unchanged since."""
    text = _text_of(path) or ""
    if path.name == VERSIONS:
        return bool(re.fullmatch(re.escape(_VERSIONS_HEAD) + r"([\w-]+==\S+\n)+", text))
    return hashlib.sha256(text.encode()).hexdigest() in _OUTDATED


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
