import json
import re
import shutil
from pathlib import Path

import mlflow
import numpy as np
import pytest
import yaml
from helpers import has_no_output, params, runs_in, shell

import gesturelab

STUDY = """
title: Subspaces
grids: ["dataset=sim_wifi split=random model=paper wifi.subspace.m=1,29 wifi.subcarrier.rank=1,99"]
plot: curve
x: [wifi.subspace.m]
winner: true
claims: [{says: More columns help, better: wifi.subspace.m=29, worse: wifi.subspace.m=1}]
"""


def test_a_run_is_tracked_whole_and_its_model_loads_every_way(project, cli, simulated, monkeypatch):
    shell(
        "git init -q && git -c user.name=t -c user.email=t@example.org commit -qm t --allow-empty"
    )
    (project / "sub").mkdir()
    monkeypatch.chdir(project / "sub")
    done = cli("run", "model=paper", "wifi.hampel.h=3", "out=é, [a] ${b}")
    assert done.status == 0 and "sim_wifi (simulated)" in done.out
    metrics = json.loads((project / "sub" / "é, [a] ${b}" / "metrics.json").read_text())
    (run,) = runs_in(project)
    assert (run.info.status, run.data.metrics["accuracy"]) == ("FINISHED", metrics["accuracy"])
    assert {
        "wifi.hampel.h": "3",
        "seed": "0",
        "split.by": "person",
    }.items() <= run.data.params.items()
    assert run.data.tags["mlflow.source.git.commit"] == shell("git rev-parse HEAD").stdout.strip()
    assert (run.data.tags["data_digest"], run.data.tags["simulated"]) == (
        metrics["data_digest"],
        "true",
    )

    file, uri = str(simulated("wifi").root / "p1_swing_1.dat"), f"runs:/{run.info.run_id}/model"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project}/mlflow.db")
    assert len(mlflow.MlflowClient().get_metric_history(run.info.run_id, "fold_accuracy")) == 2
    assert mlflow.pyfunc.load_model(uri).predict([{"recording": Path(file).read_bytes()}])[
        "label"
    ].tolist() == ["swing"]
    mlflow.register_model(uri, "waves")
    for model in ("é, [a] ${b}/model", uri, "models:/waves/1"):
        answer = json.loads(cli("predict", model, file, "--json").out)
        assert answer == {"file": file, "label": "swing", "confidence": 1.0, "unknown": False}
    worse = gesturelab.run("model=paper", "wifi.subspace.m=1", "wifi.subspace.n=1", "out=worse")
    gain = 100 * (metrics["accuracy"] - worse.metrics["accuracy"])
    assert gain > 0
    assert f"{gain:+.1f} points" in cli("compare", f"runs:/{run.info.run_id}", "worse").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("wifi.hampl.h=3", "wifi.hampl.h: no such key; did you mean wifi.hampel.h?"),
        ("+wifi.hampel.x=3", "wifi.hampel.x: no such key"),
        ("-m wifi.hampel.h=3,-1", "wifi.hampel.h=-1"),
        ("wifi.interval.method=mid", "wifi.interval.method=mid"),
        ("skeleton.dtw.alpha=0.5", "changes nothing for a data set of wifi"),
        ("model=raw_cnn", "wifi has no method 'raw_cnn'"),
        ("dataset=nowhere", "dataset=nowhere: there are only"),
        ("dataset=folder dataset.path=x", "dataset.sensor must be one of"),
        ("seed=1,2", "need -m"),
        ("-m study=none", "study=none: there are only"),
        ("-m seed=range(100000)", "from 1 to 10,000 points"),
        ("model.augment=[jitter]", "as in [{_target_: gesturelab.jitter}]"),
        ("model.augment=[{_target_:gesturelab.slow_down,factor:fast}]", "factor=fast"),
        ("model.augment=[{_target_:gesturelab.jitter,seed:-1}]", "seed=-1"),
    ],
)
def test_a_bad_setting_fails_by_name_before_any_work(arguments, message, project, cli):
    done = cli("run", *arguments.split())
    assert done.status == 1 and message in done.err and done.err.count("\n") == 1
    assert has_no_output(project) and not runs_in(project)


