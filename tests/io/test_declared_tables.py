"""The files of inputs/tables: each is right or refused without keys, and right with them."""

import json

import numpy as np
import pytest
from helpers import MIRROR

import gesturelab
from gesturelab import InputError
from gesturelab.io.video import frames_in

TABLES = MIRROR / "inputs" / "tables"
pytestmark = pytest.mark.skipif(not TABLES.is_dir(), reason="needs GESTURELAB_MIRROR")
EXPECTED = json.loads((TABLES / "expected.json").read_text()) if TABLES.is_dir() else {}
# What the refusal must name, and the keys that then read the file.
DECLARED = {
    "nexmon_complex_table.csv": ("dataset.card", {"card": "nexmon"}),
    "nexmon_amplitudes_unshifted.csv": ("dataset.card", {"card": "nexmon"}),
    "esp32_pairs_in_columns.csv": ("dataset.card", {"card": "esp32"}),
    "esp32_columns_two_bad_rows.csv": ("dataset.card", {"card": "esp32"}),
    "fingertip_time_last.txt": ("time_column=3", {"time_column": 3, "coordinates": "x,y,z"}),
    "hand_angles_label.npy": ("use_columns", {"use_columns": "0-83"}),
    "hand_all_x_then_y_then_z.csv": (
        r"axes=\[time,coordinate,joint\]",
        {"axes": ["time", "coordinate", "joint"]},
    ),
    "frame_id_then_yx.csv": (
        "coordinates.*use_columns",
        {"use_columns": "2-52", "coordinates": ["y", "x", "score"]},
    ),
    "movenet_yx.npy": ("the trunk points along x", {"coordinates": ["y", "x", "score"]}),
}
PLAIN = [
    "two_hands_one_line.txt",
    "one_hand_of_two_one_line.txt",
    "second_hand_comes_and_goes.csv",
    "landmarks_as_objects.json",
    "holistic_543_by_4.npz",
    "webxr_hand.csv",
]


def assert_right(found, right):
    values, sizes = found.values, np.abs(found.values[0]).ravel()
    seen = np.isfinite(values[..., 0])
    observed = {
        "shape": lambda: list(values.shape),
        "rate_hz": lambda: found.rate_hz,
        "frames": lambda: len(values),
        "packets_kept": lambda: len(values),
        "subcarriers": lambda: values.shape[1],
        "joints": lambda: values.shape[1],
        "joints_in_file": lambda: values.shape[1],
        "skipped": lambda: sum(found.skipped.values()),
        "untracked_frames": lambda: found.skipped.get("untracked frames", 0),
        "amplitude_0_10": lambda: sizes[10],
        "measured_subcarriers": lambda: np.count_nonzero(sizes),
        "mean_of_measured_amplitudes_in_packet_0": lambda: sizes[sizes > 0].mean(),
        "value_0_10": lambda: [values[0, 10].item().real, values[0, 10].item().imag],
        "value_0_0": lambda: values[0, 0].tolist(),
        "wrist_in_frame_0": lambda: values[0, 0].tolist(),
        "value_0_8": lambda: values[0, 8].tolist(),
        "wrist_x_in_frame_0": lambda: np.nanmax(values[0, ::21, 0]),  # hands go from left to right
        "nose_xy_in_frame_0": lambda: values[0, 0, :2].tolist(),
        "nose_above_ankles": lambda: bool(values[0, 0, 1] > values[0, 16, 1]),
        "frames_with_two_hands": lambda: np.sum(seen[:, 0] & seen[:, 21]),
        "layout": lambda: found.skeleton.name,
        "kind": lambda: found.skeleton.kind,
        "hands": lambda: found.hands,
        "dimensions": lambda: found.dimensions,
    }
    for key, value in right.items():
        if key == "zero_subcarriers":
            assert not sizes[value].any()
        elif key == "largest_amplitude_at_most":
            assert np.abs(values).max() <= value
        elif isinstance(value, str):
            assert observed[key]() == value
        elif key != "or_message_names":
            assert observed[key]() == pytest.approx(value, rel=1e-3), key


@pytest.mark.parametrize("name", DECLARED)
def test_refused_with_the_keys_that_read_it(name):
    advice, keys = DECLARED[name]
    with pytest.raises(InputError, match=advice):
        gesturelab.read(TABLES / name, **EXPECTED[name]["keys"])
    found = gesturelab.read(TABLES / name, **EXPECTED[name]["keys"], **keys)
    assert_right(found, EXPECTED[name]["right"])


@pytest.mark.parametrize("name", PLAIN)
def test_ordinary_files_need_no_key(name):
    assert_right(gesturelab.read(TABLES / name), EXPECTED[name]["right"])


def test_the_card_alone_pairs_an_esp32s_numbers():
    name = "esp32_pairs_in_columns.csv"
    assert_right(gesturelab.read(TABLES / name, card="esp32", rate_hz=100), EXPECTED[name]["right"])


@pytest.mark.parametrize(
    ("name", "words"),
    [("yolo_take_1", "YOLO.*5-55"), ("takes.grt", "GRT"), ("kinetics_skeleton.json", "Kinetics")],
)
def test_other_formats_are_named(name, words):
    with pytest.raises(InputError, match=words):
        gesturelab.read(TABLES / name, "skeleton")


def test_yolos_way_out(tmp_path):
    frames = [(TABLES / "yolo_take_1" / f"clip_{i}.txt").read_text() for i in range(1, 21)]
    (tmp_path / "take.txt").write_text("".join(frames))
    found = gesturelab.read(tmp_path / "take.txt", use_columns="5-55", coordinates="x,y,score")
    assert_right(found, EXPECTED["yolo_take_1"]["right"])


def test_takes_between_blank_lines():
    dataset = gesturelab.open_folder(TABLES / "takes_between_blank_lines.txt", "skeleton")
    assert sorted(len(dataset.source(row).values) for row in dataset.rows) == [*range(12, 21)]
    assert {row["label"] for row in dataset.rows} == {"loop", "tick", "weave"}


def test_people_as_folders_and_gestures_as_files():
    folder = TABLES / "person_folders_gesture_files"
    with pytest.raises(InputError, match=r"\{person\}/\{label\}\.csv"):
        gesturelab.open_folder(folder, "skeleton", joints="points")
    dataset = gesturelab.open_folder(
        folder, "skeleton", joints="points", pattern="{person}/{label}.csv"
    )
    assert {row["label"] for row in dataset.rows} == {"loop", "tick", "weave"}
    assert gesturelab.read(folder / "pia/loop.csv", joints="points").values.shape == (20, 1, 3)


def test_a_flip_in_the_display_matrix():
    pixels = next(frames_in(TABLES / "mirrored_by_matrix.mov")).pixels()
    quarters = pixels.reshape(2, 32, 2, 48, 3).mean(axis=(1, 3, 4))
    assert quarters.argmax() == 0


def test_a_sweep_is_no_tone(trained):
    assert gesturelab.read(TABLES / "fmcw_sweeps.wav").details() == {"tone_hz": None}
    with pytest.raises(InputError, match=r"a sweep \(FMCW\)"):
        trained("acoustic").recognizer.predict(TABLES / "fmcw_sweeps.wav")
