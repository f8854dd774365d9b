"""A run's name in MLflow, whose list shows only its first twenty or so characters."""

from collections.abc import Sequence

from gesturelab.evaluation.study import point_settings, settings_of
from gesturelab.tracking.points import SPLIT_KEYS

LONGEST_VALUE = 28  # characters
_SAYS_NOTHING_ALONE = ("null", "true", "false", "all", "first", "last")
_KEYS_NAMED_LAST = ("model", "dataset", "seed", *SPLIT_KEYS)


def run_name(typed: Sequence[str], point: str, model: str, split: str, data: str) -> str:
    """Name a run with what differs first, as in "mad paper person seed=1 hn_gestures".

    Args:
        typed, point: the arguments that stay fixed; the settings that a sweep varies.
        split: its title, which is named only if those choose it.
    """
    fixed = {key: value for key, value in settings_of(typed).items() if not _is_about_files(key)}
    settings = point_settings(point) | fixed
    words = [_short(key, value) for key, value in settings.items() if key not in _KEYS_NAMED_LAST]
    words.append(model)
    if any(key in settings for key in SPLIT_KEYS):
        words.append(split)
    if "seed" in settings:
        words.append(f"seed={settings['seed']}")
    return " ".join([*words, data])


def _is_about_files(key: str) -> bool:
    """Say whether a key only describes the files that are read or written."""
    return key in ("out", "refit") or (
        key.startswith("dataset.") and not key.startswith("dataset.where.")
    )


def _short(key: str, value: str) -> str:
    """A word stands alone. Any other value follows the last part of its key."""
    if len(value) > LONGEST_VALUE:
        value = value[: LONGEST_VALUE - 1] + "…"
    if value.isidentifier() and value.lower() not in _SAYS_NOTHING_ALONE:
        return value
    return f"{key.rpartition('.')[2]}={value}"
