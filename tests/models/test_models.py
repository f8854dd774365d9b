import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from helpers import REPOSITORY, recipe, split
from scipy.stats import binomtest
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

import gesturelab
from gesturelab import InputError
from gesturelab.core.files import file_digest
from gesturelab.estimators import ridge
from gesturelab.estimators.bank_ridge import BankRidge
from gesturelab.estimators.cnn import SmallCNN
from gesturelab.estimators.kernels import STEPS, RandomKernels
from gesturelab.estimators.ridge import fit_dual, fit_primal
from gesturelab.estimators.subspace import SubspaceKNN
from gesturelab.features.extraction import extract
from gesturelab.features.requests import Wanted
from gesturelab.model.fitting import training_set

EVERY_MODEL = [
    (sensor, file.stem)
    for sensor in ("wifi", "acoustic", "skeleton")
    for file in sorted(REPOSITORY.glob(f"conf/method/{sensor}/*.yaml"))
    if file.stem != "weighted_dtw"  # the paper's, under the name that its variants use
] + [("wifi", "cnn")]
rng = np.random.default_rng(0)


def test_kernels_against_numpys_correlation():
    X = rng.normal(size=(3, 5, STEPS)).astype("f4")
    kernels = RandomKernels(12, 3, 0.5, True).fit(X[1:])
    scaled, late = (X[0] - kernels.mean_) / kernels.scale_, np.linspace(0, 1, STEPS)
    for k, pooled in enumerate(kernels.transform(X)[0].reshape(12, 2, 2)):
        taps = np.zeros((kernels.widths_[k], 8 * kernels.dilations_[k] + 1))
        taps[:, :: kernels.dilations_[k]] = kernels.weights_[k, : len(taps)]
        response = sum(
            np.correlate(scaled[c], w, "same")
            for c, w in zip(kernels.channels_[k], taps, strict=False)
        )
        above = response > kernels.biases_[k][:, None]
        np.testing.assert_allclose(pooled, np.c_[above @ (1 - late), above @ late], atol=1e-4)


def test_held_out_ridge_scores_are_those_of_refitting():
    X, y, groups = rng.normal(size=(30, 50)), rng.normal(size=(30, 2)), np.arange(30) % 3
    weights, intercept, held_out = fit_dual(X, X @ X.T, y, groups, 0.5)
    with_one = np.c_[X, np.ones(30)]
    np.testing.assert_allclose(
        X @ weights + intercept, Ridge(0.5, fit_intercept=False).fit(with_one, y).predict(with_one)
    )
    refit = Ridge(0.5, fit_intercept=False).fit(with_one[groups != 1], y[groups != 1])
    np.testing.assert_allclose(held_out[groups == 1], refit.predict(with_one[groups == 1]))


def test_subspace_knn_is_a_vote_of_nearest_neighbours():
    X, y, asked = rng.normal(size=(40, 9)), rng.integers(0, 3, 40), rng.normal(size=(6, 9))
    model, votes = SubspaceKNN(m=4, n=7).fit(X, y), np.zeros((6, 3))
    for columns in model.columns_:
        assert len(set(columns)) == 4
        learner = KNeighborsClassifier(1).fit(X[:, columns], y)
        votes += learner.predict_proba(asked[:, columns]) / 7
    np.testing.assert_allclose(model.predict_proba(asked), votes)


def test_a_large_set_is_fitted_exactly(monkeypatch):
    monkeypatch.setattr(ridge, "BATCH_ROWS", 40)
    X, y, groups = rng.normal(size=(150, 20)), rng.normal(size=(150, 2)), np.arange(150) % 3
    weights, intercept, held_out = fit_primal(X.__getitem__, y, groups == 1, 0.5)
    with_one = np.c_[X, np.ones(150)]
    whole = Ridge(0.5, fit_intercept=False).fit(with_one, y)
    np.testing.assert_allclose(X @ weights + intercept, whole.predict(with_one), atol=1e-4)
    part = Ridge(0.5, fit_intercept=False).fit(with_one[groups != 1], y[groups != 1])
    np.testing.assert_allclose(
        held_out[groups == 1], part.predict(with_one[groups == 1]), atol=1e-4
    )


@pytest.mark.parametrize(("sensor", "method"), EVERY_MODEL)
def test_a_saved_model_gives_the_same_answers(sensor, method, trained, simulated, tmp_path):
    model, dataset = trained(sensor, method).recognizer, simulated(sensor)
    model.save(tmp_path)
    loaded = gesturelab.load(tmp_path, trust=["aeon"] if "minirocket" in method else [])
    for row in dataset.rows[::29]:
        assert loaded.predict(dataset.root / row["file"]) == model.predict(
            dataset.root / row["file"]
        )


