"""A run's verdict, and the pictures of its mistakes."""

import html
import re
from collections import Counter
from dataclasses import replace

import pytest

import gesturelab
from gesturelab.core.files import read_csv
from gesturelab.report.mistakes import choose_mistakes, draw_mistakes
from gesturelab.report.verdicts import verdict
from gesturelab.sensors import get_sensor

METRICS = {
    "accuracy": 0.6,
    "accuracy_low": 0.5,
    "tested": 10,
    "simulated": False,
    "majority": 0.4,
    "control_length": 0.1,
    "confusion": {"labels": ["a", "b", "c"], "counts": [[3, 1, 0], [0, 1, 3], [0, 0, 2]]},
}


@pytest.mark.parametrize(
    ("onset", "words"),
    [
        (0.2, "clearly above the 40% from always guessing the most common gesture"),
        (0.55, "not clearly above the 55% from the first 0.1 s alone"),
        (0.97, "no better than the 97% from the first 0.1 s alone"),
    ],
)
def test_the_verdict_measures_a_score_against_its_best_control(onset, words):
    assert verdict(METRICS | {"control_onset": onset}) == (
        f"60.0% of 10 recordings were named correctly, which is {words}; "
        "the most frequent error is “b” taken for “c”."
    )


def test_a_mistake_stands_beside_correct_takes_of_the_same_person():
    lines = [
        "unsure b c 0.4 ann",
        "unlearnt b c 1.0 ann",
        "sure b c 0.9 ann",
        "bobs_b b b 1.0 bob",
        "anns_b b b 0.5 ann",
        "bobs_c c c 0.7 bob",
        "other a b 0.8 bob",
    ]
    keys = ("file", "label", "predicted", "confidence", "person")
    rows = [dict(zip(keys, one.split(), strict=True)) for one in lines]
    chosen = choose_mistakes(METRICS, [row | {"scored": row["file"] != "unlearnt"} for row in rows])
    assert [[one["file"] for one in mistake] for mistake in chosen] == [
        ["sure", "anns_b", "bobs_c"],
        ["other", "bobs_b"],
    ]


@pytest.mark.parametrize("name", ["wifi", "acoustic", "skeleton"])
def test_each_sensor_draws_a_mistake_and_a_failing_sketch_stops_nothing(name, simulated):
    dataset, sensor = simulated(name), get_sensor(name)
    wrong = {"file": dataset.rows[0]["file"], "label": "a", "predicted": "b"}
    wrong |= {"confidence": 1, "scored": True}
    metrics = {"confusion": {"labels": ["a", "b"], "counts": [[0, 1], [0, 0]]}}
    ((picture,),) = draw_mistakes(dataset, sensor, metrics, [wrong])
    assert picture["image"].startswith("data:image/png;base64,iVBOR")

    broken = replace(sensor, sketch=lambda recording, axes: 1 / 0)
    ((picture,),) = draw_mistakes(dataset, broken, metrics, [wrong])
    assert "ZeroDivisionError" in picture["fault"]


def test_the_report_opens_with_the_last_run_and_names_its_misclassified_files(project, cli):
    gesturelab.run("model=paper")
    outcome = gesturelab.run("model=paper", "wifi.subspace.m=1", "wifi.subspace.n=1", "out=out")
    rows = read_csv(project / "out" / "predictions.csv")
    wrong = {row["file"]: row for row in rows if row["label"] != row["predicted"]}
    most = max(Counter((row["label"], row["predicted"]) for row in wrong.values()).values())
    cli("report")
    for file in ("build/report.html", "out/confusion.html"):
        page = html.unescape((project / file).read_text())
        opening = re.search(r'(?s)class="verdict">(.*?)</p>', page)[1]
        assert f"{outcome.metrics['accuracy']:.1%} of 30 simulated recordings" in opening
        assert int(re.search(r"”: (\d+) of its recordings", page)[1]) == most
        label, predicted, confidence, name = re.search(
            r"Wrong:</b> “(.*?)” taken for “(.*?)”\s*\(confidence (.*?)\)<br>\s*<code>(.*?)</code>",
            page,
        ).groups()
        assert confidence == f"{float(wrong[name]['confidence']):.1%}"
        assert (wrong[name]["label"], wrong[name]["predicted"]) == (label, predicted)
