"""What a spotter finds in a stream."""

from typing import NamedTuple

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.recording import Recording

DEFAULT_SENSITIVITY = 0.5
NEAR = 2.0  # a margin that is this much too low is still reported as rejected


class Event(NamedTuple):
    start: float  # seconds into the stream
    end: float
    label: str
    confidence: float  # its score, from 0 to 1

    @classmethod
    def rounded(cls, start: float, end: float, label: str, confidence: float) -> "Event":
        return cls(_rounded(start), _rounded(end), label, round(float(confidence), 4))


class Rejected(NamedTuple):
    """Motion that was no event."""

    start: float
    end: float
    reason: str

    @classmethod
    def rounded(cls, start: float, end: float, reason: str) -> "Rejected":
        return cls(_rounded(start), _rounded(end), reason)


class Match(NamedTuple):
    """A window of a stream, and the gesture that it is most like."""

    start: float
    end: float
    label: str
    margin: float
    clip: Recording | None = None  # of a burst, with the stillness around it

    def rejected(self) -> Rejected:
        reason = f"like {self.label}, but with a score of only {score_of(self.margin):.2f}"
        return Rejected.rounded(self.start, self.end, reason)


def score_of(margin: float | np.ndarray) -> np.ndarray:
    """Bring margins to scores from 0 to 1. The default threshold is at 0.5."""
    return (1 + np.tanh(np.divide(margin, 2))) / 2


def check_sensitivity(sensitivity: float) -> None:
    if not 0 < sensitivity < 1:
        raise InputError("the sensitivity must be above 0 and below 1")


def least_margin(sensitivity: float) -> float:
    """Return the margin whose score is 1 - sensitivity."""
    return float(np.log((1 - sensitivity) / sensitivity))


def _rounded(seconds: float) -> float:
    return round(max(float(seconds), 0), 2)
