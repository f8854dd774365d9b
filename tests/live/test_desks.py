"""What real desks do otherwise than ours, with stand-ins for their libraries and devices."""

import sys
from itertools import islice
from threading import Event
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import serial
from helpers import wait_until

from gesturelab.core.errors import InputError, Unplugged
from gesturelab.io.number_lines import TimedLine, as_table
from gesturelab.live import cameras, devices
from gesturelab.live.sound import choose_devices
from gesturelab.live.sources import Source
from gesturelab.live.studio.studio import Studio


class Camera:
    """Cameras 0 and 2 exist, and each has one mode of its own."""

    def __init__(self, number):
        self.number = number

    def isOpened(self):
        return self.number in (0, 2)

    def set(self, *_):
        return False

    def read(self):
        return True, np.zeros((90 + self.number, 160, 3), np.uint8)

    def release(self):
        pass


def test_only_cameras_are_opened_and_any_mode_will_do(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    assert next(cameras.camera_frames(2, Event())).pixels().shape == (92, 160, 3)
    with pytest.raises(Unplugged, match="Those found are: camera:0, camera:2"):
        next(cameras.camera_frames(1, Event()))


def test_the_studio_picks_among_the_cameras(monkeypatch, tracker_models, project):
    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    monkeypatch.setattr(Studio, "_warm_up", lambda *_: None)
    studio = Studio(project / "takes", Source("camera:1"))
    studio.start()
    wait_until(lambda: "no such camera" in studio.state()["problem"])
    studio.find_cameras()
    assert studio.contents()["cameras"] == [0, 2]
    studio.choose_camera(2)
    wait_until(lambda: "picture" in studio.signal.view())
    studio.close()


@pytest.mark.parametrize(
    ("port", "cause", "words"),
    [
        ("COM9", "FileNotFoundError(2)", "no such port"),
        ("COM3", "PermissionError(13)", "is using it"),
    ],
)
def test_windows_wrong_or_busy_port(port, cause, words, monkeypatch):
    def refuse(*_, **__):
        raise serial.SerialException(f"could not open port {port!r}: {cause}")

    monkeypatch.setattr(serial, "Serial", refuse)
    monkeypatch.setattr(
        "serial.tools.list_ports.comports", lambda: [SimpleNamespace(device="COM3")]
    )
    with pytest.raises(Unplugged, match=words):
        next(devices.serial_lines(port, [9600], Event()))


def test_the_baud_rate_is_found(monkeypatch):
    class Port(serial.SerialBase):
        in_waiting = 50

        def open(self):
            pass

        def read(self, _):
            return b"1,2,3\n" if self.baudrate == 9600 else bytes([0, 128, 248] * 20)

    monkeypatch.setattr(serial, "Serial", Port)
    lines = devices.serial_lines("COM3", [921_600, 115_200, 9600], Event())
    assert [line.data for line in islice(lines, 2)] == [b"1,2,3\n"] * 2


@pytest.mark.parametrize("form", ["{1},{2}", "{1}\t{2}", "x:{1} y: {2}", "{0}, {1}, {2},"])
def test_lines_in_bursts_get_their_true_rate(form, tmp_path):
    import gesturelab

    texts = (form.format(16 * i, f"{np.sin(i / 9):.2f}", -i % 7) for i in range(625))
    arrivals = np.ceil(np.arange(625) / 62.5 / 0.05) * 0.05
    lines = [
        TimedLine(0, b"ready!\n"),
        *map(TimedLine, arrivals, (f"{t}\r\n".encode() for t in texts)),
    ]
    (tmp_path / "a.csv").write_bytes(b"".join(as_table(lines)))
    recording = gesturelab.read(tmp_path / "a.csv", "channels")
    assert recording.rate == pytest.approx(62.5, rel=0.01) and recording.values.shape[1] == 2


def table_of(texts):
    """Return the table of lines that come at 100 Hz."""
    return b"".join(as_table(TimedLine(i / 100, text.encode()) for i, text in enumerate(texts)))


@pytest.mark.parametrize("turn", [[">x:1", ">y:2", ">z:3"], ["ax:1,ay:2", "gx:3,gy:4"]])
def test_lines_that_take_turns_are_not_mixed_into_one_channel(turn):
    with pytest.raises(InputError, match="on one line"):
        table_of(turn * 100)


def test_a_message_with_as_many_numbers_is_no_measurement():
    assert b"3.7" not in table_of((["flex:512"] * 40 + ["battery:3.7"]) * 5)


@pytest.mark.parametrize(
    "form", ["{s:.2f},1,2", "1,2,{ms}", "{i},{ms},1,2", "T:1,H:2,n:{i}", "(1, 2)", "a = 1 | b = 2"]
)
def test_the_boards_clock_is_no_channel(form, tmp_path):
    import gesturelab

    table = table_of(form.format(i=i, s=i / 100, ms=10 * i) for i in range(200))
    (tmp_path / "a.csv").write_bytes(table)
    assert gesturelab.read(tmp_path / "a.csv", "channels").values[-1].tolist() == [1, 2]


def test_two_numbers_are_two_devices_and_no_name_of_alsas():
    names = ["USB mic", "HDA HDMI (hw:0,3)", "other", "speaker"]
    found = [{"name": name, "max_input_channels": 1, "max_output_channels": 1} for name in names]
    assert choose_devices("0,3", found) == (0, 3)
    assert choose_devices("hw:0,3", found) == (1, 1)


def test_a_raspberry_pis_captures_need_no_csiread(formats, monkeypatch):
    import gesturelab

    monkeypatch.setitem(sys.modules, "csiread", None)
    assert len(gesturelab.read(formats / "nexmon/example_43455c0.pcap").values) > 500
