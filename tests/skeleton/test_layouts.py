"""Skeletons from trackers other than the Kinect."""

import io
from itertools import product

import numpy as np
import pytest
from helpers import recipe, split
from poses import ORDERS, hand, pose

import gesturelab
from gesturelab import InputError
from gesturelab.sensors.skeleton.features.hands import standard_hands
from gesturelab.sensors.skeleton.formats import readers

T = np.linspace(0, 1, 30)
STROKE = 3 * T**2 - 2 * T**3
PATHS = {  # of the wrist in an image, where y is down
    "right": np.c_[0.3 + 0.3 * STROKE, np.full(30, 0.6)],
    "left": np.c_[0.6 - 0.3 * STROKE, np.full(30, 0.6)],
    "up": np.c_[np.full(30, 0.45), 0.8 - 0.3 * STROKE],
}


def as_its_tracker_writes(layout):
    joints = pose(layout)
    if layout == "azure_kinect":  # in millimetres, with y down
        return joints * [1000, -1000, 1000]
    if layout == "mediapipe_pose":  # in shares of the image
        return (joints - [0, 0, 2.5]) * [0.4, -0.4, 0.4] + [0.5, 0.5, 0]
    if layout in ("coco", "openpose_body25"):  # pixels, and a score
        pixels = joints[..., :2] * [200, -200] + [320, 240]
        return np.dstack([pixels, np.full(pixels.shape[:2], 0.8)])
    return joints


def read(values, folder, **keys):
    np.save(folder / "a.npy", values)
    return gesturelab.read(folder / "a.npy", "skeleton", **keys)


@pytest.mark.parametrize("layout", ORDERS)
def test_a_body_is_recognised_by_its_bones_and_stands_upright(layout, tmp_path):
    view = read(as_its_tracker_writes(layout), tmp_path)
    assert view.skeleton.name == layout
    words = ORDERS[layout].split()
    heights = view.joints[0, :, 1]
    assert heights[words.index("shoulder")] > heights[words.index("knee")]
    assert view.joints[-1, words.index("wrist"), 1] > heights[words.index("wrist")]


def test_joints_that_only_have_a_kinects_number_are_refused(tmp_path):
    upper_body = as_its_tracker_writes("mediapipe_pose")[:, :25]
    with pytest.raises(InputError, match=r"dataset\.joints"):
        read(upper_body, tmp_path)
    assert read(upper_body, tmp_path, joints="points").skeleton.name == "points"


def test_centimetres_and_z_up(tmp_path):
    joints = pose("kinect_v2")
    with pytest.raises(InputError, match=r"dataset\.up=z"):
        read(100 * joints[..., [0, 2, 1]], tmp_path)
    found = read(100 * joints[..., [0, 2, 1]], tmp_path, up="z", units="cm")
    np.testing.assert_allclose(found.values, joints, atol=1e-5)


@pytest.mark.parametrize("absent", [np.nan, 0])
def test_two_hands_that_swap_places_and_come_and_go(absent, tmp_path):
    clean = np.stack([hand(PATHS["up"] - [0.25, 0]), hand(PATHS["up"] * [1, 0] + [0.3, 0.7])], 1)
    messy = clean.copy()
    messy[10:14, 1] = absent  # the hand that is held still
    messy[5::3] = messy[5::3, ::-1]
    expected, found = (standard_hands(read(one, tmp_path))[0] for one in (clean, messy))
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.fixture
def hand_takes(tmp_path):
    def write(reshape=lambda joints: joints):
        rng = np.random.default_rng(0)
        for person, label, take in product(("ann", "bob"), PATHS, range(4)):
            path = np.pad(PATHS[label], (rng.integers(5, 12, 2), (0, 0)), "edge")
            joints = hand(path * rng.uniform(0.9, 1.1) + rng.normal(0, 0.03, 2))
            (folder := tmp_path / "takes" / person / label).mkdir(parents=True, exist_ok=True)
            np.save(folder / f"{take}.npy", reshape(joints + rng.normal(0, 0.001, joints.shape)))
        return tmp_path / "takes"

    return write


FORMS = {
    "3D": lambda joints: joints,
    "2D": lambda joints: 640 * joints[..., :2],
    "two hands": lambda joints: np.stack([np.full_like(joints, np.nan), joints], axis=1),
}


@pytest.mark.parametrize(("form", "model"), list(product(FORMS, ["default", "paper"])))
def test_both_models_learn_hand_gestures(form, model, hand_takes):
    dataset = gesturelab.open_folder(hand_takes(FORMS[form]), "skeleton")
    result = gesturelab.evaluate(dataset, recipe("skeleton", model), split(), refit=False)
    assert result.metrics["accuracy"] > 0.9


def test_hands_are_plotted_and_spotted_in_text(hand_takes, cli, tmp_path):
    takes = hand_takes()
    assert cli("inspect", takes / "ann/up/0.npy", "--plot", tmp_path / "up.png").status == 0
    model = gesturelab.train(gesturelab.open_folder(takes, "skeleton"), recipe("skeleton"))
    path = np.concatenate(
        [np.pad(PATHS[one], ((30, 30), (0, 0)), "edge") for one in ("right", "left")]
    )
    frames = np.concatenate([np.full((20, 21, 3), np.nan), hand(path)]).reshape(-1, 63)
    np.savetxt(tmp_path / "stream.csv", frames, delimiter=",")
    events = list(gesturelab.spot(model, tmp_path / "stream.csv"))
    assert [event.label for event in events] == ["right", "left"]
    assert (events[0].start + events[0].end) / 2 == pytest.approx(65 / 30, abs=0.3)


def test_a_second_hand_may_come_late_in_a_stream():
    frames = np.stack([hand(PATHS["up"]), hand(PATHS["left"])], axis=1)
    frames[:24, 1] = np.nan
    frames = np.concatenate([np.full((30, 2, 21, 3), np.nan), frames]).reshape(60, -1)
    np.savetxt(text := io.BytesIO(), np.c_[0.4 + np.arange(60) / 15, frames], "%.5f", ",")
    pieces = list(readers.stream(io.BytesIO(text.getvalue())))
    assert pieces[-1].hands == 2 and pieces[-1].tracked.all()
    assert sum(len(piece.values) for piece in pieces) == pytest.approx(4 * 30, abs=2)


def test_a_layout_of_the_users_own(hand_takes):
    names = ["wrist", "thumb", "index", "middle"]
    own = {"kind": "hand", "up": "-y", "names": names, "bones": [["wrist", n] for n in names[1:]]}
    takes = hand_takes(lambda joints: joints[:, [0, 4, 8, 12]])
    model = gesturelab.train(
        gesturelab.open_folder(takes, "skeleton", joints=own), recipe("skeleton")
    )
    model.save(takes.parent / "model")
    assert gesturelab.load(takes.parent / "model").predict(takes / "ann/up/0.npy").label == "up"
