"""A saved model as an MLflow pyfunc. A request carries its recordings, and never names a path."""

import base64
import io
import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from gesturelab.core.errors import InputError, error_context
from gesturelab.model.loading import load
from gesturelab.model.recognizer import Prediction

MOST_VIEWS = 64
_EXPECTED = (
    "give one of `recording`, the bytes of a file (in JSON as base64), `array`, and `views`, a "
    "list of either. A path is never opened"
)


class _Pyfunc:
    def __init__(self, folder: str) -> None:
        self.model = load(folder, os.environ.get("GESTURELAB_TRUST", "").replace(",", " ").split())

    def predict(self, model_input: Any, params: dict | None = None) -> pd.DataFrame:
        """Label rows with `recording`, `array` or `views`, and perhaps `suffix` and `rate_hz`."""
        answers = []
        try:
            for number, row in enumerate(_rows(model_input), 1):
                with error_context(f"recording {number}"):
                    answers.append(self._answer(row))
        except InputError as error:  # which a server answers with status 400
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return pd.DataFrame(answers, columns=Prediction._fields)

    def _answer(self, row: Mapping[str, Any]) -> Prediction:
        if len(row.keys() & {"recording", "array", "views"}) != 1:
            raise InputError(_EXPECTED)
        views = row["views"] if "views" in row else [row.get("recording", row.get("array"))]
        if not isinstance(views, list | tuple | np.ndarray) or not 0 < len(views) <= MOST_VIEWS:
            raise InputError(f"`views` must list from 1 to {MOST_VIEWS} recordings or arrays")
        with TemporaryDirectory() as scratch:
            files = []
            for number, view in enumerate(views, 1):
                if "array" in row or ("views" in row and not isinstance(view, bytes | str)):
                    data, suffix = _as_npy(view), ".npy"
                else:
                    data, suffix = _as_bytes(view), self._suffix(row.get("suffix"))
                files.append(Path(scratch, f"view {number}{suffix}"))
                files[-1].write_bytes(data)
            try:
                return self.model.predict(*files, rate_hz=row.get("rate_hz"))
            except InputError as error:
                hidden = f"{files[0]}: " if len(files) == 1 else f"{scratch}{os.sep}"
                message = str(error).replace(hidden, "").replace("with --views", "as `views`")
                raise InputError(message) from None

    def _suffix(self, given: Any) -> str:
        """Most formats are told by their content, and need none."""
        if given is None:
            return ""
        suffix = f".{str(given).lower().lstrip('.')}"
        if suffix not in self.model.sensor.suffixes:
            raise InputError(f"its suffix must be one of {', '.join(self.model.sensor.suffixes)}")
        return suffix


def _rows(model_input: Any) -> list[dict[str, Any]]:
    """Models of 0.1.0 have no signature, so MLflow hands on whatever it was given."""
    if isinstance(model_input, np.ndarray):
        model_input = model_input.tolist()
    if isinstance(model_input, dict):
        is_one = isinstance(model_input.get("recording"), bytes | str)
        try:
            model_input = (
                [model_input]
                if is_one
                else pd.DataFrame({key: list(column) for key, column in model_input.items()})
            )
        except (TypeError, ValueError):
            raise InputError(_EXPECTED) from None
    rows = model_input.to_dict("records") if isinstance(model_input, pd.DataFrame) else model_input
    if not isinstance(rows, list) or not rows or not all(isinstance(row, dict) for row in rows):
        raise InputError(_EXPECTED)
    return [{key: value for key, value in row.items() if not _is_missing(value)} for row in rows]


def _is_missing(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and pd.isna(value)


def _as_bytes(recording: Any) -> bytes:
    """MLflow decodes base64 for some forms of request only. No recording looks like base64."""
    try:
        return base64.b64decode(recording, validate=True)
    except (TypeError, ValueError):
        if isinstance(recording, bytes | bytearray):
            return bytes(recording)
        raise InputError(_EXPECTED) from None


def _as_npy(array: Any) -> bytes:
    try:
        values = np.asarray(array, complex if np.iscomplexobj(array) else float)
    except (TypeError, ValueError):
        raise InputError("its array must hold only numbers, in rows of one length") from None
    file = io.BytesIO()
    np.save(file, values)
    return file.getvalue()


def _load_pyfunc(path: str) -> _Pyfunc:
    return _Pyfunc(path)
