"""A project as 0.1.0 left it: what `init` wrote, a manifest, a run's folder and an MLflow store."""

import json
import tarfile
from pathlib import Path

import mlflow
import pytest
import yaml
from helpers import params, runs_in, shell

import gesturelab

STORED = Path(__file__).parent
SWING = str(STORED / "format_1" / "wifi" / "simulated.dat")
RUN = "runs:/864dd6a53f9d426eaba3bfb132bd76e0"


@pytest.fixture
def released(tmp_path, monkeypatch):
    with tarfile.open(STORED / "0.1.0" / "project.tar.xz") as archive:
        archive.extractall(tmp_path / "lab", filter="data")
    monkeypatch.chdir(tmp_path / "lab")
    return tmp_path / "lab"


def test_its_runs_are_listed_and_reported(released, cli):
    assert gesturelab.tracked_runs()["metrics.accuracy"].tolist() == [0.5, 1.0]
    assert len(gesturelab.tracked_runs("mad_vs_mmad")) == 2
    assert cli("report").status == 0
    page = (released / "build" / "report.html").read_text()
    assert "MMAD is more accurate than MAD" in page and "100.0%" in page


def test_its_models_load_every_way(released, cli, monkeypatch):
    for model in ("waves", f"{RUN}/model", "models:/waves/1"):
        answer = json.loads(cli("predict", model, SWING, "--json").out)
        assert (answer["label"], answer["unknown"]) == ("swing", False)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{released}/mlflow.db")
    pyfunc = mlflow.pyfunc.load_model(f"{RUN}/model")
    assert pyfunc.predict([{"recording": Path(SWING).read_bytes()}])["label"].tolist() == ["swing"]
    for request in ([SWING], {"file": [SWING]}, [{"recording": SWING}]):
        with pytest.raises(mlflow.MlflowException, match="never opened"):
            pyfunc.predict(request)


def test_a_new_run_joins_the_old_ones_and_compares_with_them(released, cli):
    small = ["wifi.simulator.people=2", "wifi.simulator.takes=3", "wifi.kernels.count=20"]
    assert cli("run", *small, "out=waves").status == 0
    assert "over 18 recordings" in cli("compare", "waves", RUN).out
    assert [run.info.status for run in runs_in(released)].count("FINISHED") == 3


def test_its_published_runs_are_not_loaded_twice(released):
    from gesturelab.tracking.published import load_published

    assert list(load_published(released)) == []
    assert len(runs_in(released, "mmad_window")) == 15


def test_its_manifest_gives_the_same_index(released):
    assert [
        list(row.values()) for row in gesturelab.open_folder("recordings/mine", "wifi").rows
    ] == [
        ["ann/1.dat", "swing", "Ann", "1", "lab", "7"],
        ["bob/1.dat", "01", "Bob", "2", "hall", "8"],
    ]


def test_init_upgrades_its_pipeline(released, cli):
    assert "gesturelab init ." in cli("stage", "settings", "sim_wifi").err
    small = {"experiments.datasets": {"sim_wifi": "wifi"}, "experiments.models": ["paper"]}
    (released / "params.yaml").write_text(yaml.safe_dump(params(small)))
    assert "Kept the existing params.yaml" in cli("init", ".").out
    assert "sim_wifi (simulated)" in shell("dvc repro").stdout
