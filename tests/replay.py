"""Stand-ins for hardware, behind the real interfaces: a pseudo-terminal, a socket, a video."""

import os
import socket
import subprocess
import time
import tty
from contextlib import contextmanager, suppress
from itertools import count
from queue import Empty, Queue
from threading import Event, Thread

import numpy as np
from captures import as_bytes, esp32_rows, nexmon_frames, with_nulls
from helpers import BIN, environment

import gesturelab
from gesturelab.core.timeline import stretched
from gesturelab.io.video import Frame, frames_in, write_video

RATE_HZ = 100
STILL_PACKETS = 40  # at the start of a simulated take


def wrist_takes(dataset):
    """For each label, one person's simulated takes of an accelerometer, at RATE_HZ."""
    takes = {}
    for row in dataset.where({"person": "1"}).rows:
        values = gesturelab.read(dataset.source(row), "channels").values
        takes.setdefault(row["label"], []).append(stretched(values, 2 * len(values)))
    return takes


def performances(dataset):
    """For each label, one person's simulated takes as packets × 64 subcarriers."""
    takes = {}
    for row in dataset.where({"person": "1"}).rows:
        csi = with_nulls(as_bytes(gesturelab.read(dataset.source(row))))
        takes.setdefault(row["label"], []).append(csi)
    return takes


class Room:
    """A still channel, in which gestures are performed on request. `send` gets each packet."""

    def __init__(self, takes, send, speed=1, noise=1):
        self.takes, self.send, self.speed, self.noise = takes, send, speed, noise
        self.lose = 0  # so many of the next packets
        self._asked, self._stop, self._turns = Queue(), Event(), count()
        self._thread = Thread(target=self._play, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()

    def perform(self, label):
        if label in self.takes:
            self._asked.put(self.takes[label][next(self._turns) % len(self.takes[label])])

    def rest(self, packets):
        still = next(iter(self.takes.values()))[0][:STILL_PACKETS]
        self._asked.put(still[np.arange(packets) % STILL_PACKETS])

    def _packets(self):
        still = next(iter(self.takes.values()))[0][:STILL_PACKETS]
        rng = np.random.default_rng(0)
        while True:
            try:
                take = self._asked.get_nowait()
            except Empty:
                yield still[rng.integers(len(still))]
            else:
                noise = self.noise * rng.integers(-1, 2, take.shape) * (take != 0)
                yield from take + noise
                still = take[-STILL_PACKETS:]

    def _play(self):
        start = time.monotonic()
        for number, packet in enumerate(self._packets()):
            if self._stop.wait(start + number / RATE_HZ / self.speed - time.monotonic()):
                return
            if self.lose:
                self.lose -= 1
            else:
                self.send(number, packet)


class Esp32:
    """A serial port at `path`, which can be unplugged."""

    def __init__(self, path):
        self.path = path
        self.plug_in()

    def plug_in(self):
        self._board, self._port = os.openpty()
        tty.setraw(self._port)
        os.set_blocking(self._board, False)
        self.path.symlink_to(os.ttyname(self._port))

    def unplug(self):
        self.path.unlink()
        board, self._board = self._board, None
        os.close(board)
        os.close(self._port)

    def send(self, number, packet):
        cells = next(esp32_rows([packet])).split(",")
        cells[18] = str(10**6 * number // RATE_HZ)
        self.print(",".join(cells))

    def print(self, line):
        with suppress(OSError, TypeError):  # nobody reads, or it is unplugged
            os.write(self._board, f"{line}\r\n".encode())


class Arduino(Esp32):
    """It prints an accelerometer's values as the serial plotter takes them."""

    def send(self, number, values):
        self.print(
            ",".join(f"a{axis}:{value:.2f}" for axis, value in zip("xyz", values, strict=True))
        )


def nexmon_sender(port):
    sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)

    def send(_, packet):
        sender.sendto(next(nexmon_frames([packet], link_type=101))[28:], ("127.0.0.1", port))

    return send


def spliced(path, parts, tail_s=0):
    """A video at 15 Hz. Each part is a clip, how long its first frame is held, and its length.

    Its last frame is held for `tail_s`.
    """
    pictures = []
    for clip, held_s, seconds in parts:
        own = [frame.picture for frame in frames_in(clip)]
        chosen = np.linspace(0, len(own) - 1, round(15 * seconds)).round().astype(int)
        pictures += [own[0]] * round(15 * held_s) + [own[i] for i in chosen]
        pictures += [own[-1]] * round(15 * tail_s)
    with open(path, "wb") as file:  # noqa: PTH123
        write_video((Frame(i / 15, one) for i, one in enumerate(pictures)), file)


@contextmanager
def running(*arguments):
    """The command in a process of its own, with its output as lines of text."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    command = ["timeout", "200", BIN / "gesturelab", *map(str, arguments)]
    with subprocess.Popen(command, env=environment(), text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def follow_prompts(process, room, on_take=lambda number: None):
    """Perform what `record` asks for, when it says so. Returns all that it has said."""
    said = []
    for line in process.stderr:
        said.append(line)
        if line.endswith("now\n"):
            room.perform(line.split()[2])
            on_take(sum(one.endswith("now\n") for one in said))
    assert process.wait() == 0, said
    return "".join(said)
