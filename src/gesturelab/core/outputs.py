"""Telling gesturelab's own outputs from other files, so that only its own are ever replaced."""

import json
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gesturelab.core.errors import InputError
from gesturelab.core.files import file_digest, scratch_in

# In the order of their writing: the last marks a whole folder.
MODEL_FILES = ("arrays.npz", "model.json")
RUN_FILES = ("model", "predictions.csv", "curves.json", "confusion.html", "metrics.json")
PREDICTION_COLUMNS = (
    "file,label,predicted,confidence,familiarity,learnt,scored,person,fold,group,content"
)
MAKER = "gesturelab"  # in the metadata of every figure
# Of a killed write, of the Finder, and of Windows Explorer.
_LEFTOVERS = (".partial-", ".DS_Store", "._", "Thumbs.db", "desktop.ini")
_HEAD_BYTES = 4096  # a page's title and a figure's metadata stand within these
_SIGNATURES = (
    f"<title>{MAKER}</title>".encode(),
    f"Software\0{MAKER}".encode(),
)


def is_own_output(path: Path) -> bool:
    """Say whether gesturelab wrote this file or model folder, judged by its content."""
    if path.is_symlink():
        return False
    if path.is_dir():
        contents = [entry for entry in path.iterdir() if not entry.name.startswith(_LEFTOVERS)]
        return all(entry.name in MODEL_FILES and is_own_output(entry) for entry in contents)
    if path.name in MODEL_FILES:
        return "arrays_sha256" in _json_object(path.with_name("model.json"))
    if path.name in ("metrics.json", "curves.json"):
        return "control_onset" in _json_object(path.with_name("metrics.json"))
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if path.name == "predictions.csv":
        return head.splitlines()[:1] == [PREDICTION_COLUMNS.encode()]
    return any(signature in head for signature in _SIGNATURES)


def _json_object(path: Path) -> dict:
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def check_replaceable(*paths: Path, digests: Collection[str] = ()) -> None:
    """Raise InputError if something is at one of these paths that gesturelab did not write.

    `digests` are those of files that it is known to have written.
    """
    for path in paths:
        if digests and path.is_file() and not path.is_symlink() and file_digest(path) in digests:
            continue
        if (path.exists() or path.is_symlink()) and not is_own_output(path):
            raise InputError(
                f"{path} is in the way, and is not as gesturelab wrote it: "
                "move it, or choose another place for the output"
            )


@contextmanager
def replace_together(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """Yield an empty folder. If the block ends well, its `names` replace all those in `folder`.

    Otherwise `folder` is as it was. Whatever else it holds is never touched.
    """
    check_replaceable(*(folder / name for name in names))
    with scratch_in(folder) as scratch:
        new, old = scratch / "new", scratch / "old"
        new.mkdir()
        old.mkdir()
        yield new
        check_replaceable(*(folder / name for name in names))
        moves = [(folder / name, old / name) for name in reversed(names)]
        moves += [(new / name, folder / name) for name in names]
        _move_all([(source, target) for source, target in moves if source.exists()])
        shutil.rmtree(old)


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Make all the moves, or undo those that were made."""
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.rename(source)
        raise
