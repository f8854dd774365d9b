"""Spotting with a model of format 1 to 3, which holds no takes to compare a window with."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.recording import Recording
from gesturelab.core.steps import HasParameters, Sample, step
from gesturelab.estimators.classifier import Classifier
from gesturelab.estimators.likeness import Rows
from gesturelab.model.spotting.scorers import Spotting

if TYPE_CHECKING:
    from gesturelab.model.recognizer import Recognizer

MARGINS_S = (0.5, 0.5)
NO_GESTURE = ""
UNIT = 0.15  # of familiarity, that makes a margin of 1


@step(version=1)
class FamiliarityScorer(HasParameters):
    """Scores a window by the classifier's own familiarity, for the gesture that it names.

    Args:
        background: the second classifier of a model that was trained with background.
    """

    def __init__(self, background: Classifier | None) -> None:
        self.background = background

    def margins(self, model: "Recognizer", recording: Recording, windows: np.ndarray) -> np.ndarray:
        margins = np.full((len(windows), len(model.labels)), -np.inf)
        for row, window in zip(margins, windows, strict=True):
            with suppress(InputError):
                sample = [model.extractor.for_model(recording.cut(*window), model.layouts)]
                (answer,) = model.answers([sample], [])
                margin = (answer.familiarity - model.unknown_below) / UNIT
                row[np.equal(model.labels, answer.label)] = margin
        return margins

    def background_shares(
        self, samples: Sequence[Sample], clips: Sequence[np.ndarray]
    ) -> np.ndarray:
        if self.background is None:
            return np.zeros(len(samples))
        probabilities = self.background.predict_proba(samples)
        return probabilities[:, self.background.classes_ == NO_GESTURE].sum(axis=1)

    def is_unlike(self, label: str, views: np.ndarray) -> bool:
        return True

    def adapted(self, rows: Rows, samples: Sequence[Sample]) -> "FamiliarityScorer":
        """Keep what it knows of background, unless that would swallow the new takes."""
        swallows = (self.background_shares(samples, []) > 0.5).any()
        return FamiliarityScorer(None if swallows else self.background)


def converted_spotting(
    saved: Mapping,
    still_below: float,
    classifier: Classifier | None,
    longest_motion_s: float,
    weakest_peak: float = 0.0,
    **_: object,
) -> Spotting:
    """Build today's Spotting from a model's model.json, and what it stored about streams."""
    scorer = FamiliarityScorer(classifier if "background" in saved["trained_on"] else None)
    seconds = {label: [low, high] for label, (low, _, high) in saved["seconds"].items()}
    return Spotting(scorer, seconds, still_below, longest_motion_s, weakest_peak, MARGINS_S)
