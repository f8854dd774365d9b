"""A user's own data set: a manifest, or folders named `label/` or `person/label/`."""

import re
import unicodedata
from pathlib import Path

from gesturelab.base.errors import InputError, error_context
from gesturelab.datasets.index import Dataset, Row, files_in
from gesturelab.datasets.manifest import one_spelling, read_manifest
from gesturelab.sensors import get_sensor

_PARTS = {"train", "training", "val", "valid", "validation", "dev", "test", "testing"}


def open_folder(path: str | Path, sensor: str, rate_hz: float | None = None) -> Dataset:
    root = Path(path).absolute()
    if not root.is_dir():
        raise InputError(f"{path}: no such folder")
    files, suffixes = files_in(root), get_sensor(sensor).suffixes
    by_spelling = {_loosely(file): file for file in files}
    if manifest := by_spelling.get("manifest.csv"):
        with error_context(root / manifest):
            rows = read_manifest(root / manifest)
        for row in rows:  # written on a system that ignores case
            if not (root / row["file"]).exists():
                row["file"] = by_spelling.get(_loosely(row["file"]), row["file"])
    else:
        with error_context(root):
            rows = _rows_from_folders(files, suffixes)
    with error_context(root):
        _check_formats(rows, suffixes)
    return Dataset(root.name, root, rows, rate_hz)


def _check_formats(rows: list[Row], suffixes: tuple[str, ...]) -> None:
    """An export is rounded, so its content would not show it to be a copy."""
    takes: dict[tuple[str, str | None], str] = {}
    for row in rows:
        if (file := row["file"]).lower().endswith(suffixes):
            first = takes.setdefault((file.rpartition(".")[0], row.get("recording")), file)
            if first != file:
                raise InputError(f"{first} and {file} seem one take in two formats: keep one")


def _loosely(file: str) -> str:
    return unicodedata.normalize("NFC", file).casefold()


def _rows_from_folders(files: list[str], suffixes: tuple[str, ...]) -> list[Row]:
    runs = tuple(
        file.removesuffix("model/model.json")
        for file in files
        if file.endswith("/model/model.json")
    )
    candidates = [
        path
        for path in (Path(file) for file in files if not file.startswith(runs))
        if len(path.parts) > 1 and path.stem.lower() not in ("readme", "notes", "license", "thumbs")
    ]
    paths = [path for path in candidates if path.suffix.lower() in suffixes]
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
    folders = {path.parent for path in paths}
    for path in candidates:
        if len(path.parts) in depths and path.parent not in folders:
            raise InputError(f"{path.parent} holds no {', '.join(suffixes)} file, only {path.name}")
    # train/ and test/ are no people, and must not pass for a person split.
    outer = "part" if {path.parts[0].lower() for path in paths} <= _PARTS else "person"
    rows = [
        {"file": path.as_posix()} | dict(zip(("label", outer), path.parts[-2::-1], strict=False))
        for path in paths
    ]
    # Names that differ in nothing but their last number tell the order of the takes.
    names = [re.fullmatch(r"(.*?)([0-9]+)([^0-9]*)", path.stem) for path in paths]
    series = {(path.parent, name and name[1]) for path, name in zip(paths, names, strict=True)}
    if all(names) and len(series) == len(folders):
        rows = [row | {"take": name[2]} for row, name in zip(rows, names, strict=True) if name]
    return one_spelling(rows)
