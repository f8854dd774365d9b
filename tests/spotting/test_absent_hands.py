"""Held poses, with no hand in view between them."""

import io

import numpy as np
import pytest
from helpers import recipe
from poses import hand

import gesturelab

BENT_FINGERS = {"open": [], "fist": [1, 2, 3, 4], "point": [2, 3, 4]}
RATE_HZ = 30
HEADER = ",".join(["time", *(f"{axis}{joint}" for joint in range(21) for axis in "xyz")])


def held(label, frames, rng):
    """Frames × 63, somewhere in the image."""
    joints = hand(np.tile(rng.uniform(0.35, 0.65, 2), (frames, 1)))
    for finger in BENT_FINGERS[label]:
        knuckle, rest = joints[:, [1 + 4 * finger]], slice(2 + 4 * finger, 5 + 4 * finger)
        joints[:, rest] = knuckle - 0.5 * (joints[:, rest] - knuckle)
    return rng.normal(joints, 0.001).reshape(frames, -1)


def absent(frames):
    return np.full((frames, 63), np.nan)


def as_text(frames, has_empty_rows=True):
    rows, text = np.c_[np.arange(len(frames)) / RATE_HZ, frames], io.BytesIO()
    kept = rows if has_empty_rows else rows[np.isfinite(frames[:, 0])]
    np.savetxt(text, kept, "%.4f", ",", header=HEADER, comments="")
    return text.getvalue()


def model_of(folder, margin):
    """Each take has this many frames with no hand at both its ends."""
    rng = np.random.default_rng(0)
    for label in BENT_FINGERS:
        (folder / label).mkdir()
        for number, frames in enumerate(range(45, 75, 5)):
            take = np.r_[absent(margin), held(label, frames, rng), absent(margin)]
            (folder / label / f"{number}.csv").write_bytes(as_text(take))
    return gesturelab.train(gesturelab.open_folder(folder, "skeleton"), recipe("skeleton"))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return model_of(tmp_path_factory.mktemp("poses"), margin=0)


def assert_each_pose_is_one_event(model, hold, gap, has_empty_rows=True):
    rng, labels = np.random.default_rng(1), ["open", "fist", "fist", "point", "open", "point"]
    frames = np.concatenate([np.r_[held(label, hold, rng), absent(gap)] for label in labels])
    stream = io.BytesIO(as_text(frames, has_empty_rows))
    events = list(gesturelab.spot(model, stream, on_notice=lambda _: None))
    assert [event.label for event in events] == labels
    for number, event in enumerate(events):
        start = number * (hold + gap)
        assert start - 1 <= event.start * RATE_HZ < event.end * RATE_HZ <= start + hold + 1


@pytest.mark.parametrize("has_empty_rows", [True, False], ids=["empty rows", "no rows"])
@pytest.mark.parametrize("gap", [12, 30])
def test_no_event_reaches_across_an_absence(gap, has_empty_rows, model):
    assert_each_pose_is_one_event(model, 75, gap, has_empty_rows)


def test_a_pose_is_found_though_its_takes_were_longer_than_the_hand_stays(tmp_path):
    assert_each_pose_is_one_event(model_of(tmp_path, margin=30), 60, 30)


def test_a_hand_that_is_lost_for_a_moment_makes_one_event(model):
    frames = held("fist", 150, np.random.default_rng(1))
    frames[70:75] = np.nan
    events = gesturelab.spot(model, io.BytesIO(as_text(frames)))
    assert [event.label for event in events] == ["fist"]


def test_a_hand_that_flickers_into_view_is_no_event(model):
    rng = np.random.default_rng(1)
    frames = np.concatenate([np.r_[held("open", count, rng), absent(20)] for count in (1, 2, 3, 5)])
    assert list(gesturelab.spot(model, io.BytesIO(as_text(frames)), on_notice=lambda _: None)) == []
