"""What a model must learn for spotting, beyond naming clips that someone has already cut."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.recording import Layouts, Recording
from gesturelab.core.steps import Features
from gesturelab.data.index import Dataset, Row, file_of, name_of, range_of
from gesturelab.estimators.likeness import BACKGROUND, Rows, evenly, most_rows_each
from gesturelab.features import motion as thresholds
from gesturelab.features.computing import Computation, Request
from gesturelab.features.survey import Examples
from gesturelab.features.takes import HELD_S, background_features, take_features
from gesturelab.model.recipe import Extractor
from gesturelab.model.spotting.bursts import MARGIN_S
from gesturelab.model.spotting.scorers import Scorer, Spotting
from gesturelab.model.spotting.windows import SHORTEST

WHOLE_FILE = (0, np.inf)
FEW_TAKES = 100
MOST_BACKGROUND_FILES = 100
ODD_SHARE = 0.03  # of many takes, the shortest and the longest are left out of a gesture's length


@dataclass(frozen=True)
class SpottingSet:
    """All but `rows` have an entry for each take of a gesture."""

    rows: Rows
    labels: np.ndarray
    seconds: np.ndarray
    added_s: np.ndarray  # before and after a labelled range
    is_pose: np.ndarray
    levels: np.ndarray

    @property
    def poses(self) -> list[str]:
        """The gestures that are held poses, in most of their takes."""
        labels = np.unique(self.labels).tolist()
        return [label for label in labels if self.is_pose[self.labels == label].mean() > 0.5]

    def learnt(self, scorer: Scorer) -> Spotting:
        seconds = {}
        for label in np.unique(self.labels).tolist():
            own = self.seconds[self.labels == label]
            shortest, longest = np.quantile(own, [ODD_SHARE, 1 - ODD_SHARE], method="nearest")
            if label in self.poses:
                shortest = min(shortest, HELD_S / SHORTEST)
            seconds[label] = [float(shortest), float(longest)]
        still_below = thresholds.stillness_threshold(self.levels)
        takes = zip(self.levels, self.seconds, strict=True)
        starts, ends = np.array([thresholds.motion_range(*take, still_below) for take in takes]).T
        still_ends = np.array([starts, self.seconds - ends])
        before, after = np.median(still_ends - self.added_s.T, axis=1).clip(0, MARGIN_S).tolist()
        return Spotting(
            scorer,
            seconds,
            still_below,
            thresholds.longest_motion_s(ends - starts),
            thresholds.weakest_peak(self.levels),
            (before, after),
        )


def spotting_requests(extractor: Extractor, dataset: Dataset) -> list[Request]:
    """Return what `spotting_set` will most likely ask for, so that each file is read once."""
    arguments: tuple = (extractor, dataset, dataset.rows, lambda _: {})
    return [request for request, _ in _take_requests(*arguments) + _background_requests(*arguments)]


def spotting_set(
    examples: Examples, chosen: np.ndarray, groups: np.ndarray, layouts: Layouts, cut: bool
) -> SpottingSet | None:
    """Gather the spotter's rows for these examples, or return None if they have none.

    Args:
        groups: of all the examples.
        cut: whether the takes stand alone, so that the rest of their files is no background.
    """
    dataset, extractor = examples.dataset, examples.extractors.use
    owners = [i for i in chosen.tolist() for _ in examples.members[i]]
    indices = [row for i in chosen for row in examples.members[i]]
    rows = [dataset.rows[row] for row in indices]

    def changes(position: int) -> dict:
        return examples.sensor.changes_for(examples.info[indices[position]].layout, layouts)

    wanted = _take_requests(extractor, dataset, rows, changes)
    take_count = len(wanted)
    wanted += [] if cut else _background_requests(extractor, dataset, rows, changes)
    answers = examples.store.get([request for request, _ in wanted])

    parts, takes, labels = [], [], []
    for number, ((_, i), found) in enumerate(zip(wanted, answers, strict=True)):
        if isinstance(found, InputError) or len(found["rows"]) == 0:
            continue
        label, count = rows[i]["label"] if number < take_count else BACKGROUND, len(found["rows"])
        group = np.full(count, groups[owners[i]])
        parts.append(Rows(found["rows"], np.full(count, label), group, found["copies"]))
        if label != BACKGROUND:
            takes.append(found)
            labels.append(label)
    if not parts:
        return None
    return SpottingSet(
        Rows(*map(np.concatenate, zip(*parts, strict=True))),
        np.array(labels, str),
        np.array([take["seconds"].item() for take in takes]),
        np.array([take["added_s"] for take in takes]),
        np.array([take["is_pose"].item() for take in takes]),
        np.array([take["levels"] for take in takes]),
    )


def clip_features(examples: Examples, chosen: np.ndarray, layouts: Layouts) -> list[np.ndarray]:
    """Return views × the spotter's features for each of these examples, as `predict` has them."""
    extractor, requests = examples.extractors.use, []
    for row in (row for i in chosen for row in examples.members[i]):
        changes = examples.sensor.changes_for(examples.info[row].layout, layouts)
        compute = partial(_clip_features, extractor, changes)
        key = f"clip {extractor.preparation} {changes}"
        requests.append((examples.dataset.rows[row], Computation(key, compute)))
    answers = examples.store.get(requests)
    faults = zip(requests, answers, strict=True)
    examples.refuse({name_of(row): str(a) for (row, _), a in faults if isinstance(a, InputError)})
    views = iter(cast(list[Features], answers))
    return [np.array([next(views)["row"] for _ in examples.members[i]]) for i in chosen]