@pytest.mark.parametrize(("sensor", "method"), EVERY_MODEL)
def test_shuffled_labels_score_at_chance(sensor, method, simulated, scratch):
    dataset = simulated(sensor)
    takes = {row.get("recording", row["file"]): row["label"] for row in dataset.rows}
    shuffled = dict(
        zip(takes, np.random.default_rng(0).permutation(list(takes.values())).tolist(), strict=True)
    )
    rows = [row | {"label": shuffled[row.get("recording", row["file"])]} for row in dataset.rows]
    found = gesturelab.evaluate(
        replace(dataset, rows=rows),
        recipe(sensor, method),
        split(by="random", folds=2),
        scratch,
        False,
    ).metrics
    hits = round(found["accuracy"] * found["tested"])
    lucky = binomtest(hits, found["tested"], found["chance"], "greater").pvalue
    assert lucky > 0.05 / len(EVERY_MODEL)  # one test at 5%, over all the models


@pytest.mark.parametrize(("sensor", "method"), EVERY_MODEL)
def test_nothing_fitted_sees_a_test_recording(sensor, method, simulated, scratch):
    """The held-out person's files and labels change, and all that was learnt stays the same."""
    dataset, states = simulated(sensor), []
    fewer = [
        row | {"label": dataset.rows[0]["label"]} if row["person"] == "2" else row
        for row in dataset.rows[:-9]
    ]
    for rows in (dataset.rows, fewer):
        held_out = split(by="person", held_out="last")
        result = gesturelab.evaluate(
            replace(dataset, rows=rows), recipe(sensor, method), held_out, scratch, False
        )
        model = result.recognizer
        answers = [model.predict(dataset.root / row["file"]) for row in dataset.rows[::7]]
        states.append((answers, model.unknown_below, model.layouts, model.seconds))
    assert states[0] == states[1]


def test_the_default_estimator_passes_scikit_learns_checks():
    with pytest.warns(UserWarning, match="does not inherit"):
        check_estimator(BankRidge())


def test_a_prediction_does_not_depend_on_its_neighbours(trained, simulated, scratch):
    samples = extract(simulated("wifi"), recipe("wifi").extractors(), Wanted(windows=False)).test.X
    model = trained("wifi").recognizer.classifier
    np.testing.assert_allclose(
        model.predict_proba(samples)[3], model.predict_proba(samples[3:4])[0], atol=1e-5
    )


def test_a_damaged_pickled_or_newer_model_is_refused(trained, tmp_path):
    trained("wifi").recognizer.save(tmp_path)
    description = json.loads((tmp_path / "model.json").read_text())
    np.savez(tmp_path / "arrays.npz", **{"0": np.array([print], object)})
    with pytest.raises(InputError, match="not the file"):
        gesturelab.load(tmp_path)
    for change, cause in (
        ({"arrays_sha256": file_digest(tmp_path / "arrays.npz")}, "allow_pickle"),
        ({"format": 5}, "newer"),
    ):
        (tmp_path / "model.json").write_text(json.dumps(description | change))
        with pytest.raises(InputError, match=cause):
            gesturelab.load(tmp_path)


def test_a_network_stops_on_people_that_it_does_not_train_on():
    X, y, people = rng.normal(size=(60, 2, 16)), np.arange(60) % 2, np.arange(60) // 10
    network = gesturelab.Network(partial(SmallCNN, width=4), epochs=50, patience=3, random_state=0)
    losses = network.fit(X, y, people).epoch_curves["validation_loss"]
    (person,) = set(people[network.validation_rows])
    assert len(network.validation_rows) == 10 and len(losses) == losses.argmin() + 4
    kept = log_loss(y[people == person], network.predict_proba(X[people == person]))
    assert kept == pytest.approx(losses.min(), abs=1e-4)


def test_the_spotter_trains_on_every_file(simulated, scratch):
    dataset = simulated("skeleton")
    extracted = extract(dataset, recipe("skeleton").extractors(), Wanted())
    spotting = training_set(extracted, extracted.survey.everything).spotting
    assert np.sum(spotting.rows.copies == 0) == len(spotting.takes.table) == len(dataset.rows)


@pytest.mark.parametrize("key", ["+model.estimator.count=20", "model.features=series"])
def test_a_default_model_refuses_what_it_would_ignore(key, simulated, project):
    with pytest.raises(InputError, match=r"argument 'count'|RocketRidgeClassifier"):
        gesturelab.train(simulated("wifi"), gesturelab.read_experiment(key).recipe)
