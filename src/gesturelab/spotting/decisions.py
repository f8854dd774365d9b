"""Whether a stretch of a stream is a gesture, and which."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.recording import Recording
from gesturelab.core.steps import Sample
from gesturelab.recognition.recognizer import NO_GESTURE, Recognizer, Spotting

DEFAULT_SENSITIVITY = 0.5
STRANGEST_SHARE = 0.01  # of held-out gestures, that the default sensitivity rejects as unfamiliar
DOUBT = 0.4  # times the sensitivity: the chance of a wrong label, above which that may happen


class Event(NamedTuple):
    start: float  # seconds into the stream
    end: float
    label: str
    confidence: float

    @classmethod
    def rounded(cls, start: float, end: float, label: str, confidence: float) -> "Event":
        return cls(
            round(max(float(start), 0), 2), round(float(end), 2), label, round(float(confidence), 4)
        )


class Rejected(NamedTuple):
    """Motion that was no event."""

    start: float
    end: float
    reason: str


class Verdict(NamedTuple):
    label: str  # the likeliest gesture
    confidence: float
    objection: str | None  # why it is no gesture, if so


@dataclass(frozen=True)
class Judge:
    """Both thresholds come from the training data: one is a calibrated probability, and the other a
    quantile of held-out gestures. `sensitivity` moves them, from 0 (strict) to 1.
    """

    model: Recognizer
    spotting: Spotting
    sensitivity: float
    on_rejected: Callable[[Rejected], object]

    def sample(self, clip: Recording) -> Sample | InputError:
        try:
            return [self.model.extractor.for_model(clip, self.model.layouts)]
        except InputError as error:
            return error

    def verdicts(self, samples: Sequence[Sample]) -> list[Verdict]:
        classifier = self.spotting.classifier or self.model.classifier
        probabilities, familiarity = classifier.assess(samples)
        is_gesture = classifier.classes_ != NO_GESTURE
        best = (probabilities * is_gesture).argmax(axis=1)
        verdicts = []
        for code, chances, familiar in zip(best, probabilities, familiarity, strict=True):
            if self.spotting.classifier is None:
                objection = self._if_strange(chances[code], familiar)
            else:
                objection = self._if_background(chances[~is_gesture].sum())
            verdicts.append(
                Verdict(str(classifier.classes_[code]), float(chances[code]), objection)
            )
        return verdicts

    def _if_background(self, chance: float) -> str | None:
        return (
            f"background, with a probability of {chance:.2f}" if chance > self.sensitivity else None
        )

    def _if_strange(self, confidence: float, familiarity: float) -> str | None:
        """A gesture that is cut tightly is unfamiliar too, so a calibrated model must doubt it."""
        share = min(1, STRANGEST_SHARE * ((1 - self.sensitivity) / self.sensitivity) ** 2)
        is_strange = familiarity < np.quantile(self.spotting.familiarities, share, method="lower")
        is_doubted = not self.spotting.calibrated or 1 - confidence > DOUBT * self.sensitivity
        return "unlike every learnt gesture" if is_strange and is_doubted else None