def _clip_features(extractor: Extractor, changes: dict, clip: Recording) -> Features:
    return {"row": extractor.clip_features(extractor.prepared(clip, changes))}


def _take_requests(
    extractor: Extractor, dataset: Dataset, rows: Sequence[Row], changes: Callable[[int], dict]
) -> list[tuple[Request, int]]:
    """Return a request for each take that the spotter learns, with the position of its row."""
    positions, requests = _takes(dataset, rows), []
    for i in positions:
        arguments = (range_of(rows[i]), len(positions) <= FEW_TAKES, changes(i))
        compute = partial(take_features, extractor, *arguments)
        computation = Computation(f"take {extractor.preparation} {arguments}", compute)
        requests.append(((_whole_file(rows[i]), computation), i))
    return requests


def _takes(dataset: Dataset, rows: Sequence[Row]) -> list[int]:
    """Return the positions of as many takes of each gesture as the spotter can hold."""
    labels = np.array([row["label"] for row in rows])
    gestures = set(labels) - {dataset.background}
    most = most_rows_each(max(len(gestures), 1))
    return sorted(i for label in gestures for i in evenly(np.flatnonzero(labels == label), most))


def _whole_file(row: Row) -> Row:
    return {key: value for key, value in row.items() if key not in ("start_s", "end_s")}


def _background_requests(
    extractor: Extractor, dataset: Dataset, rows: Sequence[Row], changes: Callable[[int], dict]
) -> list[tuple[Request, int]]:
    """Return a request for each file that holds background, with the position of a row of it."""
    files = defaultdict(list)
    for position, row in enumerate(rows):
        files[file_of(row)].append(position)
    labelled = defaultdict(list)  # a gesture that is not trained on is no background either
    for row in dataset.rows:
        if row["label"] != dataset.background:
            labelled[file_of(row)].append(range_of(row) or WHOLE_FILE)
    learns_from_streams = extractor.sensor.continuous or dataset.background is not None
    requests = []
    for file, members in files.items():
        own = [rows[i] for i in members if rows[i]["label"] == dataset.background]
        background, gestures = [range_of(row) or WHOLE_FILE for row in own], labelled[file]
        if background or (learns_from_streams and WHOLE_FILE not in gestures):
            arguments = (gestures, background, changes(members[0]))
            compute = partial(background_features, extractor, *arguments)
            computation = Computation(f"background {extractor.preparation} {arguments}", compute)
            requests.append(((_whole_file(rows[members[0]]), computation), members[0]))
    return [requests[i] for i in evenly(np.arange(len(requests)), MOST_BACKGROUND_FILES)]
