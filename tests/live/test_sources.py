"""Recording and spotting through the real interfaces, with simulated or replayed signals."""

import json
import shlex
import socket
import time
from contextlib import suppress
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from captures import WRITERS, as_bytes, esp32_rows, with_nulls
from helpers import blocks, free_port, shell, take
from pythonosc.osc_message import OscMessage
from replay import (
    Arduino,
    Esp32,
    Room,
    follow_prompts,
    nexmon_sender,
    performances,
    running,
    spliced,
    wrist_takes,
)

import gesturelab
from gesturelab.io.video import Frame
from gesturelab.live.cameras import at_their_pace, newest
from gesturelab.live.takes import check_name


def tutorial(source, **replacements):
    """The arguments of the three commands of the section that uses this source."""
    (block,) = (one for one in blocks("tutorial.md", "console") if f"--from {source}" in one)
    for old, new in replacements.values():
        block = block.replace(old, new)
    commands = [shlex.split(line)[2:] for line in block.splitlines()]
    assert [command[0] for command in commands] == ["record", "run", "spot"]
    return commands


def test_the_tutorial_with_an_esp32_that_is_unplugged_and_loses_packets(project, simulated, cli):
    board = Esp32(project / "port")
    receiver = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    receiver.bind(("127.0.0.1", 0))
    record, run, spot = tutorial(
        "serial:/dev/ttyUSB0",
        port=("/dev/ttyUSB0", "port"),
        gestures=("push wave circle", "swing slide --takes 3 --seconds 3.8"),
        osc=("9000", str(receiver.getsockname()[1])),
    )

    def replug():
        board.unplug()
        time.sleep(0.7)
        board.plug_in()

    with Room(performances(simulated("wifi")), board.send, speed=3) as room:
        mishaps = {2: replug, 5: lambda: setattr(room, "lose", 150)}
        with running(*record) as process:
            said = follow_prompts(process, room, lambda number: mishaps.get(number, int)())
        assert "is gone" in said and "is back" in said and "packets were lost" in said
        files = sorted(Path("takes/me").glob("s*/*.csv"))
        assert len(files) == 6 and files[0].read_text().startswith("CSI_DATA")
        assert all(gesturelab.read(one).seconds == pytest.approx(3.8, abs=0.2) for one in files)
        assert cli(*run).status == 0

        receiver.settimeout(2)
        with running(*spot, "--json") as process:
            for label in ("slide", "swing"):
                assert label in osc_labels_until(label, receiver, room)
                replug()
            events = [json.loads(process.stdout.readline()) for _ in range(2)]
        assert events[0]["end"] < events[1]["start"]


def test_the_tutorial_with_an_accelerometer(project, simulated, cli):
    board = Arduino(project / "port")
    record, run, spot = tutorial(
        "serial:/dev/ttyACM0",
        port=("/dev/ttyACM0", "port"),
        gestures=("swipe punch", "swipe punch --takes 3 --seconds 1.2 --background 0"),
    )
    with Room(wrist_takes(simulated("channels")), board.send, speed=2.5, noise=0.1) as room:
        with running(*record) as process:
            follow_prompts(process, room)
        assert gesturelab.read("takes/me/swipe/001.csv", "channels").rate == pytest.approx(
            250, rel=0.1
        )
        assert cli(*run).status == 0
        with running(*spot) as process:
            for _ in range(10):
                room.perform("punch")
                room.rest(150)
            assert process.stdout.readline().split()[2] == "punch"


def test_a_board_with_other_channels_records_nothing(project, simulated, cli):
    Path("takes/ann/swipe").mkdir(parents=True)
    np.savetxt("takes/ann/swipe/001.csv", np.sin(np.arange(600)).reshape(-1, 6), delimiter=",")
    board = Arduino(project / "port")
    with Room(wrist_takes(simulated("channels")), board.send, noise=0.1):
        done = cli("record", "takes", "swipe", "--from", "serial:port")
    assert done.status and "unlike ann/swipe/001.csv" in done.err
    assert not Path("takes/me").exists()


def osc_labels_until(label, receiver, room):
    """Performs it again while the command is still starting."""
    heard = []
    for _ in range(20):
        room.perform(label)
        with suppress(TimeoutError):
            message = OscMessage(receiver.recv(1000))
            assert message.address == "/gesture" and 0 < message.params[1] <= 1
            heard.append(message.params[0])
        if label in heard:
            break
    return heard


