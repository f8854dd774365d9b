"""The windows of a recording from which a spotter learns: near its gestures, and off them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gesturelab.core.recording import Recording
from gesturelab.recognition.recipe import Extractor
from gesturelab.spotting.bursts import SHORTEST_S, Segmenter
from gesturelab.spotting.levels import stillness_threshold
from gesturelab.spotting.watch import overlap, overlap_share

Range = tuple[float, float]
MISS = -1  # in place of a row's number, for a window that holds no whole gesture
NEAR_WINDOWS, JITTER = 3, 0.2  # for each gesture; by how much of its length their ends move
MISSES_PER_GESTURE, MISS_BELOW = 10, 0.4  # the second is an intersection over union
PART = (0.15, 0.35)  # of a cut clip, that is too little to be its gesture
BACKGROUND_S = (0.8, 3.5)  # of windows on background, of which there is one for each second
LONGEST_TAKE_S = 15  # of background; a longer one is a stream
MOST_BACKGROUND = 300  # windows from one recording


class Labelled(NamedTuple):
    range: Range | None  # None for the whole file
    is_gesture: bool


def training_windows(
    recording: Recording, rows: Sequence[Labelled], extractor: Extractor
) -> Iterator[tuple[Range, int]]:
    """Each window, with the number of the row whose gesture it holds, or MISS."""
    rng, seconds = np.random.default_rng(int(recording.digest, 16)), recording.seconds
    ranges = [
        (row.range[0], min(row.range[1], seconds)) if row.range else (0, seconds) for row in rows
    ]
    gestures = {i: ranges[i] for i, row in enumerate(rows) if row.is_gesture}
    if any(row.is_gesture and row.range is None for row in rows):
        length = rng.uniform(*PART) * seconds
        start = rng.choice([0, seconds - length])
        yield (start, start + length), MISS
    elif extractor.sensor.continuous and gestures:
        yield from _around_gestures(gestures, seconds, rng)
    elif extractor.sensor.continuous:
        for start, end in ranges:
            yield from _on_background(start, end, rng)
            yield from _whole(start, end)
    else:
        yield from _bursts(recording, gestures, extractor)
        for start, end in (one for i, one in enumerate(ranges) if i not in gestures):
            yield from list(_on_background(start, end, rng))[::2]
            yield from _whole(start, end)


def _whole(start: float, end: float) -> Iterator[tuple[Range, int]]:
    """A take of background as `predict` is given it."""
    if end - start <= LONGEST_TAKE_S:
        yield (start, end), MISS


def _around_gestures(
    gestures: dict[int, Range], seconds: float, rng: np.random.Generator
) -> Iterator[tuple[Range, int]]:
    for number, (start, end) in gestures.items():
        for early, late in rng.uniform(-JITTER, JITTER, (NEAR_WINDOWS, 2)) * (end - start):
            yield (start + early, end + late), number
    count = MISSES_PER_GESTURE * len(gestures)
    lengths = rng.choice([end - start for start, end in gestures.values()], count) * rng.uniform(
        0.6, 1.2, count
    )
    ends = rng.random(count) * seconds
    for window in zip(ends - lengths, ends, strict=True):
        if max(overlap_share(window, labelled) for labelled in gestures.values()) < MISS_BELOW:
            yield window, MISS


def _on_background(
    start: float, end: float, rng: np.random.Generator
) -> Iterator[tuple[Range, int]]:
    for _ in range(min(MOST_BACKGROUND, max(2, round(end - start)))):
        length = min(rng.uniform(*BACKGROUND_S), end - start)
        begin = rng.uniform(start, end - length + 1e-9)
        yield (begin, begin + length), MISS


def _bursts(
    recording: Recording, gestures: dict[int, Range], extractor: Extractor
) -> Iterator[tuple[Range, int]]:
    """As spotting would cut the recording, by thresholds of its own."""
    levels = extractor.motion(recording)
    measured = levels[np.isfinite(levels)]
    if len(measured) == 0:
        return
    segmenter = Segmenter(stillness_threshold(measured[None], continuous=False), BACKGROUND_S[1])
    times = np.linspace(0, recording.seconds, len(levels))
    bursts = [burst for pair in zip(times, levels, strict=True) for burst in segmenter.feed(*pair)]
    for burst in (bursts + segmenter.close(recording.seconds))[: MOST_BACKGROUND + len(gestures)]:
        held = {
            i: overlap((burst.start, burst.end), one) / (one[1] - one[0])
            for i, one in gestures.items()
        }
        best = max(held, key=held.__getitem__, default=MISS)
        if burst.moved_s >= SHORTEST_S and (best == MISS or not 0.1 < held[best] < 0.6):
            yield burst.window, best if best != MISS and held[best] >= 0.6 else MISS
