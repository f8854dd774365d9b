"""From a data set to all its features, in one reading of its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from gesturelab.core.cache import Cache
from gesturelab.core.errors import InputError
from gesturelab.core.recording import Layouts
from gesturelab.core.sensor import Sensor
from gesturelab.core.steps import VALUES, Features
from gesturelab.data.index import Dataset, file_of, name_of
from gesturelab.estimators.likeness import BACKGROUND
from gesturelab.features.computing import Answer, answered
from gesturelab.features.extractor import Extractor, Extractors
from gesturelab.features.feature_set import FeatureSet
from gesturelab.features.info import RecordingInfo
from gesturelab.features.requests import Part, Wanted, requests_for
from gesturelab.features.rows import Query, banks_of, joined_views, stacked
from gesturelab.features.survey import Survey, check_enough_are_left, refuse

Answers = Mapping[Part, Answer]
View = tuple[int, str, Features]  # the number of its recording, its name, and its features


@dataclass(frozen=True)
class Extracted:
    """Holds all that training and testing need, so that neither reads a file again.

    Attributes:
        extractor: what a model computes of a new recording.
        layouts: to which all the recordings were converted.
        features: of the gestures, with their copies.
        test: the same, unless noise is added only in training or only in testing.
        windows: the spotter's rows. `takes` has the motion of each take among them.
        clips, series, measures: if they were wanted. The last are by the row of the index.
    """

    survey: Survey
    extractor: Extractor
    layouts: Layouts
    features: FeatureSet
    test: FeatureSet
    windows: FeatureSet | None = None
    takes: FeatureSet | None = None
    clips: FeatureSet | None = None
    series: FeatureSet | None = None
    measures: Mapping[int, Features] = field(default_factory=dict)

    def query(self, recordings: np.ndarray) -> Query:
        """Return these gestures as a model is asked about them, in the order of their numbers."""
        rows = self.test.of(recordings, with_copies=False)
        clips = self.clips.of(recordings).X if self.clips else None
        return Query(rows.X, rows.recordings, clips)


def extract(
    dataset: Dataset,
    extractors: Extractors,
    wanted: Wanted,
    cache: Cache | None = None,
    layouts: Layouts | None = None,
    usable: Literal["all", "most", "any"] = "most",
) -> Extracted:
    """Read each file, and compute all that is wanted of it.

    Args:
        layouts: of a trained model, to which the recordings must be suited.
        usable: how many of the rows must be. With "all", even one that repeats another is kept.
    """
    sensor, cache = extractors.use.sensor, cache or Cache()
    answers = answered(requests_for(dataset, extractors, wanted, {}), dataset, sensor, cache)

    info, faults = _usable_rows(answers, len(dataset.rows), sensor)
    if usable == "all":
        refuse(dataset, faults)
    if usable == "most" or not info:
        check_enough_are_left(dataset, faults)
    survey = Survey(dataset, sensor, info, faults, wanted.fuse, keep_repeats=usable == "all")
    layouts = layouts or survey.layouts(survey.everything)
    misfits = {views[0]: survey.misfit(i, layouts) for i, views in enumerate(survey.members)}
    refuse(dataset, {row: cause for row, cause in misfits.items() if cause})

    # Most recordings have the model's layout already. The others are read once more.
    changes = {i: sensor.changes_for(info[i].layout, layouts) for i in info}
    if any(changes.values()):
        requests = requests_for(dataset, extractors, wanted, changes)
        again = {(part, i): request for (part, i), request in requests.items() if changes.get(i)}
        answers |= answered(again, dataset, sensor, cache)

    return _gathered(survey, extractors, wanted, layouts, answers)


def in_layouts(extracted: Extracted, extractors: Extractors, layouts: Layouts) -> Extracted:
    """Return the features that a fold would have if its own layouts had been asked for.

    A held-out recording must not decide how the training set is converted. So where it has, the
    files are read again, without those that the fold's model would refuse.
    """
    survey, usual = extracted.survey, extracted.layouts
    if layouts == usual:
        return extracted
    rows = [row for i in survey.fitting(survey.everything, layouts) for row in survey.members[i]]
    changes = {row: survey.sensor.changes_for(survey.info[row].layout, layouts) for row in rows}
    before = {row: survey.sensor.changes_for(survey.info[row].layout, usual) for row in rows}
    if changes == before and layouts.get("views") == usual.get("views"):
        return replace(extracted, layouts=layouts)

    wanted = Wanted(windows=extracted.windows is not None, clips=extracted.clips is not None)
    requests = requests_for(survey.dataset, extractors, wanted, changes)
    needed = {(part, row): request for (part, row), request in requests.items() if row in changes}
    answers = answered(needed, survey.dataset, survey.sensor, Cache())
    return _gathered(survey, extractors, wanted, layouts, answers)


def _usable_rows(
    answers: Answers, count: int, sensor: Sensor
) -> tuple[dict[int, RecordingInfo], dict[int, InputError]]:
    info, faults = {}, {}
    for i in range(count):
        needed: list[Any] = [answers.get((part, i)) for part in ("survey", "train", "test")]
        if errors := [answer for answer in needed if isinstance(answer, InputError)]:
            faults[i] = errors[0]
        else:
            info[i] = RecordingInfo.of(needed[0])
    usual = sensor.layouts_of([found.layout for found in info.values()]) if info else {}
    for i in list(info):
        try:
            sensor.changes_for(info[i].layout, usual)
        except InputError as error:
            faults[i] = error
            del info[i]
    return info, faults


def _gathered(
    survey: Survey, extractors: Extractors, wanted: Wanted, layouts: Layouts, answers: Answers
) -> Extracted:
    has_banks = extractors.use.has_banks
    gestures = survey.fitting(np.flatnonzero(survey.is_gesture), layouts).tolist()

    def views(part: str) -> list[View]:
        return _views(survey, gestures, answers, part, layouts.get("views"))

    copies = [views(f"copy {number}") for number in range(len(extractors.augmented))]
    features = test = _feature_set(survey, [views("train"), *copies], has_banks)
    if extractors.test.key != extractors.train.key:
        test = _feature_set(survey, [views("test")], has_banks)
    further: dict[str, Any] = {}
    if "views" not in layouts:  # such a model cannot spot
        further |= _spotter_sets(survey, answers)
        if wanted.clips:
            further["clips"] = _feature_set(survey, [views("clip")])
    if wanted.series:
        series = _found(answers, "series")
        firsts = [(i, rows[0]) for i, rows in enumerate(survey.members) if rows[0] in series]
        further["series"] = _feature_set(survey, [[(i, "", series[row]) for i, row in firsts]])
    measures = _found(answers, "measures")
    return Extracted(survey, extractors.use, layouts, features, test, measures=measures, **further)


def _found(answers: Answers, wanted: str) -> dict[int, Features]:
    return {
        i: answer
        for (part, i), answer in answers.items()
        if part == wanted and not isinstance(answer, InputError)
    }


def _views(
    survey: Survey, gestures: list[int], answers: Answers, part: str, order: Sequence[str] | None
) -> list[View]:
    """Return the views of each gesture. With an `order`, they are joined into one.

    An augmented copy may fail, as a crop with no hand in it does. If most do, the step is at fault.
    """
    found = _found(answers, part)
    failed = {row for i in gestures for row in survey.members[i] if row not in found}
    usable = [i for i in gestures if failed.isdisjoint(survey.members[i])]
    if not part.startswith("copy") or 2 * len(usable) < len(gestures):
        refuse(survey.dataset, {row: answers[part, row] for row in failed})
    views: list[View] = []
    for i in usable:
        named = list(zip(survey.views(i), (found[row] for row in survey.members[i]), strict=True))
        if order:
            named = [("+".join(order), joined_views(dict(named), order))]
        views += [(i, name, features) for name, features in named]
    return views


def _feature_set(
    survey: Survey, blocks: Sequence[Sequence[View]], has_banks: bool = False
) -> FeatureSet:
    """Stack the originals and each block of copies. Banks may hold further copies themselves."""
    first = blocks[0][0][2] if blocks[0] and has_banks else {}
    inner_copies = next(iter(first.values())).shape[1] if first else 1
    rows, owners = [], []
    for number, block in enumerate(blocks):
        for inner in range(inner_copies):
            copy = number * inner_copies + inner
            rows += [(features, inner) for _, _, features in block]
            owners += [(recording, view, copy) for recording, view, _ in block]
    return FeatureSet(stacked(rows, has_banks), _table(survey, owners), banks_of(first))


def _table(survey: Survey, owners: Sequence[tuple[int, str, int]]) -> pd.DataFrame:
    rows = [survey.rows[recording] for recording, _, _ in owners]
    texts = {
        "view": [view for _, view, _ in owners],
        "label": [row["label"] for row in rows],
        "person": [row.get("person", "") for row in rows],
        "file": [name_of(row) for row in rows],
    }
    table = pd.DataFrame(texts, dtype=object)
    table.insert(0, "recording", np.array([recording for recording, _, _ in owners], int))
    table.insert(2, "copy", np.array([copy for _, _, copy in owners], int))
    return table


def _spotter_sets(survey: Survey, answers: Answers) -> dict[str, FeatureSet]:
    """Return `windows` and `takes`. Background stands under the first recording of its file."""
    recording_of = {row: i for i, rows in enumerate(survey.members) for row in rows}
    first_of_file = {file_of(survey.rows[i]): i for i in survey.files.tolist()}
    of_rows = sorted(_found(answers, "take").items())
    takes = [(recording_of[row], found) for row, found in of_rows if row in recording_of]
    background = [
        (first_of_file[file], found)
        for row, found in _found(answers, "background").items()
        if (file := file_of(survey.dataset.rows[row])) in first_of_file and len(found["rows"])
    ]
    if not takes:
        return {}
    everything = takes + background
    table = _table(survey, [(i, "", copy) for i, found in everything for copy in found["copies"]])
    table.loc[sum(len(found["rows"]) for _, found in takes) :, "label"] = BACKGROUND
    windows = FeatureSet(np.concatenate([found["rows"] for _, found in everything]), table)

    motion = _feature_set(survey, [[(i, "", {VALUES: found["levels"]}) for i, found in takes]])
    for column in ("seconds", "added_before_s", "added_after_s", "is_pose"):
        motion.table[column] = [found[column].item() for _, found in takes]
    return {"windows": windows, "takes": motion}
