"""An entry depends on what computes it, and on nothing else."""

import os
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from helpers import recipe, split
from sklearn.linear_model import RidgeClassifier

import gesturelab
from gesturelab import open_folder
from gesturelab.core import parallel
from gesturelab.core.cache import DiskCache
from gesturelab.estimators import filters
from gesturelab.features.extraction import extract
from gesturelab.features.requests import Wanted
from gesturelab.sensors.wifi.formats import captures


@pytest.fixture
def own(simulated, tmp_path):
    return open_folder(shutil.copytree(simulated("wifi").root, tmp_path / "own"), "wifi")


@pytest.fixture
def calls(monkeypatch):
    """How often a capture was decoded, and how often the paper's features were computed."""
    counts = Counter()
    monkeypatch.setattr(parallel, "WORTH_A_PROCESS_S", 1e9)
    for module, name in ((captures, "read"), (filters, "gaussian")):

        def counted(*arguments, name=name, original=getattr(module, name), **keys):  # noqa: B008
            counts[name] += 1
            return original(*arguments, **keys)

        monkeypatch.setattr(module, name, counted)
    return counts


def extracted(dataset, cache, changes=None):
    extractors = recipe("wifi", "paper", changes).extractors()
    return extract(dataset, extractors, Wanted(windows=False), cache)


def test_a_whole_run_reads_each_file_once(own, calls):
    gesturelab.evaluate(own, recipe("wifi", "paper"), split())
    assert calls == {"read": 30, "gaussian": 30}


def test_only_what_has_changed_is_computed(own, calls, tmp_path):
    def computed(dataset, changes=None):
        calls.clear()
        extracted(dataset, DiskCache(tmp_path / "cache"), changes)
        return calls["gaussian"]

    assert computed(replace(own, rows=own.rows[1:])) == 29
    assert computed(own) == 1
    assert (
        computed(replace(own, rows=[row | {"label": "x", "person": "y"} for row in own.rows])) == 0
    )
    assert [computed(own, {"subspace.m": 3}), computed(own, {"hampel.h": 3})] == [0, 30]
    with (own.root / own.rows[0]["file"]).open("ab") as file:
        file.write(b"\0")
    assert computed(own) == 1
    for entry in (tmp_path / "cache").rglob("*.npy"):
        entry.write_bytes(entry.read_bytes()[:-100])
    assert [computed(own), computed(own)] == [30, 0]


def test_the_cache_keeps_to_its_limit_and_keeps_the_newest(own, calls, tmp_path):
    cache = DiskCache(tmp_path / "cache", limit_gb=0.0015)
    for h in (1, 2, 3):
        extracted(own, cache, {"hampel.h": h})
    assert 1e6 < sum(file.stat().st_size for file in cache.folder.rglob("*.npy")) <= 1.5e6
    calls.clear()
    extracted(replace(own, rows=own.rows[-3:]), cache, {"hampel.h": 3})
    assert calls["gaussian"] == 0


def test_pruning_leaves_the_users_files_in_a_cache_folder(own, tmp_path):
    theirs = [tmp_path / "cache" / name for name in ("takes.npz", "set/manifest.csv", "a.npy")]
    for file in theirs:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
        os.utime(file, (0, 0))
    cache = DiskCache(tmp_path / "cache", limit_gb=1e-9)
    extracted(own, cache)
    assert [file.read_text() for file in theirs] == ["mine"] * 3
    assert not list(cache.home.rglob("*.npy"))


def test_worker_processes_give_the_same_result(own, monkeypatch):
    serial = gesturelab.evaluate(own, recipe("wifi", "paper"), split(by="random"))
    monkeypatch.setattr(parallel, "WORTH_A_PROCESS_S", 1e-6)
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    assert (
        gesturelab.evaluate(own, recipe("wifi", "paper"), split(by="random")).predictions
        == serial.predictions
    )


def test_a_users_function_never_gets_stale_features(own, tmp_path):
    state = {"weight": 0}

    def features(capture):
        return state["weight"] * np.ravel(gesturelab.sensors.get_sensor("wifi").series(capture))

    def accuracy():
        model = replace(recipe("wifi"), features=features, estimator=RidgeClassifier())
        result = gesturelab.evaluate(own, model, split(by="random"), tmp_path / "cache", False)
        return result.metrics["accuracy"]

    assert accuracy() == pytest.approx(1 / 3)
    state["weight"] = 1
    assert accuracy() > 0.8


def test_a_data_sets_digest_follows_its_files(own):
    before = own.digest
    with (own.root / own.rows[0]["file"]).open("ab") as file:
        file.write(b"\0")
    assert own.digest != before


def test_an_entry_that_windows_holds_open_stops_nothing(tmp_path, monkeypatch):
    """There, a file that another process reads can be neither replaced nor deleted."""

    def refuse(*_, **__):
        raise PermissionError(13, "in use")

    cache = DiskCache(tmp_path, limit_gb=0)
    cache.put("abcd", {"x": np.ones(3)})
    monkeypatch.setattr("os.replace", refuse)
    cache.put("abcd", {"x": np.ones(3)})
    monkeypatch.setattr("os.unlink", refuse)
    cache.prune()
    assert cache.get("abcd")["x"].tolist() == [1, 1, 1] and not list(tmp_path.rglob("*.partial"))
