"""The files of recorded takes, in `person/label/` folders. None is ever replaced or deleted."""

import io
import re
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import read_json, write_bytes, write_json
from gesturelab.core.recording import USUAL_BACKGROUND
from gesturelab.data.folder import SOURCE_NOTES
from gesturelab.data.index import files_in
from gesturelab.data.layout import rows_from_folders
from gesturelab.data.manifest import is_named_manifest
from gesturelab.io.video import write_video
from gesturelab.live.feed import Arrival
from gesturelab.live.links import Link
from gesturelab.sensors import get_sensor

PATTERN = "{person}/{label}/{take}"
BACKGROUND = USUAL_BACKGROUND
VIDEO, DISCARDED = ".video", ".discarded"  # hidden, and so no part of the data set
LONGEST_NAME = 100  # bytes
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|mlruns|__.*", re.IGNORECASE)


def check_name(name: str) -> None:
    """It must be one visible folder on every system."""
    is_plain = name.isprintable() and not re.search(r'[/\\:*?"<>|]|^[. ]|[. ]$', name)
    if not is_plain or not 0 < len(name.encode()) <= LONGEST_NAME or _RESERVED.fullmatch(name):
        raise InputError(
            f"{name!r} cannot be a folder's name: use up to {LONGEST_NAME} letters, with none of "
            '/ \\ : * ? " < > | and no dot or space at an end'
        )


def check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and no folder")
    if manifests := [one.name for one in folder.glob("*.*") if is_named_manifest(one.name)]:
        raise InputError(f"{folder} has a {manifests[0]}, which would not list the new takes")
    if others := [file for file in files_in(folder) if file.count("/") not in (0, 2)]:
        raise InputError(
            f"{folder} holds {others[0]}, but new takes go in person/label/. Move the others "
            "there, or choose another folder"
        )


def note_source(folder: Path, link: Link) -> None:
    """Keep the tracker's name with the takes. Refuse a folder that holds another source's."""
    sensor = get_sensor(link.sensor)
    takes = [file for file in files_in(folder) if file.count("/") == 2]
    if takes and not any(take.lower().endswith(sensor.suffixes) for take in takes):
        raise InputError(f"{folder} holds {takes[0]}, which is no take of {link.sensor}")
    notes, file = {"sensor": link.sensor, **link.keys}, folder / SOURCE_NOTES
    if takes and file.is_file() and (earlier := read_json(file)) != notes:
        said = ", ".join(f"{key} {value}" for key, value in earlier.items())
        raise InputError(f"{folder} holds takes of another source ({said}): choose another folder")
    write_json(file, notes)


def run_arguments(folder: Path, sensor: str, description: FileDescription) -> list[str]:
    """Those of `gesturelab run` for the takes in this folder."""
    arguments = ["dataset=folder", f"dataset.sensor={sensor}", f"dataset.path={folder}"]
    try:
        rows_from_folders([file for file in files_in(folder) if file.count("/") == 2])
    except InputError:  # the names leave a doubt, but we know which folders are people
        arguments.append(f"dataset.pattern={PATTERN}")
    keys = description.model_dump(exclude_none=True)
    return arguments + [f"dataset.{key}={value}" for key, value in keys.items()]


def save_take(
    take: Sequence[Arrival], folder: Path, person: str, label: str, with_video: bool = False
) -> Path:
    """Under the number after the last. The lock keeps a second recorder from taking it."""
    link, pieces = take[0].link, [arrival.piece for arrival in take]
    own, *hidden = (folder / part / person / label for part in ("", VIDEO, DISCARDED))
    own.mkdir(parents=True, exist_ok=True)
    with FileLock(own / ".lock"):
        stems = (file.stem for place in (own, *hidden) for file in place.glob("*"))
        number = max((int(stem) for stem in stems if stem.isdecimal()), default=0) + 1
        write_bytes(path := own / f"{number:03}{link.suffix}", link.encode(pieces))
    if with_video:
        write_video((piece.frame for piece in pieces if piece.frame), encoded := io.BytesIO())
        write_bytes(hidden[0] / f"{number:03}.mp4", encoded.getvalue())
    return path


def move_take(name: str, source: Path, target: Path) -> None:
    """Between the data set and its discarded takes. `name` is a path below both."""
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    if (target / name).exists():
        raise InputError(f"{target / name} is in the way: move it")
    (source / name).rename(target / name)
