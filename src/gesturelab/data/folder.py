"""A user's own data set: described by a manifest, by a pattern, or by the names of its folders."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError, error_context
from gesturelab.core.files import printable, read_json
from gesturelab.core.sensor import Sensor
from gesturelab.data import manifest
from gesturelab.data.columns import Row, column_name, standard_rows
from gesturelab.data.index import Dataset, files_in
from gesturelab.data.layout import other_reading, rows_from_folders
from gesturelab.data.pattern import rows_from_pattern
from gesturelab.io.arrays import Array
from gesturelab.io.bundles import holds_parts, is_part, read_bundle
from gesturelab.io.kinds import CONTAINERS, kind_of
from gesturelab.sensors import get_sensor

_NO_RECORDINGS = ("readme", "notes", "license", "thumbs", "desktop")  # whatever their suffix
SOURCE_NOTES = ".source.json"  # in a folder that `record` has filled
SAMPLE = 9  # recordings, from which a sensor settles what the files leave open
ROW_BY_ROW = ["recording", "time"]  # the axes of a table that is a bundle


def open_folder(
    path: str | Path,
    sensor: str,
    rate_hz: float | None = None,
    *,
    pattern: str | None = None,
    columns: Mapping[str, str] | None = None,
    **keys: Any,
) -> Dataset:
    """Index a folder of recordings. Only a few are read yet, to settle their layout.

    Args:
        path: the folder, its manifest, or a bundle: one file that holds all the recordings.
        sensor: "wifi", "acoustic", "skeleton", "channels", or one of the project's own.
        rate_hz: of arrays with no time stamps.
        pattern: what the paths mean, as in `{person}/{label}/{take}.dat`.
        columns: which column holds a standard one, as in `{"person": "subject_id"}`.
        keys: what else describes the files, such as `units="db"`.

    Example:
        >>> open_folder("takes", "wifi").rows[0]
        {'file': 'ann/swing/1.dat', 'label': 'swing', 'person': 'ann', 'take': '1'}
    """
    path = Path(path).absolute()
    columns = {name: str(column) for name, column in (columns or {}).items()}
    if not path.exists():
        raise InputError(f"{path}: no such folder")
    description = UNDESCRIBED.updated(rate_hz=rate_hz, **keys)
    named, dataset = get_sensor(sensor), None
    with error_context(path):
        # Beside a user's recordings, a file such as X_train.npy may be an export of them.
        has_parts = "recording" in (description.axes or ()) and holds_parts(path)
        if has_parts or is_bundle(path, columns):
            dataset = _open_bundle(path, named, description, columns)
    dataset = dataset or _open_files(path, named, description, pattern, columns)
    return settled(_with_noted_tracker(dataset), named)


def _with_noted_tracker(dataset: Dataset) -> Dataset:
    """The landmarks that `record` has saved came from a tracker, which a model must remember."""
    if not (file := dataset.root / SOURCE_NOTES).is_file():
        return dataset
    try:
        notes = read_json(file)
        keys = {key: notes.get(key) for key in ("tracker", "tracker_digest")}
    except (ValueError, AttributeError):
        raise InputError(f"{file} is damaged: delete it") from None
    return replace(dataset, description=dataset.description.updated(**keys))


def settled(dataset: Dataset, sensor: Sensor) -> Dataset:
    """Decide once what the files leave open, from an evenly spaced sample of them."""
    rows = dataset.rows[:: math.ceil(len(dataset.rows) / SAMPLE)]
    sources = [dataset.source(row) for row in rows]
    return replace(dataset, description=sensor.settle(sources, dataset.description))


def is_bundle(path: Path, columns: Mapping[str, str]) -> bool:
    if not path.is_file():
        return False
    kind = kind_of(path)
    if path.suffix.lower() in manifest.SUFFIXES:
        return not manifest.is_manifest(path, columns)
    return kind in (*CONTAINERS, "parquet")


def _open_files(
    path: Path,
    sensor: Sensor,
    description: FileDescription,
    pattern: str | None,
    columns: Mapping[str, str],
) -> Dataset:
    if "recording" in (description.axes or ()):
        raise InputError(f"{path}: with the axis `recording`, dataset.path must be that one file")
    root = path if path.is_dir() else path.parent
    files, suffixes = files_in(root), sensor.suffixes
    recordings = recordings_among(files, suffixes)
    takes = _folders_of_frames(root, recordings, sensor, pattern) - {"."}
    listing: str | None
    with error_context(root):
        if path.is_file():
            listing = path.name
        else:
            listing = None if pattern else manifest.find_manifest(root, files, columns)
        if listing:
            with error_context(listing):
                rows = _from_manifest(root, listing, files, columns)
            takes &= {row["file"] for row in rows}
        elif pattern:
            rows = standard_rows(rows_from_pattern(pattern, _joined(recordings, takes)), columns)
        elif recordings and all(map(is_part, recordings)):
            raise InputError(
                f"name the axes of {recordings[0]}, as in dataset.axes=[recording,time,subcarrier]"
            )
        else:
            rows = standard_rows(_from_folders(root, files, suffixes, takes), columns)
        if "label" not in rows[0]:
            raise InputError(f"no column holds the label; there are {', '.join(rows[0])}")
        _check_formats(rows, suffixes)
    source = listing or ("dataset.pattern" if pattern else "a folder")
    notes = _left_out(set(_joined(recordings, takes)) - {listing}, rows, source)
    if takes:
        notes += (f"Each of {len(takes)} folders is one take, with a file for each frame.",)
    return Dataset(
        printable(root.name),
        root,
        rows,
        description,
        index_keys=_given(pattern=pattern, columns=dict(columns)),
        notes=notes,
        other_reading=None if listing or pattern else other_reading([row["file"] for row in rows]),
    )


def _open_bundle(
    path: Path, sensor: Sensor, description: FileDescription, columns: Mapping[str, str]
) -> Dataset:
    bundle = read_bundle(path, description, columns, sensor.optional_values)
    table = {column_name(name): values for name, values in bundle.columns.items()}
    count, is_table = len(bundle.recordings), bundle.format in ("csv", "parquet")
    rows = [{name: values[i] for name, values in table.items()} for i in range(count)]
    rows = standard_rows(rows, columns) if table else []
    if not rows or "label" not in rows[0]:
        holder = "column" if is_table else "variable"
        found = f"{', '.join(bundle.columns)} have" if table else f"no plain {holder} has"
        raise InputError(
            f"which {holder} holds the labels? Give dataset.columns.label"
            f"{', by its name or its number from 0' if is_table else ''}; "
            f"{found} a value for each of the {count} recordings"
        )
    rows = [row | {"file": path.name, "bundle_item": str(i)} for i, row in enumerate(rows)]
    if unlabelled := [row["bundle_item"] for row in rows if not row["label"]]:
        raise InputError(
            f"its recording {unlabelled[0]}, counted from 0, lacks a label: "
            "give it one, or take it out"
        )
    axes = ROW_BY_ROW if is_table else list(description.axes or ())
    keys = _given(axes=axes, variable=description.variable, columns=dict(columns))
    return Dataset(
        printable(path.stem if path.is_file() else path.name),
        path.parent,
        rows,
        bundle.description,
        bundle=bundle,
        index_keys=keys,
        notes=tuple(bundle.notes),
    )


def _given(**keys: Any) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value}


def sources_at(
    path: str, sensor: Sensor, description: FileDescription, index_keys: Mapping[str, Any]
) -> list[tuple[str, Path | Array, FileDescription]]:
    """List the recordings in a file, a bundle or a folder of any layout, for `sensor.load`.

    Args:
        index_keys: by which a model's training set was opened. A file that fits them is a bundle.

    Returns:
        Each recording's name, source and description.
    """
    axes = (*(description.axes or ()), *index_keys.get("axes", ()))
    has_parts = "recording" in axes and holds_parts(Path(path))
    if Path(path).is_dir() and not has_parts:
        files = recordings_in(Path(path), sensor, index_keys.get("pattern"))
        if not files:
            raise InputError(f"{path}: it holds no {', '.join(sensor.suffixes)} files")
        return [(str(Path(path, file)), Path(path, file), description) for file in files]
    declared = index_keys.get("columns", {})
    bundle = None
    if "recording" in (description.axes or ()):
        with error_context(path):
            bundle = read_bundle(Path(path), description, declared, sensor.optional_values)
    elif "recording" in index_keys.get("axes", ()):
        as_trained = description.updated(
            axes=index_keys["axes"], variable=index_keys.get("variable")
        )
        # A table's recordings have no axes, or those of its rows. An array's keep their own.
        was_table = list(index_keys["axes"]) == ROW_BY_ROW and description.axes != ("time",)
        if has_parts:
            with error_context(path):
                bundle = read_bundle(Path(path), as_trained)
        else:
            with suppress(InputError, OSError):
                if was_table != (kind_of(Path(path)) in CONTAINERS):
                    bundle = read_bundle(Path(path), as_trained, declared, sensor.optional_values)
    if bundle is None:
        return [(path, Path(path), description)]
    items = range(len(bundle.recordings))
    return [(f"{path}[{item}]", bundle.array(item), bundle.description) for item in items]


def recordings_in(root: Path, sensor: Sensor, pattern: str | None = None) -> list[str]:
    """List a sensor's recordings below a folder of any layout, or "." if it is one take."""
    files = recordings_among(files_in(root), sensor.suffixes)
    files = [file for file in files if not manifest.is_named_manifest(file)]
    return _joined(files, _folders_of_frames(root, files, sensor, pattern))


