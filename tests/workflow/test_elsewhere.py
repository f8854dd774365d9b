"""A model away from the machine that trained it: in a light install, and behind a server."""

import base64
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import mlflow
import numpy as np
import pytest
from helpers import BIN, REPOSITORY, answers, environment, free_port, shell, wait_until

import gesturelab
from gesturelab import InputError
from gesturelab.tracking import ui

LIGHT_MB = 700
LABELS = {"wifi": "swing", "acoustic": "left_to_right", "skeleton": "kick_left"}


def file_of(dataset, label):
    return dataset.root / next(row["file"] for row in dataset.rows if row["label"] == label)


@pytest.mark.slow
def test_a_light_install_uses_models_and_says_what_else_needs(trained, simulated, tmp_path):
    shell(f"'{sys.executable}' -m venv light", tmp_path)
    pip = f"'{tmp_path}/light/bin/pip' install --quiet"
    shell(f"{pip} -r requirements-predict.txt -c constraints.txt; {pip} --no-deps .", REPOSITORY)
    assert int(shell("du -sm light", tmp_path).stdout.split()[0]) < LIGHT_MB

    def light(arguments, check=True):
        return shell(f"light/bin/gesturelab {arguments}", tmp_path, check)

    for sensor, label in LABELS.items():
        trained(sensor).recognizer.save(tmp_path / sensor)
        file = file_of(simulated(sensor), label)
        assert sensor in light(f"inspect '{file}'").stdout
        assert label in light(f"predict {sensor} '{file}'").stdout.split()
        assert label in light(f"spot {sensor} '{file}'").stdout.split()
    assert (
        "adapted to 30 takes" in light(f"adapt wifi '{simulated('wifi').root}' --out mine").stdout
    )

    trained("wifi", "cnn").recognizer.save(tmp_path / "cnn")
    for arguments in (
        "run",
        "ui",
        f"inspect '{file}' --plot a.png",
        f"predict cnn '{file_of(simulated('wifi'), 'swing')}'",
    ):
        done = light(arguments, check=False)
        assert done.returncode == 1 and "pip install" in done.stderr
        assert "Traceback" not in done.stderr


def post(url, body):
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)


@pytest.mark.slow
def test_a_registered_model_is_served_and_opens_no_path(project, simulated, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"sqlite:///{project}/mlflow.db")
    run_id = gesturelab.run().run_id
    client = mlflow.MlflowClient(uri, uri)
    client.create_registered_model("waves")
    client.create_model_version("waves", f"runs:/{run_id}/model", run_id)
    file, port = Path(shutil.copy(file_of(simulated("wifi"), "swing"), "swingdat")), free_port()
    command = [BIN / "mlflow", "models", "serve", "-m", "models:/waves/1", "-p", str(port)]
    server = subprocess.Popen(
        [*command, "--env-manager", "local"], env=environment(), start_new_session=True
    )
    try:
        wait_until(lambda: answers(f"http://127.0.0.1:{port}/ping"))
        url, data = f"http://127.0.0.1:{port}/invocations", file.read_bytes()
        sent = {"recording": base64.b64encode(data).decode()}
        expected = gesturelab.load("build/runs/sim_wifi-default-person").predict(file)._asdict()
        for body in ({"dataframe_records": [sent]}, {"inputs": [sent]}):
            assert post(url, body) == (200, {"predictions": [pytest.approx(expected)]})

        array = {"array": np.abs(gesturelab.read(file).values).tolist(), "rate_hz": 100}
        status, answer = post(url, {"dataframe_records": [array]})
        assert status == 400 and "amplitudes" in answer["message"]  # it was trained on phases too

        damaged = {"recording": base64.b64encode(data[:50]).decode()}
        paths = [{"recording": str(file)}, {"file": str(file.absolute())}, str(file.absolute())]
        for row in (damaged, sent | {"suffix": "/../a"}, {"array": [[1], [1, 2]]}, *paths):
            status, answer = post(url, {"inputs": [row]})
            assert status == 400 and "predictions" not in answer, row
        assert post(url, {"inputs": [sent]})[0] == 200
    finally:
        os.killpg(server.pid, signal.SIGKILL)


def test_a_logged_model_takes_an_array_and_lists_what_it_needs(project, simulated, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project}/mlflow.db")
    uri = f"runs:/{gesturelab.run('dataset=sim_skeleton', 'refit=false').run_id}/model"
    joints = gesturelab.read(file_of(simulated("skeleton"), "kick_left")).joints
    answer = mlflow.pyfunc.load_model(uri).predict([{"array": joints.tolist(), "rate_hz": 30}])
    assert answer["label"].tolist() == ["kick_left"]

    folder = mlflow.artifacts.download_artifacts(uri, dst_path="copy")
    packages = Path(folder, "requirements.txt").read_text().splitlines()
    assert packages[-1].startswith("gesturelab")
    assert f"numpy=={np.__version__}" in packages and not any("torch" in one for one in packages)
    assert not list(Path(folder).rglob("*.whl"))


def test_the_ui_moves_to_a_free_port_unless_one_is_named(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setattr(ui, "USUAL_PORT", taken := listener.getsockname()[1])
        assert ui.choose_port(None) != taken
        with pytest.raises(InputError, match="in use"):
            ui.choose_port(taken)
    assert ui.choose_port(None) == taken


def test_an_adapted_model_of_several_receivers_is_served(project, simulated, cli, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project}/mlflow.db")
    dataset, pattern = simulated("wifi"), "dataset.pattern={label}-{take}-r{view}.npy"
    for row in dataset.rows:
        Path(row["person"]).mkdir(exist_ok=True)
        amplitude = gesturelab.read(dataset.source(row)).amplitude
        for view in (0, 1):
            np.save("{person}/{label}-{take}-r{0}".format(view, **row), amplitude[:, view])
    data = ["dataset.sensor=wifi", "dataset.path=1", "dataset.rate_hz=100", pattern]
    gesturelab.run("dataset=folder", *data, "out=out")
    uri = cli("adapt", "out", "2", "--out", "mine").out.split()[-1]
    served = mlflow.pyfunc.load_model(f"{uri}/model")
    files = [Path(f"2/swing-1-r{view}.npy") for view in (0, 1)]
    expected = gesturelab.load("mine").predict(*files)._asdict()
    for views in (
        [base64.b64encode(file.read_bytes()).decode() for file in files],
        [np.load(file).tolist() for file in files],
    ):
        assert served.predict([{"views": views}]).to_dict("records") == [pytest.approx(expected)]
