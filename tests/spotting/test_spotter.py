"""`Spotter`: frames are pushed in any cutting, and the same events come out."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from helpers import take
from hypothesis import given, settings
from hypothesis import strategies as st

import gesturelab

LABELS = {
    "wifi": ["swing", "cross", "slide"],
    "acoustic": ["left_to_right", "top_to_bottom"],
    "skeleton": ["kick_left", "point_up", "flip_hands"],
}


@pytest.fixture(scope="module")
def case(trained, simulated):
    """A model, a stream of its gestures, and the events of that stream in one piece."""

    @cache
    def of(sensor):
        model = trained(sensor).recognizer
        stream, *later = (take(simulated, sensor, label) for label in LABELS[sensor])
        for piece in later:
            stream = stream.followed_by(piece.after(stream))
        return model, stream, events_of(model, [stream])

    return of


def events_of(model, pieces, **keys):
    spotter = gesturelab.Spotter(model, **keys)
    return [event for piece in pieces for event in spotter.push(piece)] + spotter.close()


@pytest.mark.parametrize("sensor", LABELS)
@settings(max_examples=6)
@given(shares=st.lists(st.floats(0, 1), max_size=30))
def test_any_cutting_of_a_stream_gives_the_same_events(sensor, case, shares):
    model, stream, whole = case(sensor)
    assert [event.label for event in whole] == LABELS[sensor]
    edges = [0, *sorted(round(share * len(stream.values)) for share in shares), None]
    slices = list(map(slice, edges[:-1], edges[1:]))
    assert list(gesturelab.spot(model, map(stream.rows, slices))) == whole

    values = np.array(stream.values)
    bare = events_of(model, [values])
    assert [event.label for event in bare] == LABELS[sensor]
    assert events_of(model, [values[part] for part in slices]) == bare


@pytest.mark.parametrize("sensor", ["wifi", "skeleton"])
def test_frames_may_come_one_by_one_in_the_same_array(sensor, case):
    model, stream, _ = case(sensor)
    values = np.array(stream.values)
    frame = np.empty_like(values[0])

    def refilled():
        for row in values:
            frame[:] = row
            yield frame

    assert events_of(model, refilled()) == events_of(model, [values])


@pytest.mark.parametrize("sensor", LABELS)
@pytest.mark.parametrize("lost", ["none", "nan"])
def test_a_lost_piece_does_not_end_the_stream(sensor, lost, case):
    model, stream, _ = case(sensor)
    values = np.array(stream.values)
    gap = None if lost == "none" else np.full_like(values[:3], np.nan)
    found = gesturelab.spot(model, [gap, values[:2], gap, values[2:], gap])
    assert [event.label for event in found] == LABELS[sensor]

    first, second = stream.rows(slice(2)), stream.rows(slice(2, None))
    gap = None if lost == "none" else replace(first, values=np.asarray(first.values) * np.nan)
    found = gesturelab.spot(model, [first, gap, second])
    assert [event.label for event in found] == LABELS[sensor]


def test_frames_with_nobody_in_view_count_as_time(case):
    model, stream, _ = case("skeleton")
    frames, wait = list(np.array(stream.values)), round(10 * stream.rate)
    at_once, later = events_of(model, frames), events_of(model, [None] * wait + frames)
    assert [event.label for event in later] == LABELS["skeleton"]
    assert [event.end - 10 for event in later] == pytest.approx([e.end for e in at_once], abs=0.3)


def test_scores_are_low_while_nobody_moves_and_high_at_a_gesture(case):
    model, stream, _ = case("skeleton")
    rng, spotter = np.random.default_rng(0), gesturelab.Spotter(model)
    still = rng.normal(np.array(stream.values[0]), 0.003, (150, *stream.values.shape[1:]))
    assert spotter.push(still) == []
    assert list(spotter.scores) == model.labels and max(spotter.scores.values()) < 0.1
    highest = 0
    for frame in stream.values:
        spotter.push(frame)
        highest = max(highest, spotter.scores["kick_left"])
    assert highest > 0.5


def test_a_near_miss_is_rejected_by_name(case):
    model, stream, whole = case("skeleton")
    rejected = []
    weakest = min(event.confidence for event in whole)
    strict = (1 - weakest) / 3
    events = events_of(model, [stream], sensitivity=strict, on_rejected=rejected.append)
    missed = set(LABELS["skeleton"]) - {event.label for event in events}
    assert missed and all(any(label in one.reason for one in rejected) for label in missed)


@pytest.mark.parametrize("gap_s", [2, 5, 20])
def test_a_wifi_outage_loses_no_gesture_before_or_after_it(gap_s, case):
    model, stream, whole = case("wifi")
    values = np.array(stream.values)
    row = round((whole[0].end + 0.3) * stream.rate)
    spotter = gesturelab.Spotter(model)
    before = [*spotter.push(values[:row])]
    before += [event for _ in range(round(gap_s * stream.rate)) for event in spotter.push(None)]
    assert [event.label for event in before] == ["swing"] and max(spotter.scores.values()) == 0
    after = spotter.push(values[row:]) + spotter.close()
    assert [event.label for event in after] == LABELS["wifi"][1:]

    stamps = stream.times + gap_s * (np.arange(len(values)) >= row)
    found = events_of(model, [replace(stream, stamps=stamps)])
    assert [event.label for event in found] == LABELS["wifi"]


def test_sound_may_come_as_16_bit_integers_with_a_lost_sample(case):
    model, stream, _ = case("acoustic")
    samples = np.round(np.array(stream.values) * 32767).astype(np.int16)
    blocks = np.array_split(samples, 200)
    for pieces in (blocks, [block.tolist() for block in blocks]):
        found = events_of(model, [*pieces[:40], None, *pieces[40:]])
        assert [event.label for event in found] == LABELS["acoustic"]
