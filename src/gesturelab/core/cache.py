"""Named arrays, kept under the digest of all that they were computed from."""

import os
import shutil
import threading
import time
import uuid
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.files import digest_of, folder_digest
from gesturelab.core.project import PACKAGE, library_versions
from gesturelab.core.steps import Features
from gesturelab.core.user_code import current_project

DEFAULT_GB = 10.0
CACHE_NAME = "gesturelab-cache"  # of the sub-folder that holds all that is ever deleted
IN_USE_S = 24 * 3600  # another run may still be using what is this recent
LONGEST_HEADER = 2**24  # bytes; a long stream's entry names thousands of arrays
# Backup programs know this mark too, and pass over the folder.
_MARK, _MARK_TEXT = "CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n# gesturelab\n"
FEATURE_CODE = ("core", "io", "estimators", "sensors", "data", "features")
RESULT_CODE = (*FEATURE_CODE, "model", "evaluation")


class Cache:
    """This one keeps nothing."""

    def get(self, key: str) -> Features | None:
        return None

    def put(self, key: str, arrays: Features) -> None:
        return

    def prune(self) -> None:
        return

    @contextmanager
    def locked(self, key: str) -> Iterator[None]:
        yield


class MemoryCache(Cache):
    """Past `limit_gb`, the entries that were used longest ago are dropped."""

    def __init__(self, limit_gb: float) -> None:
        self._room = limit_gb * 1e9
        self._entries: OrderedDict[str, Features] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: str) -> Features | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: str, arrays: Features) -> None:
        with self._lock:
            self._room += _bytes(self._entries.pop(key, {})) - _bytes(arrays)
            self._entries[key] = arrays
            while self._room < 0:
                self._room += _bytes(self._entries.popitem(last=False)[1])


def _bytes(arrays: Features) -> int:
    return sum(array.nbytes for array in arrays.values())


@dataclass(frozen=True)
class DiskCache(Cache):
    """A .npy file for each entry. Past `limit_gb`, those that were used longest ago are deleted.

    All lies in one marked sub-folder of `folder`, and nothing outside that is touched.
    """

    folder: Path
    limit_gb: float = DEFAULT_GB

    @cached_property
    def home(self) -> Path:
        home = self.folder / CACHE_NAME
        home.mkdir(parents=True, exist_ok=True)
        if home.is_symlink() or (any(home.iterdir()) and not (home / _MARK).exists()):
            raise InputError(f"{home} is in the way of the cache: move it, or use another folder")
        if not (home / _MARK).exists():
            (home / _MARK).write_text(_MARK_TEXT, "utf-8")
        return home

    def path(self, key: str) -> Path:
        return self.home / "entries" / key[:2] / f"{key[2:32]}.npy"

    def get(self, key: str) -> Features | None:
        """Return an entry, or None if it is missing or damaged."""
        path = self.path(key)
        try:
            with path.open("rb") as file:
                record = np.lib.format.read_array(file, max_header_size=LONGEST_HEADER)  # type: ignore[call-arg]
            os.utime(path)
        except (FileNotFoundError, ValueError, EOFError):
            return None
        return {name.removeprefix("_"): record[name] for name in record.dtype.names or ()}

    def put(self, key: str, arrays: Features) -> None:
        """Store the arrays as one record, which reads several times faster than an .npz file."""
        fields = [(f"_{name}", array.dtype, array.shape) for name, array in arrays.items()]
        record = np.zeros((), np.dtype(fields, align=True))
        for name, array in arrays.items():
            record[f"_{name}"] = array
        path = self.path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f"{uuid.uuid4().hex}.partial")
        try:
            with unfinished.open("wb") as file:
                np.lib.format.write_array(file, record, version=(3, 0))
            with suppress(PermissionError):  # on Windows, if another process reads the same entry
                unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)

    @contextmanager
    def locked(self, key: str) -> Iterator[None]:
        """Lock entries, so that one process computes them while the others wait."""
        from filelock import FileLock

        with FileLock(self.home / f"{key[:32]}.lock"):
            yield

    @property
    def simulations(self) -> Path:
        """Return the folder for simulated sets."""
        return self.home / "simulated"

    def prune(self) -> None:
        items = sorted(self._items())
        excess = sum(size for _, size, _ in items) - self.limit_gb * 1e9
        for used, size, path in items:
            is_old = time.time() - used > IN_USE_S
            if (path.endswith(".partial") and is_old) or (path.endswith(".npy") and excess > 0):
                with suppress(FileNotFoundError, PermissionError):  # Windows keeps an open file
                    Path(path).unlink()
            elif is_old and excess > 0:
                Path(path, "manifest.csv").unlink(missing_ok=True)  # it marks a whole set
                shutil.rmtree(path, ignore_errors=True)
            else:
                continue
            excess -= size

    def _items(self) -> Iterator[tuple[float, int, str]]:
        """List the last use, the bytes and the path of each entry and simulated set."""
        for folder in self.home.glob("entries/*"):
            for entry in os.scandir(folder):
                with suppress(FileNotFoundError):  # another run is pruning too
                    yield entry.stat().st_mtime, entry.stat().st_size, entry.path
        for manifest in self.simulations.glob("*/manifest.csv"):
            with suppress(FileNotFoundError):
                size = sum(entry.stat().st_size for entry in os.scandir(manifest.parent))
                yield manifest.stat().st_mtime, size, str(manifest.parent)


class CommandCache(DiskCache):
    """It ends with its sweep, and so may hold the user's features."""


@cache
def own_code(*folders: str) -> str:
    """Digest these source folders of gesturelab, and its libraries' versions, for a key."""
    sources = [folder_digest(PACKAGE / folder, "*.py") for folder in folders]
    return digest_of([sources, library_versions()])


def project_code() -> str:
    """Digest the project's src/, unless that holds gesturelab alone."""
    root, snapshot = current_project()
    return folder_digest(root / "src") if root and snapshot else ""
