import sqlite3
from contextlib import closing

import pytest
from helpers import runs_in

import gesturelab
from gesturelab.tracking.published import load_published
from gesturelab.tracking.store import project_store

TABLE = """name,metrics.accuracy,params.seed,tags.simulated,measured
a,0.5,0,true,2020-01-02
b,0.7,1,true,2020-01-02
"""


@pytest.fixture
def client(project):
    """Of a store that has loaded one published study."""
    (project / "conf" / "study").mkdir()
    (project / "conf" / "study" / "s.yaml").write_text("{title: A <b>, grids: [seed=0], x: [seed]}")
    (project / "results").mkdir()
    (project / "results" / "exported.csv").write_text("no,study\n1,2\n")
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


def test_a_published_run_has_the_day_of_its_measurement_and_no_host(project, client):
    run = runs_in(project, "s")[0]
    assert run.info.start_time == run.info.end_time == 1_577_923_200_000
    assert not {"host", "process"} & set(run.data.tags)
    assert client.get_experiment_by_name("s").tags["mlflow.note.content"] == r"A \<b\>"


def test_a_runs_name_starts_with_what_differs(project):
    gesturelab.run(
        "model=paper", "split=auto", "out=a", "wifi.interval.method=mad", "wifi.hampel.h=3"
    )
    assert runs_in(project)[0].info.run_name == "mad h=3 paper person sim_wifi (simulated)"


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
