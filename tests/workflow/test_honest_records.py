"""What a run, a sweep and a saved model say of themselves is true."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import commit, runs_in, shell

import gesturelab
from gesturelab import InputError

OWN = ["model=paper", "dataset=folder", "dataset.sensor=wifi", "dataset.path=takes"]
LAB = """
import numpy as np

def features(recording):
    return np.load("weights.npy") * np.abs(recording.values).std(axis=0).ravel()
"""


@pytest.fixture
def takes(project, simulated):
    return shutil.copytree(simulated("wifi").root, project / "takes")


def write_lab(project):
    (project / "src").mkdir()
    (project / "src" / "mylab.py").write_text(LAB)
    (project / "conf" / "model").mkdir()
    (project / "conf" / "model" / "mine.yaml").write_text(
        "name: mine\nfeatures: {_target_: mylab.features}\n"
        "estimator: {_target_: sklearn.linear_model.RidgeClassifier}"
    )
    np.save("weights.npy", np.ones(90))


def test_a_model_is_refused_when_a_file_that_its_code_reads_has_changed(project):
    write_lab(project)
    gesturelab.run("model=mine", "out=out")
    (project / "src" / "mylab.py").write_text(f"{LAB}\n# the same behaviour\n")
    assert gesturelab.load("out").labels == ["cross", "slide", "swing"]
    np.save("weights.npy", np.arange(90))
    with pytest.raises(InputError, match="no longer computes what it did"):
        gesturelab.load("out")


def test_reading_leaves_the_callers_modules_alone(project, takes, monkeypatch):
    write_lab(project)
    monkeypatch.syspath_prepend(project / "src")
    monkeypatch.delitem(sys.modules, "mylab", raising=False)
    module = __import__("mylab")
    for _ in range(2):
        gesturelab.read(takes / "p1_swing_1.dat")
        (project / "src" / "other.py").write_text("changed = True")
    assert sys.modules.pop("mylab") is module


def test_score_leaves_out_takes_that_were_saved_again_and_names_trained_people(takes, project):
    dataset = gesturelab.open_folder(takes, "wifi")
    recipe = gesturelab.read_experiment().recipe
    model = gesturelab.train(dataset.where({"take": [1, 2, 3]}), recipe)
    for row in dataset.rows:
        (folder := project / "again" / f"user{row['person']}" / row["label"]).mkdir(
            parents=True, exist_ok=True
        )
        np.save(folder / f"{row['take']}.npy", gesturelab.read(takes / row["file"]).values.round(2))
    metrics = gesturelab.score(model, "again").metrics
    assert (metrics["left_out_trained"], metrics["tested"]) == (18, 12)
    assert gesturelab.score(model, dataset).metrics["trained_people"] == ["1", "2"]


def test_a_key_that_the_model_never_reads_cannot_be_swept(project, cli):
    done = cli("run", "-m", "model=default", "wifi.subspace.m=3,29")
    assert done.status != 0 and "These models read it: as_printed, paper" in done.err
    assert runs_in(project) == []
    cli("run", "-m", "model=default,paper", "wifi.subspace.m=3,29")
    assert {run.data.tags["point"] for run in runs_in(project)} == {
        "model=default",
        "model=paper wifi.subspace.m=3",
        "model=paper wifi.subspace.m=29",
    }


def test_a_sweep_with_a_failed_point_is_not_finished(project, takes, cli):
    assert cli("run", "-m", *OWN, "dataset.where.person=1,3").status != 0
    assert [run.info.status for run in runs_in(project, parents=True)] == ["FAILED"]


def test_untracked_code_and_changed_data_are_uncommitted_changes(project, takes, cli):
    def is_dirty(*keys):
        gesturelab.run(*OWN, *keys)
        return runs_in(project)[0].data.tags["uncommitted_changes"] == "true"

    (project / ".gitignore").write_text("build\nmlflow.db*\nmlruns\nmlartifacts\nfirst\n")
    shell("git init -q")
    commit(project)
    assert not is_dirty("out=first")
    (project / "prepare.py").touch()
    assert is_dirty("seed=1")
    (project / "prepare.py").unlink()
    shell("git rm -rq --cached takes && echo takes >> .gitignore")
    commit(project)
    manifest = takes / "manifest.csv"
    manifest.write_text("".join(manifest.read_text().splitlines(keepends=True)[:-1]))
    assert is_dirty("out=second")
    assert "only one run tested" in cli("compare", "first", "second").out


def test_an_export_is_not_written_among_recordings(project, takes, cli):
    assert (
        cli(
            "run",
            "-m",
            "study=subspace",
            *OWN[1:],
            "split=random",
            "wifi.subspace.m=3",
            "wifi.subspace.n=5",
            "seed=0",
        ).status
        == 0
    )
    before = sorted(takes.rglob("*"))
    done = cli("export", "subspace", "--out", takes / "figures")
    assert done.status != 0 and "takes" in done.err and sorted(takes.rglob("*")) == before


def test_what_a_killed_write_left_is_removed_by_the_next(trained, tmp_path):
    program = (
        "import os, pathlib, sys; from gesturelab.core.files import scratch_in\n"
        "with scratch_in(pathlib.Path(sys.argv[1])): os.kill(os.getpid(), 9)"
    )
    shell(f"python -c '{program}' '{tmp_path}'", check=False)
    assert list(tmp_path.glob(".partial-*"))
    trained("wifi").recognizer.save(tmp_path)
    assert sorted(one.name for one in Path(tmp_path).iterdir()) == ["arrays.npz", "model.json"]


def test_a_hidden_file_in_a_model_folder_is_not_deleted(project):
    gesturelab.run("model=paper", "out=out")
    (notes := project / "out" / "model" / ".notes").write_text("mine")
    with pytest.raises(InputError, match="in the way"):
        gesturelab.run("model=paper", "out=out")
    assert notes.read_text() == "mine"


def test_a_setting_that_would_be_ignored_is_refused(project, cli):
    assert "changes nothing" in cli("run", "-m", "split=person", "split.folds=3,4").err
    with (project / "params.yaml").open("a") as file:
        file.write("model: {augment: [{_target_: gesturelab.jitter}]}")
    assert "`model` has no effect there" in cli("run").err


def test_two_tables_of_takes_in_one_folder_have_their_own_names(project):
    header = ",".join(["label", *(f"{axis}{joint}" for joint in range(21) for axis in "xyz")])
    for name in ("first", "second"):
        Path(f"{name}.csv").write_text(f"{header}\nfist,{','.join(['0.5'] * 63)}\n")
        keys = ("dataset=folder", "dataset.sensor=skeleton", f"dataset.path={name}.csv")
        assert gesturelab.read_experiment(*keys).dataset_name == name
