"""Finding out before training whether a model can be saved."""

import warnings
from tempfile import TemporaryDirectory

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.data.examples import Examples
from gesturelab.loading import load
from gesturelab.models.building import targets_in
from gesturelab.models.saving import Writer
from gesturelab.recipe import Recipe
from gesturelab.recognizer import Recognizer
from gesturelab.training import fit, training_set

TRIAL_TAKES = 8  # of each of two gestures


def why_unsaveable(examples: Examples, recipe: Recipe, chosen: np.ndarray) -> str | None:
    """Fit the recipe to a few of the chosen examples, save it, load it, and compare the answers."""
    targets = targets_in([recipe.features, recipe.estimator, recipe.spotter])
    if all(
        getattr(one, "__module__", "").startswith(("gesturelab.", "sklearn.pipeline"))
        for one in targets
    ):
        return None
    labels = examples.labels[chosen]
    few = np.concatenate([chosen[labels == label][:TRIAL_TAKES] for label in np.unique(labels)[:2]])
    data = training_set(examples, np.sort(few))
    try:
        with warnings.catch_warnings(action="ignore"):
            model = fit(recipe, data, with_threshold=False)
            expected = model.classifier.predict_proba(data.samples)
    except Exception:  # it may need more examples. A true fault shows again in the first fold.
        return _why_not_encoded([recipe.extractor().function, recipe.build()])
    model.unknown_below = 0.0
    try:
        if not np.allclose(
            _reloaded(model).classifier.predict_proba(data.samples),
            expected,
            atol=1e-3,
            equal_nan=True,
        ):
            return "once loaded, it gives other answers"
    except Exception as error:
        return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return None


def _why_not_encoded(parts: list) -> str | None:
    try:
        Writer().encode(parts)
    except InputError as error:
        return str(error)
    return None


def _reloaded(model: Recognizer) -> Recognizer:
    """The user's own config named all its code, and so that is trusted."""
    with TemporaryDirectory() as folder:
        model.save(folder)
        return load(folder, trust=model.packages())
