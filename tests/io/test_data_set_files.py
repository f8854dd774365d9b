"""Opening a data set: what is settled once, takes that are folders, and tables as bundles."""

import datetime
import json
import pickle
from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import recipe
from numpy.testing import assert_allclose
from poses import hand, holistic, pose
from scipy.io import savemat

import gesturelab
from gesturelab import InputError
from gesturelab.sensors import get_sensor

rng = np.random.default_rng(0)
OPEN = hand(np.array([[0.5, 0.6]]))[0]
FIST = OPEN.copy()
FIST[[7, 8, 11, 12, 15, 16, 19, 20]] = OPEN[[6, 5, 10, 9, 14, 13, 18, 17]] + [0, 0, 0.02]
NAMES = [f"{axis}{i}" for i in range(21) for axis in "xyz"]


def load(dataset, source):
    return get_sensor("skeleton").load(source, dataset.description)


def saved(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, values)
    return path


def folder_of(root, joints):
    for label, take in product("ab", range(6)):
        saved(root / "takes" / label / f"{take}.npy", joints)
    return root / "takes"


def test_one_odd_file_is_read_as_its_set_is(tmp_path):
    odd = pose("kinect_v2")
    odd[:, 12:20] = odd[:, :1] + rng.normal(0, 0.03, (1, 8, 3))  # the legs are behind a desk
    root = folder_of(tmp_path, 100 * pose("kinect_v2"))
    with pytest.raises(InputError, match="proportions"):
        gesturelab.read(saved(root / "a/0.npy", 100 * odd), "skeleton")
    dataset = gesturelab.open_folder(root, "skeleton")
    assert_allclose(load(dataset, root / "a/0.npy").values, odd, atol=1e-5)


def test_a_later_file_that_plainly_differs_is_not_read_as_the_set_is(tmp_path):
    dataset = gesturelab.open_folder(folder_of(tmp_path, pose("kinect_v2")), "skeleton")
    in_mm = load(dataset, saved(tmp_path / "mm.npy", 1000 * pose("kinect_v2")))
    assert_allclose(in_mm.values, pose("kinect_v2"), atol=1e-5)
    pixels = pose("openpose_body25") * [200, -200, 0] + [320, 240, 0.8]
    assert load(dataset, saved(tmp_path / "a.npy", pixels)).skeleton.name == "openpose_body25"
    with pytest.raises(InputError, match="proportions"):
        load(dataset, saved(tmp_path / "noise.npy", rng.uniform(0, 40, (30, 75))))


def test_a_sets_aspect_holds_until_the_bones_plainly_show_another(tmp_path):
    joints = hand(np.full((9, 2), 0.4))
    root = folder_of(tmp_path, joints / [4 / 3, 1, 4 / 3])
    dataset = gesturelab.open_folder(root, "skeleton")
    for file in (root / "a/0.npy", saved(tmp_path / "a.npy", joints / [9 / 16, 1, 9 / 16])):
        assert_allclose(load(dataset, file).values, joints * [1, -1, 1], atol=1e-5)


def test_takes_with_a_file_for_each_frame(cli, tmp_path):
    root = tmp_path / "MP_Data"
    for (label, raised), take in product({"high": 2.0, "low": 0.5}.items(), range(3)):
        for frame, joints in enumerate(holistic(11, raised + take / 10)):
            saved(root / label / str(take) / f"{frame}.npy", joints + rng.normal(0, 1e-3, (75, 3)))
    dataset = gesturelab.open_folder(root, "skeleton")
    assert dataset.rows[1] == {"file": "high/1", "label": "high", "take": "1"}
    assert_allclose(load(dataset, root / "low/0").values * [1, -1, 1], holistic(11, 0.5), atol=0.01)

    gesturelab.train(dataset, recipe("skeleton")).save(tmp_path / "model")
    lines = cli("predict", tmp_path / "model", root, root / "low/2").out.splitlines()
    assert [line.split("\t")[1] for line in lines] == ["high"] * 3 + ["low"] * 4
    assert gesturelab.load(tmp_path / "model").description.settled == dataset.description.settled

    found = json.loads(cli("inspect", root, "--json").out)
    assert (found["sensor"], found["labels"]) == ("skeleton", {"high": 3, "low": 3})
    assert json.loads(cli("inspect", root / "low/0", "--json").out)["shape"] == [11, 75, 3]
    assert "No labels were found" in cli("inspect", root / "low").out

    before = dataset.digest
    saved(root / "low/0/10.npy", holistic()[0])
    assert gesturelab.open_folder(root, "skeleton").digest != before


