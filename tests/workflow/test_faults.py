"""Kills, a full disk, a lost server and rival sweeps. GESTURELAB_KILLS=20 runs the long form."""

import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
import yaml
from helpers import answers, environment, free_port, params, runs_in, shell, wait_until
from mlflow import MlflowClient

from gesturelab.base.files import file_digest

KILLS = int(os.environ.get("GESTURELAB_KILLS", 2))
SWEEP = (
    "gesturelab run -m study=subspace dataset=sim_wifi "
    "wifi.subspace.m=3,29 wifi.subspace.n=5 seed=0,1"
)


@contextmanager
def started(command, **more):
    """A command in a process group of its own, which is killed at the end."""
    process = subprocess.Popen(
        ["bash", "-c", f"exec {command}"],
        env=environment(**more),
        start_new_session=True,
        stderr=subprocess.DEVNULL,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def scores(runs):
    """Of the finished runs, once none is left running and none stands twice."""
    assert "RUNNING" not in {run.info.status for run in runs}
    finished = [run for run in runs if run.info.status == "FINISHED"]
    found = {
        run.info.run_name: (run.data.metrics["accuracy"], run.data.metrics["calibration_error"])
        for run in finished
    }
    assert len(found) == len(finished)
    return found


@pytest.fixture(scope="module")
def expected(tmp_path_factory, empty_store):
    root = tmp_path_factory.mktemp("undisturbed")
    (root / "conf").mkdir()
    (root / "params.yaml").write_text(yaml.safe_dump(params()))
    shutil.copy(empty_store, root)
    shell(SWEEP, root)
    return scores(runs_in(root, "subspace"))


def test_a_killed_sweep(project, expected, empty_store):
    rng = random.Random(0)
    for kill in range(KILLS):
        shutil.rmtree("build", ignore_errors=True)
        shutil.copy(empty_store, project)
        with started(SWEEP):
            if kill % 2:
                wait_until((project / "build" / "cache").exists)
                time.sleep(rng.uniform(0, 4))
            else:
                wait_until(
                    lambda: any(
                        run.info.status == "RUNNING" for run in runs_in(project, "subspace")
                    )
                )
        shell(SWEEP)
        assert scores(runs_in(project, "subspace")) == expected


def test_killed_stages(project, simulated):
    listed = {"experiments.datasets": {"mine": "wifi"}, "experiments.models": ["paper"]}
    (project / "params.yaml").write_text(yaml.safe_dump(params(listed)))
    own = shutil.copytree(simulated("wifi").root, project / "recordings" / "mine")
    shell("gesturelab init . && dvc repro")

    def state():
        return [
            file_digest(file)
            for file in (*own.iterdir(), project / "build/models/mine-paper/metrics.json")
        ]

    before, rng = state(), random.Random(0)
    stages = [
        "features@mine-paper",
        "model@mine-paper",
        "settings@mine",
        "recordings@mine",
        "report",
    ]
    for kill in range(KILLS // 2 if KILLS < 5 else KILLS):
        with started(f"dvc repro --force --single-item {stages[kill % 5]}"):
            time.sleep(rng.uniform(1, 6))
        shell("dvc repro")
        assert state() == before and "RUNNING" not in {run.info.status for run in runs_in(project)}


def test_a_full_disk(project, expected):
    """A limit on file size fails a write halfway, as a full disk does."""
    done = shell(f"trap '' XFSZ; ulimit -f 60; {SWEEP}", check=False)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    shell(SWEEP)
    assert scores(runs_in(project, "subspace")) == expected


def test_two_parallel_sweeps_at_once_on_an_empty_store_and_cache(project, expected):
    (project / "mlflow.db").unlink()
    parallel = f"{SWEEP} hydra/launcher=joblib hydra.launcher.n_jobs=4 hydra.launcher.batch_size=1"
    with started(parallel) as first, started(parallel) as second:
        assert first.wait(400) == second.wait(400) == 0
    assert scores(runs_in(project, "subspace")) == expected


def test_a_server_that_stops_in_mid_sweep(project, expected):
    uri = f"http://127.0.0.1:{(port := free_port())}"
    with started(f"gesturelab ui --port {port}") as server:
        wait_until(lambda: answers(f"{uri}/health"))
        with started(SWEEP, MLFLOW_TRACKING_URI=uri, MLFLOW_HTTP_REQUEST_MAX_RETRIES="0") as sweep:
            wait_until(lambda: runs_in(project, "subspace"))
            os.killpg(server.pid, signal.SIGKILL)
            assert sweep.wait(200) == 1
    with started(f"gesturelab ui --port {port}"):
        wait_until(lambda: answers(f"{uri}/health"))
        shell(SWEEP, MLFLOW_TRACKING_URI=uri)
        client = MlflowClient(uri)
        assert (
            scores(client.search_runs([client.get_experiment_by_name("subspace").experiment_id]))
            == expected
        )
