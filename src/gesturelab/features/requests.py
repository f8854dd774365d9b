"""All that a model needs of each file of a data set, so that one reading can give it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gesturelab.core.recording import Recording
from gesturelab.core.steps import Features
from gesturelab.data.index import Dataset, Row, file_of, range_of
from gesturelab.estimators.likeness import evenly, most_rows_each
from gesturelab.features.computing import Request
from gesturelab.features.extractor import Extractor, Extractors
from gesturelab.features.info import surveyed
from gesturelab.features.takes import background_features, clip_features, take_features

WHOLE_FILE = (0, np.inf)
SPARE = 2  # times as many takes as the spotter holds, since a fold trains on only some
FEW_TAKES_EACH, FEW_TAKES = 40, 250  # up to which takes are rare, and worth further copies
MOST_BACKGROUND_FILES = 200
MOTION_SAMPLE = 15  # recordings, which show whether a set's clips begin at rest
Part = tuple[str, int]  # what is computed, and for which row of the index
Function = Callable[..., Features]  # of a recording, and of the `changes` that convert it


class Wanted(NamedTuple):
    """Says what is computed beside the model's own features.

    Attributes:
        fuse: whether the views of a performance are one recording.
        windows: what the spotter learns from.
        clips: the spotter's view of each gesture, by which `predict` tells background.
        series: the sensor's standard series, by which recordings are clustered.
        measure: `measure(extractor, recording)` returns further arrays, for the audit.
    """

    fuse: bool = True
    windows: bool = True
    clips: bool = False
    series: bool = False
    measure: Callable[[Extractor, Recording], Features] | None = None


def requests_for(
    dataset: Dataset, extractors: Extractors, wanted: Wanted, changes: Mapping[int, dict]
) -> dict[Part, Request]:
    """List the computations. `changes` are those that convert a row to the model's layout."""
    use, requests = extractors.use, {}
    sample = set(evenly(np.arange(len(dataset.rows)), MOTION_SAMPLE).tolist())
    for i, row in enumerate(dataset.rows):
        key = f"survey {use.preparation}" if i in sample else "survey"
        requests["survey", i] = Request(row, key, partial(surveyed, use, i in sample))
        if wanted.measure:
            key = f"measures {use.preparation}"
            requests["measures", i] = Request(row, key, partial(wanted.measure, use))
    for part, i, row, key, function in _computations(dataset, extractors, wanted):
        own = changes.get(i, {})
        requests[part, i] = Request(row, f"{key} {own}", partial(function, changes=own))
    return requests


def _computations(
    dataset: Dataset, extractors: Extractors, wanted: Wanted
) -> Iterator[tuple[str, int, Row, str, Function]]:
    use = extractors.use
    of_gestures: dict[str, tuple[str, Any]] = {
        "train": (extractors.train.key, extractors.train),
        "test": (extractors.test.key, extractors.test),
    }
    for number, extractor in enumerate(extractors.augmented):
        of_gestures[f"copy {number}"] = extractor.key, extractor
    if wanted.clips:
        of_gestures["clip"] = f"clip {use.preparation}", partial(clip_features, use)
    series = Extractor(use.sensor, use.preparation, use.sensor.series)

    for i, row in enumerate(dataset.rows):
        if row["label"] != dataset.background:
            yield from ((part, i, row, *computation) for part, computation in of_gestures.items())
        if wanted.series:
            yield "series", i, row, f"series {use.preparation}", series
    if wanted.windows:
        for part, i, function, *arguments in [*_takes(dataset), *_background(dataset, use)]:
            key = f"{part} {use.preparation} {arguments}"
            yield part, i, _whole_file(dataset.rows[i]), key, partial(function, use, *arguments)


def _takes(dataset: Dataset) -> Iterator[tuple]:
    """Choose as many takes of each gesture as the spotter can use."""
    labels = np.array([row["label"] for row in dataset.rows])
    names = set(labels) - {dataset.never_spotted}
    gestures = [np.flatnonzero(labels == label) for label in names]
    counts = [len(takes) for takes in gestures]
    are_rare = max(counts, default=0) <= FEW_TAKES_EACH and sum(counts) <= FEW_TAKES
    for takes in gestures:
        for i in evenly(takes, SPARE * most_rows_each(len(gestures))).tolist():
            yield "take", i, take_features, range_of(dataset.rows[i]), are_rare


def _background(dataset: Dataset, extractor: Extractor) -> list[tuple]:
    """Choose the files that hold background. Each stands under its first row."""
    files = defaultdict(list)
    for i, row in enumerate(dataset.rows):
        files[file_of(row)].append(i)
    label = dataset.never_spotted
    learns_from_streams = extractor.sensor.continuous or label is not None
    found = []
    for members in files.values():
        gestures: list[tuple] = []
        background: list[tuple] = []
        for row in (dataset.rows[i] for i in members):
            ranges = background if row["label"] == label else gestures
            ranges.append(range_of(row) or WHOLE_FILE)
        if background or (learns_from_streams and WHOLE_FILE not in gestures):
            found.append(("background", members[0], background_features, gestures, background))
    return [found[i] for i in evenly(np.arange(len(found)), MOST_BACKGROUND_FILES)]


def _whole_file(row: Row) -> Row:
    return {key: value for key, value in row.items() if key not in ("start_s", "end_s")}
