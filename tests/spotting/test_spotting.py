import io
import json
import tracemalloc
from itertools import chain, repeat

import numpy as np
import pytest
import soundfile
from captures import intel
from helpers import shell, take

import gesturelab
from gesturelab import InputError
from gesturelab.acoustic.recording import Clip
from gesturelab.spotting.streams import pieces_of, spot_pieces


def as_stream(sensor, takes):
    """The takes end to end, in a format that a pipe can carry."""
    values, stream = np.concatenate([one.values for one in takes]), io.BytesIO()
    if sensor == "wifi":
        stream.write(intel(35 * values / np.sqrt(np.mean(np.abs(values) ** 2))))
    elif sensor == "acoustic":  # at another rate than the model's
        soundfile.write(stream, Clip(values, 44_100).at_rate(48_000).values, 48_000, format="WAV")
    else:
        np.savetxt(stream, values.reshape(len(values), -1), delimiter=",")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("sensor", "labels"),
    [
        ("wifi", ["swing", "cross", "slide"]),
        ("acoustic", ["left_to_right", "top_to_bottom", "bottom_to_top"]),
        ("skeleton", ["kick_left", "point_up", "flip_hands"]),
    ],
)
def test_gestures_are_spotted_in_a_pipe(sensor, labels, trained, simulated, tmp_path):
    trained(sensor).recognizer.save(tmp_path)
    takes = [take(simulated, sensor, label) for label in labels]
    (tmp_path / "stream").write_bytes(as_stream(sensor, takes))
    events = [
        json.loads(line)
        for line in shell("cat stream | gesturelab spot . - --json", tmp_path).stdout.splitlines()
    ]
    assert [event["label"] for event in events] == labels
    ends = np.cumsum([one.seconds for one in takes])
    assert np.searchsorted(ends, [(e["start"] + e["end"]) / 2 for e in events]).tolist() == [
        0,
        1,
        2,
    ]


def test_a_gesture_is_reported_within_a_second_and_stillness_takes_no_memory(trained, simulated):
    gesture = take(simulated, "acoustic", "left_to_right")
    rest, heard, memory = gesture.cut(2.8, 2.9), [], []  # a whole number of the tone's cycles

    def pieces():
        for piece in chain(pieces_of(gesture), repeat(rest, 600)):
            heard.append(piece.seconds)
            memory.append(tracemalloc.get_traced_memory()[0])
            yield piece

    model = trained("acoustic").recognizer
    tracemalloc.start()
    try:
        ((event, reported),) = [(event, sum(heard)) for event in spot_pieces(model, pieces())]
    finally:
        tracemalloc.stop()
    assert 0 < reported - event.end < 1
    assert max(memory[-100:]) - max(memory[150:250]) < 1e6


def test_a_stream_that_does_not_fit_is_refused(trained):
    silence = io.BytesIO()
    soundfile.write(silence, np.zeros(88_200), 44_100, format="WAV")
    with pytest.raises(InputError, match="no tone"):
        list(gesturelab.spot(trained("acoustic").recognizer, io.BytesIO(silence.getvalue())))
    with pytest.raises(InputError, match="receive antennas: 2 here"):
        list(
            gesturelab.spot(
                trained("wifi").recognizer, io.BytesIO(intel(np.full((200, 30, 2, 1), 9j)))
            )
        )
