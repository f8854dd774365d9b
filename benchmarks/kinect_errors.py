"""Estimates a Kinect's errors from how the lengths of bones vary, in real and simulated sets.

A bone keeps its length. If each of its two joints errs by s on every axis, the measured length
varies by s·√2. Errors that leave the lengths as they are cannot be seen in this way.

Usage: python benchmarks/kinect_errors.py, after `make data`.
"""

from collections import defaultdict

import numpy as np

import gesturelab
from gesturelab.features.computing import clip_of
from gesturelab.sensors.skeleton.layouts import KINECT_V1
from gesturelab.sensors.skeleton.simulated_kinect import is_hidden

SETS = ("nw_ucla", "utd_mhad", "utkinect", "sim_skeleton")
ENDS, STARTS = np.arange(1, len(KINECT_V1)), np.array(KINECT_V1.parents[1:])
FEWEST_FRAMES = 10  # in which a bone is visible


def errors(name):
    """Standard deviations in metres: within a take, between takes, and of a hidden joint."""
    dataset = gesturelab.read_experiment(f"dataset={name}").open_dataset()
    within, half_hidden, means = [], [], defaultdict(list)
    for row in dataset.rows:
        joints = clip_of(gesturelab.read(dataset.source(row), "skeleton"), row).joints
        lengths = np.linalg.norm(joints[:, ENDS] - joints[:, STARTS], axis=2)
        hidden = is_hidden(joints).astype(int)
        hidden_ends = hidden[:, ENDS] + hidden[:, STARTS]
        for bone, (length, ends) in enumerate(zip(lengths.T, hidden_ends.T, strict=True)):
            if np.sum(ends == 0) >= FEWEST_FRAMES:
                mean = length[ends == 0].mean()
                means[row["person"], bone].append(mean)
                within.extend(length[ends == 0] - mean)
                half_hidden.extend(length[ends == 1] - mean)
    visible = np.mean(np.square(within))
    between = np.mean([np.var(one, ddof=1) for one in means.values() if len(one) > 1])
    return np.sqrt([visible / 2, between / 2, np.mean(np.square(half_hidden)) - visible])


if __name__ == "__main__":
    print("| Set | Within a take | Between takes | Further, if hidden |\n|---|---|---|---|")
    for name in SETS:
        print(f"| `{name}` |", *(f"{1000 * one:.0f} mm |" for one in errors(name)), flush=True)
