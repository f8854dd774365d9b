"""Time the commands as a user types them, on a few and on many real hand recordings.

The unit is the time that importing MLflow takes. Each size begins with an empty feature cache.
"""

import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import gesturelab

SIZES = (40, 2000)
DATA = "dataset=folder dataset.sensor=skeleton dataset.path=recordings/mine"
COMMANDS = {
    "run": f"gesturelab run {DATA} out=first",
    "run again": f"gesturelab run {DATA} out=second",
    "audit": "gesturelab audit recordings/mine",
    "adapt": "gesturelab adapt first recordings/new --out own",
    "score": "gesturelab score first recordings/new",
    "export": "gesturelab export first --out paper",
    "dvc repro": "dvc repro",
    "dvc repro again": "dvc repro",
}
PARAMS = "experiments: {models: [default], datasets: {mine: skeleton}}\n"


def seconds_of(command, folder=None):
    start = time.perf_counter()
    subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def fill(project, size):
    """Copy `size` takes of shrec17, and 20 of a further person."""
    dataset = gesturelab.read_experiment("dataset=shrec17").open_dataset()
    rows = [row for row in dataset.rows if size > 100 or row["label"] in ("1", "2")]
    rows.sort(key=lambda row: int(row["person"]))
    known, new = rows[:size], [row for row in rows if row["person"] == "27"][:20]
    if size <= 100:
        known = [row for row in rows if row["finger"] == "1"][:size]
    for name, chosen in (("mine", known), ("new", new)):
        for number, row in enumerate(chosen):
            folder = project / "recordings" / name / f"user{row['person']}" / f"g{row['label']}"
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(dataset.root / row["file"], folder / f"{number}.csv")


def main():
    unit = min(seconds_of(f"{sys.executable} -c 'import mlflow'") for _ in range(3))
    print(f"unit: {unit:.1f} s")
    for size in map(int, sys.argv[1:] or SIZES):
        with TemporaryDirectory() as scratch:
            project = Path(scratch, "lab")
            seconds_of(f"gesturelab init {project}")
            (project / "params.yaml").write_text(PARAMS + params_but_experiments(project))
            fill(project, size)
            for name, command in COMMANDS.items():
                print(f"{size:5} {name:16} {seconds_of(command, project) / unit:5.1f}x", flush=True)


def params_but_experiments(project):
    text = (project / "params.yaml").read_text()
    return text[text.index("seed:") :]


if __name__ == "__main__":
    main()
