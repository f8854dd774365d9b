"""The pipeline, in a project that `gesturelab init` makes from a built wheel."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import yaml
from helpers import MIRROR, REPOSITORY, commit, params, runs_in, shell

import gesturelab

# Fails any attempt to reach, or even look up, another machine, and leaves a record of it.
OFFLINE = """
import os, sys

def refuse(event, args):
    host = args[0] if event == "socket.getaddrinfo" else None
    if event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    if host not in (None, "127.0.0.1", "localhost", "::1"):
        with open(os.path.join(os.path.dirname(__file__), "calls"), "a") as calls:
            print(host, file=calls)
        raise OSError("offline")

sys.addaudithook(refuse)
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    shell(
        f"python -m build -q --wheel -o '{site}' && "
        f"pip install -q --no-deps -t '{site}' '{site}'/*.whl",
        REPOSITORY,
    )
    (site / "sitecustomize.py").write_text(OFFLINE)
    yield str(site)
    assert not (site / "calls").exists()


@pytest.fixture
def lab(installed, tmp_path, empty_store):
    root = tmp_path / "my lab"

    def run(command, cwd=root):
        return shell(command, cwd, PYTHONPATH=installed, GESTURELAB_MIRROR=str(MIRROR)).stdout

    def configure(datasets, changes=None):
        listed = {"experiments.datasets": datasets, "experiments.models": ["paper"]}
        (root / "params.yaml").write_text(yaml.safe_dump(params(listed | (changes or {}))))

    assert installed in run("python -c 'import gesturelab; print(gesturelab.__file__)'", tmp_path)
    run("gesturelab init 'my lab'", tmp_path)
    shutil.copy(empty_store, root)
    run.root, run.configure = root, configure
    run.repro = lambda: set(re.findall(r"Running stage '(.*)'", run("dvc repro")))
    run.accuracy = lambda name, at=root: json.loads((at / "metrics" / f"{name}.json").read_text())[
        "accuracy"
    ]
    return run


@pytest.mark.slow
def test_only_what_depends_on_a_change_reruns_and_a_colleague_gets_the_same(
    lab, simulated, tmp_path
):
    shutil.copytree(simulated("wifi").root, lab.root / "recordings" / "mine")
    lab("dvc add -q recordings/mine")
    datasets = {"mine": "wifi", "sim_skeleton": "skeleton"}
    lab.configure(datasets)
    assert "mine paper" in " ".join(lab("dvc repro").split())
    assert json.loads(lab("dvc status --json")) == {} and (lab.root / "data.dvc").exists()
    commit(lab.root)
    assert (
        "Kept the existing params.yaml" in lab("gesturelab init .")
        and lab("git status --short") == ""
    )

    lab.configure(datasets, {"skeleton.dtw.alpha": 0.9})
    assert set(json.loads(lab("dvc status --json"))) == {
        "features@sim_skeleton",
        "model@sim_skeleton",
    }
    lab("git checkout -q . && dvc exp run -q -S wifi.subcarrier.rank=30")
    assert "mine-paper.json" in lab("dvc metrics diff") and "index.html" in lab("dvc plots show")
    assert len(runs_in(lab.root)) == 3

    lab(f"dvc remote add -q -d shelf '{tmp_path}/shelf' && dvc push -q")
    commit(lab.root)
    lab("git clone -q 'my lab' copy && cd copy && dvc pull -q", tmp_path)
    assert set(json.loads(lab("dvc status --json", tmp_path / "copy"))) == {"report"}
    lab("dvc repro", tmp_path / "copy")
    assert json.loads(lab("dvc status --json", tmp_path / "copy")) == {}
    assert "paper mine" in (tmp_path / "copy" / "build" / "report.html").read_text()
    lab(
        "gesturelab run model=paper dataset=folder dataset.sensor=wifi dataset.path=mine out=out",
        tmp_path / "copy" / "recordings",
    )
    direct = json.loads((tmp_path / "copy" / "recordings" / "out" / "metrics.json").read_text())
    assert round(direct["accuracy"], 4) == lab.accuracy("mine-paper")