def test_a_sweep_over_a_column_of_the_index(project, cli):
    assert cli("run", "-m", "model=paper", "dataset.where.person=1,2").status == 0
    assert [run.data.metrics["tested"] for run in runs_in(project)] == [15, 15]


@pytest.mark.slow
def test_a_moved_project_keeps_its_runs(project, simulated):
    run_id = gesturelab.run("model=paper").run_id
    client = mlflow.MlflowClient(f"sqlite:///{project}/mlflow.db")
    client.create_registered_model("waves")
    client.create_model_version("waves", f"{client.get_run(run_id).info.artifact_uri}/model")
    moved, file = project.rename(project.with_name("é")), simulated("wifi").root / "p1_swing_1.dat"
    predict = f"gesturelab predict models:/waves/1 {file}"
    done = shell(f"gesturelab run model=paper seed=1 && gesturelab report && {predict}", moved)
    assert "\tswing" in done.stdout and not project.exists()
    assert len(list(moved.glob("mlruns/gesturelab/*/artifacts/model"))) == 2


def test_a_failed_run_is_logged_as_failed(project, cli):
    assert "gesturelab fetch hn_gestures" in cli("run", "dataset=hn_gestures").err
    assert [run.info.status for run in runs_in(project)] == ["FAILED"]
    cli("report")
    assert "gesturelab fetch hn_gestures" in (project / "build" / "report.html").read_text()


def test_the_report_names_a_sweeps_failure_even_if_a_later_point_finished(project, cli):
    cli("run", "-m", "model=paper", "wifi.subcarrier.rank=99,1")
    cli("report")
    assert "A run failed, “rank=99 paper" in (project / "build" / "report.html").read_text()


def test_a_cnns_curves_are_logged(project):
    gesturelab.run("dataset=sim_acoustic", "model=paper")
    assert {"fold_2/validation_loss", "final/train_accuracy"} <= set(
        runs_in(project)[0].data.metrics
    )


def test_a_study_survives_a_failing_point_resumes_and_is_reported(project, cli):
    (project / "conf" / "study").mkdir()
    (project / "conf" / "study" / "mine.yaml").write_text(STUDY)
    assert (
        cli("run", "-m", "study=mine", "wifi.subspace.m=1,29", "wifi.subcarrier.rank=1,99").status
        == 1
    )
    again = cli("run", "-m", "study=mine")
    finished = [
        run.info.run_name for run in runs_in(project, "mine") if run.info.status == "FINISHED"
    ]
    assert sorted(finished) == [f"m={m} rank=1 paper random sim_wifi (simulated)" for m in (1, 29)]
    assert (
        "rank=99: the captures have 30" in again.err and len(gesturelab.tracked_runs("mine")) == 2
    )
    assert cli("report").status == 0
    page = (project / "build" / "report.html").read_text()
    assert "More columns help" in page and "Chosen without the test fold" in page
    assert "<th>Claim</th>" in page and "Claim of" not in page


@pytest.mark.slow
def test_a_widened_study_resumes_and_the_report_never_pools_two_sweeps(project, cli):
    study = ["run", "-m", "study=mad_vs_mmad", "dataset=sim_wifi", "model=paper"]
    for more in ("split=random seed=0", "split=person seed=0", "split=random seed=0,1"):
        assert cli(*study, *more.split()).status == 0
    assert len(runs_in(project, "mad_vs_mmad")) == 6
    cli("report")
    assert "4 runs. Split: random." in (project / "build/report.html").read_text()


