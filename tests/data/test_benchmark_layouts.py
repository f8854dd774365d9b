"""The manual's commands for other benchmarks, on simulated files in their loaders' layouts."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from helpers import blocks
from scipy.io import savemat

from gesturelab import InputError
from gesturelab.data.folder import open_folder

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


def save_part(folder, part, labels):
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / f"X_{part}.npy", waves(labels, 250, 30))
    np.save(folder / f"y_{part}.npy", labels)


def test_a_folder_with_only_a_test_part_is_predicted_and_scored(project, cli):
    save_part(Path("old"), "train", np.arange(12) % 2)
    save_part(Path("new"), "test", np.arange(4) % 2)
    data = ["dataset.sensor=wifi", "dataset.path=old", "dataset.axes=[recording,time,subcarrier]"]
    keys = ["dataset.rate_hz=250", "out=o", "wifi.kernels.count=100"]
    assert cli("run", "dataset=folder", *data, *keys).status == 0
    lines = cli("predict", "o/model", "new").out.splitlines()
    assert [line.split("\t")[1] for line in lines] == ["0", "1", "0", "1"]
    assert json.loads(cli("score", "o/model", "new", "--json").out)["accuracy"] == 1


def test_two_files_of_one_part_are_refused(tmp_path):
    for room in ("hall", "office"):
        save_part(tmp_path / room, "train", np.arange(4) % 2)
    with pytest.raises(InputError, match="are the same part"):
        open_folder(tmp_path, "wifi", 250, axes=["recording", "time", "subcarrier"])


def test_an_export_does_not_hide_the_recordings_beside_it(tmp_path):
    save_part(tmp_path, "train", np.arange(4) % 2)
    for code, label in enumerate(("box", "circle")):
        (tmp_path / label).mkdir()
        np.save(tmp_path / label / "1.npy", waves([code], 250, 30)[0])
    assert len(open_folder(tmp_path, "wifi", 250, pattern="{label}/*.npy").rows) == 2
    assert len(open_folder(tmp_path, "wifi", 250).rows) == 2
    with pytest.raises(InputError, match=r"dataset.axes=\[recording"):
        save_part(tmp_path / "export", "test", np.arange(4) % 2)
        open_folder(tmp_path / "export", "wifi", 250)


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
