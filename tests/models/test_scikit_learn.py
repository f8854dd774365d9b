"""gesturelab's estimators in scikit-learn's own tools."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import recipe, split
from poses import hand
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

import gesturelab
from gesturelab import GestureClassifier
from gesturelab.estimators.cnn import SmallCNN


@pytest.fixture
def takes(simulated):
    dataset = simulated("wifi")
    files, labels, people = zip(
        *((dataset.root / row["file"], row["label"], row["person"]) for row in dataset.rows),
        strict=True,
    )
    return list(files), np.array(labels), np.array(people)


@pytest.mark.parametrize(
    "estimator",
    [gesturelab.RocketRidgeClassifier(kernels=50), gesturelab.Hampel(), gesturelab.Gaussian()],
)
def test_scikit_learns_own_checks(estimator):
    check_estimator(estimator, on_skip=None)


def test_it_is_the_model_that_a_run_trains(takes, simulated):
    files, labels, people = takes
    ours = gesturelab.evaluate(simulated("wifi"), recipe("wifi"), split(by="person"), refit=False)
    model = GestureClassifier("wifi", kernels=150)
    answers = cross_val_predict(
        model,
        files,
        labels,
        groups=people,
        cv=LeaveOneGroupOut(),
        params={"groups": people},
        method="predict_proba",
    )
    confidences = {row["file"]: row["confidence"] for row in ours.predictions}
    assert answers.max(axis=1) == pytest.approx([confidences[one.name] for one in files], abs=1e-3)


def test_arrays_and_plain_recordings_and_a_saved_model(takes, tmp_path):
    files, labels, _ = takes
    captures = [gesturelab.read(file) for file in files]
    arrays, rate = [one.values for one in captures], round(captures[0].rate)
    numbers = np.unique(labels, return_inverse=True)[1]
    model = clone(GestureClassifier("wifi", rate_hz=rate, kernels=150)).fit(arrays, numbers)
    assert model.score(arrays, numbers) == 1
    model.save(tmp_path)
    plain = [gesturelab.Recording(values, rate_hz=rate) for values in arrays[:3]]
    loaded = gesturelab.load(tmp_path)
    np.testing.assert_allclose(loaded.predict_proba(plain), model.predict_proba(arrays[:3]))
    assert loaded.predict(plain[0]).label == str(numbers[0])


def test_copies_are_made_of_training_recordings_only(takes):
    files, labels, _ = takes
    copied = []

    def copy(recording):
        copied.append(recording.digest)
        return gesturelab.jitter(recording)

    own = {"features": "flat", "estimator": LogisticRegression(), "augment": [copy]}
    model = GestureClassifier("wifi", preprocess=[gesturelab.Hampel()], **own)
    model.fit(files[::2], labels[::2]).predict(files[1::2])
    assert sorted(copied) == sorted(gesturelab.read(file).digest for file in files[::2])


def test_a_network_takes_a_loss_and_an_optimiser():
    X, y = np.random.default_rng(0).normal(size=(24, 2, 16)), np.arange(24) % 2
    network = gesturelab.Network(partial(SmallCNN, width=4), epochs=2, random_state=0)
    changes = [{}, {"loss": torch.nn.MultiMarginLoss}, {"optimizer": torch.optim.SGD}]
    answers = [clone(network).set_params(**one).fit(X, y).predict_proba(X) for one in changes]
    assert not np.allclose(answers[0], answers[1]) and not np.allclose(answers[0], answers[2])


def test_dir_lists_names_that_all_exist():
    assert {"GestureClassifier", "load", "read"} < set(dir(gesturelab))
    assert all(getattr(gesturelab, name) for name in dir(gesturelab))


@pytest.mark.parametrize(
    "arguments",
    [
        {"settings": {"wifi.hampel.h": 2}},
        {"settings": {"dataset.background": "swing"}},
        {"settings": {"skeleton.dtw.alpha": 0.5}},
        {"kernels": 100, "estimator": LogisticRegression()},
    ],
)
def test_a_key_that_the_model_never_reads_is_refused(takes, arguments):
    with pytest.raises(gesturelab.InputError, match="changes nothing"):
        GestureClassifier("wifi", **arguments).fit(*takes)


def test_a_splitter_follows_or_refuses_shuffled_rows(takes, simulated):
    _, labels, people = takes
    splitter = gesturelab.CrossGroupSplitter(simulated("wifi").rows)
    order = np.random.default_rng(0).permutation(len(labels))
    X, frame = np.zeros((len(labels), 2)), pd.DataFrame(index=order)
    for arguments in ((X, labels[order], people[order]), (frame,)):
        folds = list(splitter.split(*arguments))
        assert [set(people[order][test]) for _, test in folds] == [{"1"}, {"2"}]
    with pytest.raises(gesturelab.InputError, match="in their order"):
        list(splitter.split(X, labels[order]))


def test_a_recording_has_time_first_whatever_the_training_files_had(takes):
    files, labels, _ = takes
    arrays = [gesturelab.read(file).amplitude[:, 0] for file in files]
    axes = {"axes": ["subcarrier", "time"]}
    model = GestureClassifier("wifi", rate_hz=100, kernels=100, description=axes)
    model.fit([one.T for one in arrays], labels)
    given = model.recognizer_.predict(gesturelab.Recording(arrays[0], rate_hz=100))
    assert given == model.recognizer_.predict(arrays[0].T)


def test_filters_and_crops_cope_with_a_hand_that_is_mostly_out_of_view():
    rng, takes, labels = np.random.default_rng(0), [], ["left", "right"] * 6
    for label in labels:
        path = 0.5 + np.linspace(0, 0.3, 60)[:, None] * [1 if label == "right" else -1, 0]
        takes.append(hand(path) + rng.normal(0, 0.001, (60, 21, 3)))
    takes[0][:52] = takes[1][8:] = np.nan
    crops = [partial(gesturelab.crop, share=0.5, seed=seed) for seed in range(3)]
    model = GestureClassifier(
        "skeleton", kernels=100, preprocess=[gesturelab.Hampel(h=2)], augment=crops
    )
    assert model.fit(takes, labels).score(takes[2:], labels[2:]) == 1


def test_a_slowed_capture_keeps_its_packets_and_a_mirrored_body_its_bones(simulated):
    capture = gesturelab.read(simulated("wifi").source(simulated("wifi").rows[0]))
    slow = gesturelab.slow_down(capture, 1.5)
    np.testing.assert_allclose(slow.times, 1.5 * capture.times)
    assert slow.values is capture.values and slow.seconds == pytest.approx(1.5 * capture.seconds)

    body = gesturelab.read(simulated("skeleton").source(simulated("skeleton").rows[0]))
    (left,), (right,) = (body.skeleton.find("hand", side=side) for side in "lr")
    mirrored = gesturelab.mirror(body)
    np.testing.assert_allclose(mirrored.joints[:, left], body.joints[:, right] * [-1, 1, 1])


def test_the_classifier_ignores_the_project_that_it_is_called_in(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    takes, labels = list(rng.uniform(1, 2, (6, 200, 30))), ["a", "b"] * 3

    def probabilities():
        model = gesturelab.GestureClassifier("wifi", rate_hz=100, kernels=50)
        return model.fit(takes, labels).predict_proba(takes)

    monkeypatch.chdir(tmp_path)
    alone = probabilities()
    (tmp_path / "conf" / "model").mkdir(parents=True)
    (tmp_path / "conf" / "config.yaml").write_text("defaults: [{model: resnet}]")
    (tmp_path / "conf" / "model" / "resnet.yaml").write_text("depth: 50")
    (tmp_path / "params.yaml").write_text("model: {depth: 50}\nseed: 7")
    (tmp_path / "dvc.yaml").write_text("stages: {}")
    np.testing.assert_array_equal(probabilities(), alone)


def test_nothing_is_predicted_from_several_receivers():
    rng, labels = np.random.default_rng(0), ["nothing", "a", "b"] * 4

    def view(label):
        wave = np.sin({"nothing": 0, "a": 0.1, "b": 0.5}[label] * np.arange(200))
        return rng.normal(10 + wave[:, None], 0.1, (200, 30))

    takes = [(view(label), view(label)) for label in labels]
    model = gesturelab.GestureClassifier("wifi", rate_hz=100, kernels=50).fit(takes, labels)
    assert model.predict(takes).tolist() == labels


def waves(lengths):
    rng = np.random.default_rng(0)
    return [
        rng.normal(10 + np.sin((0.1 + i % 2) * np.arange(length))[:, None], 0.1, (length, 30))
        for i, length in enumerate(lengths)
    ]


def test_padding_changes_no_answer(simulated):
    dataset = simulated("skeleton")
    takes = [np.array(gesturelab.read(dataset.source(row)).values) for row in dataset.rows]
    labels = [row["label"] for row in dataset.rows]
    padded = np.array([np.pad(take, [(0, 300 - len(take)), (0, 0), (0, 0)]) for take in takes])
    model = gesturelab.GestureClassifier("skeleton", rate_hz=30, kernels=50)
    plain = model.fit(takes, labels).predict_proba(takes)
    np.testing.assert_array_equal(model.fit(padded, labels).predict_proba(padded), plain)


def test_padding_changes_no_answer_for_sound():
    noise = np.random.default_rng(0)
    takes = []
    for number in range(8):
        turns = 2 * np.pi * np.arange(44_100 + 3000 * number) / 44_100
        echo = 0.02 * np.sin((19_000 + 80 * (-1) ** number) * turns)
        takes.append(0.3 * np.sin(19_000 * turns) + echo + noise.normal(0, 0.001, len(turns)))
    labels = ["towards", "away"] * 4
    padded = np.array([np.pad(take, (0, 100_000 - len(take))) for take in takes])
    model = gesturelab.GestureClassifier("acoustic", rate_hz=44_100, kernels=50)
    plain = model.fit(takes, labels).predict_proba(takes)
    np.testing.assert_array_equal(model.fit(padded, labels).predict_proba(padded), plain)


def test_the_largest_seed_is_taken():
    takes, labels = waves([150] * 6), ["a", "b"] * 3
    model = gesturelab.GestureClassifier("wifi", rate_hz=100, kernels=50, random_state=2**32 - 1)
    assert model.fit(takes, labels).score(takes, labels) == 1


def test_the_frames_of_one_recording_are_not_taken_for_recordings(simulated):
    dataset = simulated("skeleton")
    takes = [np.array(gesturelab.read(dataset.source(row)).values) for row in dataset.rows]
    labels = [row["label"] for row in dataset.rows]
    model = gesturelab.GestureClassifier("skeleton", rate_hz=30, kernels=50).fit(takes, labels)
    with pytest.raises(gesturelab.InputError, match="one recording"):
        model.predict(takes[0])
    assert model.predict(takes[0][None]).tolist() == labels[:1]
