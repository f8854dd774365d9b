"""`score`, `adapt`, and models of several receivers."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import recipe, runs_in, split

import gesturelab
from gesturelab import InputError
from gesturelab.core.files import file_digest
from gesturelab.estimators.bank_ridge import BankRidge
from gesturelab.evaluation.splits import make_folds


def copy_takes(dataset, folder, **where):
    for row in dataset.where(where).rows:
        (folder / row["label"]).mkdir(parents=True, exist_ok=True)
        shutil.copy(dataset.root / row["file"], folder / row["label"] / f"{row['take']}.dat")
    return folder


def test_score_leaves_out_what_was_trained_on_and_what_was_never_learnt(project, simulated, cli):
    dataset = simulated("wifi")
    first = dataset.where({"person": "1", "label": ["swing", "slide"]})
    (model := gesturelab.train(first, recipe("wifi"))).save("model")
    metrics = json.loads(cli("score", "model", dataset.root, "--json").out)
    new = dataset.where({"person": "2", "label": ["swing", "slide"]}).rows
    right = [model.predict(dataset.root / row["file"]).label == row["label"] for row in new]
    assert metrics["accuracy"] == pytest.approx(np.mean(right))
    assert [metrics[key] for key in ("tested", "left_out_trained", "left_out_unlearnt")] == [10] * 3
    (run,) = runs_in(project)
    assert run.data.metrics["accuracy"] == metrics["accuracy"]


def test_adapt_adds_a_gesture_and_leaves_the_original(simulated, cli, tmp_path):
    dataset = simulated("wifi")
    first = dataset.where({"person": "1", "label": ["swing", "slide"]})
    gesturelab.train(first, recipe("wifi")).save(original := tmp_path / "model")
    before = [file_digest(file) for file in sorted(original.iterdir())]
    takes = copy_takes(dataset, tmp_path / "takes", person="2", take=["1", "2"])
    assert "new: cross" in cli("adapt", original, takes, "--out", tmp_path / "mine").out
    assert "never changed" in cli("adapt", original, takes, "--out", original).err
    assert [file_digest(file) for file in sorted(original.iterdir())] == before

    model = gesturelab.load(tmp_path / "mine")
    assert model.trained_on["adapted_from"]["model"] == str(original)
    for row in dataset.where({"person": "2", "take": ["4", "5"]}).rows:
        assert model.predict(dataset.root / row["file"]).label == row["label"]
    events = gesturelab.spot(model, dataset.root / "p2_cross_5.dat")
    assert [event.label for event in events] == ["cross"]


def test_shots_measure_what_adapt_does(simulated, scratch):
    dataset, shots = simulated("wifi"), split(by="person", held_out="last", shots=2)
    result = gesturelab.evaluate(dataset, recipe("wifi"), shots, scratch, refit=False)
    model = gesturelab.train(dataset.where({"person": "1"}), recipe("wifi"))
    model = gesturelab.adapt(model, dataset.where({"person": "2", "take": ["1", "2"]}))
    assert len(result.predictions) == 9 and "accuracy_last_third" in result.metrics
    for row in result.predictions:
        answer = model.predict(dataset.root / row["file"])
        assert answer.confidence == pytest.approx(row["confidence"], abs=1e-3)


def test_a_model_that_cannot_adapt_says_so(trained, simulated):
    with pytest.raises(InputError, match="cannot adapt"):
        gesturelab.adapt(trained("wifi", "paper").recognizer, simulated("wifi"))


def test_wifi_receivers_keep_their_identity(simulated):
    """The two classes differ only in which receiver sees which motion."""
    dataset, rows = simulated("wifi"), []
    for person, take in [(person, take) for person in "12" for take in "12345"]:
        is_even = int(take) % 2 == 0
        for view, seen in zip("12", ("swing", "slide")[:: 1 if is_even else -1], strict=True):
            row = {"file": f"p{person}_{seen}_{take}.dat", "label": "near" if is_even else "far"}
            rows.append(row | {"person": person, "recording": person + take, "view": view})
    model = gesturelab.train(replace(dataset, rows=rows[:-4]), recipe("wifi"))
    files = [dataset.root / row["file"] for row in rows[-2:]]
    assert [model.predict(*files).label, model.predict(*files[::-1]).label] == ["far", "near"]
    with pytest.raises(InputError, match="takes 2 views"):
        model.predict(files[0])


def test_adapt_replaces_only_a_model_that_it_made(trained, simulated, cli, tmp_path):
    for name in ("a", "run/model"):
        trained("wifi").recognizer.save(tmp_path / name)
    takes = copy_takes(simulated("wifi"), tmp_path / "takes", person="2", take="1")
    for out, status in (("run", 1), ("run/model", 1), ("mine", 0), ("mine", 0)):
        assert cli("adapt", tmp_path / "a", takes, "--out", tmp_path / out).status == status


def test_a_model_remembers_how_its_data_was_opened(project, simulated, cli):
    dataset = simulated("wifi")
    amplitudes = np.array(
        [gesturelab.read(dataset.root / row["file"]).amplitude[:380, 0] for row in dataset.rows]
    )
    labels = np.array([row["label"].replace("cross", "nothing") for row in dataset.rows])
    for name, part in (("one.npz", slice(15)), ("two.npz", slice(15, 30))):
        np.savez(name, X=20 * np.log10(amplitudes[part] + 1e-6), what=labels[part])
    keys = {
        "axes": ["recording", "time", "subcarrier"],
        "units": "db",
        "columns": {"label": "what"},
    }
    first = gesturelab.open_folder("one.npz", "wifi", 100, **keys).with_background("nothing")
    gesturelab.train(first, recipe("wifi")).save("model")
    metrics = json.loads(cli("score", "model", "two.npz", "--json").out)
    assert (metrics["tested"], metrics["left_out_unlearnt"]) == (10, 0)
    with pytest.raises(SystemExit):
        cli("score", "model", "two.npz", "--spot", "--sensitivity", 3)

    for i in range(15, 30):
        (project / "linear" / labels[i]).mkdir(parents=True, exist_ok=True)
        np.save(f"linear/{labels[i]}/{i}.npy", amplitudes[i])
    done = cli("adapt", "model", "linear", "--units", "linear", "--out", "mine", "--json")
    assert json.loads(done.out)["takes"] > 0
    mine = gesturelab.load("mine")
    assert mine.labels == ["slide", "swing"] and mine.description.units == "linear"


def test_adapt_teaches_background_to_a_model_that_knew_none(simulated):
    dataset = simulated("wifi")
    model = gesturelab.train(
        dataset.where({"person": "1", "label": ["swing", "slide"]}), recipe("wifi")
    )
    mine = gesturelab.adapt(model, dataset.where({"person": "2", "take": ["1", "2", "3"]}), "cross")
    found = [
        list(gesturelab.spot(mine, dataset.root / f"p2_{name}_5.dat"))
        for name in ("cross", "swing")
    ]
    assert [[event.label for event in events] for events in found] == [[], ["swing"]]


def test_predict_answers_with_the_background_label_for_the_models_own_takes_of_it(simulated):
    dataset = simulated("wifi").where({"person": "1"})
    rows = [row | {"label": row["label"].replace("cross", "nothing")} for row in dataset.rows]
    dataset = replace(dataset, rows=rows).with_background("nothing")
    model = gesturelab.train(dataset, recipe("wifi"))
    answers = [model.predict(dataset.root / row["file"]) for row in rows]
    assert [answer.label for answer in answers] == [row["label"] for row in rows]
    assert not any(answer.unknown for answer in answers if answer.label == "nothing")


def test_background_is_never_drawn_as_the_unknown_gesture():
    labels = ["cross", "nothing", "slide", "swing"]
    rows = [
        {"file": f"{person}/{label}", "person": person, "label": label}
        for person in "abcdefghijkl"
        for label in labels
    ]
    for fold in make_folds(rows, split(by="person", unknown=0.3), 0, background="nothing"):
        (unknown,) = set(labels) - {rows[i]["label"] for i in fold.train}
        assert unknown != "nothing"


def test_takes_of_a_new_gesture_do_not_make_the_new_person_its_mark():
    """People differ in a few ways, and as much as gestures do. The worst of twelve tries counts."""
    rng = np.random.default_rng(0)
    gestures, ways = rng.normal(size=(5, 200)), rng.normal(size=(4, 200))

    def takes(person, labels):
        return rng.normal(gestures[labels] + person @ ways, 1.5)

    old, new = np.arange(4).repeat(5), np.full(5, 4)
    rows = np.concatenate([takes(person, old) for person in rng.normal(size=(8, 4))])
    model = BankRidge().fit(rows, np.tile(old, 8), np.arange(8).repeat(len(old)), to_adapt=True)
    for person in rng.normal(size=(12, 4)):
        mine = model.adapted(takes(person, new), new, np.arange(len(new)), known=np.arange(4))
        for labels in (old, new):
            answers = mine.predict_proba(takes(person, labels)).argmax(axis=1)
            assert np.mean(answers == labels) >= 0.8
