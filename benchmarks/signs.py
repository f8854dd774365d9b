"""Score the default model on MediaPipe's hands for signs of WLASL, a hundred at a time.

Give a clone of ethanfarah/live-fingering (C-UDA: academic and computational use only). It names no
signers, so the folds are random. Its first hundred signs are kept for judging, and are not read.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import gesturelab

FIRST_SIGNS, SIGNS = (100, 200), 100
MISSING = -1


def write_signs(clone, first, folder):
    for video, entry in json.loads((clone / "data/nslt_2000.json").read_text()).items():
        sign, file = entry["action"][0], clone / "data/landmarks" / f"{video}.npy"
        if first <= sign < first + SIGNS and file.is_file():
            hands = np.load(file).astype(np.float32)
            hands[(hands == MISSING).all(axis=(2, 3))] = np.nan
            (folder / f"sign{sign}").mkdir(exist_ok=True)
            np.save(folder / f"sign{sign}" / file.name, hands)


def main():
    for first in FIRST_SIGNS:
        with TemporaryDirectory() as scratch:
            write_signs(Path(sys.argv[1]), first, Path(scratch))
            data = ["dataset=folder", "dataset.sensor=skeleton", f"dataset.path={scratch}"]
            keys = ["dataset.pattern={label}/*.npy", "dataset.rate_hz=25", "split=random"]
            experiment = gesturelab.read_experiment(*data, *keys, "dataset.joints=mediapipe_hand")
            dataset, split = experiment.open_dataset(), experiment.config.split
            metrics = gesturelab.evaluate(dataset, experiment.recipe, split, refit=False).metrics
        print(f"signs from {first}: {metrics['accuracy']:.1%} of {metrics['tested']}", flush=True)


if __name__ == "__main__":
    main()