def _folders_of_frames(
    root: Path, files: Sequence[str], sensor: Sensor, pattern: str | None
) -> set[str]:
    """Find folders that are one take each, by their last files, unless a pattern names files."""
    if sensor.is_frame is None or (pattern or "").lower().endswith(sensor.suffixes):
        return set()
    last_files = {_folder(file): file for file in files}
    return {folder for folder, file in last_files.items() if sensor.is_frame(root / file)}


def _joined(files: Sequence[str], takes: set[str]) -> list[str]:
    """Put each of these folders in place of its files."""
    return list(dict.fromkeys(_folder(file) if _folder(file) in takes else file for file in files))


def _folder(file: str) -> str:
    return file.rpartition("/")[0] or "."


def _name(file: str) -> str:
    return file.rpartition("/")[2]


def recordings_among(files: Sequence[str], suffixes: tuple[str, ...]) -> list[str]:
    """Keep the files that have one of a sensor's suffixes, except a README and the like."""
    return [file for file in _without_remarks(files) if file.lower().endswith(suffixes)]


def _without_remarks(files: Sequence[str]) -> list[str]:
    return [file for file in files if PurePosixPath(file).stem.lower() not in _NO_RECORDINGS]


def _from_manifest(
    root: Path, name: str, files: Sequence[str], columns: Mapping[str, str]
) -> list[Row]:
    rows = manifest.read_manifest(root / name, columns)
    by_spelling = {loosely(file): file for file in files}
    for row in rows:  # written on a system that ignores case
        if not (root / row["file"]).exists():
            row["file"] = by_spelling.get(loosely(row["file"]), row["file"])
    return rows


