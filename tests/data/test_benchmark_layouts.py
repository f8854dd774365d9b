"""The manual's commands for other benchmarks, on simulated files in their loaders' layouts."""

import json
import shlex
from pathlib import Path

import numpy as np
from helpers import blocks
from scipy.io import savemat

rng = np.random.default_rng(0)


def waves(labels, steps, series):
    """Return recordings × steps × series of amplitudes, which ripple at their label's pace."""
    pace = (1 + 3 * np.reshape(labels, (-1, 1, 1))) * np.linspace(0, 15, steps)[:, None]
    return 20 + np.sin(pace + rng.uniform(0, 6, (len(labels), 1, series)))


def metrics_of(name, cli):
    (command,) = (
        line for line in blocks("datasets.md", "sh")[-1].splitlines() if f"path={name}" in line
    )
    done = cli(*shlex.split(command)[1:], "out=o", "refit=false", "wifi.kernels.count=100")
    assert done.status == 0, done.err
    return json.loads(Path("o/metrics.json").read_text())


def test_ut_har(project, cli):
    for part, count in (("train", 12), ("val", 4), ("test", 6)):
        labels = np.arange(count) % 2
        for name, values in (
            (f"data/X_{part}", waves(labels, 250, 90)),
            (f"label/y_{part}", labels),
        ):
            Path("UT_HAR", name).parent.mkdir(parents=True, exist_ok=True)
            with Path("UT_HAR", f"{name}.csv").open("wb") as file:
                np.save(file, values)
    metrics = metrics_of("UT_HAR", cli)
    assert (metrics["split"], metrics["tested"], metrics["accuracy"]) == ("part", 6, 1)


def test_ntu_fi(project, cli):
    for part, takes in (("train", 4), ("test", 2)):
        for code, label in enumerate(("box", "circle")):
            (folder := Path("NTU-Fi_HAR", f"{part}_amp", label)).mkdir(parents=True)
            for take, values in enumerate(waves([code] * takes, 2000, 342)):
                savemat(folder / f"{label}{take}.mat", {"CSIamp": values.T})
    metrics = metrics_of("NTU-Fi_HAR", cli)
    assert (metrics["split"], metrics["tested"], metrics["accuracy"]) == ("part", 4, 1)


def test_signfi(project, cli):
    labels = np.arange(6) % 2
    users = {
        f"csi{user}": waves(labels, 200, 90).reshape(6, 200, 30, 3).transpose(1, 2, 3, 0) * (1 + 1j)
        for user in range(1, 6)
    }
    savemat("dataset_lab_150.mat", users | {"label": np.tile(labels + 1, 5)[:, None]})
    metrics = metrics_of("dataset_lab_150", cli)
    assert metrics["per_person"] == dict.fromkeys(users, 1) and metrics["tested"] == 30
