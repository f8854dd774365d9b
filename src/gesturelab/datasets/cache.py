"""Tables of features on disk, named by the digest of all that they were made from."""

import math
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock

from gesturelab.base.files import atomic_write, digest_of
from gesturelab.base.sensor import Features


def cached(folder: Path | None, key: object, make: Callable[[], list[Features]]) -> list[Features]:
    """The table for `key`. Of workers that ask at once, one makes it and the others wait."""
    if folder is None:
        return make()
    path = folder / f"{digest_of(key)[:32]}.npz"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        with suppress(FileNotFoundError, zipfile.BadZipFile, EOFError):
            return _read(path, path.stat().st_mtime_ns)
        table = make()
        _write(path, table)
    return table


def _write(path: Path, table: list[Features]) -> None:
    """Per key: the rows' shapes, and their values end to end, written with no second copy."""
    with atomic_write(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for key, first in table[0].items():
            with archive.open(f"{key}.shapes.npy", "w") as entry:
                np.save(entry, np.array([row[key].shape for row in table], int))
            with archive.open(f"{key}.npy", "w", force_zip64=True) as entry:
                size = sum(row[key].size for row in table)
                header = {"descr": first.dtype.str, "fortran_order": False, "shape": (size,)}
                np.lib.format.write_array_header_1_0(entry, header)
                for row in table:
                    entry.write(row[key].astype(first.dtype).tobytes())


@lru_cache(maxsize=3)  # a sweep's next point wants the same tables
def _read(path: Path, _version: int) -> list[Features]:
    columns = {}
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        for key in (name for name in archive if not name.endswith(".shapes")):
            shapes, values = archive[f"{key}.shapes"].tolist(), archive[key]
            values.flags.writeable = False
            pieces = np.split(values, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
            columns[key] = [
                piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)
            ]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
