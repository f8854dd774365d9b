"""A control from a few takes, in streams with movement that it never learnt."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import recipe, split
from poses import hand

import gesturelab

RATE_HZ = 30
MOVES = {
    "left": lambda t: np.c_[-t, 0 * t],
    "up": lambda t: np.c_[0 * t, -t],
    "circle": lambda t: np.c_[np.sin(2 * np.pi * t), np.cos(2 * np.pi * t) - 1] / 2,
    "right": lambda t: np.c_[t, 0 * t],
    "down": lambda t: np.c_[0 * t, t],
    "hold": lambda t: np.c_[0 * t, 0 * t],
}


def path(label, rng, still_s=0.0):
    """Frames × (x, y) from the origin, with so much stillness on both sides."""
    t = np.linspace(0, 1, rng.integers(26, 36))
    moved = rng.uniform(0.2, 0.3) * MOVES[label](t * t * (3 - 2 * t))
    return np.pad(moved, [(round(still_s * RATE_HZ),) * 2, (0, 0)], "edge")


def wander(seconds, rng):
    from scipy.ndimage import gaussian_filter1d

    return 0.25 * gaussian_filter1d(rng.normal(size=(seconds * RATE_HZ, 2)), 6, axis=0)


def frames(positions, rng):
    """As MediaPipe gives them: shares of the image, with y down."""
    return rng.normal(hand(0.5 + positions), 0.001)


def folder_of(root, labels, still_s, takes=8):
    rng = np.random.default_rng(0)
    for label in labels:
        (root / label).mkdir(parents=True)
        for number in range(takes):
            positions = wander(4, rng) if label == "nothing" else path(label, rng, still_s)
            np.save(root / label / f"{number}.npy", frames(positions, rng))
    return gesturelab.open_folder(root, "skeleton", RATE_HZ, joints="mediapipe_hand")


def heard(model, labels):
    """The gestures follow each other, with a short rest between them."""
    rng, positions = np.random.default_rng(1), np.zeros((1, 2))
    for label in labels:
        positions = np.r_[positions, positions[-1] + path(label, rng, still_s=0.5)]
    return [event.label for event in gesturelab.spot(model, frames(positions, rng))]


@pytest.mark.parametrize("still_s", [0, 0.8], ids=["tight cuts", "as record makes them"])
def test_gestures_fire_and_other_movements_do_not(still_s, tmp_path):
    model = gesturelab.train(folder_of(tmp_path, ["left", "up"], still_s), recipe("skeleton"))
    assert heard(model, ["right", "left", "left", "down", "hold", "right", "up"]) == [
        "left",
        "left",
        "up",
    ]


def test_the_label_nothing_is_background_with_no_key(tmp_path):
    dataset = folder_of(tmp_path, ["left", "up", "nothing"], 0.8)
    model = gesturelab.train(dataset, recipe("skeleton"))
    rng = np.random.default_rng(2)
    assert model.labels == ["left", "up"]
    assert list(gesturelab.spot(model, frames(wander(20, rng), rng))) == []

    files = [tmp_path / row["file"] for row in dataset.rows]
    labels = [row["label"] for row in dataset.rows]
    classifier = gesturelab.GestureClassifier("skeleton", rate_hz=RATE_HZ, kernels=100)
    assert classifier.fit(files, labels).recognizer_.labels == ["left", "up"]
    assert classifier.predict(files).tolist() == labels


def test_one_gesture_beside_nothing_trains_and_nothing_never_fires(tmp_path):
    model = gesturelab.train(folder_of(tmp_path, ["left", "nothing"], 0.8), recipe("skeleton"))
    assert list(gesturelab.spot(model, tmp_path / "nothing" / "0.npy")) == []
    assert heard(model, ["left"]) == ["left"]


def test_a_still_gesture_is_not_lost_to_still_background(tmp_path):
    dataset, rng = folder_of(tmp_path, ["left", "hold", "nothing"], 0.8), np.random.default_rng(3)
    for file in (tmp_path / "nothing").iterdir():
        np.save(file, frames(np.pad(wander(2, rng), [(60, 60), (0, 0)], "edge"), rng))
    result = gesturelab.evaluate(dataset, recipe("skeleton"), split(by="random", folds=2))
    assert result.metrics["per_class"]["hold"] == 1
    assert heard(result.recognizer, ["hold"] * 4) == ["hold"]


@pytest.mark.parametrize("takes", [1, 3])
def test_adapt_teaches_a_gesture_that_was_background(takes, tmp_path):
    dataset = folder_of(tmp_path / "old", ["left", "up", "right", "circle"], 0.8)
    rows = [row | {"label": row["label"].replace("circle", "nothing")} for row in dataset.rows]
    model = gesturelab.train(
        replace(dataset, rows=rows).with_background("nothing"), recipe("skeleton")
    )
    assert heard(model, ["circle"]) == []

    given = folder_of(tmp_path / "new", ["circle"], 0.8, takes)
    gesturelab.adapt(model, given).save(tmp_path / "mine")
    mine = gesturelab.load(tmp_path / "mine")
    files = [*(tmp_path / "new" / "circle").iterdir(), *(tmp_path / "old" / "circle").iterdir()]
    answers = [mine.predict(file) for file in files]
    assert {(answer.label, answer.unknown) for answer in answers} == {("circle", False)}
    assert heard(mine, ["circle", "left", "circle"]) == ["circle", "left", "circle"]


def test_a_run_says_what_a_live_control_would_do(project, cli):
    folder_of(project / "takes", ["left", "up", "nothing"], 0.8)
    run = ["run", "dataset=folder", "dataset.sensor=skeleton", "dataset.path=takes"]
    assert "Live: 100% of 16 gestures found, and 0.0 false actions a minute" in cli(*run).out
    assert "False actions were not measured" in cli(*run, "dataset.where.label=[left,up]").out


@pytest.mark.parametrize("copied", [lambda values: values, np.array], ids=["as read", "copied"])
def test_values_mean_the_same_when_they_come_back(copied, tmp_path):
    model = gesturelab.train(folder_of(tmp_path, ["up", "down"], 0.3), recipe("skeleton"))
    recording = gesturelab.read(tmp_path / "up" / "0.npy", rate_hz=RATE_HZ)
    assert model.predict(copied(recording.values)).label == "up"
    assert model.predict(gesturelab.Recording(copied(recording.values), RATE_HZ)).label == "up"
    assert [event.label for event in gesturelab.spot(model, list(copied(recording.values)))] == [
        "up"
    ]


@pytest.mark.parametrize(
    ("name", "keys", "least_f1", "most_false"),
    [
        (
            "sfinge3d",
            {"by": "batch", "train": "takes", "test": "first_40", "train_size": 40},
            0.75,
            1,
        ),
        ("utkinect", {"by": "person", "train": [1, 2, 3, 4, 5]}, 0.75, 1.5),
    ],
)
def test_ten_real_takes_stay_quiet_among_other_movements(name, keys, least_f1, most_false, public):
    gestures = {"sfinge3d": [1, 6, 9, 11], "utkinect": ["standUp", "push", "clapHands"]}[name]
    trial = split(gestures=gestures, **keys)
    result = gesturelab.evaluate(
        public(name), recipe("skeleton"), trial, refit=False, spotting=True
    )
    assert result.metrics["event_f1"] > least_f1
    assert result.metrics["false_alarms_per_minute"] < most_false


def test_one_gesture_and_nothing_can_learn_a_movement_that_was_nothing(tmp_path):
    dataset = folder_of(tmp_path / "old", ["left", "nothing"], 0.8)
    rng = np.random.default_rng(3)
    for number in range(2):
        np.save(tmp_path / "old" / "nothing" / f"{number}.npy", frames(path("up", rng, 0.8), rng))
    model = gesturelab.train(dataset, recipe("skeleton"))
    assert heard(model, ["up", "left"]) == ["left"]
    mine = gesturelab.adapt(model, folder_of(tmp_path / "new", ["up"], 0.8, takes=3))
    assert heard(mine, ["up", "left"]) == ["up", "left"]


def test_a_second_hand_may_come_and_go_and_an_empty_list_is_a_lost_frame(tmp_path):
    model = gesturelab.train(folder_of(tmp_path, ["left", "up"], 0.8), recipe("skeleton"))
    rng = np.random.default_rng(1)
    left, up = (list(frames(path(label, rng, 1), rng)) for label in ("left", "up"))
    both = [np.vstack([frame, frame + 0.2]) for frame in up[:20]]
    spotter = gesturelab.Spotter(model)
    pushed = [*left, *[[]] * 60, *both, *up]
    first, second = [event for frame in pushed for event in spotter.push(frame)] + spotter.close()
    assert (first.label, second.label) == ("left", "up")
    assert second.start > (len(pushed) - len(up)) / RATE_HZ
