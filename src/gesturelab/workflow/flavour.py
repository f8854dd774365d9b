"""A saved model as an MLflow pyfunc: file paths in, a row of `predict`'s answers for each out."""

from typing import Any

import pandas as pd

from gesturelab.loading import load


class _Pyfunc:
    def __init__(self, folder: str) -> None:
        self.recognizer = load(folder)

    def predict(self, model_input: Any, params: dict | None = None) -> pd.DataFrame:
        """Takes a path, a list of them, or a data frame with a column `file`."""
        if isinstance(model_input, pd.DataFrame | dict):
            model_input = model_input["file"]
        files = [model_input] if isinstance(model_input, str) else list(model_input)
        return pd.DataFrame({"file": str(f)} | self.recognizer.predict(f)._asdict() for f in files)


def _load_pyfunc(path: str) -> _Pyfunc:
    return _Pyfunc(path)