def loosely(file: str) -> str:
    return unicodedata.normalize("NFC", file).casefold()


def _from_folders(
    root: Path, files: Sequence[str], suffixes: tuple[str, ...], takes: set[str]
) -> list[Row]:
    nested = [file for file in _without_remarks(files) if "/" in file]
    recordings = recordings_among(nested, suffixes)
    if loose := sorted(take for take in takes if "/" not in take):
        raise InputError(
            f"each file in {loose[0]} is a single frame. If that folder is a take, put it in a "
            "folder named for its label, or give dataset.pattern='{label}_{take}'. If each file "
            "is a recording, give a pattern with their suffix, as in '{label}/*.npy'"
        )
    if unnumbered := sorted(take for take in takes if not any(map(str.isdecimal, _name(take)))):
        raise InputError(
            f"each file in {unnumbered[0]} is a single frame. If that folder is a take, give "
            "dataset.pattern='{label}/{take}'. If each file is a recording, give a pattern with "
            "their suffix, as in '{person}/{label}/*.npy'"
        )
    if not recordings:
        for file in nested[:1]:
            with error_context(file):
                kind_of(root / file)  # refuses a pickle and the like, with what to do
        others = f"For files such as {nested[0]}, check dataset.sensor. " if nested else ""
        raise InputError(
            f"no manifest.csv, and no {', '.join(suffixes)} files in label/ or person/label/. "
            f"{others}If the files' names hold the labels, say how, as in "
            "dataset.pattern='{person}_{label}_{take}'"
        )
    folders = {PurePosixPath(file).parent for file in recordings}
    depths = {file.count("/") for file in recordings}
    for file in nested:
        if file.count("/") in depths and (path := PurePosixPath(file)).parent not in folders:
            raise InputError(f"{path.parent} holds no {', '.join(suffixes)} file, only {path.name}")
    return rows_from_folders(_joined(recordings, takes))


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
