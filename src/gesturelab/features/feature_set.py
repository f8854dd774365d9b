"""Features as an array and a table, in memory and in a folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gesturelab.core.files import read_json, write_json
from gesturelab.core.steps import VALUES, Features
from gesturelab.features.rows import rows_at

TEXT_COLUMNS = ("view", "label", "person", "file")


@dataclass(frozen=True)
class FeatureSet:
    """Holds a row for each view and copy. The originals come first, in their recordings' order.

    Attributes:
        X: an array, rows first. Features of unequal shape, or with names, are a list.
        table: says whose row it is: `recording`, `view`, `copy`, `label`, `person` and `file`.
        banks: named slices of the columns, if X is a matrix of banks.
    """

    X: Any
    table: pd.DataFrame
    banks: Mapping[str, slice] = field(default_factory=dict)

    @property
    def recordings(self) -> np.ndarray:
        """Return each row's recording, as estimators take it: a copy's is negative."""
        numbers = self.table["recording"].to_numpy(int)
        return np.where(self.table["copy"] == 0, numbers, -1 - numbers)

    def where(self, is_kept: Any) -> "FeatureSet":
        kept = np.flatnonzero(is_kept)
        if len(kept) == len(self.table):
            return self
        return FeatureSet(rows_at(self.X, kept), self.table.iloc[kept], self.banks)

    def of(self, recordings: np.ndarray, with_copies: bool = True) -> "FeatureSet":
        is_chosen = self.table["recording"].isin(recordings)
        return self.where(is_chosen & (with_copies | (self.table["copy"] == 0)))

    def save(self, folder: Path, name: str) -> None:
        """Write NAME.npy, or NAME.npz for a list, with NAME.csv and the banks in NAME.json."""
        if isinstance(self.X, np.ndarray):
            np.save(folder / f"{name}.npy", self.X, allow_pickle=False)
        else:
            rows = (row if isinstance(row, dict) else {VALUES: row} for row in self.X)
            save_numbered(folder / f"{name}.npz", dict(enumerate(rows)))
        options = {"lineterminator": "\n", "errors": "surrogateescape"}
        self.table.to_csv(folder / f"{name}.csv", index=False, **options)
        banks = {bank: [columns.start, columns.stop] for bank, columns in self.banks.items()}
        write_json(folder / f"{name}.json", banks)

    @classmethod
    def load(cls, folder: Path, name: str) -> "FeatureSet":
        if (folder / f"{name}.npz").exists():
            rows = load_numbered(folder / f"{name}.npz").values()
            X: Any = [row[VALUES] if list(row) == [VALUES] else row for row in rows]
        else:
            X = np.load(folder / f"{name}.npy")
        table = pd.read_csv(
            folder / f"{name}.csv",
            dtype=dict.fromkeys(TEXT_COLUMNS, object),
            na_filter=False,
            float_precision="round_trip",
            encoding_errors="surrogateescape",
        )
        banks = read_json(folder / f"{name}.json")
        return cls(X, table, {bank: slice(*columns) for bank, columns in banks.items()})


def save_numbered(file: Path, rows: Mapping[int, Features]) -> None:
    """Write each row's arrays under the keys NUMBER/NAME."""
    arrays = {f"{i}/{name}": array for i, row in rows.items() for name, array in row.items()}
    np.savez(file, allow_pickle=False, **arrays)


def load_numbered(file: Path) -> dict[int, Features]:
    rows: dict[int, Features] = {}
    with np.load(file) as arrays:
        for key, array in arrays.items():
            number, _, name = key.partition("/")
            rows.setdefault(int(number), {})[name] = array
    return rows
