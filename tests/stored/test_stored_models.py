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
def test_a_released_model_spots_only_what_it_knows(case):
    """Its release fired on unknown movements too. A default model must still find what it knows."""
    labels = [event.label for event in gesturelab.spot(*model_and_recording(case))]
    answer = ANSWERS[case]
    released = [label for _, _, label, _ in answer["events"]]
    if "default" in case and not answer["unknown"]:
        assert labels == [answer["label"]]
    else:
        assert labels in ([], released, [] if answer["unknown"] else [answer["label"]])
