"""From files to a cross-validated score: the default model beside aeon's MiniRocket.

Both sides read the files with gesturelab's readers, use the same folds and all cores, and keep no
cache. Each first runs on a small part of the set, so that compilation is not timed.
"""

import json
import os
import sys
import time
import warnings
from dataclasses import replace
from pathlib import Path

os.environ["NUMBA_CACHE_DIR"] = "build/peers/compiled"
warnings.simplefilter("ignore")

import numpy as np
from scipy import signal

import gesturelab
from gesturelab.core.timeline import stretched
from gesturelab.evaluation.splits import make_folds

STEPS = 128
RESULTS = Path("build/bench.json")


def amplitudes(capture):
    """Of the first transmit antenna, less their mean over the clip."""
    values = np.abs(capture.values[..., 0]).reshape(len(capture.values), -1)
    return stretched(values - values.mean(axis=0), STEPS).T


def spectrogram(clip):
    """In decibels, within 200 Hz of the set's tone."""
    hz, _, power = signal.spectrogram(clip.values, clip.rate, "hann", 4096, 3072)
    return stretched(10 * np.log10(power[np.abs(hz - 19_000) <= 200].T + 1e-20), STEPS).T


def joints(view):
    """About the clip's centre."""
    centred = view.joints - view.joints.mean(axis=(0, 1))
    return stretched(centred.reshape(len(centred), -1), STEPS // 2).T


SETS = {
    "wifi": ("hn_gestures", amplitudes),
    "acoustic": ("ultra_digits", spectrogram),
    "skeleton": ("utd_mhad", joints),
}


def ours(experiment, dataset, _):
    split = experiment.config.split
    return gesturelab.evaluate(dataset, experiment.recipe, split, refit=False).metrics["accuracy"]


def minirocket(experiment, dataset, plain_input):
    from aeon.classification.convolution_based import MiniRocketClassifier

    sensor = experiment.recipe.sensor.name
    recordings = (gesturelab.read(dataset.root / row["file"], sensor) for row in dataset.rows)
    X = np.array([plain_input(recording) for recording in recordings], np.float32)
    y, right = np.array([row["label"] for row in dataset.rows]), []
    for fold in make_folds(dataset.rows, experiment.config.split, seed=0):
        model = MiniRocketClassifier(random_state=0, n_jobs=-1).fit(X[fold.train], y[fold.train])
        right += list(model.predict(X[fold.test]) == y[fold.test])
    return np.mean(right)


def compare(name, plain_input):
    experiment = gesturelab.read_experiment(f"dataset={name}", "split=person")
    dataset, found = experiment.open_dataset(), []
    for contender in (ours, minirocket):
        contender(experiment, replace(dataset, rows=dataset.rows[::7]), plain_input)
        start = time.perf_counter()
        accuracy = contender(experiment, dataset, plain_input)
        found.append((time.perf_counter() - start, round(float(accuracy), 4)))
    (our_s, our_accuracy), (peer_s, peer_accuracy) = found
    return round(peer_s / our_s, 2), {"ours": our_accuracy, "minirocket": peer_accuracy}


def main():
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    for sensor in sys.argv[1:] or SETS:
        key = f"end_to_end_{sensor}"
        results[key], results[f"{key}_accuracy"] = compare(*SETS[sensor])
        print(f"{key:20} {results[key]:5.2f}x {results[f'{key}_accuracy']}", flush=True)
    RESULTS.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
