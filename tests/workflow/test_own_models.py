"""A user's own code: its cache, its errors, and what a saved model may import."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import has_no_output, runs_in, shell
from sklearn.tree import DecisionTreeClassifier

import gesturelab
from gesturelab import InputError
from gesturelab.core.files import file_digest
from gesturelab.model.saving import Writer

CODE = """
import numpy as np
from os import system
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from gesturelab.sensors.wifi.features.default import series

def features(recording):
    return series(recording).ravel()

def with_a_lambda():
    return make_pipeline(FunctionTransformer(lambda x: x), RidgeClassifier())
"""
MODEL = """# @package _global_
model:
  name: mine
  features: {_target_: mylab.features}
  estimator: {_target_: sklearn.linear_model.RidgeClassifier, alpha: "${lab.alpha}"}
"""
NOISE = "np.random.default_rng(int(recording.digest, 16)).random(50)"


@pytest.fixture
def lab(project):
    for name, text in {"src/mylab.py": CODE, "conf/model/mine.yaml": MODEL}.items():
        (project / name).parent.mkdir()
        (project / name).write_text(text)
    with (project / "params.yaml").open("a") as params:
        params.write("lab: {alpha: 2.0}\n")
    return project


@pytest.fixture
def swing(simulated):
    return simulated("wifi").root / "p1_swing_1.dat"


def edit(old, new):
    Path("src/mylab.py").write_text(CODE.replace(old, new))


def test_an_edit_changes_the_score_and_stops_the_old_model(lab, swing, cli):
    assert gesturelab.run("model=mine", "split=random", "out=old").metrics["accuracy"] > 0.9
    assert runs_in(lab)[0].data.params["model.estimator.alpha"] == "2.0"
    edit("def with_a_lambda", "def renamed")
    assert gesturelab.load("old").predict(swing).label == "swing"
    edit("series(recording).ravel()", NOISE)
    assert gesturelab.run("model=mine", "split=random").metrics["accuracy"] < 0.6
    assert "mylab.features no longer computes" in cli("predict", "old", swing).err


@pytest.mark.parametrize("fault", ["open('missing')", "1 / 0"])
def test_an_error_in_own_code_shows_its_traceback(fault, lab, cli):
    edit("series(recording).ravel()", fault)
    with pytest.raises((OSError, ZeroDivisionError), match="while computing the features of p1_"):
        cli("run", "model=mine")
    assert re.search(r'mylab\.py", line \d+, in features', cli("run", "-m", "model=mine").err)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("model.estimator.alhpa=1", "unexpected keyword argument 'alhpa'"),
        ("model.features.bands=1", "model.features: got an unexpected keyword argument 'bands'"),
        ("model.features._target_=mylab.none", "mylab.none"),
        ("+lba.alpha=1", "lba: no such key"),
    ],
)
def test_a_misspelling_is_named_before_any_work(argument, message, lab, cli):
    assert message in cli("run", "model=mine", argument).err and has_no_output(lab)


def test_a_model_that_cannot_be_saved_keeps_its_scores_and_the_earlier_model(lab, cli):
    unsaveable = [
        "run",
        "model=mine",
        "model.estimator._target_=mylab.with_a_lambda",
        "~model.estimator.alpha",
    ]
    done = cli(*unsaveable, "out=out")
    assert done.status == 0 and "cannot be saved" in done.err
    assert json.loads(Path("out/metrics.json").read_text())["tested"] == 30
    assert not Path("out/model").exists()
    gesturelab.run("model=mine", "out=out")
    assert cli(*unsaveable, "out=out").status == 0 and gesturelab.load("out").labels
    assert all(run.data.metrics["tested"] == 30 for run in runs_in(lab))


def test_another_library_needs_trust(lab, swing, cli):
    neighbours = "model.estimator._target_=tslearn.neighbors.KNeighborsTimeSeriesClassifier"
    settings = ["~model.features", "+model.features=series", neighbours, "~model.estimator.alpha"]
    outcome = gesturelab.run("model=mine", *settings, "model.estimator.metric=euclidean", "out=out")
    assert outcome.metrics["accuracy"] > 0.5
    assert "give --trust tslearn" in cli("predict", "out", swing).err
    assert "swing" in cli("predict", "out", swing, "--trust", "tslearn").out.split()


def test_own_code_is_trusted_in_its_project_alone(lab, swing, monkeypatch, tmp_path):
    gesturelab.run("model=mine", "out=out")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="give --trust mylab"):
        gesturelab.load(lab / "out")


@pytest.mark.parametrize(
    "name",
    [
        "os.system",
        "mylab.system",
        "gesturelab.core.files.write_text",
        "gesturelab.cli.main",
        "sklearn.datasets.fetch_openml",
        "sklearn.base.clone",
        "this.s",
    ],
)
@pytest.mark.parametrize("inside_skops", [False, True])
def test_a_model_file_cannot_name_just_any_function(name, inside_skops, lab, trained, capsys):
    trained("wifi").recognizer.save("model")
    saved = json.loads(Path("model/model.json").read_text())
    saved["steps"]["features"] = {"name": name, "version": None}
    if inside_skops:

        def disguised():
            raise AssertionError

        disguised.__module__, _, disguised.__name__ = name.rpartition(".")
        writer = Writer()
        saved["steps"] = {"features": writer.encode(DecisionTreeClassifier(splitter=disguised))}
        np.savez("model/arrays.npz", **writer.arrays)
        saved["arrays_sha256"] = file_digest(Path("model/arrays.npz"))
    Path("model/model.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match=r"give --trust|no part of a model"):
        gesturelab.load("model")
    assert capsys.readouterr().out == ""  # importing `this` prints


@pytest.mark.slow
def test_own_code_under_the_joblib_launcher(lab):
    shell(
        "gesturelab run -m model=mine lab.alpha=1,100 hydra/launcher=joblib hydra.launcher.n_jobs=2"
    )
    assert [run.info.status for run in runs_in(lab)] == ["FINISHED"] * 2
