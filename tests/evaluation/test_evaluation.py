import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from helpers import recipe, split
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score

import gesturelab
from gesturelab import InputError, compare
from gesturelab.evaluation.controls import control_notes
from gesturelab.evaluation.metrics import interval, scores, wilson
from gesturelab.evaluation.splits import make_folds
from gesturelab.features.performances import gather
from gesturelab.sensors.acoustic.recording import Clip
from gesturelab.sensors.wifi.recording import Capture

ROWS = [
    {"file": f"{p}{g}{t}", "person": p, "label": g, "take": str(t), "room": "xy"[t % 2]}
    for p, g, t in product("1234", "ab", range(1, 11))
]
ONE_ROOM = [row | {"room": "x"} for row in ROWS[:20]]
rng = np.random.default_rng(0)


def values(indices, column):
    return {ROWS[i][column] for i in indices}


@pytest.mark.parametrize(("by", "count"), [("person", 4), ("room", 2), ("random", 5)])
def test_every_recording_is_tested_once_and_no_group_is_on_both_sides(by, count):
    folds = make_folds(ROWS, split(by=by), 0)
    assert len(folds) == count and sorted(i for fold in folds for i in fold.test) == list(range(80))
    column = "file" if by == "random" else by
    assert not any(values(fold.train, column) & values(fold.test, column) for fold in folds)


def test_time_shots_odd_even_and_train_size():
    assert values(make_folds(ROWS, split(by="time"), 0)[0].test, "take") == {"8", "9", "10"}
    in_one_room = [row | {"room": "x"} for row in ROWS]
    _, train, test, *_ = make_folds(in_one_room, split(by="person", shots=2), 0)[0]
    assert {ROWS[i]["file"] for i in train if ROWS[i]["person"] == "1"} == {
        "1a1",
        "1a2",
        "1b1",
        "1b2",
    }
    assert len(test) == 16
    assert values(make_folds(ROWS, split(by="person", held_out="even"), 0)[0].train, "person") == {
        "1",
        "3",
    }
    train = make_folds(ROWS, split(by="person", train_size=6), 0)[0].train
    assert sorted(ROWS[i]["label"] for i in train) == list("aaabbb")


def test_the_default_is_the_strictest_split_that_the_index_allows():
    bare = [{"file": row["file"], "label": row["label"]} for row in ROWS]
    assert [split().resolved(rows).by for rows in (ROWS, ROWS[:20], ONE_ROOM, bare)] == [
        "person",
        "room",
        "clusters",
        "clusters",
    ]
    with pytest.raises(InputError, match="only one"):
        make_folds(ROWS[:20], split(by="person"), 0)
    with pytest.raises(InputError, match="needs a column 'person'"):
        make_folds(bare, split(by="person"), 0)
    with pytest.raises(InputError, match="no clear order"):
        make_folds([row | {"take": "01/02/2024"} for row in ROWS], split(by="time"), 0)


def test_a_gesture_with_one_recording_only_trains():
    for fold in make_folds(
        [*ROWS, ROWS[0] | {"file": "x", "label": "rare"}], split(by="random"), 0
    ):
        assert 80 in fold.train and 80 not in fold.test


