"""What a model has learnt about streams."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol, Self

import numpy as np

from gesturelab.core.recording import Recording
from gesturelab.core.steps import HasParameters, step
from gesturelab.estimators.likeness import Likeness, Rows
from gesturelab.estimators.views import mean_of_views
from gesturelab.features.rows import Query

if TYPE_CHECKING:
    from gesturelab.model.recognizer import Recognizer

UNKNOWN_BELOW = -2.0  # the margin under which a gesture that `adapt` added is called unknown


class Scorer(Protocol):
    def margins(self, model: "Recognizer", recording: Recording, windows: np.ndarray) -> np.ndarray:
        """Return windows × labels. A window is a gesture where its margin is above 0."""

    def background_shares(self, query: Query) -> np.ndarray:
        """Return, from 0 to 1, how far each cut clip is background."""

    def is_unlike(self, label: str, query: Query) -> np.ndarray:
        """Say for each cut clip whether it is unlike the takes of this gesture."""

    def adapted(self, rows: Rows, query: Query) -> "Scorer":
        """Return a copy that has also learnt a few takes, given in both kinds of features."""


@step(version=1)
class TakeScorer(HasParameters):
    """Scores windows by their likeness to the training takes."""

    def __init__(self, likeness: Likeness) -> None:
        self.likeness = likeness

    def margins(self, model: "Recognizer", recording: Recording, windows: np.ndarray) -> np.ndarray:
        changes = model.sensor.changes_for(recording.layout, model.layouts)
        prepared = model.extractor.prepared(recording, changes)
        features = model.extractor.window_features(prepared, windows)
        margins = np.full((len(windows), len(model.labels)), -np.inf)
        margins[:, np.isin(model.labels, self.likeness.classes_)] = self.likeness.margins(features)
        return margins

    def background_shares(self, query: Query) -> np.ndarray:
        shares = self.likeness.background_share(np.asarray(query.clips))
        return mean_of_views(shares[:, None], query.recordings)[:, 0]

    def is_unlike(self, label: str, query: Query) -> np.ndarray:
        margins = mean_of_views(self.likeness.margins(np.asarray(query.clips)), query.recordings)
        return np.all(margins[:, self.likeness.classes_ == label] < UNKNOWN_BELOW, axis=1)

    def adapted(self, rows: Rows, query: Query) -> "TakeScorer":
        return TakeScorer(self.likeness.adapted(rows))


@dataclass(frozen=True)
class Spotting:
    """Holds what a model has learnt about streams.

    Attributes:
        scorer: says how far a window is each gesture.
        seconds: for each gesture, its shortest and its longest take, without long stillness.
        still_below: the level of motion that counts as stillness.
        longest_motion_s: a longer burst of motion holds more than one gesture.
        weakest_peak: a burst that never passes this level is noise.
        margins_s: the stillness before and after the motion of a usual take.
        added: the gestures that `adapt` has added.
    """

    scorer: Scorer
    seconds: dict[str, list[float]]
    still_below: float
    longest_motion_s: float
    weakest_peak: float
    margins_s: tuple[float, float]
    added: tuple[str, ...] = ()

    def joined(self, new: Self, covers_all: bool) -> Self:
        """Take a new room's stillness and a new person's pace, and keep the other gestures."""
        seconds = self.seconds | new.seconds
        for label in self.seconds.keys() & new.seconds.keys():
            both = self.seconds[label] + new.seconds[label]
            seconds[label] = [min(both), max(both)]
        return replace(
            new,
            seconds=seconds,
            still_below=new.still_below if covers_all else min(self.still_below, new.still_below),
            longest_motion_s=max(self.longest_motion_s, new.longest_motion_s),
            weakest_peak=min(self.weakest_peak, new.weakest_peak),
            margins_s=new.margins_s if covers_all else self.margins_s,
            added=(*self.added, *sorted(new.seconds.keys() - self.seconds.keys())),
        )
