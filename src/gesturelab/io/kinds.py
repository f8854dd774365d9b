"""What kind of file this is. Its first bytes decide, as a suffix is often wrong."""

import re
from pathlib import Path
from typing import NamedTuple

from gesturelab.core.errors import InputError

HEAD_BYTES = 1024
CONTAINERS = ("npy", "npz", "h5", "mat", "mat73")  # of named arrays
VIDEOS = ("mp4", "webm", "avi")
OTHER = "other"  # text, or the log of a WiFi card
PICKLE = (
    "it is a pickle, which could run code, and so is never opened. If you trust it, load it in "
    "Python and save its array with numpy.save"
)
TO_WAV = (
    "convert to WAV, as by `ffmpeg -i IN OUT.wav`, though a lossy codec may have removed the tone"
)
_PCM = (
    "raw PCM does not say its rate or its sample format: convert to WAV, as by "
    "`ffmpeg -f s16le -ar 44100 -ac 1 -i IN OUT.wav`"
)
_TIME_SERIES = (
    "it is a .ts set of time series, as aeon and sktime write: load it with "
    "aeon.datasets.load_from_ts_file, and save X and y as a bundle with numpy.savez"
)
_GRT = (
    "it is a set of the Gesture Recognition Toolkit (GRT), which is not read. Save it as a table "
    "with a header, a row for each frame, and the columns `take` and `label`"
)


class _Kind(NamedTuple):
    name: str
    mark: bytes | None = None  # a regular expression for its first bytes
    suffixes: tuple[str, ...] = ()  # which tell it where no mark does
    refusal: str = ""  # if it is not read: what it is, and what to do


_KINDS = (
    _Kind("npy", rb"\x93NUMPY"),
    _Kind("npz", rb"PK\x03\x04"),
    _Kind("h5", rb"\x89HDF"),
    _Kind("mat73", rb"MATLAB 7\.3|.{124}\x00\x02IM"),
    _Kind("mat", rb".{124}\x00\x01IM"),
    _Kind("parquet", rb"PAR1"),
    _Kind(
        "sound",
        rb"(RIFF|RF64)....WAVE|FORM....AIF|fLaC|OggS|ID3[\x02-\x04]|caff\x00|\.snd",
        (".wav", ".flac", ".aiff", ".aif", ".ogg", ".mp3", ".w64"),
    ),
    _Kind("bvh", rb"(\xef\xbb\xbf)?\s*HIERARCHY\s", (".bvh",)),
    _Kind("pose", suffixes=(".pose",)),
    _Kind("json", suffixes=(".json",)),
    _Kind("ntu", suffixes=(".skeleton",)),
    _Kind("m4a", rb"....ftypM4[AB] ", refusal=f"M4A files are not read: {TO_WAV}"),
    _Kind("mp4", rb"....(ftyp|moov|wide)", (".mp4", ".mov", ".m4v")),
    _Kind("webm", rb"\x1aE\xdf\xa3", (".webm", ".mkv")),
    _Kind("avi", rb"RIFF....AVI ", (".avi",)),
    _Kind("mpeg", rb"G\x40.{186}(G.{187}){3}", refusal=f"MPEG .ts files are not read: {TO_WAV}"),
    _Kind("amr", rb"#!AMR", refusal=f"AMR files are not read: {TO_WAV}"),
    _Kind("pcm", suffixes=(".pcm", ".raw"), refusal=_PCM),
    _Kind("ts", rb"(?i)([#%][^\n]*\n|\s)*@problemname", (".ts",), _TIME_SERIES),
    _Kind("grt", rb"GRT_\w+_FILE_V", (".grt",), _GRT),
    _Kind(
        "pickle",
        rb"\x80[\x04\x05]\x95|\x80[\x02\x03](c[a-z_]{4,}[.\n]|[\]}]q\x00)",
        (".pkl", ".pickle", ".joblib"),
        PICKLE,
    ),
    _Kind("gzip", rb"\x1f\x8b\x08", refusal="it is compressed with gzip: unpack it first"),
    _Kind("xz", rb"\xfd7zXZ", refusal="it is compressed with xz: unpack it first"),
    _Kind("7z", rb"7z\xbc\xaf", refusal="it is a 7-Zip archive: unpack it first"),
    _Kind("rar", rb"Rar!\x1a", refusal="it is a RAR archive: unpack it first"),
    _Kind("picture", rb"\x89PNG|\xff\xd8\xff", refusal="it is a picture, not a recording"),
    _Kind("pdf", rb"%PDF", refusal="it is a PDF, not a recording"),
    _Kind(
        "xls", rb"\xd0\xcf\x11\xe0", refusal="old Excel files are not read: save the sheet as CSV"
    ),
    _Kind(
        "lfs",
        rb"version https://git-lfs",
        refusal="it is a Git LFS pointer: fetch the file with `git lfs pull`",
    ),
)
_MARKS = [(re.compile(kind.mark, re.DOTALL), kind) for kind in _KINDS if kind.mark]
_BY_SUFFIX = {suffix: kind for kind in _KINDS for suffix in kind.suffixes}


def kind_of(path: Path) -> str:
    """A name from the table above, "folder" or OTHER. Refuses a kind that is not read."""
    if path.is_dir():
        return "folder"
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    by_suffix = _BY_SUFFIX.get(path.suffix.lower(), _Kind(OTHER))
    kind = next((kind for mark, kind in _MARKS if mark.match(head)), by_suffix)
    if kind.refusal:
        raise InputError(kind.refusal)
    return kind.name
