"""Serving the MLflow UI on loopback."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from gesturelab.core.errors import InputError
from gesturelab.core.project import conf_files
from gesturelab.tracking.descriptions import describe_experiments
from gesturelab.tracking.published import load_published
from gesturelab.tracking.store import DEFAULT_EXPERIMENT, Store, open_store

HOST = "127.0.0.1"
USUAL_PORT = 5000  # macOS keeps it for AirPlay
_MODEL_TRAINING = "?workflowType=machine_learning"  # or a link opens the GenAI view
STOP_S = 10  # that the server is given to end by itself


def serve(root: Path, named_port: int | None) -> int:
    """Runs until it is interrupted, and returns the server's exit status."""
    port = choose_port(named_port)
    for study in load_published(root):
        print(f"Loading the published runs of {study}", file=sys.stderr)
    store = open_store(root, None)
    describe_experiments(root, store)
    url = f"http://{HOST}:{port}"
    print(f"The MLflow UI is starting on {url}: choose Model training there.", file=sys.stderr)
    if own := _put_own_experiments_first(root, store):
        print(f"Your own runs: {url}/#/experiments/{own}/runs{_MODEL_TRAINING}", file=sys.stderr)
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port)]
    command += ["--backend-store-uri", store.uri, "--workers", "1"]
    command += ["--artifacts-destination", (root / "mlruns").as_uri()]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen(command, env=environment)
    try:
        return server.wait()
    finally:
        _stop(server.pid)


def _put_own_experiments_first(root: Path, store: Store) -> str | None:
    """The UI lists the last modified first, and a renaming counts as that.

    Returns the id of the experiment of plain runs, if it has any.
    """
    own = None
    for name in (*conf_files(root, "study"), DEFAULT_EXPERIMENT):
        found, own = store.experiment(name), None
        if found and store.client.search_runs(
            [found.experiment_id], "tags.origin = 'local'", max_results=1
        ):
            own = found.experiment_id
            store.client.rename_experiment(own, found.name)
    return own


def choose_port(named: int | None) -> int:
    """The named port; or else the usual one if it is free, and any free one if not."""
    if named is not None and not 0 < named < 2**16:
        raise InputError(f"--port {named}: a port is a number from 1 to 65535")
    for port in [USUAL_PORT, 0] if named is None else [named]:
        with suppress(OSError), socket.create_server((HOST, port)) as listener:
            return listener.getsockname()[1]
    raise InputError(f"port {named} is in use: name another, or leave out --port")


def _stop(pid: int) -> None:
    """MLflow's command starts the web server as a further process."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        processes = [*parent.children(recursive=True), parent]
        for process in processes:
            process.terminate()
        psutil.wait_procs(processes, STOP_S)
