"""Models that a release saved, on simulated data, must open and keep their answers."""

import json
from pathlib import Path

import pytest

import gesturelab

MODELS = sorted(file.parent for file in Path(__file__).parent.glob("*/*/*/model.json"))


@pytest.mark.parametrize("folder", MODELS, ids=lambda folder: "/".join(folder.parts[-3:]))
def test_a_released_model_keeps_its_answer(folder):
    answers = json.loads((folder.parents[1] / "answers.json").read_text())
    answer = gesturelab.load(folder).predict(next(folder.parent.glob("simulated.*")))._asdict()
    del answer["unknown"]
    assert answer == pytest.approx(answers["/".join(folder.parts[-2:])], abs=0.02)
