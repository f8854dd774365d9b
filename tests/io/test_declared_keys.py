"""`use_columns`, `coordinates` and `card`, wherever a recording comes in; and the guesses' ends."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from poses import hand

import gesturelab
from gesturelab import InputError

rng = np.random.default_rng(0)


def swipe(label, frames=24):
    way = np.linspace(0.3, 0.6, frames)
    path = (
        np.c_[way, np.full(frames, 0.6)] if label == "across" else np.c_[np.full(frames, 0.5), way]
    )
    return hand(path) + rng.normal(0, 0.001, (frames, 21, 3))


def as_row(joints):
    """An id, then y before x for each joint, then a number that is no joint."""
    return np.c_[np.full(len(joints), 7), joints[..., [1, 0, 2]].reshape(-1, 63), joints[:, 0, 0]]


def test_a_model_remembers_the_keys_for_files_arrays_and_pushes(project, cli):
    for label in ("across", "down"):
        Path("takes", label).mkdir(parents=True)
        for take in range(6):
            np.savetxt(f"takes/{label}/{take}.csv", as_row(swipe(label)), delimiter=",")
    keys = ["dataset.use_columns=1-63", "dataset.coordinates=[y,x,z]"]
    done = cli(
        "run", "dataset=folder", "dataset.sensor=skeleton", "dataset.path=takes", *keys, "out=o"
    )
    assert done.status == 0, done.err
    model, new = gesturelab.load("o/model"), swipe("down")
    np.savetxt("new.csv", as_row(new), delimiter=",")
    np.save("plain.npy", new)
    recording = gesturelab.read("plain.npy")
    for source in ("new.csv", as_row(new), recording, recording.values):
        assert model.predict(source).label == "down"
    spotter = gesturelab.Spotter(model)
    stream = np.r_[new[:1].repeat(30, 0), new, new[-1:].repeat(40, 0)]
    assert [event.label for row in as_row(stream) for event in spotter.push(row)] == ["down"]
    shown = cli("inspect", "new.csv", "--use-columns", "1-63", "--coordinates", "y,x,z", "--json")
    assert json.loads(shown.out)["shape"] == [24, 21, 3]


def test_columns_by_name_and_in_the_order_given(tmp_path):
    table = pd.DataFrame(rng.normal(size=(12, 4)), columns=["Up", "force", "Across", "Away"])
    table.assign(time=np.arange(12) / 50).to_csv(tmp_path / "a.csv", index=False)
    keys = {"joints": "points", "coordinates": ["x", "y", "z"]}
    found = gesturelab.read(tmp_path / "a.csv", use_columns=["across", "up", 3], **keys)
    assert_allclose(found.values[:, 0], table[["Across", "Up", "Away"]], atol=1e-5)
    assert found.rate == 50
    with pytest.raises(InputError, match="names 2-9, but it has the columns 0-4"):
        gesturelab.read(tmp_path / "a.csv", use_columns="2-9", **keys)


def test_only_columns_that_identify_a_take_cut_one(tmp_path):
    rows = [
        {"signer": person, "label": label, "take": 1, "rssi": -50 - i // 4, "noise_floor": i // 7}
        | {f"sc{n}": rng.uniform(9, 11) for n in range(30)}
        for person in ("ann", "bob")
        for label in ("push", "wave")
        for i in range(12)
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "all.csv", index=False)
    dataset = gesturelab.open_folder(tmp_path / "all.csv", "wifi", 100)
    assert [len(dataset.source(row).values) for row in dataset.rows] == [12] * 4
    assert "rssi" not in dataset.rows[0] and "rssi, noise_floor" in dataset.notes[0]


@pytest.mark.parametrize("has_header", [True, False])
def test_poses_of_one_hand_or_two_are_kept_and_stray_blank_lines_part_nothing(has_header, tmp_path):
    names = [f"h{side}_{axis}{i}" for side in (1, 2) for i in range(21) for axis in "xy"]
    lines = [",".join(["label", *names])] * has_header
    for number, joints in enumerate(swipe("across")[..., :2]):
        hands = [joints, joints + 0.2][: 1 + (number % 3 == 0)]
        lines.append(",".join([f"sign{number // 12}", *map(str, np.ravel(hands))]))
    lines[5:5], lines[9:9] = [""], [""]
    (tmp_path / "all.csv").write_text("\n".join(lines))
    assert len(gesturelab.open_folder(tmp_path / "all.csv", "skeleton").rows) == 24


def test_a_second_hand_that_comes_late_is_streamed(tmp_path):
    from gesturelab.sensors.skeleton.formats import readers

    names = [f"h{side}_{axis}{i}" for side in (1, 2) for i in range(21) for axis in "xy"]
    frames = swipe("across", 40)[..., :2]
    rows = [np.ravel([joints, joints + 0.2][: 1 + (i >= 30)]) for i, joints in enumerate(frames)]
    (tmp_path / "a.csv").write_text("\n".join(",".join(map(str, row)) for row in [names, *rows]))
    with (tmp_path / "a.csv").open("rb") as file:
        first, *later = readers.stream(file)
    assert_allclose(first.followed_by_all(later).values, gesturelab.read(tmp_path / "a.csv").values)


def test_frames_as_objects_with_their_times(tmp_path):
    joints = swipe("across")
    frames = [
        {"timestamp": 20 * i, "landmarks": [[dict(zip("xyz", p, strict=True)) for p in pose]]}
        for i, pose in enumerate(joints.tolist())
    ]
    frames[3]["landmarks"] = []
    (tmp_path / "a.json").write_text(json.dumps({"label": "across", "frames": frames}))
    found = gesturelab.read(tmp_path / "a.json")
    assert found.rate == 50 and found.skipped == {"untracked frames": 1}
    assert_allclose(found.values[5:], joints[5:] * [1, -1, 1], atol=1e-4)


def test_bvh_with_six_channels_on_every_joint(tmp_path):
    six = "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation"
    (tmp_path / "a.bvh").write_text(
        f"HIERARCHY\nROOT Hips\n{{\nOFFSET 0 0 0\n{six}\nJOINT Chest\n{{\nOFFSET 0 10 0\n{six}\n"
        "End Site\n{\nOFFSET 0 5 0\n}\n}\n}\nMOTION\nFrames: 2\nFrame Time: 0.04\n"
        "1 2 3 0 0 0 0 10 0 0 0 0\n1 2 3 90 0 0 0 12 0 0 0 0\n"
    )
    found = gesturelab.read(tmp_path / "a.bvh", up="y").values
    assert_allclose(found[:, 1:], [[[1, 12, 3], [1, 17, 3]], [[-11, 2, 3], [-16, 2, 3]]], atol=1e-5)


@pytest.mark.parametrize("axes", [None, ["subcarrier", "time"], ["time", "subcarrier"]])
def test_velocity_profiles_are_no_csi(axes, tmp_path):
    cells = rng.exponential(size=(22, 400)) ** 6
    np.savetxt(tmp_path / "a.csv", cells / cells.sum(axis=1, keepdims=True), delimiter=",")
    with pytest.raises(InputError, match="velocity profiles"):
        gesturelab.read(tmp_path / "a.csv", "wifi", 10, axes=axes)


def test_one_cause_is_printed_once(project, cli):
    for number in range(40):
        Path("takes", "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        np.save(f"takes/{'ab'[number % 2]}/{number}.npy", rng.normal(size=(20 + number, 11)))
    done = cli("run", "dataset=folder", "dataset.sensor=skeleton", "dataset.path=takes")
    assert done.status and done.err.count("its shape") == 1


def test_a_model_of_0_3_still_guesses_as_it_learnt(tmp_path):
    np.save(tmp_path / "a.npy", rng.normal(size=(20, 9)))
    with pytest.raises(InputError, match=r"dataset\.coordinates"):
        gesturelab.read(tmp_path / "a.npy", joints="points")
    assert gesturelab.read(tmp_path / "a.npy", joints="points", readers="0.3").values.shape[1] == 3


def test_reordered_columns_mean_the_same_in_files_arrays_and_frames(tmp_path):
    from gesturelab.core.description import UNDESCRIBED
    from gesturelab.data.sources import recording_of
    from gesturelab.sensors import get_sensor

    table = pd.DataFrame(rng.normal(size=(12, 3)), columns=["a", "b", "c"])
    table.to_csv(tmp_path / "a.csv", index=False)
    for columns, sources in (("1,0,2", [table.to_numpy()]), ("b,a,c", [table])):
        keys = UNDESCRIBED.updated(joints="points", coordinates="x,y,z", use_columns=columns)
        for source in (tmp_path / "a.csv", *sources):
            found = recording_of(get_sensor("skeleton"), source, keys).values[:, 0]
            assert_allclose(found, table[["b", "a", "c"]], atol=1e-5)


@pytest.mark.parametrize(
    ("take", "columns"), [("rep", {}), ("take_idx", {}), ("aufnahme", {"take": "aufnahme"})]
)
def test_any_name_for_the_take_beside_a_counter_of_rows(take, columns, tmp_path):
    rows = np.arange(48)
    described = {"label": np.where(rows < 24, "up", "down"), take: rows // 8 % 3, "sample": rows}
    table = pd.DataFrame(rng.normal(size=(48, 4)), columns=["x0", "y0", "x1", "y1"])
    table.assign(**described).to_csv(tmp_path / "all.csv", index=False)
    dataset = gesturelab.open_folder(
        tmp_path / "all.csv", "skeleton", columns=columns, joints="points"
    )
    assert len(dataset.rows) == 6


def test_a_narrow_table_holds_takes_unless_it_lists_files(tmp_path):
    rows = [f"{'ab'[i // 40]},{i // 10},{i}.5,1.e-3,3" for i in range(80)]
    (tmp_path / "all.csv").write_text("\n".join(["label,take,ax,ay,az", *rows]))
    assert len(gesturelab.open_folder(tmp_path / "all.csv", "channels").rows) == 8
    (tmp_path / "list.csv").write_text("clip,label,from,to\na.csv,up,1,2\nb.csv,down,3,4")
    with pytest.raises(InputError, match=r"dataset\.columns\.file"):
        gesturelab.open_folder(tmp_path / "list.csv", "channels")


def test_a_repeated_header_parts_no_takes(tmp_path):
    blocks = [["label,x0,y0,x1,y1", *[f"{label},1,{i},3,4" for i in range(9)]] for label in "abab"]
    (tmp_path / "all.csv").write_text("\n".join(line for block in blocks for line in block))
    assert len(gesturelab.open_folder(tmp_path / "all.csv", "skeleton", joints="points").rows) == 36


def test_two_hands_on_a_line_that_is_padded(tmp_path):
    hands = np.stack([swipe("across"), swipe("down") - [0.3, 0, 0]], axis=1)[..., :2]
    np.savetxt(tmp_path / "a.txt", np.r_[hands.ravel(), np.zeros(36 * 84)][None])
    assert gesturelab.read(tmp_path / "a.txt", joints="mediapipe_hand").values.shape == (60, 42, 3)


def test_named_landmarks_in_another_order(tmp_path):
    from gesturelab.sensors.skeleton.layouts import known_layout

    names, joints = known_layout("mediapipe_hand").names, swipe("across")
    frames = [
        [
            {"name": name, "x": x, "y": y, "z": z}
            for name, (x, y, z) in sorted(zip(names, pose, strict=True))
        ]
        for pose in joints.tolist()
    ]
    (tmp_path / "a.json").write_text(json.dumps({"fps": 60, "frames": frames}))
    found = gesturelab.read(tmp_path / "a.json")
    assert found.rate == 60
    assert_allclose(found.values, joints * [1, -1, 1], atol=1e-4)
