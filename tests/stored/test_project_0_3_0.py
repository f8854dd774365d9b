"""A project as 0.3.0 left it: models, the user's own code, a manifest, a study and its store."""

import json
import tarfile
from pathlib import Path

import pytest

import gesturelab

STORED = Path(__file__).parent
SWING = STORED / "format_1" / "wifi" / "simulated.dat"


@pytest.fixture
def released(tmp_path, monkeypatch):
    with tarfile.open(STORED / "0.3.0" / "project.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def test_its_models_keep_their_answers_and_score_its_manifest(released):
    for name, expected in json.loads(Path("answers.json").read_text()).items():
        answer = gesturelab.load(f"models/{name}").predict(SWING)
        assert answer._asdict() == pytest.approx(expected, abs=0.02)
    assert gesturelab.score("models/default", "recordings/new").metrics["tested"] == 3


def test_its_runs_and_its_study_are_reported_and_repeated(released, cli):
    assert cli("report").status == 0
    page = Path("build/report.html").read_text()
    assert "own sim_wifi" in page and "“More learners help”, with paper" in page
    assert "left out" not in page and "cannot be shown" not in page
    assert cli("export", "learners", "--out", "paper").status == 0
    (again,) = gesturelab.rerun("models/own")
    assert again.same


def test_init_upgrades_its_pipeline_and_parameters(released, cli):
    assert "Kept" not in cli("init", ".").out
    assert "channels:" in Path("params.yaml").read_text()
    assert "persist" in Path("dvc.yaml").read_text().partition("build/plots")[2]