def test_the_tutorial_with_a_video_in_place_of_the_webcam(project, clips, cli):
    takes = {"up": (5, 6, 7, 5, 6), "down": (2, 5, 6, 4, 2)}  # a hand is in view at once
    for label, numbers in takes.items():  # in turn, since a busy tracker skips frames
        parts = [(clips / label / f"{one}.mp4", 1.7, 1.2) for one in numbers]
        spliced(f"{label}.mp4", [(parts[0][0], 0, 0), *parts], tail_s=0.7)
        options = f"{label} --takes 3 --seconds 2 --background 0 --video"
        record, run, spot = tutorial(
            "camera",
            camera=("--from camera", f"--from {label}.mp4"),
            gestures=("swipe circle stop", options),
            command=("echo $GESTURE_LABEL", "echo $GESTURE_LABEL >> heard"),
        )
        with running(*record) as recorder:
            assert recorder.wait() == 0, recorder.stderr.read()
    assert len(list(Path("takes/me").glob("*/*.csv"))) == 6
    video, table = (
        gesturelab.read(f"takes/{one}") for one in (".video/me/up/001.mp4", "me/up/001.csv")
    )
    assert video.seconds == pytest.approx(table.seconds, abs=0.1)
    assert cli(*run).status == 0 and gesturelab.load("hands").description.tracker_digest

    spliced("down.mp4", [(clips / "down/8.mp4", 1.5, 1.2)], tail_s=1.5)
    assert cli("predict", "hands", clips / "down/8.mp4").out.split()[1] == "down"
    start, done = time.monotonic(), cli(*spot)
    assert done.status == 0 and time.monotonic() - start > 1.9
    assert Path("heard").read_text().split() == ["down"]


def test_nexmon_over_udp_is_saved_as_a_capture(project, simulated):
    takes, port = performances(simulated("wifi")), free_port()
    arguments = ("takes", "swing", "--takes", 1, "--seconds", 1, "--from", f"udp:{port}")
    with Room(takes, nexmon_sender(port)) as room, running("record", *arguments) as process:
        follow_prompts(process, room)
    capture = gesturelab.read("takes/me/swing/001.pcap")
    assert capture.format == "nexmon" and capture.values.shape[1:] == (64, 1, 1)
    assert len(capture.values) / capture.seconds == pytest.approx(100, rel=0.15)


@pytest.mark.parametrize("card", WRITERS)
def test_a_pipe_of_any_card_is_cut_into_its_own_bytes(card, simulated, tmp_path):
    csi = np.concatenate([as_bytes(take(simulated, "wifi", one)) for one in ("swing", "slide")])
    (log := tmp_path / "log").write_bytes(WRITERS[card](csi))
    command = "gesturelab record takes a --takes 2 --seconds 1 --from - < log"
    assert "dataset.sensor=wifi" in shell(command, tmp_path).stdout
    for file in sorted(tmp_path.glob("takes/me/a/0*")):
        assert file.read_bytes()[24:] in log.read_bytes()  # after a pcap file's header
        capture = gesturelab.read(file)
        assert not capture.skipped and capture.seconds == pytest.approx(1, abs=0.1)
    assert file.stem == "002"


def test_a_slow_tracker_skips_frames_and_keeps_their_times():
    seen = []
    for frame in newest(at_their_pace((Frame(i / 100, None) for i in range(50)), Event())):
        seen.append(frame.seconds)
        time.sleep(0.05)
    assert len(seen) < 25 and seen == sorted(seen) and seen[-1] > 0.45


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("serial:absent", "no such port: plug"),
        ("camera:97", "Connect a camera"),
        ("udp:0", "no port"),
        ("usb", "A source is mic"),
    ],
)
def test_a_source_that_cannot_be_opened_is_named(source, cause, cli, tmp_path, request):
    if source.startswith("camera"):
        request.getfixturevalue("tracker_models")
    done = cli("record", tmp_path / "takes", "a", "--from", source)
    assert done.status == 1 and source in done.err and cause in done.err


@pytest.mark.parametrize(
    "name", ["..", "a/b", "a\\b", ".hidden", "c:", "con", "a\n", "", "x" * 300]
)
def test_a_name_must_be_one_visible_folder(name):
    with pytest.raises(gesturelab.InputError, match="folder's name"):
        check_name(name)


def test_a_take_keeps_the_header_and_not_a_boot_message(simulated, tmp_path):
    csi = with_nulls(as_bytes(take(simulated, "wifi", "swing")))
    rows = (
        f'CSI_DATA,{i * 10_000},"{row.rpartition(",")[2]}"' for i, row in enumerate(esp32_rows(csi))
    )
    lines = ["type,local_timestamp,data", "I (2210) wifi:connected with home, aid = 1, channel 6"]
    (tmp_path / "log").write_text("\n".join([*lines, *rows]))
    shell("gesturelab record takes a --takes 1 --seconds 1 --from - < log", tmp_path)
    assert gesturelab.read(tmp_path / "takes/me/a/001.csv").seconds == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("held", "cause"), [("a/1.dat", "person/label/"), ("me/a/1.wav", "no take")]
)
def test_a_folder_of_another_layout_or_sensor_is_left_alone(held, cause, simulated, tmp_path, cli):
    (tmp_path / held).parent.mkdir(parents=True)
    (tmp_path / held).write_text("mine")
    done = cli("record", tmp_path, "a", "--from", simulated("wifi").root / "p1_swing_1.dat")
    assert cause in done.err and list(tmp_path.rglob("*.*")) == [tmp_path / held]
