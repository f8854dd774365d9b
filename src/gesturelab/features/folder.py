"""All of a model's features in a folder, as the stage `features` writes and `model` reads them."""

import shutil
from pathlib import Path

from gesturelab.core.errors import InputError, NobodyInView
from gesturelab.core.files import read_json, write_json
from gesturelab.data.index import Dataset
from gesturelab.features.extraction import Extracted
from gesturelab.features.extractor import Extractor
from gesturelab.features.feature_set import FeatureSet, load_numbered, save_numbered
from gesturelab.features.info import RecordingInfo
from gesturelab.features.survey import Survey

SETS = ("features", "test", "windows", "takes", "clips", "series")
SUMMARY = "survey.json"  # written last, so it marks a whole folder


def write_features(extracted: Extracted, folder: Path, origin: dict) -> None:
    """Write the arrays and tables, with the `origin` that says what they were computed from."""
    survey = extracted.survey
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    sets = {name: getattr(extracted, name) for name in SETS if getattr(extracted, name)}
    if extracted.test is extracted.features:
        del sets["test"]
    for name, feature_set in sets.items():
        feature_set.save(folder, name)
    save_numbered(folder / "survey.npz", {i: info.arrays() for i, info in survey.info.items()})
    faults = [
        {"row": i, "cause": str(fault), "is_nobody": isinstance(fault, NobodyInView)}
        for i, fault in survey.faults.items()
    ]
    summary = {"sets": list(sets), "layouts": extracted.layouts, "faults": faults}
    write_json(folder / SUMMARY, summary | {"of": origin})


def read_features(folder: Path, dataset: Dataset, extractor: Extractor, origin: dict) -> Extracted:
    """Read what `write_features` wrote for the same origin, or raise InputError."""
    advice = f"run `gesturelab stage features {dataset.name}`, or `dvc repro`"
    if not (folder / SUMMARY).is_file():
        raise InputError(f"{folder} holds no features: {advice}")
    summary = read_json(folder / SUMMARY)
    if summary["of"] != origin:
        raise InputError(f"{folder} holds the features of other data, settings or code: {advice}")
    surveyed = load_numbered(folder / "survey.npz")
    info = {i: RecordingInfo.of(arrays) for i, arrays in surveyed.items()}
    faults = {
        fault["row"]: (NobodyInView if fault["is_nobody"] else InputError)(fault["cause"])
        for fault in summary["faults"]
    }
    survey = Survey(dataset, extractor.sensor, info, faults, origin["fuse"])
    sets = {name: FeatureSet.load(folder, name) for name in summary["sets"]}
    sets.setdefault("test", sets["features"])
    return Extracted(survey, extractor, summary["layouts"], measures={}, **sets)
