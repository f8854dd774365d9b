"""Fetch Google's models for MediaPipe's trackers once, and find them again."""

import hashlib
import os
import urllib.request
from pathlib import Path
from typing import NamedTuple
from zipfile import is_zipfile

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import digest_of, file_digest, write_bytes

URL = "https://storage.googleapis.com/mediapipe-models/{name}/{file}/float16/1/{file}.task"
PATIENCE_S = 60


class _Download(NamedTuple):
    file: str
    sha256: str


DOWNLOADS = {
    "hand_landmarker": _Download(
        "hand_landmarker", "fbc2a30080c3c557093b5ddfc334698132eb341044ccee322ccf8bcf3607cde1"
    ),
    "pose_landmarker": _Download(
        "pose_landmarker_full", "5134a3aad27a58b93da0088d431f366da362b44e3ccfbe3462b3827a839011b1"
    ),
}
# The models of each tracker, and the name under which `fetch` gets them.
NEEDS = {
    "hands": ["hand_landmarker"],
    "pose": ["pose_landmarker"],
    "holistic": ["pose_landmarker", "hand_landmarker"],
}
FETCHED_AS = {
    "hands": "hand_landmarker",
    "pose": "pose_landmarker",
    "holistic": "holistic_landmarker",
}


def model_folder() -> Path:
    """Return a folder of the user's, since a saved model is used outside its project too."""
    from platformdirs import user_data_path

    return user_data_path("gesturelab", appauthor=False)


def fetch_models(name: str) -> list[Path]:
    """Fetch the models of one tracker. `name` is a value of FETCHED_AS."""
    (tracker,) = (tracker for tracker, fetched in FETCHED_AS.items() if fetched == name)
    targets = [model_folder() / f"{model}.task" for model in NEEDS[tracker]]
    for target in targets:
        if not target.is_file():
            write_bytes(target, _content(target.stem))
    return targets


def _content(name: str) -> bytes:
    download = DOWNLOADS[name]
    if mirror := os.environ.get("GESTURELAB_MIRROR"):
        files = (Path(mirror, f"{stem}.task") for stem in (name, download.file))
        if not (file := next(filter(is_zipfile, files), None)):
            raise InputError(f"GESTURELAB_MIRROR={mirror} holds no model {name}.task")
        return file.read_bytes()
    url = URL.format(name=name, file=download.file)
    try:
        with urllib.request.urlopen(url, timeout=PATIENCE_S) as response:
            content = response.read()
    except OSError as error:
        raise InputError(
            f"{url} could not be downloaded ({error}). Get it elsewhere, and give its path as "
            "dataset.tracker_model"
        ) from None
    if hashlib.sha256(content).hexdigest() != download.sha256:
        raise InputError(
            f"{url}: the download is incomplete or altered: its digest differs. Fetch it again"
        )
    return content


def model_files(tracker: str, description: FileDescription) -> dict[str, Path]:
    """Return the named files, or else the fetched ones. They must be those that a model knows."""
    named = Path(description.tracker_model) if description.tracker_model else None
    if named and not named.exists() and not description.tracker_digest:
        raise InputError(f"dataset.tracker_model={named}: no such file")
    place = named if named and named.exists() else model_folder()
    if place.is_file() and len(NEEDS[tracker]) > 1:
        raise InputError(
            f"dataset.tracker_model={place}: for holistic, name a folder that holds "
            "pose_landmarker.task and hand_landmarker.task"
        )
    files = {name: place if place.is_file() else place / f"{name}.task" for name in NEEDS[tracker]}
    for file in files.values():
        if not file.is_file():
            raise InputError(
                f"video needs the tracker's model {file.name}: run `gesturelab fetch "
                f"{FETCHED_AS[tracker]}`, or name a file with dataset.tracker_model"
            )
    if description.tracker_digest not in (None, digest_of_models(files)):
        raise InputError(
            f"the model was trained on the landmarks of another tracker model than {place}. "
            "Name that file with --tracker-model, or train again"
        )
    return files


def digest_of_models(files: dict[str, Path]) -> str:
    return digest_of([file_digest(file) for file in files.values()])[:16]
