"""The features stage: every file read and checked, one at a time, and its features cached."""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from gesturelab.base.errors import InputError
from gesturelab.base.files import file_digest
from gesturelab.base.sensor import Features, Layouts, Recording
from gesturelab.base.settings import Phase
from gesturelab.datasets.cache import cached
from gesturelab.datasets.index import Dataset, Row, name_of, range_of
from gesturelab.recognizer import Recipe
from gesturelab.sensors import code_digest


@dataclass(frozen=True)
class Facts:
    """What is known of a row before any method runs."""

    digest: str
    seconds: float
    rate_hz: float
    layout: dict[str, Any]
    flexible: list[str]
    skipped: dict[str, int]
    onset: np.ndarray


@dataclass(frozen=True)
class Extracted:
    """Lists with an entry per row. `train` and `test` differ where noise is added to one only."""

    facts: list[Facts]
    train: list[Features]
    test: list[Features]

    @cached_property
    def layouts(self) -> Layouts:
        return _layouts(self.facts)


def extraction_key(recipe: Recipe, phase: Phase) -> dict[str, Any]:
    """All that a method's features depend on, but for the data."""
    settings = recipe.settings.during(phase)
    if missing := [path for path in settings.files() if not path.is_file()]:
        raise InputError(f"{missing[0]}: no such file")
    return {
        "step": f"{recipe.method.extract.__module__}.{recipe.method.extract.__name__}",
        "settings": settings.model_dump(mode="json", include=set(recipe.method.extract_keys)),
        "files": [file_digest(path) for path in settings.files()],
        "code": _code(recipe),
    }


def extract(dataset: Dataset, recipe: Recipe, cache: Path | None = None) -> Extracted:
    """Raises one InputError that lists every file that cannot be used."""
    keys = {phase: extraction_key(recipe, phase) for phase in _PHASES}
    reader = _Reader(dataset, recipe)
    survey = cached(cache, [dataset.digest, recipe.sensor.name, _code(recipe)], reader.survey)
    facts = [_facts(row) for row in survey]

    def table(phase: Phase) -> list[Features]:
        return cached(cache, [dataset.digest, keys[phase]], lambda: reader.features(facts, phase))

    train = table("train")
    return Extracted(facts, train, train if keys["train"] == keys["test"] else table("test"))


_PHASES: tuple[Phase, ...] = ("train", "test")


def _code(recipe: Recipe) -> str:
    return code_digest(["base", "models", "recognizer", "datasets", recipe.sensor.name])


class _Reader:
    def __init__(self, dataset: Dataset, recipe: Recipe) -> None:
        self.dataset, self.recipe = dataset, recipe
        self.faults: dict[str, str] = {}
        self.file = lru_cache(maxsize=1)(recipe.sensor.read)  # for rows cut from one file

    def survey(self) -> list[Features]:
        table = self._each("reading", _survey)
        if self.faults and table:  # go on, to name at once the files that fail only later
            with suppress(InputError):
                self.features([_facts(row) for row in table], "train")
        return self._unless_faults(table)

    def features(self, facts: list[Facts], phase: Phase) -> list[Features]:
        layouts = _layouts(facts)
        table = self._each("features", lambda one: self.recipe.extract(one, layouts, phase))
        return self._unless_faults(table)

    def _each(self, title: str, step: Callable[[Recording], Features]) -> list[Features]:
        table = []
        for row in tqdm(self.dataset.rows, title, unit="file", leave=False, disable=None):
            try:
                table.append(step(self._recording(row)))
            except (InputError, PermissionError) as error:
                self.faults.setdefault(name_of(row), str(error))
        return table

    def _recording(self, row: Row) -> Recording:
        recording = self.file(self.dataset.root / row["file"], self.dataset.rate_of(row))
        if cut := range_of(row, recording.seconds):
            start, end = cut
            if end > recording.seconds + 0.5:
                raise InputError(f"end_s is {end:g}, but it lasts {recording.seconds:.1f} s")
            recording = recording.cut(start, end)
            if len(recording.values) == 0:
                raise InputError("nothing lies between its start_s and end_s")
        return recording

    def _unless_faults(self, table: list[Features]) -> list[Features]:
        if not self.faults:
            return table
        causes = Counter(self.faults.values())
        if len(causes) == 1 and len(self.faults) == len(self.dataset.rows):
            raise InputError(
                f"{self.dataset.root}: every file, such as {min(self.faults)}: {min(causes)}"
            )
        raise InputError(
            f"{len(self.faults)} of the {len(self.dataset.rows)} files in {self.dataset.root} "
            "cannot be used:" + "".join(f"\n  {k}: {v}" for k, v in sorted(self.faults.items()))
        )


def _survey(recording: Recording) -> Features:
    facts = {
        "digest": recording.digest,
        "seconds": recording.seconds,
        "rate_hz": recording.rate,
        "layout": recording.layout,
        "flexible": recording.flexible,
        "skipped": dict(recording.skipped),
    }
    text = np.frombuffer(json.dumps(facts).encode(), np.uint8)
    return {"json": text, "onset": recording.onset().astype(np.float32)}


def _facts(row: Features) -> Facts:
    return Facts(**json.loads(row["json"].tobytes()), onset=row["onset"])


def _layouts(facts: list[Facts]) -> Layouts:
    """Every value of the keys that may vary, and the usual value of the others."""
    layouts = {}
    for key in facts[0].layout:
        counts = Counter(one.layout[key] for one in facts)
        layouts[key] = sorted(counts) if key in facts[0].flexible else [counts.most_common(1)[0][0]]
    return layouts
