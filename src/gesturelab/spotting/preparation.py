"""What a model must learn for spotting, beyond naming clips that someone has already cut."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.base.sensor import Recording
from gesturelab.datasets.index import Dataset, Row, range_of
from gesturelab.recognizer import NO_GESTURE, Recognizer
from gesturelab.spotting.watch import motion, overlap_share
from gesturelab.spotting.windows import window_lengths

MAX_FILES = 1500


def prepare(model: Recognizer, dataset: Dataset) -> None:
    """Set the level of motion that counts as still and, where windows slide, train the spotter.

    The spotter is the model with one more class, for windows that hold no whole gesture.
    """
    recipe, rng = model.recipe, np.random.default_rng(model.recipe.seed)
    files = defaultdict(list)
    for row in dataset.rows:
        if row["label"] in model.seconds:
            files[row["file"]].append(row)
    spotter = recipe.build_spotter()
    levels: list[np.ndarray] = []
    samples, labels, groups = [], [], []
    for file in rng.permutation(list(files))[: MAX_FILES if spotter else 120]:
        rows = files[file]
        recording = recipe.sensor.read(dataset.root / file, dataset.rate_of(rows[0]))
        ranges = [range_of(row, recording.seconds) or (0, recording.seconds) for row in rows]
        for start, end in ranges if len(levels) < 120 else []:
            with suppress(InputError):
                level = motion(recipe, recording.cut(start, end))
                if np.isfinite(level).any():
                    levels.append(np.nanquantile(level, [0.1, 0.9]))
        for window, label in _windows(recording, rows, ranges, model, rng) if spotter else []:
            with suppress(InputError):  # nobody is in view
                samples.append([recipe.extract(recording.cut(*window), model.layouts)])
                labels.append(label)
                groups.append(rows[0].get("person") or file)
    if levels:
        rest, peak = np.median(levels, axis=0)
        model.still_below = float(max(rest, peak / 30) ** 0.65 * peak**0.35)
    if spotter:
        model.spotter = spotter.fit(samples, np.array(labels), np.array(groups))


def _windows(
    recording: Recording,
    rows: Sequence[Row],
    ranges: Sequence[tuple[float, float]],
    model: Recognizer,
    rng: np.random.Generator,
) -> Iterator[tuple[tuple[float, float], str]]:
    """Each labelled range and, from a long recording, windows near it and windows that miss all.

    A clip that is already cut has no surroundings, so a small part of it is the miss.
    """
    yield from zip(ranges, (row["label"] for row in rows), strict=True)
    if not any(map(range_of, rows)):
        length = rng.uniform(0.15, 0.35) * recording.seconds
        start = rng.choice([0, recording.seconds - length])
        yield (start, start + length), NO_GESTURE
        return
    for (start, end), row in zip(ranges, rows, strict=True):
        for early, late in rng.uniform(-0.2, 0.2, (3, 2)) * (end - start):
            yield (start + early, end + late), row["label"]
    count = 7 * len(rows)
    lengths, ends = (
        rng.choice(window_lengths(model.seconds), count),
        rng.random(count) * recording.seconds,
    )
    for window in zip(ends - lengths, ends, strict=True):
        if max(overlap_share(window, labelled) for labelled in ranges) < 0.35:
            yield window, NO_GESTURE
