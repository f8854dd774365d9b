"""Steps for `model.augment`. A copy depends only on its recording and on the step's arguments."""

from dataclasses import replace
from typing import Any, get_type_hints

import numpy as np
from pydantic import NonNegativeInt, TypeAdapter

from gesturelab.core.errors import InputError
from gesturelab.core.recording import Recording
from gesturelab.core.steps import step


def _typed(function: Any) -> Any:
    """Declare the types of a step's arguments, so that a config is checked before it runs."""
    types = get_type_hints(function, include_extras=True)
    names = types.keys() - {"recording", "return"}
    function.argument_types = {name: TypeAdapter(types[name]) for name in names}
    return function


@step(version=1)
@_typed
def jitter(recording: Recording, scale: float = 0.05, seed: NonNegativeInt = 0) -> Recording:
    """Add Gaussian noise.

    Args:
        scale: of the noise, as a share of the values' mean spread over time.
        seed: give another for each further copy.

    Example:
        model.augment=[{_target_: gesturelab.jitter, scale: 0.1}]
    """
    values, rng = recording.values, _generator(recording, seed)
    noise = rng.standard_normal(values.shape)
    if np.iscomplexobj(values):
        noise = (noise + 1j * rng.standard_normal(values.shape)) / np.sqrt(2)
    spread = np.ma.masked_invalid(values).std(axis=0).mean()
    return replace(
        recording, values=(values + scale * spread * noise).astype(np.result_type(values, "f4"))
    )


@step(version=1)
@_typed
def crop(recording: Recording, share: float = 0.9, seed: NonNegativeInt = 0) -> Recording:
    """Keep a stretch of the recording, at a random place.

    Args:
        share: of its length, that is kept.
        seed: give another for each further copy.
    """
    if not 0 < share <= 1:
        raise InputError(f"crop: share={share} must be above 0, and at most 1")
    start = _generator(recording, seed).uniform(0, 1 - share) * recording.seconds
    return recording.cut(start, start + share * recording.seconds)


@step(version=1)
@_typed
def slow_down(recording: Recording, factor: float = 1.3) -> Recording:
    """Lower the rate, as if the person had moved more slowly. It does not take sound.

    Args:
        factor: by which it lasts longer. Below 1, it is faster.
    """
    if not 0.5 <= factor <= 2:
        raise InputError(f"slow_down: factor={factor} must be from 0.5 to 2")
    return recording.slowed(factor)


@step(version=1)
def mirror(recording: Recording) -> Recording:
    """Mirror a skeleton, for gestures that mean the same with either hand.

    It turns a swipe to the left into one to the right, under the same label.

    Example:
        model.augment=[{_target_: gesturelab.mirror}]
    """
    return recording.mirrored()


def _generator(recording: Recording, seed: int) -> np.random.Generator:
    return np.random.default_rng([int(recording.digest, 16), seed])
