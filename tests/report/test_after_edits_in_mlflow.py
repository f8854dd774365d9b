"""The report after the user has renamed and deleted things in MLflow, and what it leads with."""

import re
import shutil
from pathlib import Path

import pytest
from helpers import commit, runs_in, shell

from gesturelab.tracking.store import project_store

STUDY = """title: Windows
grids: ["dataset=sim_wifi model=paper wifi.hampel.h=2,4,8"]
x: [wifi.hampel.h]
claims: [{says: Wider is better, better: wifi.hampel.h=8, worse: wifi.hampel.h=2}]
"""


@pytest.fixture
def report(cli):
    def text():
        assert cli("report").status == 0
        return re.sub(r"<[^>]*>", "", Path("build/report.html").read_text())

    return text


def test_renamed_runs_and_experiments_stay_what_they_are(project, cli, report):
    assert cli("run", "model=paper").status == 0
    client, (run,) = project_store(project).client, runs_in(project)
    client.update_run(run.info.run_id, name="best so far")
    client.rename_experiment(run.info.experiment_id, "thesis")
    client.delete_tag(run.info.run_id, "origin")
    assert "Your last run (best so far, on sim_wifi (simulated);" in report()
    assert cli("run", "model=paper", "seed=1").status == 0
    assert len(runs_in(project, "thesis")) == 2 and not client.get_experiment_by_name("gesturelab")

    client.create_experiment("gesturelab")
    assert "best so far" in report()

    client.delete_experiment(run.info.experiment_id)
    command = re.search("`(.*)`", cli("run", "model=paper").err)[1]
    shell(command, cwd=project / "conf")
    assert client.get_experiment(run.info.experiment_id).lifecycle_stage == "active"


def test_a_damaged_run_is_named_and_a_later_study_leads(project, cli, report):
    (project / "conf/study").mkdir(parents=True, exist_ok=True)
    (project / "conf/study/windows.yaml").write_text(STUDY)
    assert cli("run", "-m", "model=paper", "wifi.subspace.n=5", "wifi.hampel.h=2,3,4").status == 0
    assert cli("run", "-m", "study=windows").status == 0
    client, runs = project_store(project).client, runs_in(project)
    assert {run.info.run_name.partition(" paper")[0] for run in runs} == {
        f"h={h} n=5" for h in (2, 3, 4)
    }
    middle = next(run for run in runs_in(project, "windows") if "h=4" in run.info.run_name)
    client.delete_tag(runs[0].info.run_id, "simulated")
    for run in (runs[1], middle):
        shutil.rmtree(next(project.glob(f"mlruns/*/{run.info.run_id}")))

    text = report()
    assert f"{runs[0].info.run_id}) is left out: its tag simulated is gone" in text
    for run in (runs[1], middle):
        assert f"{run.info.run_id}) is left out: its file metrics.json is gone" in text
    assert runs[2].info.run_name in text and "Your last run" not in text
    assert re.search(
        r"Your last study: Windows\. “Wider is better”, with paper: not tested on real "
        r"recordings; \w+ in 1 of 1 simulated test\.",
        text,
    )


@pytest.mark.parametrize("name", ["metrics.json", "predictions.csv"])
def test_an_unreadable_file_does_not_stop_the_report(name, project, cli, report):
    assert cli("run", "model=paper").status == 0
    (run,) = runs_in(project)
    next(project.glob(f"mlruns/*/{run.info.run_id}/artifacts/{name}")).write_text("")
    assert f"is left out: its file {name} is damaged" in report()


def test_a_study_runs_a_damaged_point_again(project, cli):
    (project / "conf/study").mkdir(parents=True, exist_ok=True)
    (project / "conf/study/windows.yaml").write_text(STUDY)
    command = ("run", "-m", "study=windows", "wifi.hampel.h=2")
    assert cli(*command).status == 0
    (run,) = runs_in(project, "windows")
    shutil.rmtree(next(project.glob(f"mlruns/*/{run.info.run_id}")))
    assert cli(*command).status == 0 and len(runs_in(project, "windows")) == 2