def poses_table(labels=("01", "NA")):
    values = np.stack([OPEN, FIST] * 6) + rng.normal(0, 0.002, (12, 21, 3))
    table = pd.DataFrame(values.reshape(12, -1), columns=NAMES)
    table.insert(0, "class", list(labels) * 6)
    return table, values


def test_a_table_of_poses_is_a_bundle_for_training_and_for_predict(cli, tmp_path):
    table, values = poses_table()
    table.assign(signer=[3] * 6 + [4] * 6).to_csv(tmp_path / "a.csv", sep=";", decimal=",")
    dataset = gesturelab.open_folder(tmp_path / "a.csv", "skeleton")
    assert [row["label"] + row["person"] for row in dataset.rows[5:7]] == ["NA3", "014"]
    view = load(dataset, dataset.source(dataset.rows[5]))
    assert_allclose(view.values[0], values[5] * [1, -1, 1], atol=1e-5)

    gesturelab.train(dataset, recipe("skeleton")).save(tmp_path / "model")
    poses_table()[0][NAMES].to_csv(tmp_path / "new.csv", index=False)
    lines = cli("predict", tmp_path / "model", tmp_path / "new.csv").out.splitlines()
    assert [line.split("\t")[1] for line in lines] == ["01", "NA"] * 6
    assert lines[3].startswith(f"{tmp_path / 'new.csv'}[3]")


@pytest.mark.parametrize("labels", [(0, 1), ("open", "fist")])
def test_a_table_of_poses_with_no_header(labels, tmp_path):
    poses_table(labels)[0].to_csv(tmp_path / "a.csv", header=False, index=False)
    for columns in ({}, {"label": 0}):
        dataset = gesturelab.open_folder(tmp_path / "a.csv", "skeleton", columns=columns)
        assert [row["label"] for row in dataset.rows] == list(map(str, labels)) * 6
        assert load(dataset, dataset.source(dataset.rows[0])).values.shape == (1, 21, 3)


TAKES = np.stack([hand(np.linspace([0.3, 0.6], [0.5, 0.2 * i], 10)) for i in range(4)])
LABELS = ["up", "down"] * 2
TABLES = {
    "numbered": pd.DataFrame(TAKES.reshape(4, -1)).assign(label=LABELS),
    "named": pd.DataFrame(
        TAKES.reshape(4, -1), columns=[f"frame{t}_{name}" for t in range(10) for name in NAMES]
    ).assign(label=LABELS),
    "frames and takes": pd.DataFrame(TAKES.reshape(40, -1), columns=NAMES).assign(
        label=np.repeat(LABELS, 10), video_id=np.repeat(range(4), 10)
    ),
    "frames that count anew": pd.DataFrame(TAKES.reshape(40, -1), columns=NAMES).assign(
        label=np.repeat(LABELS, 10), frame=np.tile(range(10), 4)
    ),
}


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
@pytest.mark.parametrize("form", TABLES)
def test_a_table_of_takes(form, name, tmp_path):
    table = TABLES[form].rename(columns=str)
    (table.to_csv if name == "a.csv" else table.to_parquet)(tmp_path / name, index=False)
    dataset = gesturelab.open_folder(tmp_path / name, "skeleton")
    assert [row["label"] for row in dataset.rows] == LABELS
    view = load(dataset, dataset.source(dataset.rows[2]))
    assert_allclose(view.values, TAKES[2] * [1, -1, 1], atol=1e-5)


def test_a_bundle_with_no_labels_cannot_train_but_can_be_inspected(cli, tmp_path):
    np.savez(file := tmp_path / "a.npz", X=TAKES)
    axes = ["recording", "time", "joint", "coordinate"]
    with pytest.raises(InputError, match="which variable holds the labels"):
        gesturelab.open_folder(file, "skeleton", axes=axes)
    out = cli("inspect", file, "--sensor", "skeleton", "--axes", ",".join(axes)).out
    assert "recordings: 4" in out