def test_ranges_that_overlap_are_never_on_both_sides():
    rows = [
        {"file": f"{take}", "label": "ab"[take % 2], "start_s": f"{at}", "end_s": f"{at + 2}"}
        for take, at in product(range(10), (0, 1, 3))
    ]
    for _, train, test, *_ in make_folds(rows, split(by="random"), 0):
        assert not {i // 3 for i in train if i % 3 < 2} & {i // 3 for i in test if i % 3 < 2}
        assert set(range(2, 30, 3)) <= {*train, *test}


def test_views_of_one_performance_stay_on_one_side():
    rows = [
        {"file": f"{take}-{view}", "label": "ab"[take % 2], "recording": str(take), "view": view}
        for take, view in product(range(20), "12")
    ]
    for train, test in gesturelab.RandomSplitter(rows).split(rows):
        assert len(test) == 8 and not set(train // 2) & set(test // 2)


def test_a_splitter_divides_the_part_that_it_is_given():
    splitter, files = gesturelab.CrossGroupSplitter(ROWS), [row["file"] for row in ROWS]
    outer, _ = next(splitter.split(files))
    inner = list(splitter.split([files[i] for i in outer]))
    assert len(inner) == 3
    for train, test in inner:
        assert not values(outer[train], "person") & values(outer[test], "person")
        assert len(train) + len(test) == len(outer)


def test_a_set_that_comes_divided_is_tested_on_its_test_part_alone():
    parts = product(("Test", "train", "val"), "ab", "12")
    rows = [{"file": p + g + t, "label": g, "part": p, "take": t} for p, g, t in parts]
    (fold,) = make_folds(rows, split().resolved(rows), 0)
    assert (fold.test.tolist(), fold.train.tolist()) == ([0, 1, 2, 3], list(range(4, 12)))


def test_onsets_of_different_layouts_agree_in_what_they_share():
    values = rng.random((50, 30, 3, 2))
    two, one = (Capture(values[..., :n], 100).onset() for n in (2, 1))
    np.testing.assert_allclose(two[:90], one)
    for rate in (44_100, 48_000, 96_000):
        tone = np.sin(2 * np.pi * 19_000 * np.arange(rate) / rate)
        assert Clip(tone, rate).onset().argmax() == 19_000 // 375


def test_views_are_fused_and_copies_dropped():
    rows = [
        {"file": f"{r}{v}", "label": "a", "recording": r, "view": v}
        for r, v in product("pq", "321")
    ]
    digests = ["same", "same", "1", "2", "3", "4"]
    assert gather(rows, digests, fuse=True).members == [[2, 1], [5, 4, 3]]
    singly = gather(rows, digests, fuse=False)
    assert len(singly.members) == 5 and singly.duplicates == [["p2", "p3"]]


def test_a_copy_under_another_persons_name_is_found(simulated, tmp_path):
    root = shutil.copytree(simulated("wifi").root, tmp_path / "own")
    (root / "p2_cross_1.dat").write_bytes((root / "p1_cross_1.dat").read_bytes() + b"\0")
    result = gesturelab.evaluate(
        gesturelab.open_folder(root, "wifi"), recipe("wifi", "paper"), split()
    )
    assert result.metrics["duplicates"] == [["p1_cross_1.dat", "p2_cross_1.dat"]]
    assert result.metrics["tested"] == 29


def test_scores_and_intervals_on_worked_examples():
    ours = scores(np.array(list("aaaabb")), np.array(list("aaabbc")), np.full(6, ""))
    assert ours["balanced_accuracy"] == pytest.approx((3 / 4 + 1 / 2) / 2)
    assert ours["macro_f1"] == pytest.approx((6 / 7 + 2 / 4 + 0) / 3)
    assert ours["confusion"]["counts"] == [[3, 1, 0], [0, 1, 1], [0, 0, 0]]
    assert wilson(20, 20) == pytest.approx((20 / (20 + 1.96**2), 1), abs=1e-4)
    per_person = [0.4, 0.5, 0.6, 0.9]
    correct = np.concatenate([np.arange(100) < 100 * share for share in per_person])
    assert interval(correct, np.repeat(list("abcd"), 100)) == pytest.approx(
        stats.ttest_1samp(per_person, 0).confidence_interval()
    )


def run_of(correct, groups=None):
    return [
        {
            "content": i,
            "label": True,
            "predicted": bool(hit),
            "group": "" if groups is None else groups[i],
        }
        for i, hit in enumerate(correct)
    ]


def test_a_comparison_is_paired_and_counts_people_not_takes():
    first, second = np.arange(400) % 100 < 60, np.arange(400) % 100 < 60
    second[:12] = False
    assert compare(run_of(first), run_of(second)).p_value == pytest.approx(
        stats.binomtest(12, 12).pvalue, abs=1e-4
    )
    people = np.repeat(list("abcd"), 100)
    by_person = compare(run_of(first, people), run_of(second, people))
    assert by_person.p_value == pytest.approx(stats.ttest_1samp([0.12, 0, 0, 0], 0).pvalue)
    assert "cannot be told apart" in str(by_person)
    assert compare(run_of(first), run_of(first)).p_value == 1


def test_a_control_far_above_chance_gets_a_sentence():
    (note,) = control_notes(
        {"tested": 200, "majority": 0.25, "control_onset": 0.3, "control_length": 0.7},
        begins_in_motion=False,
    )
    assert "Clip length alone scores 70%" in note


def test_shots_are_that_many_takes_where_take_numbers_repeat():
    rows = [row | {"take": str((int(row["take"]) + 1) // 2)} for row in ROWS]
    fold = make_folds(rows, split(by="person", shots=2), 0)[0]
    assert sorted(rows[i]["label"] for i in fold.shots) == list("aabb") and len(fold.test) == 16
    assert values(fold.shots, "room") == {"x"} and values(fold.last_third, "room") == {"y"}


def test_a_new_person_in_a_new_room():
    folds = make_folds(ROWS, split(by=["room", "person"]), 0)
    assert sorted(i for fold in folds for i in fold.test) == list(range(80))
    for fold, column in product(folds, ("room", "person")):
        assert not values(fold.train, column) & values(fold.test, column)


def test_forty_people_are_tested_in_five_folds_unless_each_is_asked_for():
    rows = [{"file": f"{p}{g}", "person": str(p), "label": g} for p, g in product(range(40), "ab")]
    folds = make_folds(rows, split().resolved(rows), 0)
    assert len(folds) == 5 and sorted(i for fold in folds for i in fold.test) == list(range(80))
    assert not any(set(fold.train // 2) & set(fold.test // 2) for fold in folds)
    assert len(make_folds(rows, split(by="person").resolved(rows), 0)) == 40


def test_a_recording_with_no_person_is_not_taken_for_one():
    rows = [row | {"person": ""} if row["take"] == "1" else row for row in ROWS]
    with pytest.raises(InputError, match="8 have none"):
        make_folds(rows, split().resolved(rows), 0)


def test_a_splitter_is_a_scikit_learn_cross_validator():
    X, y = rng.normal(size=(80, 3)), [row["label"] for row in ROWS]
    people = [row["person"] for row in ROWS]
    ours = cross_val_score(LogisticRegression(), X, y, cv=gesturelab.CrossGroupSplitter(ROWS))
    theirs = cross_val_score(LogisticRegression(), X, y, groups=people, cv=LeaveOneGroupOut())
    np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("model", ["default", "paper"])
def test_a_folds_model_is_the_one_that_its_recordings_give(model, simulated, scratch):
    dataset = simulated("wifi")
    dataset = replace(
        dataset, rows=[row | {"room": "xy"[row["take"] > "3"]} for row in dataset.rows]
    )
    fold = gesturelab.evaluate(
        dataset, recipe("wifi", model), split(by="room", held_out="last"), scratch, False
    )
    plain = gesturelab.train(dataset.where({"room": "x"}), recipe("wifi", model), scratch)
    assert plain.unknown_below == fold.recognizer.unknown_below
    assert fold.metrics["held_out"] == {"room": {"y": fold.metrics["accuracy"]}}
    for row in fold.predictions:
        answer = plain.predict(dataset.root / row["file"])
        assert (answer.label, answer.confidence) == (
            row["predicted"],
            pytest.approx(row["confidence"], abs=1e-3),
        )