@pytest.mark.slow
def test_an_edit_and_a_temporary_experiment(lab):
    (lab.root / "src" / "mylab.py").write_text(
        "def mean(x): return abs(x.values).mean(0).ravel()\n"
    )
    (lab.root / "conf" / "model").mkdir()
    (lab.root / "conf" / "model" / "mine.yaml").write_text(
        "name: mine\nfeatures: {_target_: mylab.mean}\n"
        "estimator: {_target_: sklearn.linear_model.RidgeClassifier}"
    )
    lab.configure({"sim_wifi": "wifi"}, {"experiments.models": ["mine"]})
    lab.repro()
    (lab.root / "src" / "mylab.py").write_text("def mean(x): return abs(x.values).std(0).ravel()\n")
    before = lab.accuracy("sim_wifi-mine")
    assert {"features@sim_wifi", "model@sim_wifi"} <= lab.repro()
    assert lab.accuracy("sim_wifi-mine") != before

    commit(lab.root)
    lab("dvc exp run -q --temp -S split.by=time")
    assert runs_in(lab.root)[0].data.params["split"] == "time"


@pytest.mark.slow
def test_real_wifi_captures_through_the_pipeline_and_a_sweep(lab, public):
    shutil.copytree(public("hn_gestures").root, lab.root / "data" / "hn_gestures")
    lab.configure({"hn_gestures": "wifi"}, {"split.by": "time", "wifi.subspace.n": 30})
    lab.repro()
    assert 0.5 < lab.accuracy("hn_gestures-paper") < 0.75
    lab("gesturelab run -m dataset=hn_gestures model=paper wifi.subspace.m=2,29")
    runs = [(run.data.params["wifi.subspace.m"], run.data.metrics) for run in runs_in(lab.root)]
    assert [(m, metrics["tested"]) for m, metrics in runs] == [("29", 288), ("2", 288), ("29", 288)]
    assert runs[0][1]["accuracy"] == runs[2][1]["accuracy"] != runs[1][1]["accuracy"]


def test_no_study_and_no_model_depends_on_the_reports_code():
    for pipeline in ("dvc.yaml", "results/dvc.yaml"):
        for name, stage in yaml.safe_load((REPOSITORY / pipeline).read_text())["stages"].items():
            if "foreach" in stage and name != "figure":
                deps = [Path(dep).name for dep in stage["do"]["deps"]]
                assert "model" in deps or "features" in deps or name == "recordings"
                assert not {"report", "gesturelab", "src"} & set(deps)


def test_the_model_needs_the_features_and_the_manuals_lines_read_them(project, cli):
    listed = {"experiments.datasets": {"sim_wifi": "wifi"}, "experiments.models": ["default"]}
    (project / "params.yaml").write_text(yaml.safe_dump(params(listed)))
    shutil.copy(REPOSITORY / "dvc.yaml", project)
    cli("stage", "recordings", "sim_wifi")
    assert "holds no features" in cli("stage", "model", "sim_wifi").err
    cli("stage", "features", "sim_wifi")

    manual = (REPOSITORY / "docs" / "workflow.md").read_text("utf-8")
    lines, names = re.search(r"own script.*?```python\n(.*?)```", manual, re.DOTALL)[1], {}
    exec(lines, names)
    assert len(names["scores"]) > 1 and names["scores"].mean() > 0.6


@pytest.mark.parametrize("key", ["model.features.weights={}", "model.files=[{}]"])
def test_a_file_that_a_step_reads_is_watched(key, project):
    (project / "w.npy").write_bytes(b"1")
    (project / "src").mkdir(exist_ok=True)
    (project / "src" / "weighing.py").write_text("def weighed(recording, weights=None): ...")
    own = "model.features={_target_:weighing.weighed}"
    recipe = gesturelab.read_experiment(own, key.format("w.npy")).recipe
    assert [file.resolve() for file in recipe.watched_files()] == [(project / "w.npy").resolve()]


def test_features_are_not_used_after_a_file_that_they_read_has_changed(project, cli):
    listed = {"experiments.datasets": {"sim_acoustic": "acoustic"}, "experiments.models": ["svm"]}
    noise, rng = project / "recordings" / "noise.wav", np.random.default_rng(0)
    noise.parent.mkdir(exist_ok=True)
    shutil.copy(REPOSITORY / "dvc.yaml", project)

    def digests_with_new_noise():
        soundfile.write(noise, rng.uniform(-1, 1, 48_000), 48_000)
        assert cli("stage", "recordings", "sim_acoustic").status == 0
        return (project / "build" / "recordings" / "sim_acoustic" / "digests.json").read_text()

    (project / "params.yaml").write_text(yaml.safe_dump(params(listed)))
    before = digests_with_new_noise()
    noisy = {"acoustic.noise.snr_db": 0, "acoustic.noise.file": "recordings/noise.wav"}
    (project / "params.yaml").write_text(yaml.safe_dump(params(listed | noisy)))
    assert cli("stage", "features", "sim_acoustic").status == 0
    assert digests_with_new_noise() != before
    assert "other data, settings or code" in cli("stage", "model", "sim_acoustic").err
