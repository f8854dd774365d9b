"""Reading within limits, and writing all or nothing."""

import csv
import hashlib
import io
import json
import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from gesturelab.core.errors import InputError

MAX_BYTES = 512 * 2**20  # of one file
MAX_VIDEO_BYTES = 16 * 2**30
VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm")
MAX_VALUES = 100_000_000  # in one recording
MAX_CLIP_S = 120  # of one gesture; `spot` takes recordings of any length
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
_ENCODINGS += ["cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949"]
_SCRATCH = re.compile(r"(\.partial-[0-9a-f]{32})(\.\w+)?")
_FORMULA = tuple("=+-@\t\r")  # what a spreadsheet would run begins so


def check_size(path: Path, limit: int | None = None) -> None:
    limit = limit or (MAX_VIDEO_BYTES if path.suffix.lower() in VIDEO_SUFFIXES else MAX_BYTES)
    if not path.is_file():
        raise InputError("no such file")
    size = path.stat().st_size
    if size == 0:
        raise InputError("the file is empty")
    if size > limit:
        raise InputError(
            f"{size >> 20} MiB is past the limit of {limit >> 20} MiB a file: split it"
        )


def check_count(values: int, limit: int = MAX_VALUES) -> None:
    if values > limit:
        raise InputError(f"{values:,} values are past the limit of {limit:,}: split the file")


def read_text(path: Path) -> str:
    """Read text in UTF-8, UTF-16 or one of the usual Windows code pages."""
    import chardet

    check_size(path)
    data = path.read_bytes()
    encoding = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError("it is not text: check that it is the right file, and of this sensor")
    return data.decode(encoding, "replace")


def standard_input() -> BinaryIO:
    """Open stdin anew, since a daemon thread that waits on sys.stdin aborts Python's exit."""
    if sys.stdin is None:
        raise InputError("standard input is closed: pipe a recording into the command")
    return open(sys.stdin.fileno(), "rb", closefd=False)


def peek(file: BinaryIO, size: int) -> tuple[bytes, BinaryIO]:
    """Return the first bytes of an unseekable stream, and a stream that still begins with them."""
    head = file.read(size)
    unread = io.BytesIO(head)

    class Rewound(io.RawIOBase):
        def readable(self) -> bool:
            return True

        def readinto(self, buffer: Any) -> int:
            return unread.readinto(buffer) or file.readinto1(buffer)  # type: ignore[attr-defined]

    return head, io.BufferedReader(Rewound())


def digest_of(value: Any) -> str:
    """Return the SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    status = path.stat()
    return _file_digest(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=2**16)
def _file_digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def path_digest(path: Path) -> str:
    return folder_digest(path) if path.is_dir() else file_digest(path)


def folder_digest(folder: Path, pattern: str = "*") -> str:
    """Digest the names and bytes of the files below a folder, except Python's compiled ones."""
    files = (path for path in folder.rglob(pattern) if "__pycache__" not in path.parts)
    return digest_of(
        {path.relative_to(folder).as_posix(): file_digest(path) for path in files if path.is_file()}
    )


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """Yield a new hidden folder, from which finished files can be renamed into `folder`.

    Its lock ends with the process, so the next writer can tell and delete what a kill has left.
    """
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    scratch = folder / f".partial-{uuid.uuid4().hex}"
    try:
        with FileLock(f"{scratch}.lock"):
            scratch.mkdir()
            yield scratch
    finally:
        _delete_abandoned(folder)


def _delete_abandoned(folder: Path) -> None:
    from filelock import FileLock

    for path in folder.glob(".partial-*"):
        found = _SCRATCH.fullmatch(path.name)
        if not found or _holds_the_only_copy(path):
            continue
        lock = folder / f"{found[1]}.lock"
        with suppress(OSError):  # its writer is alive, or another has just deleted it
            with FileLock(lock, timeout=0):
                if path.is_dir():
                    shutil.rmtree(path)
                elif path != lock:
                    path.unlink()
            lock.unlink(missing_ok=True)


def _holds_the_only_copy(scratch: Path) -> bool:
    """Say whether outputs were moved aside, and nothing has taken their place."""
    return any(not (scratch.parent / output.name).exists() for output in scratch.glob("old/*"))


def write_bytes(path: Path, data: bytes) -> None:
    """Write all of the bytes or none, even if the power fails."""
    with scratch_in(path.parent) as scratch:
        with (scratch / "new").open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        (scratch / "new").replace(path)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8", "backslashreplace"))


def printable(name: str) -> str:
    """Make a file's name storable as text. Bytes that are not UTF-8 appear as `\\xe9`."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows, with an apostrophe before any text that a spreadsheet would run."""
    rows = list(rows)
    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    lines: list[list[Any]] = [columns, *([row.get(key) for key in columns] for row in rows)]
    for cells in lines:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA) else cell
            for cell in cells
        )
    write_text(path, text.getvalue())


def unguarded(cell: str) -> str:
    """Remove the apostrophe that `write_csv` adds."""
    return cell.removeprefix("'") if cell[1:].startswith(_FORMULA) else cell


def read_csv(path: Path) -> list[dict[str, str]]:
    """Read what `write_csv` wrote, as text."""
    reader = csv.reader(io.StringIO(path.read_text("utf-8-sig"), newline=""))
    header, *lines = [[unguarded(cell) for cell in line] for line in reader] or [[]]
    return [dict(zip(header, line, strict=False)) for line in lines if line]


def check_clip_length(seconds: float) -> None:
    if seconds > MAX_CLIP_S:
        raise InputError(
            f"{seconds:.0f} s is past the limit of {MAX_CLIP_S} s for one gesture: "
            "cut it with start_s and end_s in the manifest, or use `spot`"
        )
