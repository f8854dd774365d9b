"""The windows of a recording from which the spotter learns: its take, or its background."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.recording import Recording
from gesturelab.core.steps import VALUES, Features
from gesturelab.core.timeline import overlap, stretched
from gesturelab.core.variants import in_half_precision
from gesturelab.estimators.likeness import evenly
from gesturelab.features.bursts import MARGIN_S, SHORTEST_S, Segmenter
from gesturelab.features.extractor import Extractor
from gesturelab.features.motion import motion_range, stillness_threshold, without_stillness

Range = tuple[float, float]
LADDER_S = 0.5 * 1.35 ** np.arange(17)  # the lengths that a window can have, up to a minute
LEAST_HOP_S = 0.25  # between two windows of background
LEVEL_STEPS = 100  # at which a take's motion is kept
RANGE_MARGIN_S = 0.2  # around a labelled range that lies among other movements
# The start and the end of each copy of a take, as shares of it. Past its ends it is held.
COPIES = np.array([(0, 1), (0.12, 0.88), (-0.15, 1.1), (0.3, 1.1)])
HELD_S = 1.0  # for which a pose must be held
POSE_DISTANCE = 0.3  # squared; a take that is so like its first and its last second is a pose
BACKGROUND_S = LADDER_S[:9]  # the lengths of its windows
LONGEST_BURST_S = 3.5
LONGEST_TAKE_S = 15  # of background; a longer one is a stream
MOST_WINDOWS = 1000  # of one recording's background
OFF_GESTURE = 0.4  # the intersection over union, below which a window is background
BATCH_WINDOWS = 100


def take_features(
    extractor: Extractor, labelled: Range | None, is_rare: bool, recording: Recording, changes: dict
) -> Features:
    """Describe a take: a row for each copy, its length, and its motion.

    A range may be labelled tightly, so some of the time on both sides of it is added.
    A burst's copies are costly, and made only if takes are rare.
    """
    sensor = extractor.sensor
    start, end = labelled or (0, recording.seconds)
    end = min(end, recording.seconds)
    margin = RANGE_MARGIN_S if sensor.continuous else MARGIN_S
    added = np.array([min(margin, start), min(margin, recording.seconds - end)])
    clip = recording.cut(start - added[0], end + added[1]) if labelled else recording
    take = extractor.prepared(clip, changes)

    if sensor.continuous:
        take, levels = without_stillness(take, extractor.motion)
        rows, is_pose = _copies(extractor, take)
    else:
        levels, is_pose = extractor.motion(take), False
        windows: list[Range] = [(0, take.seconds)]
        if labelled:
            windows.append((added[0], take.seconds - added[1]))
        elif is_rare:
            windows += _other_cuts(levels, take.seconds)
        rows = extractor.window_features(take, np.array(windows))
    if not np.isfinite(levels).any():
        raise InputError("its motion cannot be measured")
    levels = np.nan_to_num(levels, nan=np.nanmin(levels))
    return {
        "rows": in_half_precision(rows),
        "copies": np.arange(len(rows)),
        "seconds": np.array([take.seconds]),
        "added_before_s": added[:1],
        "added_after_s": added[1:],
        "is_pose": np.array([is_pose]),
        "levels": stretched(levels, LEVEL_STEPS).astype(np.float32),
    }


def _other_cuts(levels: np.ndarray, seconds: float) -> list[Range]:
    """Return a take's motion with a burst's stillness around it, and with none."""
    if not np.isfinite(levels).any():
        return []
    still_below = stillness_threshold(levels[np.isfinite(levels)][None])
    start, end = motion_range(levels, seconds, still_below)
    return [(max(start - MARGIN_S, 0), min(end + MARGIN_S, seconds)), (start, end)]


def _copies(extractor: Extractor, take: Recording) -> tuple[np.ndarray, bool]:
    """Return the features of a take's copies, and whether it is a held pose."""
    ends = [(0, HELD_S), (take.seconds - HELD_S, take.seconds)]
    rows = extractor.window_features(take, np.vstack([COPIES * take.seconds, ends]))
    rows, of_ends = np.split(rows, [len(COPIES)])
    can_tell = extractor.sensor.has_fixed_scale and take.seconds > 1.5 * HELD_S
    return rows, can_tell and np.square(of_ends - rows[0]).sum(axis=1).max() < POSE_DISTANCE


def clip_features(extractor: Extractor, recording: Recording, changes: dict) -> Features:
    """Describe a cut clip as `predict` compares it with the takes."""
    return {VALUES: extractor.clip_features(extractor.prepared(recording, changes))}


def background_features(
    extractor: Extractor,
    gestures: Sequence[Range],
    background: Sequence[Range],
    recording: Recording,
    changes: dict,
) -> Features:
    """Describe a file's windows that hold no gesture.

    Where it has labelled gestures, all the time outside them is background.
    """
    end = recording.seconds
    gestures = [(start, min(stop, end)) for start, stop in gestures]
    background = [(start, min(stop, end)) for start, stop in background]
    if extractor.sensor.continuous:
        windows = _sliding_windows([(0, end)] if gestures else background)
        windows = [window for window in windows if _is_off(window, gestures)]
    else:
        windows = _bursts(extractor, recording, gestures)
    chosen = evenly(np.reshape(windows, (-1, 2)), MOST_WINDOWS)
    takes = [(start, stop) for start, stop in background if stop - start <= LONGEST_TAKE_S]

    whole, parts = [], []
    for start, stop in takes:  # as `predict` is given them
        with suppress(InputError):
            clip = extractor.prepared(recording.cut(start, stop), changes)
            whole.append(extractor.clip_features(clip))
    for batch in _batches(chosen, BATCH_WINDOWS if extractor.sensor.continuous else 1):
        with suppress(InputError):  # nobody is in view, or the tone has dropped out
            start = batch.min()
            clip = extractor.prepared(recording.cut(start, batch.max()), changes)
            batch = np.minimum(batch - start, clip.seconds)
            parts += list(extractor.window_features(clip, batch))
    return {
        "rows": in_half_precision(np.array(whole + parts)),
        "copies": np.repeat([0, 1], [len(whole), len(parts)]),
    }


def _batches(windows: np.ndarray, size: int) -> list[np.ndarray]:
    return [windows[start : start + size] for start in range(0, len(windows), size)]


def _sliding_windows(ranges: Sequence[Range]) -> list[Range]:
    return sorted(
        (start, start + seconds)
        for first, last in ranges
        for seconds in BACKGROUND_S
        for start in np.arange(first, last - seconds, max(LEAST_HOP_S, seconds / 3))
    )


def _is_off(window: Range, gestures: Sequence[Range]) -> bool:
    for gesture in gestures:
        union = max(window[1], gesture[1]) - min(window[0], gesture[0])
        if overlap(window, gesture) >= OFF_GESTURE * union:
            return False
    return True


def _bursts(extractor: Extractor, recording: Recording, gestures: Sequence[Range]) -> list[Range]:
    """Cut the recording as spotting would, by thresholds of its own."""
    levels = extractor.motion(recording)
    measured = levels[np.isfinite(levels)]
    if len(measured) == 0:
        return []
    segmenter = Segmenter(stillness_threshold(measured[None]), LONGEST_BURST_S)
    times = np.linspace(0, recording.seconds, len(levels))
    bursts = segmenter.feed_all(times, levels) + segmenter.close(recording.seconds)
    return [
        burst.window
        for burst in bursts
        if burst.moved_s >= SHORTEST_S
        and not any(overlap((burst.start, burst.end), gesture) for gesture in gestures)
    ]
