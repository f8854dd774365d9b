import io
import json
import subprocess
import tracemalloc
from dataclasses import replace
from itertools import chain, repeat

import numpy as np
import pytest
import soundfile
from captures import intel
from helpers import environment, take, wait_until

import gesturelab
from gesturelab import InputError
from gesturelab.io.links import Link, Piece
from gesturelab.live.events import LiveSpotter
from gesturelab.live.feed import Arrival
from gesturelab.live.pacing import pieces_of
from gesturelab.sensors.acoustic.recording import Clip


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
def test_gestures_are_spotted_in_a_pipe_while_it_is_open(
    sensor, labels, trained, simulated, tmp_path
):
    (model := trained(sensor).recognizer).save(tmp_path)
    takes = [take(simulated, sensor, label) for label in labels]
    command, out = ["gesturelab", "spot", tmp_path, "-", "--json"], tmp_path / "events"
    with (
        out.open("w") as file,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=file, env=environment()) as process,
    ):
        process.stdin.write(as_stream(sensor, takes))
        process.stdin.flush()
        wait_until(lambda: out.read_text().count("\n") >= 2, seconds=60)
    events = [json.loads(line) for line in out.read_text().splitlines()]
    assert process.returncode == 0 and [event["label"] for event in events] == labels

    start = 0.0
    for event, one in zip(events, takes, strict=True):
        levels = model.extractor.motion(one)
        fastest = start + one.seconds * np.nanargmax(levels) / len(levels)
        assert start - 0.3 < event["start"] < fastest < event["end"] < start + one.seconds + 0.3
        start += one.seconds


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
        ((event, reported),) = [(event, sum(heard)) for event in gesturelab.spot(model, pieces())]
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


def heard(model, source):
    notices = []
    return [one.label for one in gesturelab.spot(model, source, on_notice=notices.append)], notices


def test_a_tone_that_vanishes_is_reported_once_and_spotting_goes_on(trained, simulated):
    gesture = take(simulated, "acoustic", "left_to_right")
    hiss = np.random.default_rng(0).normal(0, 5e-4, 5 * 44_100).astype("f4")
    stream = Clip(np.concatenate([gesture.values, hiss, gesture.values, gesture.values]), 44_100)
    labels, (lost, back) = heard(trained("acoustic").recognizer, stream)
    assert labels == ["left_to_right"] * 3
    assert "not usable" in lost and "tone" in lost and "usable again" in back


def test_a_packet_rate_that_falls_is_reported(trained, simulated):
    capture = take(simulated, "wifi", "swing")
    values = np.concatenate([capture.values] * 5)
    times = np.concatenate([capture.times + 4 * i for i in range(5)])
    kept = (times < 4) | (times > 12) | (np.arange(len(times)) % 3 == 0)
    stream = replace(capture, values=values[kept], stamps=times[kept])
    labels, (lost, back) = heard(trained("wifi").recognizer, stream)
    assert labels[-1] == "swing" and "Hz" in lost and "usable again" in back


def test_a_skeleton_stream_survives_a_short_line_and_says_when_z_is_up(trained, simulated):
    model, view = trained("skeleton").recognizer, take(simulated, "skeleton", "kick_left")
    lines = as_stream("skeleton", [view]).splitlines(keepends=True)
    lines[20] = lines[20][:200] + b"\n"
    labels, (notice,) = heard(model, io.BytesIO(b"".join(lines)))
    assert labels == ["kick_left"] and "skipped" in notice
    lying = as_stream("skeleton", [replace(view, values=view.values[..., [0, 2, 1]])] * 2)
    with pytest.raises(InputError, match="--up=z"):
        heard(model, io.BytesIO(lying))


def test_gestures_at_the_very_start_and_end_are_found(trained, simulated):
    dataset = simulated("wifi")
    for row in dataset.rows[::7]:
        capture = gesturelab.read(dataset.root / row["file"])
        tight = capture.cut(float(row["motion_start_s"]), float(row["motion_end_s"]))
        assert heard(trained("wifi").recognizer, tight)[0] == [row["label"]]


def test_rejected_motion_keeps_the_sources_time_after_a_reconnect(trained, simulated):
    capture, rejected = take(simulated, "wifi", "swing"), []
    link = Link(".dat", iter([]), sensor="wifi")
    arrivals = [Arrival(start + capture.seconds, Piece(capture), link) for start in (0, 100)]
    spotter = LiveSpotter(trained("wifi").recognizer, rejected.append, sensitivity=1e-9)
    assert list(spotter.events([arrivals[0], None, arrivals[1], None])) == []
    assert rejected[1].start - rejected[0].start == pytest.approx(100, abs=0.02)
