"""How long the studio takes from Train to the first live answer, with 40 simulated takes.

Each figure is also given as a ratio to starting Python and importing scikit-learn, in the same run.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import numpy as np

import gesturelab

TAKES = 40
RECORDING_S = 8  # for which the studio runs before Train, as it does while one records


def ask(address: str, path: str, post: bool = False) -> dict:
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(
        address.replace("/?", f"/{path}?"), b"{}" if post else None, headers
    )
    return json.load(urllib.request.urlopen(request))


def seconds_until(condition) -> float:
    start = time.perf_counter()
    while not condition():
        time.sleep(0.02)
    return time.perf_counter() - start


def measure(sensor: str, root: Path) -> float:
    dataset = gesturelab.read_experiment(f"dataset=sim_{sensor}").open_dataset()
    rows = [row for row in dataset.rows if row.get("view", "1") == "1"][:TAKES]
    for number, row in enumerate(rows):
        folder = root / "takes" / f"p{row['person']}" / row["label"]
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(dataset.source(row), folder / f"{number}{Path(row['file']).suffix}")
    take = gesturelab.read(dataset.source(rows[0]), sensor)
    np.save(root / "stream.npy", np.concatenate([take.values] * 20))
    command = ["studio", "takes", "--from", "stream.npy", "--sensor", sensor]
    command = [sys.executable, "-m", "gesturelab", *command, "--rate-hz", f"{take.rate:g}"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as studio:
        address = studio.stdout.readline().split()[-1]
        time.sleep(RECORDING_S)
        ask(address, "train", post=True)
        seconds = seconds_until(lambda: ask(address, "state")["trial"]["answer"])
        studio.terminate()
    return seconds


if __name__ == "__main__":
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import sklearn.linear_model"], check=True)
    unit = time.perf_counter() - start
    for name in ("channels", "skeleton", "wifi"):
        with tempfile.TemporaryDirectory() as scratch:
            waited = measure(name, Path(scratch))
        print(f"{name}: {waited:.1f} s, {waited / unit:.1f} times the import")
