"""Opening a saved model. Its files hold no code, and name only what is trusted."""

import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, error_context
from gesturelab.core.files import file_digest, read_json
from gesturelab.core.project import find_root
from gesturelab.core.user_code import is_user_module, passed_through_user_code, use_project
from gesturelab.features.extractor import Extractor
from gesturelab.model.behaviour import behaves_as, source_digests
from gesturelab.model.legacy import formats
from gesturelab.model.recognizer import FORMAT, Recognizer, Seen
from gesturelab.model.saving import Reader
from gesturelab.model.spotting.scorers import Spotting
from gesturelab.model.trust import Trust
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
            if runs := sorted(file.parents[1] for file in folder.glob("*/model/model.json")):
                raise InputError(f"it holds {len(runs)} runs: name one, such as {runs[0]}")
            raise InputError(
                "not a model: it has no model.json. "
                "Give a run's `out` folder, or its runs:/ID/model"
            )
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
        raise InputError(
            "arrays.npz is not the file that model.json was saved with: copy the whole folder again"
        )
    with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
        if sum(entry.file_size for entry in arrays.zip.infolist()) > MAX_MODEL_BYTES:
            raise InputError(f"it is past the limit of {MAX_MODEL_BYTES >> 30} GiB")
        if saved["format"] == 1:
            from gesturelab.model.legacy import format_1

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
    _check_sources(saved.get("sources", {}), trust)
    reader = Reader(arrays, trust)
    steps = {name: reader.decode(value) for name, value in saved["steps"].items()}
    if saved["format"] < FORMAT:
        saved, steps = formats.upgraded(saved, steps)
    # Only a run may add noise from a file: a model file must not choose what is opened.
    if (
        any(isinstance(value, dict | list | str) for value in saved["preparation"].values())
        and not own_sensor
    ):
        raise ValueError("its preparation holds more than numbers")
    extractor = Extractor(
        sensor,
        saved["preparation"],
        steps["features"],
        steps.get("preprocess", []),
        window_function=steps.get("window_features"),
        has_banks=saved["has_banks"],
    )
    model = Recognizer(
        extractor,
        steps["classifier"],
        saved["labels"],
        saved["layouts"],
        FileDescription.checked(saved["files"]),
        saved["unknown_below"],
        saved["seconds"],
        saved["trained_on"],
        Seen(**{name: steps[name] for name in Seen._fields if name in steps}),
        steps["spotting"] and Spotting(**steps["spotting"]),
    )
    if steps.get("behaviour") and not behaves_as(model, steps["behaviour"]):
        others = [
            name for name in saved["names"] if not name.startswith(("gesturelab.", "sklearn."))
        ]
        raise InputError(
            f"{' or '.join([*own_sensor, *others])} no longer computes what it did when this model "
            "was saved. Train it again, or restore that code and the files that it reads"
        )
    return model


def _check_sources(digests: Mapping[str, str], trust: Trust) -> None:
    checked = [name for name in digests if is_user_module(name) and not trust.vouches_for(name)]
    for name, digest in source_digests(checked).items():
        if digest != digests[name]:
            raise InputError(
                f"{name} has been edited since this model was saved. Train it again, or restore "
                f"that code. If it still computes the same, give --trust {name.partition('.')[0]}"
            )