def test_a_simulated_run_without_its_tag_is_not_exported_as_real(project, cli):
    assert cli("run", "model=paper", "out=o").status == 0
    (run,) = runs_in(project)
    project_store(project).client.delete_tag(run.info.run_id, "simulated")
    assert "its tag simulated is gone" in cli("export", "o", "--out", "paper").err


def test_a_deleted_runs_folder_does_not_stand_for_an_older_run(project, cli):
    for seed in (0, 1):
        assert cli("run", "model=paper", f"seed={seed}", "out=o").status == 0
    (last,) = (run for run in runs_in(project) if run.data.params["seed"] == "1")
    project_store(project).client.delete_run(last.info.run_id)
    assert "no finished run is tracked there" in cli("export", "o", "--out", "paper").err


def test_a_run_without_its_origin_is_still_found_by_its_folder_and_its_sweep(project, cli):
    from gesturelab.tracking.lookup import runs_at

    assert cli("run", "model=paper", "seed=0", "out=o/seed=1").status == 0
    assert cli("run", "-m", "model=paper", "seed=1,2", "out=o").status == 0
    store = project_store(project)
    (run,) = (run for run in runs_in(project) if run.data.params.get("seed") == "1")
    sweep = run.data.tags["mlflow.parentRunId"]
    store.client.delete_tag(run.info.run_id, "origin")
    store.client.delete_tag(sweep, "origin")

    def seeds(source):
        return [run.data.params["seed"] for run in runs_at(source, project, store)]

    assert seeds("o/seed=1") == ["1"]
    assert seeds(f"runs:/{sweep}") == ["1", "2"]


def test_a_run_without_its_origin_still_keeps_an_export_out_of_its_data(project):
    from gesturelab.core.errors import InputError
    from gesturelab.report.export import check_outside_data

    (project / "takes").mkdir()
    store = project_store(project)
    store.start("gesturelab", "a run", {"dataset.path": "takes"}, {"key": "abc"})
    check_outside_data(project / "paper", project, store)
    with pytest.raises(InputError):
        check_outside_data(project / "takes" / "paper", project, store)


def test_the_report_stage_logs_a_damaged_run_again(project, cli, report):
    assert cli("init", ".").status == 0
    params = project / "params.yaml"
    rest = params.read_text().partition("\nseed:")[2]
    params.write_text("experiments: {models: [paper], datasets: {sim_wifi: wifi}}\nseed:" + rest)
    for stage in ("recordings", "features", "model"):
        assert cli("stage", stage, "sim_wifi").status == 0
    shutil.rmtree(project / "mlruns")
    assert cli("stage", "report").status == 0
    assert "Your last run" in report()


def test_changed_outputs_are_no_uncommitted_changes(project):
    from gesturelab.tracking.source import source_tags

    Path("metrics").mkdir(exist_ok=True)
    for text in ("{}", "{ }"):
        for name in ("dvc.lock", "metrics/a.json"):
            Path(name).write_text(text)
        if text == "{}":
            shell("git init -q .")
            commit(project)
    assert source_tags(project)["uncommitted_changes"] == "false"
    Path("params.yaml").write_text("seed: 1")
    assert source_tags(project)["uncommitted_changes"] == "true"


def test_a_public_sets_classes_have_names(public):
    from helpers import recipe, split

    import gesturelab
    from gesturelab.report.outputs import details

    dataset = public("utd_mhad").where({"label": [1, 5], "person": [1, 2]})
    metrics = gesturelab.evaluate(dataset, recipe("skeleton"), split(), refit=False).metrics
    assert "1 swipe left, 5 throw" in dataset.summary() and "5 throw: " in details(metrics)
    assert metrics["confusion"]["labels"] == ["1", "5"]
