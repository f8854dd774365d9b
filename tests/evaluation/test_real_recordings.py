"""The models on real people. The floors lie a little under docs/results.md."""

import re

import pytest
from helpers import recipe, split

import gesturelab


@pytest.mark.parametrize(
    ("name", "sensor", "method", "how", "floor"),
    [
        ("hn_gestures", "wifi", "default", {}, 0.70),
        ("hn_gestures", "wifi", "default", {"by": "time"}, 0.97),
        ("ultra_digits", "acoustic", "default", {}, 0.95),
        pytest.param(
            "ultra_digits",
            "acoustic",
            "paper",
            {"by": "random", "max_folds": 1},
            0.5,
            marks=pytest.mark.slow,
        ),
        ("utd_mhad", "skeleton", "default", {"held_out": "even"}, 0.96),
        ("nw_ucla", "skeleton", "default", {"by": "view", "held_out": "last"}, 0.89),
        pytest.param("nw_ucla", "skeleton", "paper", {}, 0.63, marks=pytest.mark.slow),
        ("utkinect", "skeleton", "default", {"held_out": "even"}, 0.9),
        ("sfinge3d", "skeleton", "default", {"by": "part"}, 0.97),
        pytest.param(
            "shrec17", "skeleton", "default", {"by": "part"}, 0.93, marks=pytest.mark.slow
        ),
    ],
)
def test_accuracy(name, sensor, method, how, floor, public, scratch):
    model = recipe(sensor, method, small=False)
    metrics = gesturelab.evaluate(public(name), model, split(**how), scratch, refit=False).metrics
    assert metrics["accuracy"] >= floor
    assert method != "default" or metrics["calibration_error"] < 0.09
    assert len(metrics["duplicates"]) == (95 if name == "nw_ucla" else 0)
    # In two sets, a few neighbouring takes were cut from one stream, and so do share frames.
    # A family that spans two people (_sN_), or any in another set, would be a false finding.
    assert name in ("nw_ucla", "utd_mhad") or metrics["near_copies"] == []
    for family in metrics["near_copies"]:
        assert len({re.search(r"_s\d+_", file)[0] for file in family}) == 1
    if name == "hn_gestures":
        assert "first tenth of a second" in metrics["notes"][0]


def test_wifi_carries_over_to_another_distance(public, scratch):
    """With the amplitudes weighed by their accuracy in the training set, it scores 37%."""
    model, how = recipe("wifi", small=False), split(by="distance")
    result = gesturelab.evaluate(public("wiar_distance"), model, how, scratch, refit=False)
    assert result.metrics["accuracy"] >= 0.45


def test_the_sets_have_their_published_sizes(public):
    assert [len(public(name).rows) for name in ("wiar_distance", "utkinect")] == [480, 199]


def test_a_small_set_calls_few_learnt_gestures_unknown(public):
    dataset = public("utd_mhad").where({"label": [1, 2, 3], "person": [1, 2, 3, 4]})
    model = recipe("skeleton", small=False)
    metrics = gesturelab.evaluate(dataset, model, split(by="person"), refit=False).metrics
    assert metrics["tested"] == 48 and metrics["unknown_share"] < 0.15
