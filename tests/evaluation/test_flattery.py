"""Scores that would flatter are stopped, and what a run says of its score is true."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import recipe, split
from scipy.spatial.transform import Rotation

import gesturelab
from gesturelab import InputError
from gesturelab.core.timeline import stretched


def augmented(joints, rng):
    joints = stretched(joints, int(len(joints) * rng.uniform(0.75, 1.3)))
    turn = Rotation.from_euler("yzx", rng.uniform(-1, 1, 3) * [25, 8, 5], degrees=True)
    centre = joints.mean(axis=(0, 1))
    return (joints - centre) @ turn.as_matrix() + centre + rng.normal(0, 0.005, joints.shape)


@pytest.fixture
def score(public, tmp_path_factory):
    """Score copies of takes of one movement, under arbitrary labels and the names given."""
    dataset = public("utd_mhad").where({"label": 7})
    movement = [gesturelab.read(dataset.source(row)).values for row in dataset.rows]

    def evaluate(name, takes, copies, seed=0, **keys):
        rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("takes")
        for take, i in enumerate(rng.permutation(len(movement))[: 3 * takes]):
            for copy in range(copies + 1):
                part = "test" if rng.random() < 0.3 else "train"
                file = folder / f"{name(f'g{take % 3}', take, copy, part)}.npy"
                file.parent.mkdir(parents=True, exist_ok=True)
                np.save(file, augmented(movement[i], rng) if copy else movement[i])
        own = gesturelab.open_folder(folder, "skeleton")
        return gesturelab.evaluate(own, recipe("skeleton"), split(**keys), refit=False)

    return evaluate


def test_folders_of_copies_do_not_pass_for_people(score):
    def name(label, take, copy, _):
        return f"{('urtext', 'gedehnt', 'verdreht')[copy]}/{label}/{take}"

    with pytest.raises(InputError, match="seem to be copies"):
        score(name, takes=5, copies=2)
    assert score(name, takes=5, copies=2, allow_twins=True).metrics["accuracy"] > 0.9


def test_parts_that_were_shuffled_after_augmenting(score):
    def name(label, take, copy, part):
        return f"{part}/{label}/{take}_{copy}"

    with pytest.raises(InputError, match="shuffled after"):
        score(name, takes=8, copies=3)
    assert score(name, takes=10, copies=0).metrics["split"] == "part"


@pytest.mark.parametrize(("takes", "copies"), [(3, 5), (5, 10)])
def test_clusters_part_no_takes_copies(score, takes, copies):
    accuracies = []
    for seed in range(4):
        result = score(lambda label, take, copy, _: f"{label}/{take}_{copy}", takes, copies, seed)
        folds = defaultdict(set)
        for row in result.predictions:
            folds[row["file"].partition("_")[0]].add(row["fold"])
        assert {len(own) for own in folds.values()} == {1}
        accuracies.append(result.metrics["accuracy"])
    assert np.mean(accuracies) <= 0.45


def test_real_people_are_not_taken_for_copies(public):
    for name in ("utkinect", "nw_ucla"):  # whose people are the most alike
        dataset = replace(
            public(name).where({"view": 1} if name == "nw_ucla" else {}), is_pinned=False
        )
        assert gesturelab.evaluate(dataset, recipe("skeleton"), split(max_folds=1), refit=False)


def test_parts_and_few_copies_in_another_language(score):
    def name(label, take, copy, part):
        return f"{'prueba' if part == 'test' else 'entrenamiento'}/{label}/{take}_{copy}"

    with pytest.raises(InputError, match="seem to be copies"):
        score(name, takes=8, copies=3)


def test_the_same_people_in_each_session_are_no_copies(public):
    dataset = public("utd_mhad").where({"label": [1, 7, 11, 20]})
    rows = [row | {"session": row["take"]} for row in dataset.rows]
    own = replace(dataset, rows=rows, is_pinned=False)
    assert gesturelab.evaluate(own, recipe("skeleton"), split(by="session"), refit=False)


def test_score_notices_a_trimmed_training_take(project, simulated, trained):
    dataset = simulated("skeleton").where({"view": "1"})
    for row in dataset.rows:
        Path("new", row["label"]).mkdir(parents=True, exist_ok=True)
        name = f"new/{row['label']}/{len(list(Path('new').rglob('*.npy')))}.npy"
        np.save(name, np.load(dataset.source(row))[2:])
    with pytest.raises(InputError, match="was trained on all"):
        gesturelab.score(trained("skeleton").recognizer, "new")


def test_a_held_out_persons_only_take_of_a_gesture_does_not_train(simulated):
    dataset = simulated("wifi")
    rows = [dataset.rows[0] | {"label": "rare"}, *dataset.rows[1:]]
    result = gesturelab.evaluate(replace(dataset, rows=rows), recipe("wifi"), split(by="person"))
    assert not any("does not hold out people" in note for note in result.metrics["notes"])


def test_clips_that_begin_in_motion_do_not_blame_the_room(public):
    result = gesturelab.evaluate(public("utkinect"), recipe("skeleton"), split(), refit=False)
    notes = " ".join(result.metrics["notes"])
    assert "already move" in notes and "gives the label away, and a model can" not in notes


def test_the_learning_curve_says_how_many_people_it_compared(project, cli):
    data = ["dataset=sim_wifi", "wifi.simulator.people=4", "wifi.simulator.takes=2"]
    grid = ["split.people=0.5,1.0", "split.takes=1.0", "seed=0"]
    done = cli("run", "-m", "study=learning_curve", *data, *grid)
    assert "3 against 2 people" in " ".join(done.out.split()) and "Twice" not in done.out
