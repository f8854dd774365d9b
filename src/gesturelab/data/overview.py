"""What `inspect` says of a recording, or of a data set and a sample of its recordings."""

import math
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, error_context
from gesturelab.core.files import VIDEO_SUFFIXES, printable
from gesturelab.core.recording import Recording
from gesturelab.data import manifest
from gesturelab.data.folder import SAMPLE, open_folder, recordings_in, sources_at
from gesturelab.data.index import MOST_LISTED, Dataset, files_in, name_of, natural
from gesturelab.sensors import get_sensor, identify


class Overview(NamedTuple):
    facts: dict[str, Any]
    sensor: str
    recording: Recording  # of a data set, the first of the sample


def overview(
    path: Path, sensor: str | None, description: FileDescription, pattern: str | None = None
) -> Overview:
    """A data set is a folder, its manifest, or a bundle whose axes name `recording`."""
    is_set = path.is_dir() or manifest.is_named_manifest(path.name)
    if path.exists() and (is_set or "recording" in (description.axes or ())):
        sensor = sensor or sensor_of(path, description)
        if not path.is_dir() or recordings_in(path, get_sensor(sensor)) != ["."]:
            return _of_data_set(path, sensor, description, pattern)
    sensor, recording = identify(path, sensor, description)
    facts = {
        "file": str(path),
        "sensor": sensor,
        "format": recording.format,
        "shape": list(recording.values.shape),
        "rate_hz": recording.rate_hz and round(recording.rate_hz, 3),
        "seconds": recording.rate_hz and round(recording.seconds, 3),
        "skipped": dict(recording.skipped),
        "remarks": list(recording.remarks),
    }
    return Overview(facts | recording.details(), sensor, recording)


def sensor_of(path: Path, description: FileDescription) -> str:
    """Return the first sensor that a file shows, in a sample of the commonest kinds of file."""
    if "recording" in (description.axes or ()):
        raise InputError(f"{path}: name the bundle's sensor, as in --sensor wifi")
    root = path if path.is_dir() else path.parent
    files = [root / file for file in files_in(root) if not manifest.is_named_manifest(file)]
    if not files:
        raise InputError(f"{root}: it holds no files")
    causes = []
    for suffix, _ in Counter(file.suffix for file in files).most_common(3):
        if suffix.lower() in VIDEO_SUFFIXES:  # tracking one would take seconds
            return "skeleton"
        for file in _sample([file for file in files if file.suffix == suffix]):
            try:
                return identify(file, None, description)[0]
            except InputError as error:
                causes.append(error)
    raise causes[0]


def _of_data_set(
    path: Path, name: str, description: FileDescription, pattern: str | None
) -> Overview:
    sensor = get_sensor(name)
    facts: dict[str, Any] = {"data_set": str(path), "sensor": name}
    try:
        dataset = open_folder(path, name, pattern=pattern, **description.model_dump())
    except InputError as error:
        if path.is_file() and "recording" not in (description.axes or ()):
            raise
        sources = sources_at(str(path), sensor, description, {})
        facts |= {"recordings": len(sources), "notes": [f"No labels were found: {error}"]}
    else:
        rows = dataset.rows
        sources = [(name_of(row), dataset.source(row), dataset.description_of(row)) for row in rows]
        facts |= {"recordings": len(rows), **_groups(dataset), "notes": list(dataset.notes)}
    recordings, faults = [], []
    for title, source, own in _sample(sources):
        try:
            with error_context(printable(title)):
                recordings.append(sensor.load(source, own))
        except (InputError, OSError) as error:
            faults.append(str(error))
    if not recordings:
        raise InputError(faults[0])
    return Overview(facts | _of_sample(recordings) | {"unreadable": faults}, name, recordings[0])


def _sample(items: list) -> list:
    return items[:: math.ceil(len(items) / SAMPLE)]


def _groups(dataset: Dataset) -> dict[str, Any]:
    """Count the recordings of each label, person and condition."""
    groups = {}
    for column in dataset.rows[0]:
        counts = Counter(row[column] for row in dataset.rows)
        is_condition = column not in ("file", "bundle_item", "take", "start_s", "end_s")
        if column in ("label", "person") or (is_condition and len(counts) <= MOST_LISTED):
            groups[column] = {value: counts[value] for value in sorted(counts, key=natural)}
    labels, people = groups.pop("label"), groups.pop("person", {})
    return {"labels": labels, "people": people, "conditions": groups}


def _of_sample(recordings: list[Recording]) -> dict[str, Any]:
    """Return the distinct values of what must agree, and the ranges of what may vary."""
    timed = [recording for recording in recordings if recording.rate_hz]
    rates, seconds = [take.rate for take in timed], [take.seconds for take in timed]
    return {
        "sample": len(recordings),
        "formats": sorted({recording.format for recording in recordings}),
        "frame_shapes": sorted(map(list, {recording.values.shape[1:] for recording in recordings})),
        "rate_hz": [round(min(rates), 3), round(max(rates), 3)] if timed else None,
        "seconds": [round(min(seconds), 3), round(max(seconds), 3)] if timed else None,
    } | recordings[0].details()
