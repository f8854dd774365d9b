"""The delay from a gesture's end to its action for each source, and the speed of tracking.

Usage: python benchmarks/live.py CLIPS, where CLIPS holds videos of a hand as label/TAKE.mp4.
The hardware is replayed with the tests' stand-ins.
"""

import socket
import sys
import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from threading import Thread

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from captures import WRITERS, with_nulls
from helpers import free_port
from pythonosc.osc_message import OscMessage
from replay import RATE_HZ, Esp32, nexmon_sender, spliced

import gesturelab
from gesturelab.core.description import UNDESCRIBED
from gesturelab.core.parallel import cores
from gesturelab.data.index import range_of
from gesturelab.io.video import frames_in
from gesturelab.live.actions import Actions, receiver_at
from gesturelab.live.events import LiveSpotter
from gesturelab.live.feed import Feed
from gesturelab.live.sources import Source
from gesturelab.sensors.skeleton.video.tracker import Tracker, without_native_logs
from gesturelab.sensors.skeleton.video.tracker_models import model_files

HELD_S, DRAWN_S = 1.5, 2.5  # of each clip in the camera's stream


def delays(name, model, source, truths, seconds, play=None):
    """`truths` are labels with their ends. `play` sends the stream; a file plays by itself."""
    receiver, heard = socket.socket(socket.AF_INET, socket.SOCK_DGRAM), []
    receiver.bind(("127.0.0.1", 0))

    def listen():
        while True:
            label = OscMessage(receiver.recv(1000)).params[0]
            heard.append((label, time.monotonic()))

    Thread(target=listen, daemon=True).start()
    action = receiver_at(f"osc://127.0.0.1:{receiver.getsockname()[1]}")
    source = Source(source, model.description, model.sensor.name)
    with Feed(source, print) as feed, Actions([action], print) as act:
        if play:
            Thread(target=play, args=(start := time.monotonic() + 1,), daemon=True).start()
        arrivals = iter(feed)
        first = next(arrivals)
        start = start if play else time.monotonic() - first.seconds
        for event in LiveSpotter(model).events(chain([first], until(arrivals, seconds - 1))):
            act(event)
    found = []
    for label, end in truths:
        waits = [at - start - end for other, at in heard if other == label]
        found += [wait for wait in waits if -1 < wait < 2][:1]
    counts = f"{len(found)} of {len(truths)} | {len(heard) - len(found)}"
    print(f"| {name} | {np.median(found):.2f} s | {counts} |", flush=True)


def until(arrivals, seconds):
    for arrival in arrivals:
        yield arrival
        if arrival is None or arrival.seconds > seconds:
            return


def streams_of(sensor):
    """A simulated set of streams; and of its first stream, the file and the truth."""
    experiment = gesturelab.read_experiment(f"dataset=sim_{sensor}_streams")
    dataset = experiment.open_dataset()
    first = next(row["file"] for row in dataset.rows if range_of(row))
    own = [row for row in dataset.rows if row["file"] == first and row["label"] != "nothing"]
    others = replace(dataset, rows=[row for row in dataset.rows if row["file"] != first])
    truths = [(row["label"], range_of(row)[1]) for row in own]
    return others, experiment.recipe, dataset.root / first, truths


def in_bytes(file):
    """With a packet at every step, as the stand-ins send them."""
    capture = gesturelab.read(file)
    values = capture.values[
        np.searchsorted(capture.times, np.arange(0, capture.times[-1], 1 / RATE_HZ))
    ]
    return np.round(35 * values / np.sqrt(np.mean(np.abs(values) ** 2)))


def wifi(folder):
    dataset, recipe, file, truths = streams_of("wifi")
    dataset = dataset.where({"person": "1"})
    packets, board, port = with_nulls(in_bytes(file)), Esp32(folder / "port"), free_port()
    sources = {"esp32": (f"serial:{board.path}", board.send)}
    sources["nexmon"] = (f"udp:{port}", nexmon_sender(port))
    for card, (source, send) in sources.items():
        (folder / card).mkdir()
        for name in {row["file"] for row in dataset.rows}:
            (folder / card / name).write_bytes(WRITERS[card](in_bytes(dataset.root / name)))
        model = gesturelab.train(replace(dataset, root=folder / card), recipe)

        def play(start, send=send):
            for number, packet in enumerate(packets):
                time.sleep(max(0, start + number / RATE_HZ - time.monotonic()))
                send(number, packet)

        name = f"`{source.partition(':')[0]}`, simulated WiFi"
        delays(name, model, source, truths, len(packets) / RATE_HZ, play)


def sound():
    dataset, recipe, file, truths = streams_of("acoustic")
    model, seconds = gesturelab.train(dataset, recipe), gesturelab.read(file).seconds
    delays("a file of simulated sound", model, str(file), truths, seconds)


def tracker_alone(files):
    with without_native_logs():
        for file in files:
            with Tracker(model_files("hands", UNDESCRIBED)) as tracker:
                for frame in frames_in(file):
                    tracker.landmarks(frame.seconds, frame.pixels())


def camera(clips, folder):
    dataset = gesturelab.open_folder(clips, "skeleton").where({"take": [1, 2, 3, 4, 5, 6, 7]})
    files = [dataset.source(row) for row in dataset.rows]
    recipe = gesturelab.read_experiment("dataset=sim_skeleton").recipe
    start = time.perf_counter()
    with get_context("spawn").Pool(cores()) as pool:
        pool.map(tracker_alone, [[file] for file in files], chunksize=1)
    middle = time.perf_counter()
    model = gesturelab.train(dataset, recipe)
    share = (middle - start) / (time.perf_counter() - middle)

    lasts = sorted(clips.glob("*/8.mp4"))
    spliced(video := folder / "stream.mp4", [(clip, HELD_S, DRAWN_S) for clip in lasts])
    truths = [(clip.parent.name, i * (HELD_S + DRAWN_S)) for i, clip in enumerate(lasts, 1)]
    delays("a real video, as a camera", model, str(video), truths, truths[-1][1] + 2)
    print(f"From videos to a trained model: {share:.0%} of the speed of the tracker alone")


if __name__ == "__main__":
    clips = Path(sys.argv[1]).absolute()
    print("| Source | Median delay | Gestures found | Other events |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        wifi(Path(scratch))
        sound()
        camera(clips, Path(scratch))
