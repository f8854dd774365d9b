"""A data set as it was read: its usable recordings, their views, and their copies."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from gesturelab.core.errors import InputError, NobodyInView
from gesturelab.core.files import VIDEO_SUFFIXES
from gesturelab.core.recording import Layouts
from gesturelab.core.sensor import Sensor
from gesturelab.data.index import Dataset, file_of, listed, name_of, natural
from gesturelab.features.copies import copy_pairs, equal_pairs, families_of
from gesturelab.features.info import RecordingInfo
from gesturelab.features.performances import gather

MOST_UNUSABLE = 0.05  # the share of the recordings that may be left out
MOST_UNTRACKED = 0.25  # and of video, in which the tracker finds nobody
IN_MOTION = 0.25  # of a clip's usual peak
MOST_NAMED = 10  # files with one cause
_NUMBER = re.compile(r"-?\d[\d.]*")
Positions = Sequence[int] | np.ndarray


class Survey:
    """Holds what reading found. It has no features, and reads no file.

    A recording here is one performance. It has one row of the index for each of its views.

    Args:
        info: for each usable row of the index, by its position.
        faults: why each of the other rows cannot be used.
        fuse: whether the views of a performance are one recording.
        keep_repeats: whether a row is kept even if it repeats another.

    Attributes:
        rows, members, labels: for each recording, its columns, its rows of the index and its label.
        is_gesture: for each recording, False if it is background, which has no features.
    """

    def __init__(
        self,
        dataset: Dataset,
        sensor: Sensor,
        info: Mapping[int, RecordingInfo],
        faults: Mapping[int, InputError],
        fuse: bool = True,
        keep_repeats: bool = False,
    ) -> None:
        self.dataset, self.sensor, self.info, self.faults = dataset, sensor, info, faults
        self.digest = dataset.digest
        usable = list(info)
        digests = [str(i) if keep_repeats else info[i].digest for i in usable]
        performances = gather([dataset.rows[i] for i in usable], digests, fuse)
        self.rows, self.duplicates = performances.rows, performances.duplicates
        self.members = [[usable[i] for i in views] for views in performances.members]
        self.labels = np.array([row["label"] for row in self.rows])
        self.is_gesture = self.labels != dataset.background

    @property
    def everything(self) -> np.ndarray:
        return np.arange(len(self.rows))

    @property
    def unusable(self) -> dict[str, str]:
        """Return why each row is left out, by its name."""
        return {name_of(self.dataset.rows[i]): str(fault) for i, fault in self.faults.items()}

    @property
    def untracked_share(self) -> float:
        """Return the share of the gestures that are video in which the tracker finds nobody."""
        gestures = sum(row["label"] != self.dataset.background for row in self.dataset.rows)
        return len(_untracked(self.dataset, self.faults)) / max(gestures, 1)

    @property
    def begins_in_motion(self) -> bool:
        """Return whether the clips are cut so tightly that the gesture has begun at their start."""
        gestures = self.first_views(np.flatnonzero(self.is_gesture))
        found = [clip.first_motion for clip in gestures if clip.first_motion is not None]
        return bool(found and np.median(found) > IN_MOTION)

    def layouts(self, chosen: Positions) -> Layouts:
        """Return the layouts of these recordings. `views` names those that keep their identity."""
        rows = [row for i in chosen for row in self.members[i]]
        layouts = self.sensor.layouts_of([self.info[row].layout for row in rows])
        views = {self.dataset.rows[row].get("view", "") for row in rows}
        has_several = len(rows) > len(chosen) and len(views) > 1 and all(views)
        if self.sensor.distinct_views and has_several:
            layouts["views"] = sorted(views, key=natural)
        return layouts

    def misfit(self, recording: int, layouts: Layouts) -> str | None:
        """Say why a model that was trained on `layouts` would refuse a recording, if it would."""
        if "views" in layouts and not set(self.views(recording)) <= set(layouts["views"]):
            return f"the model takes the views {', '.join(layouts['views'])}"
        try:
            for row in self.members[recording]:
                self.sensor.changes_for(self.info[row].layout, layouts)
        except InputError as error:
            return str(error)
        return None

    def fitting(self, chosen: Positions, layouts: Layouts) -> np.ndarray:
        """Return those of the recordings that such a model takes."""
        return np.array([i for i in chosen if self.misfit(i, layouts) is None], int)

    def views(self, recording: int) -> list[str]:
        return [self.dataset.rows[row].get("view", "") for row in self.members[recording]]

    def first_views(self, chosen: Positions) -> list[RecordingInfo]:
        return [self.info[self.members[i][0]] for i in chosen]

    @cached_property
    def families(self) -> np.ndarray:
        """Return each recording's first position among the copies of the same take."""
        owners = [i for i, views in enumerate(self.members) for _ in views]
        rows = [row for views in self.members for row in views]
        files = [file_of(self.dataset.rows[row]) for row in rows]
        pairs = copy_pairs([self.info[row] for row in rows], self.labels[owners].tolist())
        # The ranges of one file show by themselves what they share.
        links = ((owners[a], owners[b]) for a, b in pairs if files[a] != files[b])
        return families_of(len(self.rows), links)

    @cached_property
    def files(self) -> np.ndarray:
        """Return each recording's first position among those cut from the same file."""
        return np.array([first for first, _ in equal_pairs(map(file_of, self.rows))])

    @cached_property
    def file_families(self) -> np.ndarray:
        """Return `families`, with all that is cut from one file joined as well."""
        links = chain(enumerate(self.families.tolist()), enumerate(self.files.tolist()))
        joined = families_of(len(self.rows), links)
        # One long recording for each gesture leaves nothing to hold out.
        takes = Counter(label for label, _ in set(zip(self.labels, joined, strict=True)))
        has_several = sum(count > 1 for count in takes.values())
        return joined if 2 * has_several > len(takes) else self.families


