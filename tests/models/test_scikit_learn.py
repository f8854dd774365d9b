"""gesturelab's estimators in scikit-learn's own tools."""

from functools import partial

import numpy as np
import pytest
import torch
from helpers import recipe, split
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

import gesturelab
from gesturelab import GestureClassifier
from gesturelab.models.cnn import SmallCNN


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
