"""A model inside an ordinary Python program: with threads, with forks, and installed read-only."""

import shutil

import pytest
from helpers import REPOSITORY, shell

STORED = REPOSITORY / "tests" / "stored" / "format_1"
PROGRAM = f"""
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
import gesturelab

cases = [("wifi", "default", "dat"), ("skeleton", "paper", "npy"), ("acoustic", "paper", "flac")]
models = [gesturelab.load(f"{STORED}/{{sensor}}/{{model}}") for sensor, model, _ in cases]

def predict(number):
    sensor, _, suffix = cases[number % 3]
    views = [f"{STORED}/{{sensor}}/simulated.{{suffix}}"] * 8
    return models[number % 3].predict(*views).label

if __name__ == "__main__":
    expected = ["swing", "jab_left", "right_to_left"] * 4
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(predict, range(12))) == expected
    for method, count in (("fork", 2), ("spawn", 1)):
        with multiprocessing.get_context(method).Pool(count) as processes:
            assert processes.map_async(predict, range(12)).get(timeout=60) == expected
    print("done")
"""


def test_predicting_from_threads_and_then_from_forked_and_spawned_processes(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    variables = {"OMP_NUM_THREADS": "2", "NUMBA_THREADING_LAYER": "workqueue"}
    assert shell("python program.py", tmp_path, **variables).stdout == "done\n"


@pytest.mark.slow
def test_an_install_with_nowhere_to_write(tmp_path):
    """Files stand where the caches would go, since root may write to any folder."""
    package = tmp_path / "gesturelab"
    shutil.copytree(
        REPOSITORY / "src" / "gesturelab", package, ignore=shutil.ignore_patterns("__pycache__")
    )
    for folder in [path for path in package.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    home = str(tmp_path / "home")
    command = f"python -m gesturelab predict {STORED}/wifi/default {STORED}/wifi/simulated.dat"
    assert "swing" in shell(command, tmp_path, HOME=home, XDG_CACHE_HOME=home).stdout
