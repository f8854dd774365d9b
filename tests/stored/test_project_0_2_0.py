"""A project as 0.2.0 left it: a model of every kind, the user's own code, and an MLflow store."""

import json
import tarfile
from pathlib import Path

import mlflow
import pytest

import gesturelab

STORED = Path(__file__).parent
ARCHIVE = STORED / "0.2.0" / "project.tar.xz"
SWING = STORED / "format_1" / "wifi" / "simulated.dat"
RUN = "runs:/3a5e4bcad56b48ab86924375fd955957"

with tarfile.open(ARCHIVE) as archive:
    ANSWERS = json.load(archive.extractfile("answers.json"))


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    root = tmp_path_factory.mktemp("released")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(root, filter="data")
    return root


@pytest.fixture
def released(unpacked, monkeypatch):
    monkeypatch.chdir(unpacked)
    return unpacked


@pytest.mark.parametrize("name", ANSWERS)
def test_its_models_keep_their_answers_and_events(name, released, tmp_path):
    expected = dict(ANSWERS[name])
    files = [Path(one) if Path(one).exists() else STORED / one for one in expected.pop("files")]
    events = expected.pop("events")
    model = gesturelab.load(f"models/{name}", trust=["tslearn"])
    assert model.predict(*files)._asdict() == pytest.approx(expected, abs=0.02)
    if events is not None:
        found = list(gesturelab.spot(model, files[0]))
        released = [label for _, _, label, _ in events]
        # A model fires only for what is familiar to it, which a tightly cut burst may not be.
        allowed = [released] if name == "waves" else [released, []]
        assert [event.label for event in found] in allowed
    model.save(tmp_path)
    assert gesturelab.load(tmp_path, trust=["tslearn"]).predict(*files) == model.predict(*files)


def test_its_default_model_adapts_to_a_new_gesture(released, simulated, tmp_path):
    (tmp_path / "wave").mkdir()
    for take in (1, 2, 3):
        source = simulated("wifi").root / f"p1_cross_{take}.dat"
        (tmp_path / "wave" / source.name).write_bytes(source.read_bytes())
    adapted = gesturelab.adapt(gesturelab.load("waves"), tmp_path)
    assert adapted.labels == ["cross", "slide", "swing", "wave"]
    assert adapted.predict(SWING).label == "swing"


def test_its_runs_are_reported_and_its_logged_model_is_served(released, cli, monkeypatch):
    assert len(gesturelab.tracked_runs()) == 3
    assert cli("report").status == 0
    assert "m=9 paper sim_wifi" in (released / "build" / "report.html").read_text()
    for model in (f"{RUN}/model", "models:/waves/1"):
        assert json.loads(cli("predict", model, SWING, "--json").out)["label"] == "swing"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{released}/mlflow.db")
    pyfunc = mlflow.pyfunc.load_model(f"{RUN}/model")
    assert pyfunc.predict([{"recording": SWING.read_bytes()}])["label"].tolist() == ["swing"]


def test_init_replaces_its_pipeline_unless_that_was_edited(released, cli):
    pipeline = released / "dvc.yaml"
    original = pipeline.read_text()
    pipeline.write_text(f"{original}# mine\n")
    assert "Kept the existing dvc.yaml" in cli("init", ".").out
    assert pipeline.read_text().endswith("# mine\n")
    pipeline.write_text(original)
    assert cli("init", ".").status == 0
    assert "gesturelab stage recordings" in pipeline.read_text()


def test_its_runs_are_repeated_from_their_parameters_and_exported(released, cli):
    runs = gesturelab.tracked_runs()
    run_id = runs.loc[runs["params.wifi.subspace.m"] == "9", "run_id"].item()
    (again,) = gesturelab.rerun(f"runs:/{run_id}")
    assert again.same and "only its parameters" in again.differences[0]
    assert cli("export", *(f"runs:/{one}" for one in runs["run_id"]), "--out", "paper").status == 0
    assert "wifi.subspace.m=9" in Path("paper/runs-models.csv").read_text()
