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


@pytest.mark.parametrize("takes", [(100, 10), (120, 20, 10, 10)])
def test_noise_is_not_taken_for_the_class_with_most_takes(takes):
    rng, labels = np.random.default_rng(0), np.repeat(range(len(takes)), takes)
    model = BankRidge().fit(rng.normal(size=(len(labels), 2000)), labels)
    shares = np.bincount(model.predict(rng.normal(size=(2000, 2000)))) / 2000
    assert shares == pytest.approx([1 / len(takes)] * len(takes), abs=0.07)


def test_equal_classes_have_the_usual_targets():
    np.testing.assert_allclose(balanced_targets(np.arange(4)), np.eye(4) - 0.25)
