"""The files of recorded takes, in `person/label/` folders. None is ever replaced or deleted."""

import io
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError, error_context
from gesturelab.core.files import read_json, write_bytes, write_json
from gesturelab.core.recording import USUAL_BACKGROUND, Recording
from gesturelab.data.folder import SOURCE_NOTES
from gesturelab.data.index import files_in
from gesturelab.data.layout import rows_from_folders
from gesturelab.data.manifest import is_named_manifest
from gesturelab.data.overview import sensor_of
from gesturelab.io.links import Link
from gesturelab.io.video import write_video
from gesturelab.live.feed import Arrival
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


def takes_in(folder: Path) -> list[str]:
    """List the takes, each as person/label/FILE."""
    return [file for file in files_in(folder) if file.count("/") == 2]


def noted_source(folder: Path) -> dict[str, str]:
    """Return the sensor and the tracker that made a folder's takes, as far as they are known."""
    file = folder / SOURCE_NOTES
    if not takes_in(folder):
        return {}
    if file.is_file():
        return read_json(file)
    with suppress(InputError):
        return {"sensor": sensor_of(folder, UNDESCRIBED)}
    return {}


def check_source(folder: Path, link: Link) -> None:
    """Refuse a folder that holds another source's takes."""
    takes, suffixes = takes_in(folder), get_sensor(link.sensor).suffixes
    if takes and not any(take.lower().endswith(suffixes) for take in takes):
        raise InputError(f"{folder} holds {takes[0]}, which is no take of {link.sensor}")
    earlier, now = noted_source(folder), {"sensor": link.sensor, **link.keys}
    for key, value in earlier.items():
        if now.get(key) != value:
            what = (
                "another model of the tracker" if key == "tracker_digest" else f"the {key} {value}"
            )
            raise InputError(
                f"{folder} holds takes of {what}, and this source is {link.sensor}: "
                "choose another folder or source"
            )


def check_layout(
    folder: Path, link: Link, recording: Recording, description: FileDescription
) -> None:
    """Refuse a signal that no model could learn together with the folder's takes."""
    sensor = get_sensor(link.sensor)
    alike = [take for take in takes_in(folder) if take.endswith(link.suffix)]
    try:
        layouts = sensor.layouts_of([sensor.load(folder / alike[0], description).layout])
    except (IndexError, InputError):  # there is nothing to compare it with
        return
    with error_context(f"this source is unlike {alike[0]}"):
        sensor.check_layout(recording.layout, layouts)


def note_source(folder: Path, link: Link) -> None:
    """Keep the sensor's and the tracker's name with the takes."""
    check_source(folder, link)
    write_json(folder / SOURCE_NOTES, {"sensor": link.sensor, **link.keys})


def run_arguments(folder: Path, sensor: str, description: FileDescription) -> list[str]:
    """Those of `gesturelab run` for the takes in this folder."""
    arguments = ["dataset=folder", f"dataset.sensor={sensor}", f"dataset.path={folder}"]
    try:
        rows_from_folders(takes_in(folder))
    except InputError:  # the names leave a doubt, but we know which folders are people
        arguments.append(f"dataset.pattern={PATTERN}")
    for key, value in description.model_dump(exclude_none=True).items():
        text = f"[{','.join(value)}]" if isinstance(value, tuple) else value
        arguments.append(f"dataset.{key}={text}")
    return arguments


def quoted(arguments: Sequence[str]) -> str:
    """Join a command's arguments for this system's shell."""
    return subprocess.list2cmdline(arguments) if sys.platform == "win32" else shlex.join(arguments)


def save_take(
    take: Sequence[Arrival], folder: Path, person: str, label: str, with_video: bool = False
) -> Path:
    link, pieces = take[0].link, [arrival.piece for arrival in take]
    with _next_take(folder, person, label) as name:
        write_bytes(path := folder / f"{name}{link.suffix}", link.encode(pieces))
    if with_video:
        write_video((piece.frame for piece in pieces if piece.frame), encoded := io.BytesIO())
        write_bytes(folder / VIDEO / f"{name}.mp4", encoded.getvalue())
    return path


def refile_take(take: str, folder: Path, person: str, label: str, part: str = "") -> str:
    """Give a take, and any video of it, another person or label. Return its new name.

    Args:
        part: DISCARDED for a take that lies there.
    """
    suffix = Path(take).suffix
    with _next_take(folder, person, label) as name:
        _move(folder / part / take, folder / part / f"{name}{suffix}")
        if (video := (folder / VIDEO / take).with_suffix(".mp4")).is_file():
            _move(video, folder / VIDEO / f"{name}.mp4")
    return f"{name}{suffix}"


@contextmanager
def _next_take(folder: Path, person: str, label: str) -> Iterator[str]:
    """Yield person/label/NUMBER after the last. The lock keeps a second recorder from taking it."""
    places = [folder / part / person / label for part in ("", VIDEO, DISCARDED)]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        stems = (file.stem for place in places for file in place.glob("*"))
        number = max((int(stem) for stem in stems if stem.isdecimal()), default=0) + 1
        yield f"{person}/{label}/{number:03}"


def move_take(name: str, source: Path, target: Path) -> None:
    """Move a take between the data set and its discarded takes. `name` is a path below both."""
    _move(source / name, target / name)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        raise InputError(f"{target} is in the way: move it")
    source.rename(target)
    with suppress(OSError):  # unless it holds more
        source.parent.rmdir()
