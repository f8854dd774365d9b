"""Tables across rooms, days and people."""

import json
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from helpers import recipe, runs_in, split
from scipy.stats import binomtest

import gesturelab
from gesturelab.core.files import read_csv, write_csv
from gesturelab.evaluation.comparison import holm
from gesturelab.evaluation.metrics import interval
from gesturelab.evaluation.splits import make_folds

ROWS = [
    {"file": f"{room}{person}{label}{take}", "room": room, "person": person, "label": label}
    for room in ("lab", "hall", "office")
    for person in "abcd"
    for label in "xy"
    for take in range(4)
]


def sides(column, **keys):
    folds = make_folds(ROWS, split(**keys).resolved(ROWS), 0)
    return [[{ROWS[i][column] for i in part} for part in fold[1:3]] for fold in folds]


def test_named_values_train_and_test():
    assert sides("room", test="Office") == [[{"lab", "hall"}, {"office"}]]
    assert sides("room", by="room", train="lab") == [[{"lab"}, {"hall", "office"}]]
    assert sides("person", train=["a", "b"], test="d") == [[{"a", "b"}, {"d"}]]
    for keys in ({"test": "attic"}, {"train": "lab", "test": "lab"}):
        with pytest.raises(gesturelab.InputError, match=r"attic|both name"):
            sides("room", **keys)


def test_a_share_of_the_people_and_of_the_takes_trains():
    for fold in make_folds(ROWS, split(by="room", people=0.5, takes=0.25), 0):
        assert len({ROWS[i]["person"] for i in fold.train}) == 2
        assert (len(fold.train), len(fold.test)) == (2 * 2 * 2, 32)


def test_two_rooms_get_their_own_intervals_and_tests():
    rooms = np.repeat(["lab", "office"], 100)
    correct = np.r_[np.arange(100) < 90, np.arange(100) < 50]
    lab, office = (binomtest(hits, 100).proportion_ci(method="wilson") for hits in (90, 50))
    assert interval(correct, rooms) == pytest.approx((office.low, lab.high))

    def run(hits):
        pairs = enumerate(zip(hits, rooms, strict=True))
        return [
            {"content": i, "label": True, "predicted": hit, "group": room}
            for i, (hit, room) in pairs
        ]

    both = gesturelab.compare(run(correct), run(correct & (np.arange(200) % 100 >= 40)))
    assert both.more_than_noise and 0 < both.low < 0.4 < both.high < 1
    one = gesturelab.compare(run(correct), run(correct & (rooms == "office")))
    assert not one.more_than_noise and one.directions["lab"].difference == 0.9 and one.high <= 1


def test_holms_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_the_matrix_equals_single_runs_and_is_reported_and_exported(project, simulated, cli):
    shutil.copytree(simulated("wifi").root, "takes")
    rows = read_csv(manifest := Path("takes/manifest.csv"))
    rooms = {"1": "lab", "2": "lab", "3": "a&b", "4": "a&b", "5": "office"}
    write_csv(manifest, [row | {"room": rooms[row["take"]]} for row in rows])
    data = ["dataset=folder", "dataset.sensor=wifi", "dataset.path=takes", "model=paper"]
    done = cli("run", *data, "split.by=room", "split.pairs=true", "out=rooms")
    metrics = json.loads(Path("rooms/metrics.json").read_text())
    assert metrics["pairs"]["values"] == list(metrics["directions"]) == ["a&b", "lab", "office"]
    single = gesturelab.run(*data, "split.by=[room,person]", "dataset.where.room=[lab,office]")
    in_office = single.metrics["held_out"]["room"]["office"]
    assert metrics["pairs"]["cells"][1][2]["accuracy"] == in_office
    within = gesturelab.run(*data, "dataset.where.room=lab").metrics
    assert metrics["pairs"]["cells"][1][1]["accuracy"] == within["accuracy"]
    assert "tested on office" in done.out and "not another person, room or day" in " ".join(
        done.out.split()
    )

    assert cli("export", "rooms", "--out", "paper").status == cli("report").status == 0
    assert r"a\&b" in Path("paper/runs-pairs.tex").read_text()
    page = Path("build/report.html").read_text()
    assert 'class="pairs"' in page and all(
        run.info.run_name.split()[0] in page for run in runs_in(project)
    )


def test_an_export_tells_folders_of_one_name_apart_and_says_what_trained(project, simulated, cli):
    for site in ("north", "south"):
        shutil.copytree(simulated("wifi").root, f"{site}/takes")
        data = ["dataset=folder", "dataset.sensor=wifi", f"dataset.path={site}/takes"]
        gesturelab.run(*data, "split.test=2", "split.takes=0.5", f"out=runs/{site}")
    assert cli("export", "runs", "--out", "paper").err == ""
    assert [row["data"] for row in read_csv(Path("paper/runs-models.csv"))] == [
        "north/takes",
        "south/takes",
    ]
    methods = " ".join(Path("paper/runs-methods.tex").read_text().split())
    assert "every other person for training and the person 2 for testing" in methods
    assert "a share of 0.5 of its takes" in methods


def test_a_held_out_capture_does_not_take_an_antenna_from_the_training_set(tmp_path):
    rng = np.random.default_rng(0)

    def save(person, label, number, antennas):
        values = rng.normal(10, 0.3, (150, 30, 3, 2))
        values[..., 1] += np.sin(np.arange(150) * (0.1 + 0.3 * label))[:, None, None]
        (tmp_path / person / f"g{label}").mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / person / f"g{label}" / f"{number}.npy", values[..., :antennas])

    for take in product("abc", range(3), range(4)):
        save(*take, antennas=2)
    save("c", 0, 9, antennas=1)
    dataset = gesturelab.open_folder(tmp_path, "wifi", 100)
    result = gesturelab.evaluate(dataset, recipe("wifi"), split(by="person", test="c"))
    assert result.metrics["accuracy"] == pytest.approx(12 / 13)
