"""What a model must learn for spotting, beyond naming clips that someone has already cut."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.recording import Layouts, Recording
from gesturelab.core.steps import Features, Sample
from gesturelab.core.timeline import stretched
from gesturelab.data.examples import Examples
from gesturelab.data.index import Dataset, Row, file_of, range_of
from gesturelab.data.store import Computation, Request
from gesturelab.recognition.recipe import Extractor, Extractors
from gesturelab.recognition.recognizer import NO_GESTURE
from gesturelab.spotting.bursts import MARGIN_S
from gesturelab.spotting.sampling import MISS, Labelled, Range, training_windows

LEVEL_STEPS = 100  # at which a clip's motion is kept


@dataclass(frozen=True)
class SpottingSet:
    levels: np.ndarray  # clips × LEVEL_STEPS
    seconds: np.ndarray  # of those clips
    # Windows for the spotter beyond the training clips, their labels, and an example of their file.
    windows: list[Sample] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)


def spotting_requests(extractors: Extractors, dataset: Dataset) -> list[Request]:
    """What `spotting_set` will most likely ask for, so that each file is read once."""
    gestures = [row for row in dataset.rows if row["label"] != dataset.background]
    windows = _window_requests(extractors, dataset, dataset.rows, lambda _: {})
    return _level_requests(extractors, gestures) + [request for request, _ in windows]


def spotting_set(examples: Examples, chosen: np.ndarray, layouts: Layouts) -> SpottingSet:
    """`chosen` are examples, background among them."""
    dataset, sensor = examples.dataset, examples.sensor
    owners = [i for i in chosen.tolist() for _ in examples.members[i]]
    indices = [row for i in chosen for row in examples.members[i]]
    gestures = [row for row in indices if dataset.rows[row]["label"] != dataset.background]
    answers = examples.store.get(
        _level_requests(examples.extractors, [dataset.rows[row] for row in gestures])
    )
    measured = [one for one in answers if not isinstance(one, InputError)]
    found = SpottingSet(
        np.array([one["levels"] for one in measured]),
        np.array([one["seconds"].item() for one in measured]),
    )
    if "views" in layouts:
        return found

    def changes(position: int) -> dict:
        return sensor.changes_for(examples.info[indices[position]].layout, layouts)

    rows = [dataset.rows[row] for row in indices]
    wanted = _window_requests(examples.extractors, dataset, rows, changes)
    for (_, members), arrays in zip(
        wanted, examples.store.get([one for one, _ in wanted]), strict=True
    ):
        for window, of in [] if isinstance(arrays, InputError) else _unpacked(arrays):
            found.windows.append([window])
            found.labels.append(NO_GESTURE if of == MISS else rows[members[of]]["label"])
            found.owners.append(owners[members[0]])
    return found


def _level_requests(extractors: Extractors, rows: Sequence[Row]) -> list[Request]:
    extractor = extractors.use
    key = f"levels {extractor.preparation}"
    return [
        (
            _whole_file(row),
            Computation(f"{key} {range_of(row)}", partial(_levels, extractor, range_of(row))),
        )
        for row in rows
    ]


def _whole_file(row: Row) -> Row:
    return {key: value for key, value in row.items() if key not in ("start_s", "end_s")}


def _levels(extractor: Extractor, labelled: Range | None, clip: Recording) -> Features:
    """A range may be labelled tightly, so the stillness on both sides of it is added."""
    if labelled:
        margin = 0 if extractor.sensor.continuous else MARGIN_S
        clip = clip.cut(max(labelled[0] - margin, 0), min(labelled[1] + margin, clip.seconds))
    level = extractor.motion(clip)
    if not np.isfinite(level).any():
        raise InputError("its motion cannot be measured")
    levels = stretched(np.nan_to_num(level, nan=np.nanmin(level)), LEVEL_STEPS)
    return {"levels": levels.astype(np.float32), "seconds": np.array([clip.seconds])}


def _window_requests(
    extractors: Extractors, dataset: Dataset, rows: Sequence[Row], changes: Callable[[int], dict]
) -> list[tuple[Request, list[int]]]:
    """A request for each file that has windows to teach, with the positions of its rows.

    Those are background and long recordings and, for a model with a spotter of its own, all files.
    """
    files = defaultdict(list)
    for position, row in enumerate(rows):
        files[file_of(row)].append(position)
    extractor = extractors.use
    key = f"windows {extractor.key}"
    requests = []
    for members in files.values():
        labelled = [
            Labelled(range_of(rows[i]), rows[i]["label"] != dataset.background) for i in members
        ]
        teaches = extractors.has_spotter or (
            dataset.background is not None
            and any(one.range or not one.is_gesture for one in labelled)
        )
        if teaches:
            compute = partial(_window_features, extractor, labelled, changes(members[0]))
            computation = Computation(f"{key} {labelled} {changes(members[0])}", compute)
            requests.append(((_whole_file(rows[members[0]]), computation), members))
    return requests


def _window_features(
    extractor: Extractor, labelled: Sequence[Labelled], changes: dict, recording: Recording
) -> Features:
    arrays: Features = {}
    kept: list[int] = []
    for window, of in training_windows(recording, labelled, extractor):
        with suppress(InputError):  # nobody is in view
            features = extractor(recording.cut(*window), changes)
            arrays |= {f"{len(kept)}/{name}": values for name, values in features.items()}
            kept.append(of)
    return arrays | {"ranges": np.array(kept, int)}


def _unpacked(arrays: Features) -> list[tuple[Features, int]]:
    windows: dict[str, Features] = defaultdict(dict)
    for key, values in arrays.items():
        number, _, name = key.partition("/")
        windows[number][name] = values
    return [(windows[str(number)], of) for number, of in enumerate(arrays["ranges"].tolist())]
