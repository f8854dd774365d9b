"""The runs of a sweep as rows of a frame, grouped by their data, their split and their settings."""

from collections.abc import Collection, Iterator

import pandas as pd

from gesturelab.data.index import data_title
from gesturelab.evaluation.study import point_settings

SPLIT_KEYS = frozenset({"split", "split.by", "split.held_out", "split.shots"})  # make its title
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
