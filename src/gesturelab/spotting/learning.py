"""What a model must learn for spotting, beyond naming clips that someone has already cut."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from gesturelab.base.code import code_digest
from gesturelab.base.errors import InputError
from gesturelab.base.files import digest_of
from gesturelab.base.recording import Recording
from gesturelab.base.steps import Features, Sample
from gesturelab.datasets.examples import Examples
from gesturelab.datasets.index import Row, range_of
from gesturelab.datasets.table import Computation, Request
from gesturelab.recipe import Extractor, Recipe
from gesturelab.recognizer import NO_GESTURE
from gesturelab.spotting.watch import overlap_share

Range = tuple[float, float]
MISS = -1  # in place of a range's number, for a window that holds no whole gesture


@dataclass(frozen=True)
class SpottingSet:
    levels: np.ndarray  # recordings × (motion at rest, at its peak)
    windows: list[Sample]  # for the spotter, beyond the training clips themselves
    labels: list[str]
    owners: list[int]  # for each window, a training example of the same file


def spotting_requests(recipe: Recipe, rows: Sequence[Row]) -> list[Request]:
    """The levels of motion of each row and, for a spotter, the windows of each file."""
    extractor = recipe.extractor()
    key = digest_of([extractor.preparation, code_digest([_levels, recipe.sensor.motion])])
    requests = [(row, Computation(key, partial(_levels, extractor))) for row in rows]
    if recipe.spotter:
        key = digest_of([recipe.feature_inputs("use"), code_digest([_window_features])])
        for members in _by_file(rows):
            ranges = [range_of(rows[i]) for i in members]
            file = {k: v for k, v in rows[members[0]].items() if k not in ("start_s", "end_s")}
            requests.append(
                (file, Computation(f"{key} {ranges}", partial(_window_features, extractor, ranges)))
            )
    return requests


def spotting_set(examples: Examples, chosen: np.ndarray) -> SpottingSet:
    owners = [position for position, i in enumerate(chosen) for _ in examples.members[i]]
    rows = [examples.dataset.rows[row] for i in chosen for row in examples.members[i]]
    answers = examples.table.get(spotting_requests(examples.recipe, rows))
    levels = [one["levels"] for one in answers[: len(rows)] if not isinstance(one, InputError)]
    found = SpottingSet(np.reshape(levels, (-1, 2)), [], [], [])
    for members, arrays in zip(_by_file(rows), answers[len(rows) :], strict=False):
        if isinstance(arrays, InputError):
            continue
        windows: dict[str, Features] = defaultdict(dict)
        for key, values in arrays.items():
            window, _, name = key.partition("/")
            windows[window][name] = values
        for number, of in enumerate(arrays["ranges"]):
            found.windows.append([windows[str(number)]])
            found.labels.append(NO_GESTURE if of == MISS else rows[members[of]]["label"])
            found.owners.append(owners[members[0]])
    return found


def stillness_threshold(levels: np.ndarray) -> float | None:
    if len(levels) == 0:
        return None
    rest, peak = np.median(levels, axis=0)
    return float(max(rest, peak / 30) ** 0.65 * peak**0.35)


def _by_file(rows: Sequence[Row]) -> list[list[int]]:
    files = defaultdict(list)
    for i, row in enumerate(rows):
        files[row["file"], row.get("bundle_item")].append(i)
    return list(files.values())


def _levels(extractor: Extractor, clip: Recording) -> Features:
    level = extractor.motion(clip)
    if not np.isfinite(level).any():
        raise InputError("its motion cannot be measured")
    return {"levels": np.nanquantile(level, [0.1, 0.9])}


def _window_features(
    extractor: Extractor, ranges: Sequence[Range | None], recording: Recording
) -> Features:
    arrays: Features = {}
    kept: list[int] = []
    for window, of in _windows(recording, ranges):
        with suppress(InputError):  # nobody is in view
            features = extractor(recording.cut(*window), {})
            arrays |= {f"{len(kept)}/{name}": values for name, values in features.items()}
            kept.append(of)
    return arrays | {"ranges": np.array(kept, int)}


def _windows(recording: Recording, cuts: Sequence[Range | None]) -> Iterator[tuple[Range, int]]:
    """From a long recording, windows near each labelled range and windows that miss all.

    A clip that is already cut has no surroundings, so a small part of it is the miss.
    """
    rng = np.random.default_rng(int(recording.digest, 16))
    ranges = [(cut[0], min(cut[1], recording.seconds)) for cut in cuts if cut]
    if len(ranges) < len(cuts):
        length = rng.uniform(0.15, 0.35) * recording.seconds
        start = rng.choice([0, recording.seconds - length])
        yield (start, start + length), MISS
        return
    for number, (start, end) in enumerate(ranges):
        for early, late in rng.uniform(-0.2, 0.2, (3, 2)) * (end - start):
            yield (start + early, end + late), number
    lengths = rng.choice([end - start for start, end in ranges], 7 * len(ranges))
    ends = rng.random(len(lengths)) * recording.seconds
    for window in zip(ends - lengths, ends, strict=True):
        if max(overlap_share(window, labelled) for labelled in ranges) < 0.35:
            yield window, MISS
