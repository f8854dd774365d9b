"""Small projects and data sets for the tests."""

import os
import re
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import chdir, suppress
from functools import cache
from pathlib import Path

import yaml

import gesturelab
from gesturelab.evaluation.splits import Split
from gesturelab.sensors import get_sensor

REPOSITORY = Path(__file__).parents[1]
MIRROR = Path(os.environ.get("GESTURELAB_MIRROR", REPOSITORY / "no mirror")).absolute()
BIN = Path(sys.executable).parent
SMALL = {
    "wifi.simulator.people": 2,
    "wifi.simulator.takes": 5,
    "wifi.subspace.n": 5,
    "acoustic.simulator.people": 2,
    "acoustic.simulator.takes": 3,
    "acoustic.network.epochs": 2,
    "skeleton.simulator.people": 2,
    "skeleton.simulator.takes": 2,
} | {f"{sensor}.kernels.count": 150 for sensor in ("wifi", "acoustic", "skeleton", "channels")}


def params(changes=None, small=True):
    values = yaml.safe_load((REPOSITORY / "params.yaml").read_text())
    for key, value in ((SMALL if small else {}) | (changes or {})).items():
        *sections, name = key.split(".")
        section = values
        for part in sections:
            section = section[part]
        section[name] = value
    return values


def settings(sensor, changes=None, small=True):
    changes = {f"{sensor}.{key}": value for key, value in (changes or {}).items()}
    return get_sensor(sensor).settings.checked(params(changes, small)[sensor], sensor)


def recipe(sensor, model="default", changes=None, small=True):
    """As the command line builds it. `changes` are keys of the sensor's section."""
    keys = {key: value for key, value in SMALL.items() if small and key.startswith(sensor)}
    keys |= {f"{sensor}.{key}": value for key, value in (changes or {}).items()}
    arguments = [f"{key}={value}" for key, value in keys.items()]
    return _recipe(f"dataset=sim_{sensor}", f"model={model}", *arguments)


@cache
def _recipe(*arguments):
    with chdir(REPOSITORY):
        return gesturelab.read_experiment(*arguments).recipe


def split(**changes):
    return Split.checked(params()["split"] | changes)


def take(simulated, sensor, label):
    dataset = simulated(sensor)
    return gesturelab.read(
        dataset.root / next(r["file"] for r in dataset.rows if r["label"] == label)
    )


def environment(**more):
    return os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | more


def shell(command, cwd=None, check=True, **more):
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", command],
        cwd=cwd,
        env=environment(**more),
        capture_output=True,
        text=True,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def commit(folder):
    shell(
        "git add -A && git -c user.name=test -c user.email=test@example.org commit -qm test", folder
    )


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)


def answers(url):
    with suppress(OSError):
        return urllib.request.urlopen(url, timeout=5).status == 200
    return False


def runs_in(root, experiment="gesturelab", parents=False):
    """Read back with MLflow's own client: the experiments, or else the parents of sweeps."""
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{root}/mlflow.db?timeout=60")
    found = client.get_experiment_by_name(experiment)
    runs = client.search_runs([found.experiment_id]) if found else []
    return [run for run in runs if (run.data.tags.get("origin") == "sweep") == parents]


def keep(page, name, wait_ms=1000):
    """A picture of the page, if GESTURELAB_SCREENSHOTS names a folder for it."""
    if folder := os.environ.get("GESTURELAB_SCREENSHOTS"):
        page.wait_for_timeout(wait_ms)
        page.screenshot(path=REPOSITORY / folder / name)


def blocks(page, language):
    text = (REPOSITORY / "docs" / page).read_text()
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def has_no_output(root):
    """The cache that the tests share is there from the start."""
    return [path.name for path in (root / "build").iterdir()] == ["cache"]
