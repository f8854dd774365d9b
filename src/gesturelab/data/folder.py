"""A user's own data set: described by a manifest, by a pattern, or by the names of its folders."""

import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError, error_context
from gesturelab.core.files import printable
from gesturelab.data import manifest
from gesturelab.data.columns import Row, column_name, standard_rows
from gesturelab.data.index import Dataset, files_in
from gesturelab.data.layout import rows_from_folders
from gesturelab.data.pattern import rows_from_pattern
from gesturelab.io.bundles import read_bundle
from gesturelab.io.kinds import CONTAINERS, kind_of
from gesturelab.sensors import get_sensor

_NO_RECORDINGS = ("readme", "notes", "license", "thumbs", "desktop")  # whatever their suffix


def open_folder(
    path: str | Path,
    sensor: str,
    rate_hz: float | None = None,
    *,
    pattern: str | None = None,
    columns: Mapping[str, str] | None = None,
    **keys: Any,
) -> Dataset:
    """The index of a folder of recordings. No recording is read yet.

    Args:
        path: the folder, its manifest, or a bundle: one file that holds all the recordings.
        sensor: "wifi", "acoustic", "skeleton", or one of the project's own.
        rate_hz: of arrays with no time stamps.
        pattern: what the paths mean, as in `{person}/{label}/{take}.dat`.
        columns: which column holds a standard one, as in `{"person": "subject_id"}`.
        keys: what else describes the files, such as `units="db"`.

    Example:
        >>> open_folder("takes", "wifi").rows[0]
        {'file': 'ann/swing/1.dat', 'label': 'swing', 'person': 'ann', 'take': '1'}
    """
    path, columns = Path(path).absolute(), columns or {}
    if not path.exists():
        raise InputError(f"{path}: no such folder")
    description = UNDESCRIBED.updated(rate_hz=rate_hz, **keys)
    if (
        path.is_file()
        and path.suffix.lower() not in manifest.SUFFIXES
        and kind_of(path) in CONTAINERS
    ):
        with error_context(path):
            return _open_bundle(path, description, columns)
    if "recording" in (description.axes or ()):
        raise InputError(f"{path}: with the axis `recording`, dataset.path must be that one file")
    root = path if path.is_dir() else path.parent
    files, suffixes = files_in(root), get_sensor(sensor).suffixes
    recordings = recordings_among(files, suffixes)
    listing: str | None
    with error_context(root):
        if path.is_file():
            listing = path.name
        else:
            listing = None if pattern else manifest.find_manifest(root, files, columns)
        if listing:
            with error_context(listing):
                rows = _from_manifest(root, listing, files, columns)
        elif pattern:
            rows = standard_rows(rows_from_pattern(pattern, recordings), columns)
        else:
            rows = standard_rows(_from_folders(files, suffixes), columns)
        if "label" not in rows[0]:
            raise InputError(f"no column holds the label; there are {', '.join(rows[0])}")
        _check_formats(rows, suffixes)
    source = listing or ("dataset.pattern" if pattern else "a folder")
    notes = _left_out(set(recordings) - {listing}, rows, source)
    return Dataset(
        printable(root.name),
        root,
        rows,
        description,
        index_keys=_given(pattern=pattern, columns=dict(columns)),
        notes=notes,
    )


def _open_bundle(path: Path, description: FileDescription, columns: Mapping[str, str]) -> Dataset:
    bundle = read_bundle(path, description)
    table = {column_name(name): values for name, values in bundle.columns.items()}
    count = len(bundle.recordings)
    rows = standard_rows(
        [{name: values[i] for name, values in table.items()} for i in range(count)], columns
    )
    if "label" not in rows[0]:
        found = f"{', '.join(bundle.columns)} have" if table else "no plain variable has"
        raise InputError(
            f"which variable holds the labels? Give dataset.columns.label; {found} a value for "
            f"each of the {count} recordings"
        )
    rows = [row | {"file": path.name, "bundle_item": str(i)} for i, row in enumerate(rows)]
    keys = _given(
        axes=list(description.axes or ()), variable=description.variable, columns=dict(columns)
    )
    return Dataset(
        printable(path.stem), path.parent, rows, bundle.description, bundle=bundle, index_keys=keys
    )


def _given(**keys: Any) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value}


def recordings_in(root: Path, suffixes: tuple[str, ...]) -> list[str]:
    """All a sensor's files below a folder, whatever its layout."""
    return [
        file
        for file in recordings_among(files_in(root), suffixes)
        if not manifest.is_named_manifest(file)
    ]


def recordings_among(files: Sequence[str], suffixes: tuple[str, ...]) -> list[str]:
    """The files that have one of a sensor's suffixes, but for a README and the like."""
    return [file for file in _without_remarks(files) if file.lower().endswith(suffixes)]


def _without_remarks(files: Sequence[str]) -> list[str]:
    return [file for file in files if PurePosixPath(file).stem.lower() not in _NO_RECORDINGS]


def _from_manifest(
    root: Path, name: str, files: Sequence[str], columns: Mapping[str, str]
) -> list[Row]:
    rows = manifest.read_manifest(root / name, columns)
    by_spelling = {_loosely(file): file for file in files}
    for row in rows:  # written on a system that ignores case
        if not (root / row["file"]).exists():
            row["file"] = by_spelling.get(_loosely(row["file"]), row["file"])
    return rows


def _loosely(file: str) -> str:
    return unicodedata.normalize("NFC", file).casefold()


def _from_folders(files: Sequence[str], suffixes: tuple[str, ...]) -> list[Row]:
    nested = [file for file in _without_remarks(files) if "/" in file]
    recordings = recordings_among(nested, suffixes)
    if not recordings:
        raise InputError(
            f"no manifest.csv, and no {', '.join(suffixes)} files in label/ or person/label/. If "
            "the files' names hold the labels, say how, as in "
            "dataset.pattern='{person}_{label}_{take}'"
        )
    folders = {PurePosixPath(file).parent for file in recordings}
    depths = {file.count("/") for file in recordings}
    for file in nested:
        if file.count("/") in depths and (path := PurePosixPath(file)).parent not in folders:
            raise InputError(f"{path.parent} holds no {', '.join(suffixes)} file, only {path.name}")
    return rows_from_folders(recordings)


def _check_formats(rows: Sequence[Row], suffixes: tuple[str, ...]) -> None:
    """An export is rounded, so its content would not show it to be a copy."""
    takes: dict[tuple[str, str | None], str] = {}
    for row in rows:
        if (file := row["file"]).lower().endswith(suffixes):
            first = takes.setdefault((file.rpartition(".")[0], row.get("recording")), file)
            if first != file:
                raise InputError(f"{first} and {file} seem one take in two formats: keep one")


def _left_out(recordings: set[str], rows: Sequence[Row], source: str) -> tuple[str, ...]:
    unlisted = sorted(recordings - {row["file"] for row in rows})
    if not unlisted:
        return ()
    example = printable(unlisted[0])
    return (
        f"{len(unlisted)} files, such as {example}, are not named by {source}, and are left out.",
    )
