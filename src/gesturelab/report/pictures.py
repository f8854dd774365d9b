"""The report's pictures. Drawing is most of its time, so they are kept in the project's cache."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from gesturelab.core.cache import DiskCache, own_code
from gesturelab.core.files import digest_of
from gesturelab.core.project import cache_folder, conf_files
from gesturelab.model.config import read_params
from gesturelab.report.figures import figure_of
from gesturelab.report.steps import simulated_steps
from gesturelab.report.studies import StudyResults
from gesturelab.report.style import embedded
from gesturelab.sensors import get_sensor

DRAWING_CODE = (
    "core",
    "evaluation",
    "estimators",
    "features",
    "io",
    "report",
    "sensors",
    "tracking",
)


class Pictures:
    """Each is given as the `src` of an image."""

    def __init__(self, root: Path) -> None:
        self._cache = DiskCache(cache_folder(root))
        self._params = read_params(root)
        models = sorted(conf_files(root, "model"))  # their names choose their colours
        self._style = [own_code(*DRAWING_CODE), version("matplotlib"), models]

    def steps(self, sensor: str) -> str:
        subject = [sensor, repr(self._params.get(sensor))]
        return self._picture(subject, lambda: simulated_steps(get_sensor(sensor)))

    def charts(self, results: StudyResults) -> list[tuple[str, str]]:
        """With their titles."""
        study = digest_of([repr(results.study), results.rows.to_csv()])
        return [
            (chart.title, self._picture([study, number], partial(figure_of, [chart])))
            for number, chart in enumerate(results.charts())
        ]

    def _picture(self, subject: list, draw: Callable[[], bytes]) -> str:
        key = digest_of([self._style, subject])
        if not (kept := self._cache.get(key)):
            kept = {"png": np.frombuffer(draw(), np.uint8)}
            self._cache.put(key, kept)
        return embedded(kept["png"].tobytes())
