"""Named arrays on disk, under the digest of all that they were computed from."""

import os
import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from gesturelab.core.files import atomic_write
from gesturelab.core.steps import Features

DEFAULT_GB = 10.0
IN_USE_S = 24 * 3600  # another run may still be reading a simulated set that is this recent


@dataclass(frozen=True)
class Cache:
    """A folder of entries. Past `limit_gb`, those that were used longest ago are deleted."""

    folder: Path
    limit_gb: float = DEFAULT_GB

    def path(self, key: str) -> Path:
        return self.folder / "entries" / key[:2] / f"{key[2:32]}.npz"

    def get(self, key: str) -> Features | None:
        """None if there is no such entry, or a damaged one."""
        with suppress(FileNotFoundError, zipfile.BadZipFile, EOFError):
            with self.path(key).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
                arrays = {name.removeprefix("_"): archive[name] for name in archive}
            os.utime(self.path(key))
            return arrays
        return None

    def put(self, key: str, arrays: Features) -> None:
        named = {f"_{name}": array for name, array in arrays.items()}  # not savez's own keywords
        with atomic_write(self.path(key), durable=False) as temporary:
            np.savez(temporary, allow_pickle=False, **named)

    @contextmanager
    def locked(self, key: str) -> Iterator[None]:
        """Of processes that want the same entries, one computes them while the others wait."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / f"{key[:32]}.lock"):
            yield

    def prune(self) -> None:
        items = sorted(self._items())
        excess = sum(size for _, size, _ in items) - self.limit_gb * 1e9
        for used, size, path in items:
            if excess <= 0:
                return
            if path.suffix == ".npz":
                path.unlink(missing_ok=True)
            elif time.time() - used > IN_USE_S:
                (path / "manifest.csv").unlink(missing_ok=True)  # it marks a whole set
                shutil.rmtree(path, ignore_errors=True)
            else:
                continue
            excess -= size

    def _items(self) -> Iterator[tuple[float, int, Path]]:
        """Each entry and simulated set: when it was last used, its bytes, and its path."""
        for pattern in ("[!.]*.npz", "entries/*/[!.]*.npz", "*/manifest.csv"):
            for path in self.folder.glob(pattern):
                with suppress(FileNotFoundError):  # another run is pruning too
                    status = path.stat()
                    if path.suffix == ".npz":
                        yield status.st_mtime, status.st_size, path
                    else:
                        size = sum(file.stat().st_size for file in path.parent.iterdir())
                        yield status.st_mtime, size, path.parent
