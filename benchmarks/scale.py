"""How the features stage grows with a data set, and the fixed costs of the commands.

Needs `make data`. A large set is a manifest that lists a public set's files many times: each row
is read and filtered anew, though the files come from the system's cache.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gesturelab
from gesturelab.base.files import write_csv
from gesturelab.datasets.features import extract


def measured(*command, cwd=None):
    """Seconds on the clock, seconds of processor time, and the peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def features(name, count):
    experiment = gesturelab.read_experiment(f"dataset={name}")
    dataset = experiment.open_dataset()
    rows = [row | {"file": str(dataset.root / row["file"])} for row in (dataset.rows * 11)[:count]]
    with tempfile.TemporaryDirectory() as folder:
        write_csv(Path(folder, "manifest.csv"), rows)
        extract(
            gesturelab.open_folder(folder, experiment.recipe.sensor.name),
            experiment.recipe,
            Path(folder, ".cache"),
        )


def growth(name, count):
    (_, small, _), (_, large, memory) = (
        measured(sys.executable, __file__, name, str(n)) for n in (count, 10 * count)
    )
    print(
        f"{name}: {10 * count} recordings take {large / small:.1f}x the processor time of "
        f"{count}, in {memory:.2f} GB"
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
            file = next(Path(folder).glob(f"build/cache/sim_{sensor}-*/p1_*"))
            times[f"predict, {sensor}"] = best("gesturelab", "predict", "out/model", file)
        unit = best(sys.executable, "-c", "import gesturelab, mlflow")
    for name, seconds in times.items():
        print(f"{name}: {seconds / unit:.2f}x the import of MLflow ({seconds:.2f} s)", flush=True)


PARTS = {
    "fixed": fixed_costs,
    "wifi": lambda: growth("hn_gestures", 960),
    "sound": lambda: growth("ultra_digits", 500),
}

if __name__ == "__main__":
    if sys.argv[-1].isdecimal():
        features(sys.argv[1], int(sys.argv[2]))
    else:
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