def check_enough_are_left(dataset: Dataset, faults: Mapping[int, InputError]) -> None:
    """Allow a few unusable rows. Background in which nobody is in view is not counted."""
    rows = dataset.rows
    counted = {
        i: fault
        for i, fault in faults.items()
        if not (isinstance(fault, NobodyInView) and rows[i]["label"] == dataset.background)
    }
    untracked = len(_untracked(dataset, counted))
    if untracked > MOST_UNTRACKED * len(rows):
        refuse(dataset, counted, f"and the tracker misses more than {MOST_UNTRACKED:.0%}")
    if len(counted) - untracked > MOST_UNUSABLE * len(rows) or len(faults) == len(rows):
        refuse(dataset, counted or faults, f"which is more than {MOST_UNUSABLE:.0%}")
    for column in ("label", "person"):
        left = {row.get(column) for i, row in enumerate(rows) if i not in faults}
        if lost := {rows[i].get(column, "") for i in counted} - left - {""}:
            refuse(dataset, counted, f"which leaves none of {listed(lost)}")


def refuse(dataset: Dataset, faults: Mapping[int, object], why: str = "") -> None:
    """If there are any, raise one InputError that lists each row of the index with its cause."""
    causes = {name_of(dataset.rows[i]): str(fault) for i, fault in faults.items()}
    if not causes:
        return
    root, count = dataset.root, len(dataset.rows)
    by_cause = defaultdict(list)
    for name, cause in sorted(causes.items()):
        by_cause[_NUMBER.sub("", cause)].append(name)  # one cause may give each file's own figures
    if len(by_cause) == 1 and len(causes) == count:
        raise InputError(f"{root}: every file, such as {min(causes)}: {causes[min(causes)]}")
    lines = ""
    for first, *others in by_cause.values():
        likewise = f"\n    Likewise: {listed(others, MOST_NAMED)}" if others else ""
        lines += f"\n  {first}: {causes[first]}{likewise}"
    head = f"{len(causes)} of the {count} files in {root} cannot be used"
    raise InputError(f"{head}, {why}:{lines}" if why else f"{head}:{lines}")


def _untracked(dataset: Dataset, faults: Mapping[int, InputError]) -> list[int]:
    return [
        i
        for i, fault in faults.items()
        if isinstance(fault, NobodyInView)
        and dataset.rows[i]["file"].lower().endswith(VIDEO_SUFFIXES)
        and dataset.rows[i]["label"] != dataset.background
    ]
