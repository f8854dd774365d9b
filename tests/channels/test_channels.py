"""Any numbers over time, through every command."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import recipe, split
from numpy.testing import assert_allclose

import gesturelab
from gesturelab.sensors.channels import formats


def test_uneven_rows_are_put_on_a_grid_alike_in_a_file_and_a_stream(tmp_path):
    times = np.arange(300) / 50 + np.random.default_rng(0).uniform(0, 0.004, 300)
    table = pd.DataFrame({"ms": 1000 * times, "thumb": np.sin(times), "index": 2, "middle": times})
    table.drop(range(100, 150)).to_csv(tmp_path / "a.csv", index=False)
    whole = gesturelab.read(tmp_path / "a.csv", "channels", rate_hz=50)
    expected = np.sin(times[0] + np.arange(len(whole.values)) / 50)
    assert_allclose(whole.values[160:, 0], expected[160:], atol=1e-3)
    assert whole.values.shape[1] == 3 and np.isnan(whole.values[105:145]).all()
    with (tmp_path / "a.csv").open("rb") as file:
        first, *later = formats.stream(file, formats.UNDESCRIBED.updated(rate_hz=50))
    assert_allclose(first.followed_by_all(later).values, whole.values, atol=1e-4)
    assert gesturelab.read(tmp_path / "a.csv", "channels").rate == pytest.approx(50, rel=0.01)


def test_every_command(project, simulated, cli):
    dataset = simulated("channels")
    data = ["dataset=folder", "dataset.sensor=channels", f"dataset.path={dataset.root}"]
    assert cli("run", *data, "dataset.where.person=[1,2,3]", "out=o").status == 0
    assert json.loads(Path("o/metrics.json").read_text())["accuracy"] > 0.8
    new = dataset.root / "p4_punch_1.csv"
    assert cli("predict", "o", new).out.split()[1] == "punch"
    assert cli("inspect", new, "--sensor", "channels", "--plot", "a.png").status == 0
    assert cli("audit", dataset.root, "dataset.sensor=channels").status == 0
    assert cli("score", "o", dataset.root).status == 0
    assert cli("adapt", "o", dataset.root, "dataset.where.person=4", "--out", "own").status == 0
    assert cli("spot", "own", new).out.split()[2] == "punch"
    values = gesturelab.read(new, "channels").values
    assert gesturelab.load("o").predict(np.array(values)).label == "punch"


def test_simulated_streams_with_fidgeting(scratch):
    from helpers import settings

    from gesturelab.data.simulated import open_simulated

    model = recipe("channels")
    streams = settings("channels", {"simulator.streams": 2, "simulator.people": 3})
    dataset = open_simulated("streams", model.sensor, streams, 0, scratch)
    result = gesturelab.evaluate(dataset, model, split(max_folds=1), refit=False, spotting=True)
    assert result.metrics["event_f1"] > 0.7


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: [*lines, "Total,,1,2,3"],
        lambda lines: [*lines, "```"],
        lambda lines: [line.replace("-0.5", "(0.5)") for line in lines],
        lambda lines: [line.replace("-0.5", "0.5-") for line in lines],
        lambda lines: [lines[0], lines[1].upper(), *lines[2:]],
        lambda lines: [*lines[:5], lines[5].replace("-0.5", "N/A"), *lines[6:]],
    ],
)
def test_a_labelled_table_as_people_save_it(change, tmp_path):
    rows = [f"{'up' if i < 20 else 'down'},{i // 10},{i},-0.5,3" for i in range(40)]
    (tmp_path / "all.csv").write_text("\n".join(change(["label,take,ax,ay,az", *rows])))
    dataset = gesturelab.open_folder(tmp_path / "all.csv", "channels", 50)
    assert [row["label"] for row in dataset.rows] == ["up", "up", "down", "down"]
    first = dataset.source(dataset.rows[0]).values
    assert first.shape == (10, 3) and first[0].tolist() == [0, -0.5, 3]
