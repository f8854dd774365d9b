import sqlite3
from contextlib import closing

import pytest
from helpers import runs_in

import gesturelab
from gesturelab.tracking.published import load_published
from gesturelab.tracking.store import project_store

TABLE = "name,metrics.accuracy,params.seed,tags.simulated\na,0.5,0,true\nb,0.7,1,true\n"


@pytest.fixture
def client(project):
    """Of a store that has loaded one published study."""
    (project / "results").mkdir()
    (project / "results" / "s.csv").write_text(TABLE)
    assert list(load_published(project)) == ["s"]
    return project_store(project).client


def test_published_rows_follow_their_table(project, client):
    for text, loaded in ((TABLE, []), (TABLE.replace("0.7", "0.8"), ["s"]), (TABLE, ["s"])):
        (project / "results" / "s.csv").write_text(text)
        assert list(load_published(project)) == loaded
    runs = runs_in(project, "s")
    assert sorted(run.data.metrics["accuracy"] for run in runs) == [0.5, 0.7]
    assert {run.data.tags["origin"] for run in runs} == {"published"}


@pytest.mark.parametrize(
    "change",
    [
        lambda client, run: client.update_run(run.run_id, name="my favourite"),
        lambda client, run: client.delete_run(run.run_id),
        lambda client, run: client.delete_experiment(run.experiment_id),
        lambda client, run: client.rename_experiment(run.experiment_id, "theirs"),
    ],
)
def test_what_the_user_changed_in_the_ui_is_not_loaded_again(change, project, client):
    change(client, runs_in(project, "s")[0].info)
    assert list(load_published(project)) == []


def test_our_runs_are_found_among_over_a_thousand_experiments(project):
    run_id = gesturelab.run("model=paper").run_id
    with closing(sqlite3.connect(project / "mlflow.db")) as database, database:
        database.executemany(
            "INSERT INTO experiments (name, lifecycle_stage, creation_time, artifact_location) "
            "VALUES (?, 'active', 9999999999999, 's3://theirs')",
            [(f"theirs {number}",) for number in range(1100)],
        )
    assert gesturelab.tracked_runs()["run_id"].tolist() == [run_id]
    assert [run.info.run_id for run in project_store(project).runs(None, "")] == [run_id]
