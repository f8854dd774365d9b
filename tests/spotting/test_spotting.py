import io
import json
import shutil
import subprocess
import tracemalloc
from itertools import chain, repeat

import numpy as np
import pytest
import soundfile
from captures import intel
from helpers import environment, shell, wait_until

import gesturelab
from gesturelab import InputError
from gesturelab.acoustic.recording import Clip
from gesturelab.spotting.recorder import record
from gesturelab.spotting.streams import pieces_of, spot_pieces


def take(simulated, sensor, label):
    dataset = simulated(sensor)
    return gesturelab.read(
        dataset.root / next(r["file"] for r in dataset.rows if r["label"] == label)
    )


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


def test_recording_never_overwrites(simulated, tmp_path):
    sound = repeat(take(simulated, "acoustic", "nothing").cut(1, 1.1))
    (tmp_path / "ann" / "push").mkdir(parents=True)
    (tmp_path / "ann" / "push" / "002.wav").write_text("precious")
    record(tmp_path, ["push", "pull"], "ann", 2, 1.0, sound)
    names = sorted(
        file.relative_to(tmp_path / "ann").as_posix() for file in tmp_path.rglob("*.wav")
    )
    assert names == ["pull/001.wav", "pull/002.wav", "push/002.wav", "push/003.wav", "push/004.wav"]
    assert (tmp_path / "ann" / "push" / "002.wav").read_text() == "precious"


@pytest.fixture
def loopback(tmp_path_factory):
    """A PulseAudio server of our own, whose microphone hears its speaker."""
    if not shutil.which("pulseaudio"):
        pytest.skip("needs pulseaudio")
    home = tmp_path_factory.mktemp("p")
    variables = {"HOME": str(home), "XDG_RUNTIME_DIR": str(home), "PULSE_SERVER": f"unix:{home}/s"}
    modules = [
        "module-null-sink sink_name=room rate=48000 norewinds=1",
        f"module-native-protocol-unix socket={home}/s auth-anonymous=1",
    ]
    command = [
        "pulseaudio",
        "-n",
        "--exit-idle-time=-1",
        *(f"--load={module}" for module in modules),
    ]
    with subprocess.Popen(
        command, env=environment(**variables), stderr=subprocess.DEVNULL
    ) as server:
        wait_until((home / "s").exists)
        yield variables
        server.kill()


def test_record_and_listen_through_a_real_sound_server(loopback, trained, simulated, tmp_path):
    shell("gesturelab record takes push --takes 1 --seconds 1 --device pulse", tmp_path, **loopback)
    clip = gesturelab.read(tmp_path / "takes" / "me" / "push" / "001.wav")
    assert clip.seconds == 1 and clip.tone() == pytest.approx(19_000, abs=1)

    # The room is played too: a simulated echo, which mixes with the tone that `spot` plays.
    trained("acoustic").recognizer.save(tmp_path / "model")
    gesture = take(simulated, "acoustic", "left_to_right").cut(0.3, 3)
    wave = np.exp(2j * np.pi * 20_000 * np.arange(len(gesture.values)) / 44_100)
    direct = (2 * np.mean(gesture.values * wave.conj()) * wave).real
    echo = (gesture.values - direct) * np.minimum(1, 8 * np.hanning(len(wave))) * 4
    soundfile.write(
        tmp_path / "echo.wav", Clip(np.tile(echo, 12), 44_100).at_rate(48_000).values, 48_000
    )
    command = [
        "gesturelab",
        "spot",
        "model",
        "--mic",
        "--tone-hz",
        "20000",
        "--device",
        "pulse",
        "--json",
    ]
    how = {"cwd": tmp_path, "env": environment(**loopback)}
    with (
        subprocess.Popen(["timeout", "40", *command], stdout=subprocess.PIPE, **how) as spot,
        subprocess.Popen(["paplay", "echo.wav"], **how) as room,
    ):
        heard = any(json.loads(line)["label"] == "left_to_right" for line in spot.stdout)
        spot.terminate()
        room.kill()
    assert heard
