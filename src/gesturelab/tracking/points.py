"""The runs of a sweep as rows of a frame, grouped by their data, their split and their settings."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import pandas as pd

from gesturelab.data.index import data_title
from gesturelab.evaluation.study import point_settings

SPLIT_KEYS = frozenset(  # those that make its title
    {"split", "split.by", "split.held_out", "split.shots", "split.train", "split.test"}
)
# The keys that make the task easier or harder, whatever the model.
CONDITION = re.compile(r"dataset|split|\w+\.(simulator|noise|pad_s)")
DECIMALS = 6  # of a stored score; with fewer, a percentage would be rounded twice


def grouped(rows: pd.DataFrame, by_split: bool) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """The data set's title, the split or an empty text, and the runs of each group."""
    rows = with_points(rows)
    for data, runs in rows.groupby("data", sort=False):
        if by_split:
            for split, of_split in runs.groupby("params.split", sort=False):
                yield str(data), str(split), of_split
        else:
            yield str(data), "", runs


def with_points(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `data`, the title of a run's data set, and `setting`, its point without the seed."""
    titles = map(data_title, rows["params.dataset"], rows["tags.simulated"] == "true")
    settings = [without(point, {"seed"}) for point in rows["tags.point"]]
    return rows.assign(data=list(titles), setting=settings)


def without(setting: str, keys: Collection[str]) -> str:
    """Leave some keys out of "key=value key=value"."""
    kept = {key: value for key, value in point_settings(setting).items() if key not in keys}
    return " ".join(f"{key}={value}" for key, value in kept.items())


def value_of(rows: pd.DataFrame, key: str) -> pd.Series:
    """As the study's file spells it where the study varies it, or else as it was logged."""
    logged = rows.get(f"params.{key}", pd.Series("", rows.index))
    typed = rows["tags.point"].map(lambda point: point_settings(point).get(key))
    return typed.fillna(logged).fillna("").astype(str)


def differing_keys(parameters: Sequence[Mapping[str, str]]) -> list[str]:
    """Those in which some runs differ, but for a model's arguments that only repeat a setting."""
    keys = sorted({key for one in parameters for key in one})
    values = {key: tuple(one.get(key) for one in parameters) for key in keys}
    settings = {values[key] for key in keys if not key.startswith("model.")}
    return [
        key
        for key in keys
        if len(set(values[key])) > 1 and not (key.startswith("model.") and values[key] in settings)
    ]
