"""An entry depends on what computes it, and on nothing else."""

import shutil
import sys
from collections import Counter
from dataclasses import replace

import pytest
from gesturelab.core.code import code_digest
from helpers import recipe, split

import gesturelab
from gesturelab import open_folder
from gesturelab.core import parallel
from gesturelab.core.user_code import use_project
from gesturelab.data import table
from gesturelab.data.cache import Cache
from gesturelab.data.examples import Examples
from gesturelab.sensors.wifi import captures, filters


@pytest.fixture
def own(simulated, tmp_path):
    return open_folder(shutil.copytree(simulated("wifi").root, tmp_path / "own"), "wifi")


@pytest.fixture
def calls(monkeypatch):
    """How often a capture was decoded, and how often the paper's features were computed."""
    counts = Counter()
    monkeypatch.setattr(parallel, "WORTH_PROCESSES_S", 1e9)
    for module, name in ((captures, "read"), (filters, "gaussian")):

        def counted(*arguments, name=name, original=getattr(module, name), **keys):  # noqa: B008
            counts[name] += 1
            return original(*arguments, **keys)

        monkeypatch.setattr(module, name, counted)
    return counts


def test_a_whole_run_reads_each_file_once(own, calls):
    gesturelab.evaluate(own, recipe("wifi", "paper"), split())
    assert calls == {"read": 30, "gaussian": 30}


def test_only_what_has_changed_is_computed(own, calls, tmp_path):
    def computed(dataset, changes=None):
        calls.clear()
        table._last_table.clear()
        Examples(replace(dataset), recipe("wifi", "paper", changes), Cache(tmp_path / "cache"))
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
    for entry in (tmp_path / "cache").rglob("*.npz"):
        entry.write_bytes(entry.read_bytes()[:-100])
    assert [computed(own), computed(own)] == [30, 0]


def test_the_cache_keeps_to_its_limit_and_keeps_the_newest(own, calls, tmp_path):
    cache = Cache(tmp_path / "cache", limit_gb=0.0015)
    for h in (1, 2, 3):
        Examples(own, recipe("wifi", "paper", {"hampel.h": h}), cache)
    assert 1e6 < sum(file.stat().st_size for file in cache.folder.rglob("*.npz")) <= 1.5e6
    newest = Examples(own, recipe("wifi", "paper", {"hampel.h": 3}), None)
    assert cache.get(newest.table.key(own.rows[-1], newest._extraction("train", {})))


def test_worker_processes_give_the_same_result(own, monkeypatch):
    serial = gesturelab.evaluate(own, recipe("wifi", "paper"), split(by="random"))
    monkeypatch.setattr(parallel, "WORTH_PROCESSES_S", 0)
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    assert (
        gesturelab.evaluate(own, recipe("wifi", "paper"), split(by="random")).predictions
        == serial.predictions
    )


LAB = """
import numpy as np
from helper import scale

GAIN = 2
TABLE = {}
TABLE["a"] = 1

def features(recording):
    'The mean.'
    return scale(np.mean(recording.values) * GAIN * TABLE["a"])

def plot(recording):
    return "red"
"""


@pytest.mark.parametrize(
    ("file", "old", "new", "matters"),
    [
        ("lab", "np.mean", "np.std", True),
        ("lab", "GAIN = 2", "GAIN = 30", True),
        ("lab", "] = 1", "] = 50", True),
        ("helper", "x * 2", "x * 30", True),
        ("lab", '"red"', '"green"', False),
        ("lab", "'The mean.'", "'The average.'  # of all", False),
        ("helper", "return 0", "return 100", False),
    ],
)
def test_which_edits_change_the_codes_digest(file, old, new, matters, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "lab.py").write_text(LAB)
    (tmp_path / "src" / "helper.py").write_text(
        "def scale(x): return x * 2\ndef other(): return 0\n"
    )

    def digest():
        use_project(tmp_path)
        __import__("lab")
        return code_digest([sys.modules["lab"].features])

    before, path = digest(), tmp_path / "src" / f"{file}.py"
    path.write_text(path.read_text().replace(old, new))
    assert (digest() != before) == matters
