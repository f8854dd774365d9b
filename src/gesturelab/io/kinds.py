"""What kind of file this is, by its first bytes. A file's suffix is often wrong."""

from pathlib import Path

from gesturelab.core.errors import InputError

_TO_WAV = (
    "convert to WAV, as by `ffmpeg -i IN OUT.wav`, though a lossy codec may have removed the tone"
)
_ARRAYS = (
    (0, b"\x93NUMPY", "npy"),
    (0, b"PK\x03\x04", "npz"),
    (0, b"\x89HDF", "h5"),
    (0, b"MATLAB 7.3", "mat73"),
    (124, b"\x00\x02IM", "mat73"),
    (124, b"\x00\x01IM", "mat"),
)
_NOT_READ = (
    (4, b"ftyp", f"M4A, MP4 and MOV files are not read: {_TO_WAV}"),
    (0, b"\x1aE\xdf\xa3", f"WebM and Matroska files are not read: {_TO_WAV}"),
    (0, b"#!AMR", f"AMR files are not read: {_TO_WAV}"),
    (0, b"\x1f\x8b\x08", "it is compressed with gzip: unpack it first"),
    (0, b"\xfd7zXZ", "it is compressed with xz: unpack it first"),
    (0, b"7z\xbc\xaf", "it is a 7-Zip archive: unpack it first"),
    (0, b"Rar!\x1a", "it is a RAR archive: unpack it first"),
    (0, b"\x89PNG", "it is a picture, not a recording"),
    (0, b"\xff\xd8\xff", "it is a picture, not a recording"),
    (0, b"%PDF", "it is a PDF, not a recording"),
    (0, b"PAR1", "Parquet files are not read: save the table as CSV"),
    (0, b"\xd0\xcf\x11\xe0", "old Excel files are not read: save the sheet as CSV"),
    (0, b"\x80\x04\x95", "it is a pickle, which could run code: save the array with numpy.save"),
    (0, b"\x80\x05\x95", "it is a pickle, which could run code: save the array with numpy.save"),
    (0, b"version https://git-lfs", "it is a Git LFS pointer: fetch the file with `git lfs pull`"),
)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(128)


def array_kind(path: Path) -> str | None:
    """ "npy", "npz", "h5", "mat" or "mat73"; None for any other file."""
    head = _head(path)
    return next((kind for at, magic, kind in _ARRAYS if head[at:].startswith(magic)), None)


def refuse_foreign(path: Path) -> None:
    """Name a kind of file that people bring, and that no built-in sensor reads."""
    head = _head(path)
    for at, magic, message in _NOT_READ:
        if head[at:].startswith(magic):
            raise InputError(message)
