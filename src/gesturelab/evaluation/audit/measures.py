"""What the audit computes of each recording, beyond what a run does."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.recording import Recording
from gesturelab.core.steps import Features
from gesturelab.core.timeline import stretched
from gesturelab.data.index import name_of
from gesturelab.features.computing import Computation
from gesturelab.features.survey import Examples
from gesturelab.model.recipe import Extractor

LEVEL_STEPS = 50
_TRAIT = "trait: "


def measuring(extractor: Extractor) -> Computation:
    return Computation(f"audit {extractor.preparation}", partial(_measured, extractor))


def _measured(extractor: Extractor, recording: Recording) -> Features:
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

    positions: list[int]  # among the examples
    names: list[str]
    labels: np.ndarray
    people: np.ndarray
    seconds: np.ndarray
    levels: np.ndarray  # takes × LEVEL_STEPS
    handedness: np.ndarray
    traits: list[Features]

    @classmethod
    def of(cls, examples: Examples) -> Self:
        computation = measuring(examples.extractors.use)
        gestures = np.flatnonzero(examples.is_gesture).tolist()
        answers = examples.store.get([(examples.rows[i], computation) for i in gestures])
        pairs = zip(gestures, answers, strict=True)
        measured = {i: one for i, one in pairs if not isinstance(one, InputError)}
        return cls(
            list(measured),
            [name_of(examples.rows[i]) for i in measured],
            examples.labels[list(measured)],
            np.array([examples.rows[i].get("person", "") for i in measured]),
            np.array([one.seconds for one in examples.first_views(list(measured))]),
            np.array([one["levels"] for one in measured.values()]),
            np.array([one["handedness"] for one in measured.values()]),
            [_traits(one) for one in measured.values()],
        )


def _traits(measured: Features) -> Features:
    names = (name for name in measured if name.startswith(_TRAIT))
    return {name.removeprefix(_TRAIT): measured[name] for name in names}
