"""The public data sets: where each comes from, and what its files' names say."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import digest_of, file_digest
from gesturelab.data.class_names import CLASS_NAMES
from gesturelab.data.index import Dataset, Row, files_in
from gesturelab.sensors.skeleton.formats.frames import UTKINECT_NUMBERS_PER_S


@dataclass(frozen=True)
class Source:
    repository: str  # on GitHub
    commit: str
    pattern: str  # of its files; the named groups become the index's columns
    digest: str  # of their names and bytes
    cut: Callable[[Path, list[Row]], list[Row]] = lambda _root, rows: rows
    description: FileDescription = UNDESCRIBED


def _utkinect_clips(root: Path, rows: list[Row]) -> list[Row]:
    """Make a row per labelled range of frame numbers. One range is NaN, and is left out."""
    labels, *streams = rows
    by_name = {re.sub(r".*joints_|\.txt", "", row["file"]): row for row in streams}
    clips = []
    for line in (root / labels["file"]).read_text("utf-8").splitlines():
        if line.strip() in by_name:
            row = by_name[line.strip()]
            origin = int((root / row["file"]).read_text("utf-8").split(maxsplit=1)[0])
        elif found := re.match(r"(\w+):\s+(\d+)\s+(\d+)", line):
            start, end = ((int(n) - origin) / UTKINECT_NUMBERS_PER_S for n in found.groups()[1:])
            clips.append(
                row | {"label": found[1], "start_s": f"{start:.3f}", "end_s": f"{end:.3f}"}
            )
    return clips


def _shrec17_rows(root: Path, rows: list[Row]) -> list[Row]:
    """The set's two lists give each recording's part, and its label among 28."""
    listed = {}
    for row in (row for row in rows if row["part"]):
        for line in filter(str.strip, (root / row["file"]).read_text("utf-8").splitlines()):
            *key, _, label28, _ = line.split()
            listed[tuple(key)] = {"part": row["part"], "label28": label28}
    keys = ("label", "finger", "person", "take")
    return [row | listed[tuple(row[key] for key in keys)] for row in rows if not row["part"]]


def _sfinge3d_rows(root: Path, rows: list[Row]) -> list[Row]:
    """Make rows for the cut takes, and for each labelled range of the streams."""
    (truth,) = (row["file"] for row in rows if row["file"].endswith(".csv"))
    clips = [
        {
            "file": row["file"],
            "label": row["label"],
            "part": "train",
            "kind": "take",
            "batch": "takes",
            "start_s": "",
            "end_s": "",
        }
        for row in rows
        if row["label"]
    ]
    first_streams = sorted({row["file"] for row in rows if not row["label"]} - {truth})[:40]
    for line in filter(str.strip, (root / truth).read_text("utf-8").splitlines()):
        stream, count, *cells = (cell.strip() for cell in line.split(","))
        batch = "first_40" if f"Sequences/{stream}.txt" in first_streams else "last_32"
        for label, first, last in zip(
            *(cells[i : 3 * int(count) : 3] for i in range(3)), strict=True
        ):
            clips.append(
                {"file": f"Sequences/{stream}.txt", "label": label}
                | {"part": "train" if int(stream) % 2 else "test", "kind": "stream", "batch": batch}
                | {
                    "start_s": f"{int(first) / SFINGE3D_HZ:g}",
                    "end_s": f"{int(last) / SFINGE3D_HZ:g}",
                }
            )
    return clips


SFINGE3D_HZ = 20
SOURCES = {
    "hn_gestures": Source(
        "hn86441283/Device-free-Wireless-Sensing-for-Gesture-Recognition-based-on-"
        "Complementary-CSI-Amplitude-and-Phase",
        "954d1b22a7b7e92f4bfc5485814294aaa8e838cb",
        r"Dataset/(?P<person>kq|mj|zh|zj)_(?P<label>\d)_(?P<take>[1-3]?\d|40)\.dat",
        "bbf41f89f631d37afdeda7ffa53ddc22ddf4db38e8026c65e7814777cdc36c6b",
    ),
    "wiar_distance": Source(
        "linteresa/WiAR",
        "d61c1a277a1f2107fb47b92db9e399d85f15a143",
        r"distance_factor_activity_data/(?P<distance>\d)_alldata/"
        r"csi_a(?P<label>\d+)_(?P<take>\d+)\.dat",
        "047bfbe5bd667f167df7031bcaf5dc2deca1b2f0f2e68749acf2962b68049af0",
    ),
    "ultra_digits": Source(
        "ISAC-GROUP/UltraGSAttack",
        "438abdc95900144e60297c87f77a613b230e6d7a",
        r"extracted_wav/(?P<label>\d)/(?P<person>p[2-6])-sss-0-1-lab-none-(?P<take>\d+)\.wav",
        "5308fbac7e56550b7478153e056e5a7feedd725722910bb6d3f77819ed2e147b",
    ),
    "nw_ucla": Source(
        "Soumyabrata2003/Simba",
        "4a376c450cc4bdb97f5863a0b30d1040ebc962b2",
        r"data/NW-UCLA/all_sqe/(?P<recording>a0?(?P<label>\d+)_s0?(?P<person>\d+)_e0?(?P<take>\d+))"
        r"_v0(?P<view>\d)\.json",
        "1090086a049beb41574eb05abfd020d11c2cca7dbc2f437ac9d79c94a8d9d5a8",
    ),
    "utd_mhad": Source(
        "woo-chia-wei/kinect-sequence-classification",
        "65e9b13950d7971c8d1e49e960f6796bd0dc9257",
        r"data/Skeleton/a(?P<label>\d+)_s(?P<person>\d)_t(?P<take>\d)_skeleton\.mat",
        "9ce0e11baea4d054b7fed4235fc93e4acc4714a0c9dd184f812fe2037cd033d7",
    ),
    "utkinect": Source(
        "ahmedhamdy2121/CV_Action_Recognition_2015",
        "7eb289d2b1a52a2d196880e676759300a2b685df",
        r"data/UTKinect/joints/(actionLabel|joints_s0?(?P<person>\d+)_e0(?P<take>\d))\.txt",
        "ea2899f532b2d6d44963dea99187637590d9791e436bc1325ed36d3cbb8c3bf6",
        _utkinect_clips,
    ),
    "shrec17": Source(
        "sluyters/QuantumLeap",
        "1145f886d1ae0aa0cd602402f6911869ce76c4d5",
        r"backend/src/datasets/dynamic/HandGestureDataset_SHREC2017_csv/"
        r"(?:(?P<part>train|test)_gestures\.txt|Gesture(?P<label>\d+)/finger_(?P<finger>\d)/"
        r"subject_(?P<person>\d+)_essai_(?P<take>\d+)_skeletons_world\.csv)",
        "370bf497abb7e9a6d31e402e5eb76acced8c5789d55e76df7a40a1a649d20e0f",
        _shrec17_rows,
        FileDescription(settled={"joints": "shrec17"}),
    ),
    "sfinge3d": Source(
        "SFINGE3D/DatasetV1",
        "0236d44ffa6d166c29a8b4049f3120ce86e63d57",
        r"Dictionary/(?P<label>\d+)/\d+\.txt|Sequences/(?:\d+\.txt|sequencesGT\.csv)",
        "2e0af7cae779787e0edae0f0a0f4c81c17fe2d258866cffde37f68a572a1c8f4",
        _sfinge3d_rows,
        FileDescription(
            rate_hz=SFINGE3D_HZ,
            joints="leap",
            settled={"joints": "leap", "form": "7"},
        ),
    ),
}


def matching_rows(name: str, root: Path) -> list[Row]:
    files = files_in(root)
    matches = filter(None, (re.fullmatch(SOURCES[name].pattern, file) for file in files))
    return [{"file": match[0], **match.groupdict("")} for match in matches]


def content_digest(name: str, root: Path) -> str:
    files = [row["file"] for row in matching_rows(name, root)]
    return digest_of({file: file_digest(root / file) for file in files})


def is_whole(name: str, root: Path) -> bool:
    return content_digest(name, root) == SOURCES[name].digest


def open_public(name: str, root: Path) -> Dataset:
    if not is_whole(name, root):
        state = "is incomplete or altered" if root.exists() else "is not there yet"
        raise InputError(f"{root} {state}: run `gesturelab fetch {name}`")
    rows = SOURCES[name].cut(root, matching_rows(name, root))
    names = CLASS_NAMES.get(name, {})
    return Dataset(name, root, rows, SOURCES[name].description, is_pinned=True, class_names=names)
