"""Repeating a tracked run, and naming what has changed since."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import commit, runs_in, shell
from mlflow import MlflowClient

import gesturelab

MINE = ["model=mine", "dataset=folder", "dataset.sensor=wifi", "dataset.path=takes", "out=out"]
LAB = "import numpy as np\n\ndef features(take):\n    return np.abs(take.values).std(0).ravel()\n"


@pytest.fixture
def lab(project, simulated):
    shutil.copytree(simulated("wifi").root, project / "takes")
    Path("src").mkdir()
    Path("src/mylab.py").write_text(LAB)
    Path("conf/model").mkdir()
    Path("conf/model/mine.yaml").write_text(
        "name: mine\nfeatures: {_target_: mylab.features}\n"
        "estimator: {_target_: sklearn.linear_model.RidgeClassifier}"
    )
    return project


def logged(root, run_id):
    return next((root / "mlruns").glob(f"*/{run_id}/artifacts"))


def test_it_names_changed_data_and_code_and_touches_nothing(lab, cli):
    first = gesturelab.run(*MINE, "split=random", "split.folds=3")
    Path("params.yaml").write_text("seed: 7")  # the logged config counts
    same = json.loads(cli("rerun", f"runs:/{first.run_id}", "--json").out.splitlines()[-1])
    assert same["same"] and same["differences"] == [] and same["run_id"] != first.run_id

    edited = LAB.replace("std(0).ravel()", "mean(0).ravel()[:1]")
    Path("src/mylab.py").write_text(edited)
    shutil.copy("takes/p1_swing_1.dat", "takes/p1_swing_2.dat")
    (other,) = gesturelab.rerun("out")
    assert not other.same
    assert other.differences == [
        "data: changed recordings (1): p1_swing_2.dat",
        "code: changed files (1): src/mylab.py",
    ]
    assert Path("src/mylab.py").read_text() == edited
    assert json.loads(Path("out/metrics.json").read_text()) == first.metrics


def test_a_run_logs_uncommitted_code_and_no_other_file(lab):
    Path(".gitignore").write_text("build\nmlflow.db*\nmlruns\nsrc/keys.py\n")
    shell("git init -q")
    commit(lab)
    Path("src/mylab.py").write_text(f"{LAB}# edited\n")
    for name in ("src/new.py", "src/keys.py", "src/.env", "src/people.csv", "notes.py"):
        Path(name).write_text("# text")
    folder = logged(lab, gesturelab.run(*MINE).run_id) / "uncommitted"
    files = {file.relative_to(folder).as_posix() for file in folder.rglob("*.*")}
    assert files == {"src/mylab.py", "src/new.py"}
    assert (folder / "src/mylab.py").read_text().endswith("# edited\n")


@pytest.mark.parametrize("target", ["os.mkdir", "gesturelab.run", "mylab.np.save"])
def test_a_logged_config_cannot_name_just_any_function(lab, cli, target):
    run_id = gesturelab.run(*MINE).run_id
    record = json.loads((file := logged(lab, run_id) / "record.json").read_text())
    record["config"]["model"]["estimator"] = {"_target_": target, "_args_": ["made"]}
    file.write_text(json.dumps(record))
    assert cli("rerun", f"runs:/{run_id}").status == 1
    assert not list(Path().glob("made*")) and len(runs_in(lab)) == 1


def test_a_sweep_and_another_version_of_a_library(lab, cli):
    cli("run", "-m", *MINE, "+model.estimator.alpha=1,1000")
    file = logged(lab, runs_in(lab)[0].info.run_id) / "record.json"
    record = json.loads(file.read_text())
    file.write_text(json.dumps(record | {"versions": record["versions"] | {"numpy": "1.0"}}))
    first, second = gesturelab.rerun(f"runs:/{runs_in(lab, parents=True)[0].info.run_id}")
    assert first.same and second.same and first.differences == []
    assert second.differences[0].startswith("version: numpy was 1.0")
    new = MlflowClient(f"sqlite:///{lab}/mlflow.db").get_run(second.run_id)
    assert new.data.params["model.estimator.alpha"] == "1000"
