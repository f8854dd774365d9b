"""Whether the user's code in a saved model still computes what it did when the model was trained.

The model stores its features and answers for a seeded synthetic recording, and computes them
again when it is loaded. That also notices a change in a file that the code reads.
"""

import ast
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gesturelab.core.files import digest_of
from gesturelab.core.steps import Features
from gesturelab.features.rows import joined_views

if TYPE_CHECKING:
    from gesturelab.model.recognizer import Recognizer

ROUNDING = 0.01  # the share of a value by which another processor may compute it differently
PROBABILITIES = "probabilities of the classifier"


def behaviour_of(model: "Recognizer") -> Features:
    features = _features(model)
    return features | _answer(model, features)


def behaves_as(model: "Recognizer", stored: Features) -> bool:
    """The features come first: the classifier may not even take changed ones."""
    features = _features(model)
    stored_features = {name: values for name, values in stored.items() if name != PROBABILITIES}
    return is_same(stored_features, features) and is_same(
        stored, features | _answer(model, features)
    )


def _features(model: "Recognizer") -> Features:
    recording = model.synthetic_recording()
    with np.errstate(all="ignore"):
        return model.extractor.for_model(recording, model.layouts)


def _answer(model: "Recognizer", view: Features) -> Features:
    if names := model.layouts.get("views"):
        view = joined_views(dict.fromkeys(names, view), names)
    with np.errstate(all="ignore"):
        return {PROBABILITIES: model.assess(model.query([[view]]))[0]}


def repeatable_behaviour(model: "Recognizer") -> Features | None:
    """Return None if the code takes no synthetic recording, or gives another result each time."""
    try:
        first, second = behaviour_of(model), behaviour_of(model)
    except Exception:
        return None
    return first if is_same(first, second) else None


def is_same(stored: Features, found: Features) -> bool:
    return stored.keys() == found.keys() and all(
        _is_close(values, found[name], name == PROBABILITIES) for name, values in stored.items()
    )


def _is_close(stored: np.ndarray, found: np.ndarray, is_probability: bool) -> bool:
    if stored.shape != found.shape:
        return False
    sizes = np.abs(stored[np.isfinite(stored)].astype(complex))
    usual = sizes.mean() if sizes.size else 0
    if stored.dtype == np.uint8:  # counts of steps above a bias, of which rounding moves a few
        return bool(np.abs(stored - found.astype(float)).mean() <= ROUNDING * usual)
    margin = ROUNDING if is_probability else ROUNDING**2 * usual
    return np.allclose(found, stored, ROUNDING, margin, equal_nan=True)


def source_digests(modules: Iterable[str]) -> dict[str, str]:
    """Digest code that cannot be tried, such as a reader. Comments and layout do not count."""
    files = {name: Path(str(import_module(name).__file__)) for name in sorted(modules)}
    return {
        name: digest_of(ast.unparse(ast.parse(file.read_bytes()))) for name, file in files.items()
    }
