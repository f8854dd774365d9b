import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import repeat
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from helpers import environment, shell, take, wait_until

import gesturelab
from gesturelab.core.description import UNDESCRIBED
from gesturelab.live.feed import Arrival
from gesturelab.live.links import of_delivery
from gesturelab.live.pacing import timed
from gesturelab.live.recorder import Plan, Recorder
from gesturelab.live.sound import choose_devices, listen
from gesturelab.sensors.acoustic.recording import Clip


def record(folder, gestures, takes, clips, background=0):
    link, prompts = of_delivery("sound", clips, UNDESCRIBED), []
    arrivals = (Arrival(*one, link) for one in timed(link.pieces, lambda piece: piece.recording))
    Recorder(
        Plan(folder, "ann", gestures, takes, 1.0, background), arrivals, prompts.append
    ).record()
    return prompts


def test_recorders_at_the_same_time_keep_every_take(simulated, tmp_path):
    sound = repeat(take(simulated, "acoustic", "still").cut(1, 1.5))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: record(tmp_path, ["push"], 10, sound), range(4)))
    assert len(list(tmp_path.rglob("*.wav"))) == 40


def test_a_take_with_an_overflow_is_recorded_again(tmp_path, monkeypatch):
    """PortAudio is replaced by a card that hears what it plays, and loses block 35."""

    @contextmanager
    def stream(rate, block, *_, callback, **__):
        played = np.zeros((block, 1), "f4")
        for number in range(100):
            callback(played * (number != 35), played, block, None, number == 35)
        yield

    card = SimpleNamespace(Stream=stream, PortAudioError=OSError)
    monkeypatch.setitem(sys.modules, "sounddevice", card)
    prompts = record(tmp_path, ["push"], 1, listen(19_000, None, Event()))
    (saved,) = tmp_path.rglob("*.wav")
    assert np.abs(gesturelab.read(saved).values).reshape(10, -1).max(axis=1).min() > 0.2
    assert any("lost samples" in prompt.remark for prompt in prompts)


def test_recording_never_overwrites(simulated, tmp_path):
    sound = repeat(take(simulated, "acoustic", "still").cut(1, 1.1))
    (tmp_path / "ann" / "push").mkdir(parents=True)
    (tmp_path / "ann" / "push" / "002.wav").write_text("precious")
    record(tmp_path, ["push", "pull"], 2, sound)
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


@pytest.mark.parametrize(
    ("wanted", "pair"),
    [
        ("USB", (1, None)),
        ("1", (1, None)),
        ("usb,2", (1, 2)),
        ("hw:0,0", (0, 0)),
        (",HDMI", (None, 2)),
    ],
)
def test_a_microphone_and_a_speaker_may_be_different_devices(wanted, pair):
    cards = [("HDA Intel (hw:0,0)", 2, 2), ("USB Microphone", 1, 0), ("HDMI 1", 0, 8)]
    keys = ("name", "max_input_channels", "max_output_channels")
    devices = [dict(zip(keys, card, strict=True)) for card in cards]
    assert choose_devices(wanted, devices) == pair
    with pytest.raises(gesturelab.InputError, match="1 USB Microphone"):
        choose_devices("webcam", devices)


def test_the_gestures_come_in_a_random_order_and_then_background(simulated, tmp_path):
    sound = repeat(take(simulated, "acoustic", "still").cut(1, 1.5))
    prompts = record(tmp_path, list("abcd"), 6, sound, background=2)
    order = [prompt.label for prompt in prompts if prompt.state == "saved"]
    rounds = ["".join(order[start : start + 4]) for start in range(0, 24, 4)]
    assert len(set(rounds)) > 1 and all(sorted(one) == list("abcd") for one in rounds)
    assert len(list(tmp_path.glob("ann/nothing/*.wav"))) == 2
