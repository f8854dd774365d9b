"""What the default model must not lean on: the room, and how often a class was recorded."""

import numpy as np
import pytest
from helpers import recipe, settings, split

import gesturelab
from gesturelab.data.index import Dataset
from gesturelab.estimators.bank_ridge import BankRidge, balanced_targets
from gesturelab.sensors.wifi import simulator

ROOMS = [
    (1.5, 0, "clear"),
    (2, 0.1, "computer_case"),
    (2.5, 0.2, "clear"),
    (1.5, 0.3, "blackboard"),
]


def test_wifi_carries_over_to_a_new_simulated_room(tmp_path):
    """With the levels of single antennas and bands, the model scores 93% here."""
    rows = []
    for room, (spacing, offset, environment) in enumerate(ROOMS):
        keys = {"people": 3, "takes": 6, "spacing_m": spacing, "offset_m": offset}
        own = settings("wifi").simulator.model_copy(update=keys | {"environment": environment})
        (tmp_path / str(room)).mkdir()
        for row in simulator.simulate(tmp_path / str(room), own, seed=room):
            rows.append({"file": f"{room}/{row['file']}", "label": row["label"], "room": str(room)})
    dataset = Dataset("rooms", tmp_path, rows, simulated=True)
    model = recipe("wifi", small=False)
    result = gesturelab.evaluate(dataset, model, split(by="room"), refit=False, spotting=False)
    assert result.metrics["accuracy"] >= 0.95


@pytest.mark.parametrize("takes", [(100, 10), (200, 10, 10, 10, 10)])
def test_rare_and_common_classes_are_all_recognised(takes):
    """With equal targets, the rare ones are found 28% and 56% of the time."""
    rng, classes = np.random.default_rng(0), np.arange(len(takes))
    means = 0.2 * rng.normal(size=(len(takes), 1000))
    labels, later = np.repeat(classes, takes), np.repeat(classes, 100)
    model = BankRidge().fit(rng.normal(means[labels]), labels)
    is_right = model.predict(rng.normal(means[later])) == later
    assert is_right.reshape(len(takes), -1).mean(axis=1).min() > 0.8


def test_equal_classes_have_the_usual_targets():
    np.testing.assert_allclose(balanced_targets(np.arange(4)), np.eye(4) - 0.25)
