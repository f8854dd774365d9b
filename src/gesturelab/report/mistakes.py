"""A few misclassified recordings, each drawn beside recordings that the model got right."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from gesturelab.core.errors import describe
from gesturelab.core.sensor import Sensor
from gesturelab.data.index import Dataset, Row, name_of
from gesturelab.data.sources import clip_of, recording_of
from gesturelab.report.style import embedded, saved, styled
from gesturelab.report.verdicts import confused_pairs

Prediction = Mapping[str, Any]
Mistake = list[dict[str, Any]]  # pictures: the misclassified recording, and then the correct ones

MOST_MISTAKES = 3
PICTURE_IN = (3.4, 2.4)
AXES_PLACE = (0.15, 0.17, 0.82, 0.74)  # left, bottom, width and height, as shares of the picture
ASSUMED_HZ = 100  # of a recording that has no rate


def draw_mistakes(
    dataset: Dataset, sensor: Sensor, metrics: Mapping[str, Any], predictions: Sequence[Prediction]
) -> list[Mistake]:
    rows = {name_of(row): row for row in dataset.rows}
    picture = cache(lambda file: picture_of(dataset, sensor, rows[file]))
    return [
        [
            {key: one[key] for key in ("file", "label", "predicted")}
            | {"confidence": float(one["confidence"])}
            | picture(one["file"])
            for one in chosen
        ]
        for chosen in choose_mistakes(metrics, predictions)
    ]


def choose_mistakes(
    metrics: Mapping[str, Any], predictions: Sequence[Prediction]
) -> list[list[Prediction]]:
    """For each of the most confused pairs: its most confident error, then a correct recording of
    the true gesture and one of the predicted gesture, from the same person if there is one.
    """
    scored = [one for one in predictions if one["scored"]]
    ranked = sorted(scored, key=lambda one: -float(one["confidence"]))
    correct = [one for one in ranked if one["label"] == one["predicted"]]
    mistakes = []
    for pair in confused_pairs(metrics)[:MOST_MISTAKES]:
        wrong = next(one for one in ranked if (one["label"], one["predicted"]) == pair[:2])
        chosen = [wrong]
        for label in (pair.label, pair.predicted):
            of_label = [one for one in correct if one["label"] == label]
            of_person = [one for one in of_label if one["person"] == wrong["person"]]
            chosen += (of_person or of_label)[:1]
        mistakes.append(chosen)
    return mistakes


def picture_of(dataset: Dataset, sensor: Sensor, row: Row) -> dict[str, str]:
    try:
        recording = clip_of(
            recording_of(sensor, dataset.source(row), dataset.description_of(row)), row
        )
        with styled(*PICTURE_IN) as figure:
            figure.set_layout_engine("none")  # fitting the margins is slow
            axes = figure.add_axes(AXES_PLACE)
            sensor.sketch(replace(recording, rate_hz=recording.rate_hz or ASSUMED_HZ), axes)
            if recording.rate_hz is None:
                axes.set_title(f"as if at {ASSUMED_HZ} Hz")
            return {"image": embedded(saved(figure))}
    except Exception as error:  # a picture must not cost the user a finished run
        return {"fault": describe(error) or repr(error)}
