"""No command replaces a file that it did not write, and a run's folder is never left in part."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import runs_in

import gesturelab
from gesturelab import InputError

OWN = ["run", "model=paper", "dataset=folder", "dataset.sensor=wifi"]


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.mark.parametrize("target", ["1.npy", "photo.png"])
def test_a_plot_replaces_only_a_plot(target, project, simulated, cli):
    recording = simulated("skeleton").root / "p1_reload_1_v1.npy"
    Path(target).write_bytes(b"precious")
    assert cli("inspect", "--plot", target, recording).status == 1
    assert Path(target).read_bytes() == b"precious"
    assert [cli("inspect", "--plot", "new.png", recording).status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("target", ["thesis.pdf", "index.html"])
def test_a_report_replaces_only_a_report(target, project, cli):
    Path(target).write_bytes(b"precious")
    assert cli("report", "--out", target).status == 1
    assert Path(target).read_bytes() == b"precious"


@pytest.mark.parametrize(
    "name",
    ["predictions.csv", "metrics.json", "curves.json", "model/weights.pt", "model/model.json"],
)
def test_a_run_is_refused_before_training_if_a_file_is_in_its_way(name, project, cli):
    Path("out", name).parent.mkdir(parents=True)
    Path("out", name).write_text('{"mine": 1}')
    done = cli("run", "model=paper", "out=out")
    assert done.status == 1 and "is in the way" in done.err
    assert contents("out") == {Path("out", name): b'{"mine": 1}'}
    assert "FINISHED" not in [run.info.status for run in runs_in(project)]


def test_saving_a_model_replaces_only_a_model(trained, tmp_path):
    (tmp_path / "arrays.npz").write_text("precious")
    with pytest.raises(InputError, match="is in the way"):
        trained("wifi").recognizer.save(tmp_path)


@pytest.mark.parametrize("failing", ["replace", "rename"])
def test_a_run_that_fails_while_saving_leaves_the_earlier_one(failing, project, monkeypatch):
    gesturelab.run("model=paper", "out=out")
    Path("out", "notes.txt").write_text("mine")
    before, original = contents("out"), getattr(Path, failing)

    def fail(path, argument):
        source = Path(argument) if failing == "replace" else path
        last = source.parent.name == "new" and source.suffix == ".json"
        if last:
            raise OSError("the disk is full")
        return original(path, argument)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(Path, failing, fail)
        gesturelab.run("model=paper", "out=out", "seed=1")
    assert contents("out") == before
    assert all("accuracy" in run.data.metrics for run in runs_in(project))

    gesturelab.run("model=paper", "out=out", "seed=1")
    assert contents("out").keys() == before.keys() and contents("out") != before


def copy_takes(dataset, folder, names=None):
    for row in dataset.rows:
        label = (names or {}).get(row["label"], row["label"])
        Path(folder, row["person"], label).mkdir(parents=True, exist_ok=True)
        shutil.copy(dataset.root / row["file"], Path(folder, row["person"], label))


def test_folder_names_that_are_not_utf_8(project, simulated, cli):
    folder = os.fsdecode(b"caf\xe9")
    copy_takes(simulated("wifi"), folder, {"swing": os.fsdecode(b"bal\xe9")})
    assert cli(*OWN, f"dataset.path={folder}", "out=out").status == 0
    assert "bal\\xe9" in gesturelab.load("out").labels


@pytest.mark.parametrize(
    ("data", "out"),
    [("takes", "takes"), ("takes", "takes/run"), ("takes", "takes/1/swing"), (".", "null")],
)
def test_outputs_inside_the_data_folder_are_no_recordings(data, out, project, simulated, cli):
    copy_takes(simulated("wifi"), data)
    for _ in range(2):
        done = cli(*OWN, f"dataset.path={data}", f"out={out}")
        assert done.status == 0 and "30 tested" in done.out
