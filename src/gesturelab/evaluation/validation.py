"""One experiment: fit inside each fold, score what was held out, then fit on everything."""

import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score
from tqdm import tqdm

from gesturelab.base.errors import InputError
from gesturelab.base.sensor import Features, Sample
from gesturelab.datasets.features import Extracted, extract
from gesturelab.datasets.index import Dataset, name_of
from gesturelab.evaluation.controls import control_notes, controls
from gesturelab.evaluation.metrics import accuracy_by, calibration_error, scores
from gesturelab.evaluation.samples import Samples, gather
from gesturelab.evaluation.splits import Fold, Split, column, make_folds
from gesturelab.models.classifier import Classifier
from gesturelab.recognizer import Recipe, Recognizer
from gesturelab.spotting.preparation import prepare

REJECTED_SHARE = 0.05  # of learnt gestures, rightly named, that are called unknown


@dataclass(frozen=True)
class Result:
    metrics: dict[str, Any]
    predictions: list[dict[str, Any]]  # a row per tested recording
    recognizer: Recognizer
    curves: dict[str, np.ndarray]  # per epoch
    timings: dict[str, float]  # apart from the metrics, which are the same at every run


def evaluate(
    dataset: Dataset, recipe: Recipe, split: Split, cache: Path | None = None, refit: bool = True
) -> Result:
    """Without `refit`, the recognizer is the last fold's and not one fitted on all recordings."""
    split = split.settled(dataset.rows)
    digests, fuse = [str(i) for i in range(len(dataset.rows))], split.by != "view"
    make_folds(gather(dataset.rows, digests, fuse).rows, split, recipe.seed)  # fail before any work
    extracted = extract(dataset, recipe, cache)
    samples = gather(dataset.rows, [facts.digest for facts in extracted.facts], fuse)
    folds = make_folds(samples.rows, split, recipe.seed)
    labels = column(samples.rows, "label")
    # Validation inside a fold imitates the test: it holds out groups only if the test's are new.
    groups = column(samples.rows, split.by) if split.by_group and not split.shots else None

    def views(table: list[Features], chosen: np.ndarray) -> list[Sample]:
        return [[table[row] for row in samples.members[i]] for i in chosen]

    def fitted(chosen: np.ndarray) -> Classifier:
        within = None if groups is None else groups[chosen]
        return recipe.build().fit(views(extracted.train, chosen), labels[chosen], within)

    curves: dict[str, np.ndarray] = {}
    predictions, fitting, testing = [], 0.0, 0.0
    for number, fold in enumerate(tqdm(folds, "folds", leave=False, disable=None), 1):
        start = time.perf_counter()
        model, trained = fitted(fold.train), fold.train
        middle = time.perf_counter()
        assessed = model.assess(views(extracted.test, fold.test))
        fitting, testing = fitting + middle - start, testing + time.perf_counter() - middle
        predictions += _predictions(samples, extracted, split, fold, model.classes_, *assessed)
        curves |= {f"fold_{number}/{name}": curve for name, curve in model.curves().items()}
    if refit:
        model = fitted(trained := np.arange(len(labels)))
        curves |= {f"final/{name}": curve for name, curve in model.curves().items()}

    facts = [extracted.facts[views[0]] for views in samples.members]
    metrics: dict[str, Any] = (
        _metrics(predictions, split) | controls(facts, labels, folds, split) | {"profiles": {}}
    )
    metrics["chance"] = float(np.mean([1 / len(set(labels[fold.train])) for fold in folds]))
    metrics |= recipe.sensor.diagnose(recipe.settings, dataset.rows, extracted.test, model)
    about = {"dataset": dataset.name, "simulated": dataset.simulated, "data_digest": dataset.digest}
    metrics |= about | {"split": split.title, "duplicates": samples.duplicates}
    metrics["notes"] = control_notes(metrics) + _notes(samples, extracted, predictions, split)
    known = [row["familiarity"] for row in predictions if row["label"] == row["predicted"]]
    seconds = np.array([one.seconds for one in facts])
    recognizer = Recognizer(
        recipe,
        model,
        extracted.layouts,
        rate_hz=float(np.median([one.rate_hz for one in facts])),
        unknown_below=float(np.quantile(known or [0], REJECTED_SHARE)),
        seconds={
            label: np.quantile(seconds[labels == label], [0, 0.5, 1]).round(3).tolist()
            for label in model.classes_.tolist()
        },
        trained_on=about
        | {"recordings": len(trained), "split": split.title, "accuracy": metrics["accuracy"]},
    )
    if refit:
        prepare(recognizer, dataset)
    timings = {
        "fit_s_per_fold": fitting / len(folds),
        "ms_per_query": 1e3 * testing / len(predictions),
    }
    return Result(metrics, predictions, recognizer, curves, timings)


