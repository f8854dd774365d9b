"""From files to a cross-validated score: the default model beside aeon's MiniRocket.

Both sides read the files with gesturelab's readers, use the same folds and all cores, and keep no
cache. Each first runs on a small part of the set, so that compilation is not timed.
"""

import json
import sys
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

import gesturelab
from gesturelab.core.parallel import cores
from gesturelab.evaluation.splits import make_folds
from gesturelab.sensors.acoustic.features.plain import spectrogram
from gesturelab.sensors.skeleton.features.plain import centred_joints
from gesturelab.sensors.wifi.features.plain import amplitudes

RESULTS = Path("build/bench.json")
SETS = {
    "wifi": ("hn_gestures", amplitudes),
    "acoustic": ("ultra_digits", spectrogram),
    "skeleton": ("utd_mhad", centred_joints),
}


def ours(experiment, dataset):
    split = experiment.config.split
    return gesturelab.evaluate(dataset, experiment.recipe, split, refit=False).metrics["accuracy"]


def minirocket(as_input, experiment, dataset):
    sensor = experiment.recipe.sensor.name
    recordings = (gesturelab.read(dataset.root / row["file"], sensor) for row in dataset.rows)
    X = np.array([as_input(recording) for recording in recordings], np.float32)
    y, right = np.array([row["label"] for row in dataset.rows]), []
    for fold in make_folds(dataset.rows, experiment.config.split, seed=0):
        model = MiniRocketClassifier(random_state=0, n_jobs=cores())
        model.fit(X[fold.train], y[fold.train])
        right += list(model.predict(X[fold.test]) == y[fold.test])
    return np.mean(right)


def compare(name, plain_input):
    """Return each contender's seconds and accuracy."""
    experiment = gesturelab.read_experiment(f"dataset={name}", "split=person")
    dataset, seconds, accuracies = experiment.open_dataset(), {}, {}
    contenders = {
        "ours": ours,
        "minirocket": partial(minirocket, plain_input),
        "minirocket_on_our_series": partial(minirocket, experiment.recipe.sensor.series),
    }
    for key, contender in contenders.items():
        contender(experiment, replace(dataset, rows=dataset.rows[::7]))
        start = time.perf_counter()
        accuracies[key] = round(float(contender(experiment, dataset)), 4)
        seconds[key] = time.perf_counter() - start
    return seconds, accuracies


def main():
    warnings.simplefilter("ignore")
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    for sensor in sys.argv[1:] or SETS:
        key = f"end_to_end_{sensor}"
        seconds, results[f"{key}_accuracy"] = compare(*SETS[sensor])
        plain = results[key] = round(seconds["minirocket"] / seconds["ours"], 2)
        series = round(seconds["minirocket_on_our_series"] / seconds["ours"], 2)
        results[f"{key}_on_our_series"] = series
        print(f"{key}: {plain}x, {series}x on our series; {results[f'{key}_accuracy']}", flush=True)
    RESULTS.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
