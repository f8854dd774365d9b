"""What the audit computes of each recording, beyond what a run does."""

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
