"""What the audit computes of each recording, and robust statistics to compare them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.recording import Recording
from gesturelab.core.steps import Features
from gesturelab.core.timeline import stretched
from gesturelab.data.index import name_of
from gesturelab.features.extraction import Extracted
from gesturelab.features.extractor import Extractor

LEVEL_STEPS = 50
_TRAIT = "trait: "
FEWEST_PEERS = 4  # recordings, whose median says what is usual
MAD_TO_SD = 1.4826


def measured(extractor: Extractor, recording: Recording) -> Features:
    levels = extractor.motion(recording)
    if not np.isfinite(levels).any():
        raise InputError("its motion cannot be measured")
    levels = stretched(np.nan_to_num(levels, nan=np.nanmedian(levels)), LEVEL_STEPS)
    found = {"levels": levels, "handedness": recording.handedness()}
    found |= {_TRAIT + name: values for name, values in recording.traits().items()}
    return {name: np.asarray(values, np.float32) for name, values in found.items()}


@dataclass(frozen=True)
class Takes:
    """The recordings of gestures that could be measured. Each attribute has an entry for each."""

    positions: list[int]  # among the survey
    names: list[str]
    labels: np.ndarray
    people: np.ndarray
    seconds: np.ndarray
    levels: np.ndarray  # takes × LEVEL_STEPS
    handedness: np.ndarray
    traits: list[Features]

    @classmethod
    def of(cls, extracted: Extracted) -> Self:
        survey = extracted.survey
        rows = {i: survey.members[i][0] for i in np.flatnonzero(survey.is_gesture).tolist()}
        found = {i: extracted.measures[row] for i, row in rows.items() if row in extracted.measures}
        return cls(
            list(found),
            [name_of(survey.rows[i]) for i in found],
            survey.labels[list(found)],
            np.array([survey.rows[i].get("person", "") for i in found]),
            np.array([take.seconds for take in survey.first_views(list(found))]),
            np.array([take["levels"] for take in found.values()]),
            np.array([take["handedness"] for take in found.values()]),
            [_traits(take) for take in found.values()],
        )


def _traits(take: Features) -> Features:
    names = (name for name in take if name.startswith(_TRAIT))
    return {name.removeprefix(_TRAIT): take[name] for name in names}


def usual(values: np.ndarray, groups: Sequence[str] | np.ndarray) -> np.ndarray:
    """Return the median of each value's group, or of all values if the group is small."""
    found, codes = (
        np.full(len(values), np.median(values)),
        np.unique(groups, return_inverse=True)[1],
    )
    for code in np.flatnonzero(np.bincount(codes) >= FEWEST_PEERS):
        found[codes == code] = np.median(values[codes == code])
    return found


def in_spreads(residuals: np.ndarray, least_spread: float) -> np.ndarray:
    """Return how many standard deviations each residual is from their median."""
    centred = residuals - np.median(residuals)
    return centred / max(MAD_TO_SD * np.median(np.abs(centred)), least_spread)
