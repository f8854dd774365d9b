"""Opening a saved model. Its files hold no code, and name only what is trusted."""

import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab import format_1
from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, error_context
from gesturelab.core.files import file_digest, read_json
from gesturelab.core.project import find_root
from gesturelab.core.sensor import Sensor
from gesturelab.core.user_code import is_user_module, passed_through_user_code, use_project
from gesturelab.models.saving import Reader
from gesturelab.models.trust import Trust
from gesturelab.recipe import Extractor
from gesturelab.recognizer import FORMAT, Recognizer, Spotting, own_code_digest
from gesturelab.sensors import BUILT_IN, get_sensor, sensor_in

MAX_MODEL_BYTES = 4 * 2**30
_DAMAGE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
    zipfile.BadZipFile,
)


def load(folder: str | Path, trust: Iterable[str] = ()) -> Recognizer:
    """Open a saved model.

    Args:
        folder: the model's, or that of the run that holds it.
        trust: modules that the model may import, beyond gesturelab, scikit-learn's estimators
            and the current project's src/.

    Example:
        >>> load("waves/model", trust=["xgboost"]).predict("new.dat").label
        'swing'
    """
    folder = Path(folder)
    if not (folder / "model.json").is_file() and (folder / "model" / "model.json").is_file():
        folder = folder / "model"
    use_project(find_root())
    with error_context(folder):
        if not (folder / "model.json").is_file():
            raise InputError("not a model: it has no model.json")
        try:
            return _load(folder, Trust(trust))
        except _DAMAGE as error:
            if isinstance(error, InputError) or passed_through_user_code(error):
                raise
            raise InputError(f"a damaged model ({type(error).__name__}: {error})") from None


def _load(folder: Path, trust: Trust) -> Recognizer:
    saved = read_json(folder / "model.json")
    if saved["format"] > FORMAT:
        raise InputError(f"its format {saved['format']} needs a newer gesturelab")
    if file_digest(folder / "arrays.npz") != saved["arrays_sha256"]:
        raise InputError("arrays.npz is not the file that model.json was saved with")
    with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
        if sum(entry.file_size for entry in arrays.zip.infolist()) > MAX_MODEL_BYTES:
            raise InputError(f"it is past the limit of {MAX_MODEL_BYTES >> 30} GiB")
        if saved["format"] == 1:
            return format_1.converted(saved, dict(arrays))
        return _recognizer(saved, arrays, trust)


def _recognizer(
    saved: Mapping[str, Any], arrays: Mapping[str, np.ndarray], trust: Trust
) -> Recognizer:
    own_sensor = [] if saved["sensor"] in BUILT_IN else [saved["sensor"]]
    trust.check([*own_sensor, *saved["names"]])  # so that all the missing flags are named at once
    sensor = (
        sensor_in(saved["sensor"], saved["sensor"]) if own_sensor else get_sensor(saved["sensor"])
    )
    _check_own_code(saved["own_code"], sensor, trust)
    reader = Reader(arrays, trust)
    steps = {name: reader.decode(value) for name, value in saved["steps"].items()}
    # Only a run may add noise from a file: a model file must not choose what is opened.
    if (
        any(isinstance(value, dict | list | str) for value in saved["preparation"].values())
        and not own_sensor
    ):
        raise ValueError("its preparation holds more than numbers")
    return Recognizer(
        Extractor(sensor, saved["preparation"], steps["features"]),
        steps["classifier"],
        saved["layouts"],
        FileDescription.checked(saved["files"]),
        saved["unknown_below"],
        saved["seconds"],
        saved["trained_on"],
        steps["contents"],
        steps["spotting"] and Spotting(**steps["spotting"]),
    )


def _check_own_code(digests: Mapping[str, str], sensor: Sensor, trust: Trust) -> None:
    """After an edit, the user's code may compute something other than the model has learnt."""
    for name, digest in digests.items():
        if trust.vouches_for(name) or not is_user_module(name):
            continue
        function = sensor.read if name == sensor.name else trust.resolve(name)
        if own_code_digest(function) != digest:
            raise InputError(
                f"{name} has been edited since this model was saved. Train it again, or restore "
                f"that code. If it still computes the same, give --trust {name.partition('.')[0]}"
            )
