"""How training grows with a data set, the fixed costs of the commands, and the speed of `spot`."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

import gesturelab
from gesturelab.core.timeline import through
from gesturelab.sensors.skeleton import simulator

CLASSES, PEOPLE, FRAMES = 100, 20, 45


def measured(*command, cwd=None):
    """Seconds on the clock, seconds of processor time, and the peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def write_skeletons(folder, takes):
    """Simulated: a body whose right hand visits four random points, which are the class."""
    rng, progress = np.random.default_rng(0), np.linspace(0, 1, FRAMES)
    body = simulator.perform(simulator.GESTURES["jab_right"], np.zeros(FRAMES)) + np.array(
        [0, 0, 2.5]
    )
    styles = rng.normal(0, 0.05, (CLASSES, 4, 3))
    for person, label in product(range(PEOPLE), range(CLASSES)):
        (target := folder / f"person{person}" / f"gesture{label}").mkdir(parents=True)
        for take in range(takes):
            joints = body + rng.normal(0, 0.004, body.shape)
            joints[:, 10:12] += through(rng.normal(styles[label], 0.02), progress)[:, None]
            np.save(target / f"{take}.npy", joints.astype(np.float32))


def train(folder):
    recipe = gesturelab.read_experiment("dataset=sim_skeleton").recipe
    gesturelab.train(gesturelab.open_folder(folder, "skeleton"), recipe)


def growth():
    """From the files to a model with its spotter. Memory is the main process's."""
    found = []
    for takes in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            write_skeletons(Path(folder), takes)
            found.append(measured(sys.executable, __file__, "train", folder))
    (small, *_), (large, _, memory) = found
    count = CLASSES * PEOPLE
    print(
        f"{10 * count} recordings take {large / small:.1f}x the time of {count}, in {memory:.2f} GB"
    )


def fixed_costs():
    """Each beside the time that importing MLflow takes, in the same run."""
    with tempfile.TemporaryDirectory() as folder:

        def best(*command):
            return min(measured(*command, cwd=folder)[0] for _ in range(2))

        run = ["gesturelab", "run", "model=medium_tree", "wifi.simulator.takes=2", "-m"]
        few, many = (best(*run, f"wifi.subcarrier.rank=range(1,{n})") for n in (2, 22))
        times = {"a sweep's point": (many - few) / 20, "--help": best("gesturelab", "--help")}
        for sensor in ("wifi", "acoustic", "skeleton"):
            small = [f"{sensor}.simulator.{key}=2" for key in ("people", "takes")]
            measured("gesturelab", "run", f"dataset=sim_{sensor}", *small, "out=out", cwd=folder)
            file = next(Path(folder).glob(f"build/cache/*/simulated/sim_{sensor}-*/p1_*"))
            times[f"predict, {sensor}"] = best("gesturelab", "predict", "out/model", file)
        unit = best(sys.executable, "-c", "import gesturelab, mlflow")
    for name, seconds in times.items():
        print(f"{name}: {seconds / unit:.2f}x the import of MLflow ({seconds:.2f} s)", flush=True)


def spotting():
    """Against real time, on one thread and without reading the file. Needs `make data`."""
    for name in ("sim_wifi_streams", "sim_acoustic_streams", "sfinge3d", "utkinect"):
        experiment = gesturelab.read_experiment(f"dataset={name}")
        dataset = experiment.open_dataset()
        model = gesturelab.train(dataset, experiment.recipe)
        row = next(row for row in dataset.rows if row.get("end_s"))
        stream = model.sensor.load(dataset.source(row), dataset.description_of(row))
        seconds = []
        with threadpool_limits(1), patch.dict(os.environ, OMP_NUM_THREADS="1"):  # BLAS, and ours
            for _ in range(3):
                start = time.perf_counter()
                list(gesturelab.spot(model, stream))
                seconds.append(time.perf_counter() - start)
        print(f"spot on {name}: {stream.seconds / min(seconds):.0f}x real time", flush=True)


PARTS = {"fixed": fixed_costs, "growth": growth, "spotting": spotting}

if __name__ == "__main__":
    if sys.argv[1:2] == ["train"]:
        train(sys.argv[2])
    else:
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
