"""This checkout beside release 0.2.0: a score from a warm cache, and commands from the shell."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from dataclasses import replace
from pathlib import Path

RELEASE = "1cb6b3a"
REPOSITORY = Path(__file__).parents[1].resolve()
RESULTS = REPOSITORY / "build" / "bench.json"
SETS = {"wifi": "hn_gestures", "acoustic": "ultra_digits", "skeleton": "utd_mhad"}
SUFFIXES = {"wifi": "dat", "acoustic": "wav", "skeleton": "mat"}
ROUNDS = 2


def timed_score(name):
    """In a process of its own. A small part of the set first takes the imports off the clock."""
    import gesturelab

    experiment = gesturelab.read_experiment(f"dataset={name}", "split=person")
    dataset, arguments = experiment.open_dataset(), (experiment.recipe, experiment.config.split)
    gesturelab.evaluate(replace(dataset, rows=dataset.rows[::7]), *arguments, "cache", False)
    start = time.perf_counter()
    gesturelab.evaluate(dataset, *arguments, "cache", refit=False)
    print(time.perf_counter() - start)


class Project:
    """A new project that runs the gesturelab in `checkout`."""

    def __init__(self, folder, checkout):
        self.folder, self.environment = folder, os.environ | {"PYTHONPATH": f"{checkout}/src"}
        folder.mkdir()
        (folder / "data").symlink_to(REPOSITORY / "data")
        self.command("init", ".")

    def python(self, *arguments):
        options = {"cwd": self.folder, "env": self.environment, "stdout": subprocess.PIPE}
        return subprocess.run([sys.executable, *arguments], check=True, **options).stdout

    def command(self, *arguments):
        start = time.perf_counter()
        self.python("-m", "gesturelab", *arguments)
        return time.perf_counter() - start

    def score(self, name):
        return float(self.python(__file__, name))


def ratios(release, ours):
    """Each side runs once before it is timed, which fills its caches."""

    def ratio(work, *arguments):
        times = [[work(side, *arguments) for side in (release, ours)] for _ in range(1 + ROUNDS)]
        theirs, own = map(min, zip(*times[1:], strict=True))
        return round(theirs / own, 2)

    for sensor, name in SETS.items():
        yield f"warm_{sensor}", ratio(Project.score, name)
        file = min((REPOSITORY / "data" / name).rglob(f"*.{SUFFIXES[sensor]}"))
        for side in (release, ours):
            side.command("run", f"dataset={name}", "split.held_out=last", f"out={sensor}")
        yield f"predict_{sensor}", ratio(Project.command, "predict", f"{sensor}/model", file)
        yield f"inspect_{sensor}", ratio(Project.command, "inspect", file)
    yield "report", ratio(Project.command, "report")


def main():
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    checkout = REPOSITORY / "build" / "release"
    if not checkout.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=REPOSITORY)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(checkout, filter="data")
    with tempfile.TemporaryDirectory() as scratch:
        sides = (
            Project(Path(scratch, "release"), checkout),
            Project(Path(scratch, "ours"), REPOSITORY),
        )
        for key, value in ratios(*sides):
            results[key] = value
            print(f"{key:20} {value:5.2f}x", flush=True)
    RESULTS.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    timed_score(sys.argv[1]) if sys.argv[1:] else main()
