"""Models that a release saved, on simulated data, must open and keep their answers."""

import json
from pathlib import Path

import pytest

import gesturelab

ANSWERS = {
    f"{file.parent.name}/{case}": answer
    for file in sorted(Path(__file__).parent.glob("format_*/answers.json"))
    for case, answer in json.loads(file.read_text()).items()
}


def model_and_recording(case):
    folder, name = case.split()
    folder = Path(__file__).parent / folder
    return gesturelab.load(folder), folder.parent / name


@pytest.mark.parametrize("case", ANSWERS)
def test_a_released_model_keeps_its_answer(case):
    model, recording = model_and_recording(case)
    expected = {key: value for key, value in ANSWERS[case].items() if key != "events"}
    assert model.predict(recording)._asdict() == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("case", ANSWERS)
def test_a_released_model_spots_the_same_events(case):
    """The same gestures at the same moments. Their edges may be placed better."""
    events, expected = list(gesturelab.spot(*model_and_recording(case))), ANSWERS[case]["events"]
    if not expected:  # its release narrowly missed the take's gesture, which may now be found
        assert [event.label for event in events] in ([], [ANSWERS[case]["label"]])
        return
    assert [event.label for event in events] == [label for _, _, label, _ in expected]
    for event, (start, end, _, confidence) in zip(events, expected, strict=True):
        assert (event.start, event.end) == pytest.approx((start, end), abs=0.3)
        assert event.confidence == pytest.approx(confidence, abs=0.1)
