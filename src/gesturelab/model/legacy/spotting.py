"""Spotting with a model of format 1 to 3, which holds no takes to compare a window with."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.recording import Recording
from gesturelab.core.steps import HasParameters, step
from gesturelab.estimators.likeness import Rows
from gesturelab.estimators.views import first_rows
from gesturelab.features.rows import Query
from gesturelab.model.estimating import assess
from gesturelab.model.legacy.ridge import unwrapped
from gesturelab.model.spotting.scorers import Spotting

if TYPE_CHECKING:
    from gesturelab.model.recognizer import Recognizer

MARGINS_S = (0.5, 0.5)
TIE = 1e-6  # a familiarity that equals the threshold is known, as for `predict`
UNIT = 0.15  # of familiarity, that makes a margin of 1


@step(version=1)
class FamiliarityScorer(HasParameters):
    """Scores a window by the classifier's own familiarity, for the gesture that it names.

    Args:
        background: the second classifier of a model that was trained with background.
        classes: their number in that classifier. Background is the first.
    """

    def __init__(self, background: Any = None, classes: int = 0) -> None:
        self.background = background
        self.classes = classes

    def margins(self, model: "Recognizer", recording: Recording, windows: np.ndarray) -> np.ndarray:
        margins = np.full((len(windows), len(model.labels)), -np.inf)
        for row, window in zip(margins, windows, strict=True):
            with suppress(InputError):
                view = model.extractor.for_model(recording.cut(*window), model.layouts)
                (answer,) = model.answers(model.query([[view]]))
                margin = (answer.familiarity - model.unknown_below) / UNIT + TIE
                row[np.equal(model.labels, answer.label)] = margin
        return margins

    def background_shares(self, query: Query) -> np.ndarray:
        if self.background is None:
            return np.zeros(len(first_rows(query.recordings)))
        return assess(self.background, query.X, query.recordings, self.classes)[0][:, 0]

    def is_unlike(self, label: str, query: Query) -> np.ndarray:
        return np.ones(len(first_rows(query.recordings)), bool)

    def adapted(self, rows: Rows, query: Query) -> "FamiliarityScorer":
        """Keep what it knows of background, unless that would swallow the new takes."""
        return FamiliarityScorer() if (self.background_shares(query) > 0.5).any() else self


def converted_spotting(
    saved: Mapping,
    background: Any,
    still_below: float,
    longest_motion_s: float,
    weakest_peak: float = 0.0,
    **_: object,
) -> Spotting:
    """Build today's Spotting from a model's model.json, and what it stored about streams."""
    scorer = FamiliarityScorer(unwrapped(background), len(getattr(background, "classes_", ())))
    seconds = {label: [low, high] for label, (low, _, high) in saved["seconds"].items()}
    return Spotting(scorer, seconds, still_below, longest_motion_s, weakest_peak, MARGINS_S)
