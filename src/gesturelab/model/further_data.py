"""Opening labelled recordings for a trained model, as its training set was opened."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.recording import USUAL_BACKGROUND
from gesturelab.data.columns import comparable
from gesturelab.data.exclusion import without_listed
from gesturelab.data.folder import open_folder
from gesturelab.data.index import Dataset
from gesturelab.model.recognizer import Recognizer

_SECTIONS = ("columns", "where")


def dataset_keys(settings: Sequence[str]) -> dict[str, Any]:
    """`dataset.key=value` arguments, as `open_for` takes them. A light install has no Hydra."""
    keys: dict[str, Any] = {}
    for setting in settings:
        name, _, text = setting.lstrip("+").removeprefix("dataset.").partition("=")
        is_list = name != "pattern" and (name == "axes" or text.startswith("["))
        value = [item.strip() for item in text.strip("[]").split(",")] if is_list else text
        section, _, column = name.partition(".")
        if section in _SECTIONS and column:
            keys.setdefault(section, {})[column] = value
        elif name in ("pattern", "background", "exclude", *FileDescription.model_fields):
            keys[name] = value
        else:
            raise InputError(f"{setting}: only dataset keys that describe the files apply here")
    return keys


def open_for(
    model: Recognizer,
    path: str | Path,
    background: str | None = None,
    where: Mapping[str, Any] | None = None,
    exclude: str | Path | None = None,
    **keys: Any,
) -> Dataset:
    """The training set's pattern, columns and axes are used if they fit, and `keys` leave room."""
    described = model.description.model_dump(exclude_none=True)
    given = {key: value for key, value in keys.items() if value is not None}
    remembered = model.trained_on.get("index", {})
    dataset = None
    with suppress(InputError):
        alike = open_folder(path, model.sensor.name, **described | remembered | given)
        if {row["label"] for row in match_model_labels(model, alike).rows} & set(model.labels):
            dataset = alike
    dataset = dataset or open_folder(path, model.sensor.name, **described | given)
    return without_listed(dataset, exclude).with_background(background).where(where or {})


def match_model_labels(model: Recognizer, dataset: Dataset) -> Dataset:
    """With `Push` spelt as the model's `push`, and with the model's label for background."""
    background = dataset.background or model.trained_on.get("background")
    if background is None and USUAL_BACKGROUND not in model.labels:
        background = USUAL_BACKGROUND
    known = {comparable("label", label): label for label in [*model.labels, background] if label}
    rows = [
        row | {"label": known.get(comparable("label", row["label"]), row["label"])}
        for row in dataset.rows
    ]
    has_background = any(row["label"] == background for row in rows)
    return replace(dataset, rows=rows, background=background if has_background else None)