def test_merged_cells_and_clock_times_in_a_manifest(tmp_path):
    sheet = (workbook := openpyxl.Workbook()).active
    sheet.append(["file", "label", "person", "start", "end"])
    sheet.append(["a.dat", "push", "ann", "00:01.5", datetime.time(0, 1, 2, 250_000)])
    sheet.append([None, 2.0, None, "1:00:02,5", 3700])
    sheet.append(["b.dat", "push", None, 0, 1])
    for cells in ("A2:A3", "C2:C3"):
        sheet.merge_cells(cells)
    workbook.save(tmp_path / "manifest.xlsx")
    assert [list(row.values()) for row in gesturelab.open_folder(tmp_path, "wifi").rows] == [
        ["a.dat", "push", "ann", "1.5", "62.25"],
        ["a.dat", "2", "ann", "3602.5", "3700.0"],
        ["b.dat", "push", "", "0.0", "1.0"],
    ]


@pytest.mark.parametrize("header", ["", "thumb,index,middle,gap0", "acc_x,acc_y,gyro_x,gyro_y"])
def test_a_plain_table_is_wifi_only_if_something_says_so(header, tmp_path):
    values = rng.normal(0, 9, (50, 4))
    np.savetxt(file := tmp_path / "a.csv", values, delimiter=",", header=header, comments="")
    with pytest.raises(InputError, match="Name the sensor") as refusal:
        gesturelab.read(file)
    assert "decibel" not in str(refusal.value)
    np.savetxt(file, np.abs(values), delimiter=",", header="sc0,sc1,sc2,sc3", comments="")
    assert gesturelab.read(file).values.shape == (50, 4, 1, 1)


def test_amplitudes_and_phases_are_not_paired(tmp_path):
    amplitudes, phases = rng.uniform(5, 30, (99, 90)), rng.uniform(-np.pi, np.pi, (99, 90))
    np.savetxt(file := tmp_path / "a.csv", np.c_[np.arange(99) / 100, amplitudes, phases], "%.4f")
    with file.open("rb") as pipe:
        pieces = list(get_sensor("wifi").stream(pipe))
    for values in (gesturelab.read(file, "wifi").values, np.vstack([one.values for one in pieces])):
        assert_allclose(values.squeeze(), amplitudes, atol=1e-3)
    with pytest.raises(InputError, match="amplitudes and phases"):
        gesturelab.read(file, "wifi", axes=["time", "subcarrier", "complex"])


NOT_READ = {
    "a.pkl": (pickle.dumps([1.5], 0), "pickle"),
    "a.dat": (pickle.dumps(np.ones(3), 2), "pickle"),
    "a.npy": (pickle.dumps({"x": 1}, 3), "pickle"),
    "a.pcm": (bytes(range(256)), "raw PCM.*ffmpeg"),
    "a.txt": (b"# a set\n@problemName Waves\n@data\n1,2,3:a\n", r"\.ts set.*bundle"),
}


@pytest.mark.parametrize("name", NOT_READ)
@pytest.mark.parametrize("sensor", [None, "wifi", "skeleton", "acoustic"])
def test_a_kind_that_is_not_read_is_named(name, sensor, tmp_path):
    (tmp_path / name).write_bytes(NOT_READ[name][0])
    with pytest.raises(InputError, match=NOT_READ[name][1]):
        gesturelab.read(tmp_path / name, sensor)


@pytest.mark.parametrize("sensor", [None, "wifi"])
def test_widars_velocity_profiles_are_named(sensor, tmp_path):
    savemat(tmp_path / "a.mat", {"velocity_spectrum_ro": rng.random((20, 20, 3))})
    with pytest.raises(InputError, match=r"velocity profiles.*\.dat"):
        gesturelab.read(tmp_path / "a.mat", sensor)


def test_files_that_are_each_a_pose_need_their_pattern(tmp_path):
    root = folder_of(tmp_path, OPEN.ravel())
    with pytest.raises(InputError, match=r"\{label\}/\*\.npy"):
        gesturelab.open_folder(root, "skeleton")
    dataset = gesturelab.open_folder(root, "skeleton", pattern="{label}/*.npy")
    assert len(dataset.rows) == 12 and load(dataset, root / "a/0.npy").values.shape == (1, 21, 3)


def test_a_semicolon_in_the_first_label_does_not_cost_that_row(tmp_path):
    poses_table(("a;b", "c"))[0].to_csv(tmp_path / "a.csv", index=False)
    assert len(gesturelab.open_folder(tmp_path / "a.csv", "skeleton").rows) == 12
