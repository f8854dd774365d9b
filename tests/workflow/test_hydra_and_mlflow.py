"""Hydra and MLflow, used as their own users know them."""

import hydra
import pytest
import yaml
from helpers import has_no_output, runs_in
from mlflow import MlflowClient

import gesturelab

PARAMS = """# @package _global_
model: {name: swept, method: paper}
hydra: {sweeper: {params: {wifi.subspace.m: "2,29"}}}
"""


def test_cfg_job_prints_the_model_and_runs_nothing(project, cli):
    printed = yaml.safe_load(
        cli("run", "--cfg", "job", "--resolve", "model=paper", "wifi.hampel.h=3").out
    )
    assert printed["model"]["features"]["hampel"] == {"h": 3, "n": 3} and not runs_in(project)
    assert "BasicSweeper" in cli("run", "--cfg", "hydra").out


def test_sweeper_params_make_a_sweep_under_one_parent(project, cli):
    (project / "conf" / "model").mkdir()
    (project / "conf" / "model" / "swept.yaml").write_text(PARAMS)
    assert "needs -m" in cli("run", "model=swept").err
    assert cli("run", "-m", "model=swept", "+hydra.sweeper.params.seed='0,1'").status == 0
    runs, (parent,) = runs_in(project), runs_in(project, parents=True)
    assert sorted(
        (run.data.params["wifi.subspace.m"], run.data.params["seed"]) for run in runs
    ) == [
        ("2", "0"),
        ("2", "1"),
        ("29", "0"),
        ("29", "1"),
    ]
    assert {run.data.tags["mlflow.parentRunId"] for run in runs} == {parent.info.run_id}


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
def test_an_optuna_search_seeks_accuracy_and_reports_its_winner(
    direction, project, cli, monkeypatch
):
    optuna = pytest.importorskip("optuna")
    studies, create = [], optuna.create_study
    monkeypatch.setattr(
        optuna, "create_study", lambda **keys: studies.append(create(**keys)) or studies[0]
    )
    search = ["hydra/sweeper=optuna", "hydra.sweeper.n_trials=3", "hydra.sweeper.sampler.seed=0"]
    search += [
        f"hydra.sweeper.direction={direction}",
        "wifi.interval.threshold=interval(0.05,0.95)",
    ]
    done = cli("run", "-m", "model=paper", "split=random", *search)
    scores = {
        float(run.data.params["wifi.interval.threshold"]): run.data.metrics["accuracy"]
        for run in runs_in(project)
    }
    assert len(scores) == 3 and len(set(scores.values())) > 1
    assert scores[studies[0].best_params["wifi.interval.threshold"]] == max(scores.values())
    assert f"at {max(scores.values()):.1%}. Chosen without the test fold" in done.out


def test_slurm_is_refused_without_a_tracking_server(project, cli):
    done = cli("run", "-m", "seed=0,1", "hydra/launcher=submitit_slurm")
    assert done.status == 1 and "MLFLOW_TRACKING_URI" in done.err and has_no_output(project)


def test_a_run_has_its_data_set_its_source_and_its_model(project, capsys):
    outcome = gesturelab.run("model=paper")
    client = MlflowClient(f"sqlite:///{project}/mlflow.db")
    run = client.get_run(outcome.run_id)
    assert [one.dataset.name for one in run.inputs.dataset_inputs] == ["sim_wifi"]
    assert run.data.tags["mlflow.source.name"] == "gesturelab"
    assert client.get_logged_model(run.outputs.model_outputs[0].model_id).status == "READY"
    assert "gestures (3): cross, slide, swing\n  people (2): 1, 2" in capsys.readouterr().out


def test_it_works_inside_another_hydra_application(project, tmp_path):
    (tmp_path / "theirs.yaml").write_text("answer: 42")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert gesturelab.read_experiment("seed=3").recipe.seed == 3
        assert hydra.compose("theirs").answer == 42
