"""The points of a sweep, worked out before Hydra launches any, so that all can be checked."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice, product

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override
from hydra.errors import HydraException

from gesturelab.core.errors import InputError
from gesturelab.evaluation.study import settings_of

MAX_POINTS = 10_000


def parsed(overrides: Sequence[str]) -> list[Override]:
    """Parse the overrides. A later override of a key replaces an earlier one."""
    found = {}
    for text in overrides:
        try:
            override = OverridesParser.create().parse_override(text)
        except HydraException as error:
            raise InputError(f"{text}: {str(error).splitlines()[0]}") from None
        found[override.get_key_element().lstrip("+")] = override
    return list(found.values())


def points_of(overrides: Sequence[Override], is_grid: bool = True) -> list[list[str]]:
    """Return the overrides of each grid point. A search is checked at the ends of its ranges."""
    choices = [_choices(override, is_grid) for override in overrides]
    if not is_grid:
        return [[values[end] for values in choices] for end in (0, -1)]
    if not 0 < math.prod(map(len, choices)) <= MAX_POINTS:
        raise InputError(f"a sweep must have from 1 to {MAX_POINTS:,} points")
    return [list(point) for point in product(*choices)]


def _choices(override: Override, is_grid: bool) -> list[str]:
    key, value = override.get_key_element(), override.value()
    if isinstance(value, IntervalSweep):
        if is_grid:
            raise InputError(
                f"{override.input_line}: an interval needs a sweeper such as hydra/sweeper=optuna"
            )
        return [f"{key}={value.start}", f"{key}={value.end}"]
    if override.is_sweep_override():
        choices = islice(override.sweep_string_iterator(), MAX_POINTS + 1)
        return [f"{key}={choice}" for choice in choices]
    return [override.input_line or key]


def constant_keys(points: Sequence[Sequence[str]], scopes: Sequence[str]) -> dict[str, set[str]]:
    """Return, for each scope, the keys that have the same value in all its points."""
    settings: dict[str, list[Mapping[str, str]]] = {}
    for point, scope in zip(points, scopes, strict=True):
        settings.setdefault(scope, []).append(settings_of(point))
    return {
        scope: {key for key in first if all(other.get(key) == first[key] for other in others)}
        for scope, (first, *others) in settings.items()
    }