def _predictions(
    samples: Samples,
    extracted: Extracted,
    split: Split,
    fold: Fold,
    classes: np.ndarray,
    probabilities: np.ndarray,
    familiarity: np.ndarray,
) -> list[dict[str, Any]]:
    # The unit of the interval: the held-out group or, where only one is tested, the person.
    unit = "person" if split.held_out == "last" else split.by
    return [
        {
            "file": name_of(samples.rows[i]),
            "label": samples.rows[i]["label"],
            "predicted": str(classes[p.argmax()]),
            "confidence": round(float(p.max()), 4),
            "familiarity": round(float(f), 4),
            "learnt": samples.rows[i]["label"] in classes,
            "scored": samples.rows[i]["label"] in classes or not split.unknown,
            "person": samples.rows[i].get("person", ""),
            "fold": fold.name,
            "group": samples.rows[i].get(unit, "") if split.by_group else "",
            "content": extracted.facts[samples.members[i][0]].digest[:16],
        }
        for i, p, f in zip(fold.test, probabilities, familiarity, strict=True)
    ]


def _metrics(predictions: list[dict[str, Any]], split: Split) -> dict[str, Any]:
    """With `split.unknown`, the gestures left out count toward the AUROC and not the accuracy."""
    table = {key: np.array([row[key] for row in predictions]) for key in predictions[0]}
    found = {}
    if not table["learnt"].any():
        raise InputError(f"split={split.title}: no tested gesture has a recording to train on")
    if split.unknown:
        folds = [table["fold"] == name for name in dict.fromkeys(table["fold"])]
        areas = [
            roc_auc_score(table["learnt"][fold], table["familiarity"][fold])
            for fold in folds
            if len(set(table["learnt"][fold])) == 2
        ]
        found = {"unknown_auroc": float(np.mean(areas))} if areas else {}
        table = {key: values[table["scored"]] for key, values in table.items()}
    correct = table["label"] == table["predicted"]
    return (
        scores(table["label"], table["predicted"], table["group"])
        | found
        | {
            "calibration_error": calibration_error(correct, table["confidence"]),
            "per_person": accuracy_by(correct, table["person"]) if any(table["person"]) else {},
            "per_fold": accuracy_by(correct, table["fold"]),
        }
    )


def _notes(
    samples: Samples, extracted: Extracted, predictions: list[dict[str, Any]], split: Split
) -> list[str]:
    notes = []
    if samples.duplicates:
        notes.append(
            f"{sum(len(same) - 1 for same in samples.duplicates)} files repeat another, such as "
            f"{' and '.join(samples.duplicates[0][:2])}. "
            "One copy is kept, or none if their labels differ."
        )
    if untested := {row["label"] for row in samples.rows} - {row["label"] for row in predictions}:
        notes.append(f"The split leaves none of these to test: {', '.join(sorted(untested))}.")
    unseen = sorted({row["label"] for row in predictions if not row["learnt"]})
    if unseen and not split.unknown:
        notes.append(f"A fold tests these with none to train on, as errors: {', '.join(unseen)}.")
    if skipped := sum((Counter(facts.skipped) for facts in extracted.facts), Counter()):
        notes.append(
            f"Skipped while reading: {', '.join(f'{n} {why}' for why, n in skipped.items())}."
        )
    if split.by != "person":
        notes.append(
            "This split does not hold out people, so it does not show how a new person fares."
        )
    return notes
