"""Kills, a full disk, a lost server and rival sweeps. GESTURELAB_FAULTS=20 is the long form."""

import os
import random
import re
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
import yaml
from helpers import answers, environment, free_port, params, runs_in, shell, wait_until
from mlflow import MlflowClient

from gesturelab.core.files import file_digest

ROUNDS = int(os.environ.get("GESTURELAB_FAULTS", 1))
WORKERS = 4 if ROUNDS > 1 else 2
DATASETS = {"mine": "wifi", "sim_wifi": "wifi"} if ROUNDS > 1 else {"mine": "wifi"}
OUTPUTS = {  # of each stage, in build/
    "model@mine": "models/mine",
    "recordings@sim_wifi": "recordings/sim_wifi",
    "features@mine": "features/mine",
    "report": "summary.txt",
}
SWEEP = (
    "gesturelab run -m study=subspace dataset=sim_wifi split=random "
    "wifi.subspace.m=3,29 wifi.subspace.n=5 seed=0,1"
)
# As docs/workflow.md says and `make` does: DVC does not write its own two files whole.
REPRO = "for f in dvc.lock .dvc/tmp/rwlock; do test -s $f || rm -f $f; done; dvc repro"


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
    finished = [
        run for run in runs if run.info.status == "FINISHED" and run.data.tags["origin"] == "local"
    ]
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


@pytest.mark.slow
def test_a_killed_sweep(project, expected, empty_store):
    rng = random.Random(0)
    for kill in range(ROUNDS):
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


@pytest.fixture(scope="module")
def built(tmp_path_factory, empty_store, simulated):
    """A project that has not been built, and a copy of it that has."""
    before, after = (tmp_path_factory.mktemp("pipeline") / "lab" for _ in range(2))
    shutil.copytree(simulated("wifi").root, before / "recordings" / "mine")
    listed = {
        "experiments.datasets": DATASETS,
        "experiments.models": ["paper"],
    }
    (before / "params.yaml").write_text(yaml.safe_dump(params(listed)))
    shutil.copy(empty_store, before)
    shell("gesturelab init .", before)
    shell("dvc repro", shutil.copytree(before, after))
    return before, after


def state(root):
    """The user's recordings and all outputs, once no run is left running."""
    assert "RUNNING" not in {run.info.status for run in runs_in(root)}
    patterns = ("recordings/**/*", "metrics/*.json", "build/models/**/*", "build/summary.txt")
    files = [file for pattern in patterns for file in root.glob(pattern) if file.is_file()]
    return {file.relative_to(root): file_digest(file) for file in files}


@pytest.mark.parametrize("stage", OUTPUTS if ROUNDS > 1 else ["model@mine"])
@pytest.mark.slow
def test_a_killed_stage(stage, built, tmp_path, monkeypatch):
    monkeypatch.chdir(root := shutil.copytree(built[1], tmp_path / "lab"))
    output = root / "build" / OUTPUTS[stage]
    for _ in range(ROUNDS):
        with started(f"dvc repro --force --single-item {stage}") as process:
            wait_until(lambda: not output.exists())  # DVC has removed it
            wait_until(output.exists)  # and the stage has begun to write it
            assert process.poll() is None
        if not re.search("Running stage '(model|report)", shell(REPRO).stdout):
            shell("gesturelab report")  # DVC's cache had it all, so nothing has opened the store
        assert state(root) == state(built[1])


def on_a_full_disk(command, project, free_kb, tmp_path):
    """Run in a copy of the project with so little room, and again with enough."""
    private = "unshare --map-root-user --mount"
    if shell(f"{private} mount -t tmpfs none '{tmp_path}'", check=False).returncode:
        pytest.skip("needs a mount namespace, for a small disk of its own")
    (folder := tmp_path / str(free_kb)).mkdir()
    script = f"""
        mkdir disk && mount -t tmpfs -o size=200m none disk
        cp -a '{project}' disk/lab && cd disk/lab
        fallocate -l $(( $(df -k --output=avail . | tail -1) - {free_kb} ))K ../filler
        {command} 2> ../../errors || echo $? > ../../status
        rm ../filler
        {command}
        cp -a . ../../lab
    """
    shell(f"{private} bash -ec {shlex.quote(script)}", folder)
    assert (folder / "status").exists(), "the disk never filled"
    errors = (folder / "errors").read_text()
    assert re.search("No space left|disk is full", errors) and "Traceback" not in errors
    return folder / "lab"


def rooms(most_kb):
    return [round(most_kb * (1 - i / ROUNDS) ** 2) for i in range(ROUNDS)]


@pytest.mark.slow
def test_a_sweep_on_a_full_disk(project, expected, tmp_path):
    for free_kb in rooms(5000):
        after = on_a_full_disk(SWEEP, project, free_kb, tmp_path)
        assert scores(runs_in(after, "subspace")) == expected


@pytest.mark.slow
def test_the_pipeline_on_a_full_disk(built, tmp_path):
    for free_kb in rooms(7500 if ROUNDS > 1 else 3000):
        assert state(on_a_full_disk(REPRO, built[0], free_kb, tmp_path)) == state(built[1])


@pytest.mark.slow
def test_two_parallel_sweeps_at_once_on_an_empty_store_and_cache(project, expected):
    (project / "mlflow.db").unlink()
    parallel = (
        f"{SWEEP} hydra/launcher=joblib hydra.launcher.n_jobs={WORKERS} hydra.launcher.batch_size=1"
    )
    with started(parallel) as first, started(parallel) as second:
        assert first.wait(400) == second.wait(400) == 0
    assert all(run.inputs.dataset_inputs for run in runs_in(project, "subspace"))
    assert scores(runs_in(project, "subspace")) == expected


@pytest.mark.slow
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
