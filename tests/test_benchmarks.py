"""The benchmarks run seldom, so a renaming in the package could break one unnoticed."""

from pathlib import Path

from helpers import shell

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def test_the_benchmarks_import_names_that_exist():
    names = {script.stem for script in BENCHMARKS.glob("*.py")}
    done = shell(f"python -c 'import {', '.join(sorted(names))}'", cwd=BENCHMARKS, check=False)
    assert done.returncode == 0, done.stderr