def test_the_report_tells_runs_apart_by_their_settings(project, cli):
    for m in (29, 2, 29):
        assert cli("run", "model=paper", f"wifi.subspace.m={m}").err == ""
    cli("report")
    page = (project / "build" / "report.html").read_text()
    names = [run.info.run_name for run in runs_in(project)[:2]]
    assert names == [f"m={m} paper sim_wifi (simulated)" for m in (29, 2)]
    assert re.findall('"Run">(.*?)</td>', page) == names


def test_a_setting_that_the_model_ignores_is_named(project, cli):
    assert "wifi.hampel.h changes nothing for model=default" in cli("run", "wifi.hampel.h=3").err


def test_unknown_gestures_count_in_no_comparison_or_control(project, cli):
    metrics = gesturelab.run("model=paper", "split.unknown=0.33", "out=out").metrics
    assert metrics["tested"] == 20 and "over 20 recordings" in cli("compare", "out", "out").out
    assert all(round(20 * metrics[f"control_{c}"], 6).is_integer() for c in ("onset", "length"))


def test_init_keeps_a_gitignore_and_still_ignores_data(project, cli):
    (project / ".gitignore").write_text("mine")
    assert cli("init", ".").status == 0 and (project / ".gitignore").read_text() == "mine"
    assert shell("git check-ignore data mlflow.db").stdout.split() == ["data", "mlflow.db"]


def test_the_pipeline_refuses_recordings_that_dvc_cannot_see(project, cli, simulated):
    (project / "params.yaml").write_text(
        yaml.safe_dump(params({"experiments.datasets": {"mine": "wifi"}}))
    )
    (project / "recordings").mkdir()
    (project / "recordings" / "mine").symlink_to(simulated("wifi").root)
    assert "move it into recordings/" in cli("stage", "recordings", "mine").err


def test_labels_stay_text_in_the_report_and_the_csv(project, cli, simulated):
    for row in simulated("wifi").rows:
        label = {"cross": "<script>alert(1)", "slide": "=1+1", "swing": "挥手"}[row["label"]]
        (folder := project / "own, (1)" / row["person"] / label).mkdir(parents=True, exist_ok=True)
        shutil.copy(simulated("wifi").root / row["file"], folder)
    done = cli("run", "dataset=folder", "dataset.sensor=wifi", "dataset.path=own, (1)", "out=out")
    assert done.status == cli("report").status == 0
    page = (project / "build" / "report.html").read_text()
    assert "&lt;script&gt;" in page and "<script" not in page and "挥手" in page
    assert ",=1+1" not in (project / "out" / "predictions.csv").read_text()


@pytest.mark.parametrize("sensor", ["wifi", "acoustic", "skeleton"])
def test_inspect(sensor, simulated, project, cli):
    dataset = simulated(sensor)
    found = json.loads(
        cli("inspect", dataset.root / dataset.rows[0]["file"], "--json", "--plot", "a.png").out
    )
    assert found["sensor"] == sensor and (project / "a.png").read_bytes()[:4] == b"\x89PNG"
    assert found["shape"][0] / found["rate_hz"] == pytest.approx(found["seconds"], rel=0.05)


def test_predict_goes_on_past_a_bad_file_and_marks_an_unknown_gesture(
    trained, simulated, project, cli
):
    trained("skeleton").recognizer.save("model")
    np.save(
        "falls.npy", np.load(simulated("skeleton").root / "p1_reload_1_v1.npy")[..., [1, 0, 2, 3]]
    )
    done = cli("predict", "model", "missing.npy", "falls.npy", "--json")
    assert (done.status, done.err) == (1, "gesturelab: missing.npy: no such file\n")
    assert json.loads(done.out)["unknown"] is True


def test_a_wifi_run_never_imports_torch(project):
    shell(
        "python -c \"import sys, gesturelab; gesturelab.run('model=paper'); "
        "assert 'torch' not in sys.modules\""
    )
    assert runs_in(project)[0].info.status == "FINISHED"
