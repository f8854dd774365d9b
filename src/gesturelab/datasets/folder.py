"""A user's own data set: a manifest, or folders named `label/` or `person/label/`."""

import re
import unicodedata
from pathlib import Path

from gesturelab.base.errors import InputError, about
from gesturelab.datasets.index import Dataset, Row, files_in
from gesturelab.datasets.manifest import one_spelling, read_manifest
from gesturelab.sensors import get_sensor


def open_folder(path: str | Path, sensor: str, rate_hz: float | None = None) -> Dataset:
    root = Path(path).absolute()
    if not root.is_dir():
        raise InputError(f"{path}: no such folder")
    files = files_in(root)
    by_spelling = {_loosely(file): file for file in files}
    if manifest := by_spelling.get("manifest.csv"):
        with about(root / manifest):
            rows = read_manifest(root / manifest)
        for row in rows:  # written on a system that ignores case
            if not (root / row["file"]).exists():
                row["file"] = by_spelling.get(_loosely(row["file"]), row["file"])
    else:
        with about(root):
            rows = _rows_from_folders(files, get_sensor(sensor).suffixes)
    return Dataset(root.name, root, rows, rate_hz)


def _loosely(file: str) -> str:
    return unicodedata.normalize("NFC", file).casefold()


def _rows_from_folders(files: list[str], suffixes: tuple[str, ...]) -> list[Row]:
    paths = [
        path
        for path in map(Path, files)
        if path.suffix.lower() in suffixes
        and len(path.parts) > 1
        and path.stem.lower() not in ("readme", "notes", "license")
    ]
    depths = {len(path.parts): path for path in paths}
    if not paths:
        raise InputError(
            f"no manifest.csv, and no {', '.join(suffixes)} files in label/ or person/label/"
        )
    if len(depths) > 1 or max(depths) > 3:
        raise InputError(
            "recordings must all be in label/ or all in person/label/, unless manifest.csv lists "
            f"them; found {' and '.join(map(str, depths.values()))}"
        )
    rows = [
        {"file": path.as_posix()} | dict(zip(("label", "person"), path.parts[-2::-1], strict=False))
        for path in paths
    ]
    # Names that differ in nothing but their last number tell the order of the takes.
    names = [re.fullmatch(r"(.*?)([0-9]+)([^0-9]*)", path.stem) for path in paths]
    series = {(path.parent, name and name[1]) for path, name in zip(paths, names, strict=True)}
    if all(names) and len(series) == len({path.parent for path in paths}):
        rows = [row | {"take": name[2]} for row, name in zip(rows, names, strict=True) if name]
    return one_spelling(rows)
