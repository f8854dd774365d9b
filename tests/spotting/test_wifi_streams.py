"""Spotting in the log of every card, and in one whose antennas change."""

import io

import numpy as np
import pytest
from captures import PACKETS, WRITERS, as_bytes, intel
from helpers import recipe, take

import gesturelab

GESTURES = ["swing", "cross", "slide"]


@pytest.mark.parametrize("card", WRITERS)
def test_each_cards_log_is_spotted_and_less_stillness_makes_no_gesture_strange(
    card, simulated, tmp_path
):
    """A band of null subcarriers holds only rounding errors, which vary with a clip's length."""
    dataset, write, later = simulated("wifi").where({"person": "1"}), WRITERS[card], {}
    for row in dataset.rows:
        csi = as_bytes(gesturelab.read(dataset.root / row["file"]))
        if row["take"] == "5":
            later[row["label"]] = csi
        else:
            (tmp_path / "takes" / row["label"]).mkdir(parents=True, exist_ok=True)
            (tmp_path / "takes" / row["label"] / row["file"]).write_bytes(write(csi))
    model = gesturelab.train(gesturelab.open_folder(tmp_path / "takes", "wifi"), recipe("wifi"))

    stream = io.BytesIO(write(np.concatenate([later[label] for label in GESTURES])))
    assert [event.label for event in gesturelab.spot(model, stream)] == GESTURES

    familiarities = []
    for packets in (PACKETS, PACKETS - 30):
        (tmp_path / "a.dat").write_bytes(write(later["swing"][:packets]))
        familiarities.append(model.predict(tmp_path / "a.dat").familiarity)
    assert familiarities[1] == pytest.approx(familiarities[0], abs=0.2)


@pytest.mark.parametrize(("count", "receive", "transmit"), [(28, 3, 2), (28, 2, 1), (250, 3, 2)])
def test_a_stream_goes_on_when_the_card_changes_its_antennas(
    count, receive, transmit, trained, simulated
):
    """The first packets are skipped if they are few, as a whole file's are."""
    csi = as_bytes(take(simulated, "wifi", "swing"))
    first = np.resize(csi[:50, :, :receive], (count, 30, receive, 1)).repeat(transmit, axis=3)
    log = intel(first) + intel(csi, first_us=10_000 * count)
    model = trained("wifi").recognizer
    (alone,) = gesturelab.spot(model, io.BytesIO(intel(csi)))
    (event,) = gesturelab.spot(model, io.BytesIO(log), on_notice=lambda _: None)
    assert event.label == "swing"
    assert event.end - alone.end == pytest.approx(count / 100 if count > 50 else 0, abs=0.1)
