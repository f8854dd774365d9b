"""An untrained model.

A model has two parts. Feature extraction turns one recording into arrays, and is cached. A
scikit-learn estimator is then trained on those arrays.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from gesturelab.core import defaults
from gesturelab.core.cache import Cache, CommandCache, DiskCache
from gesturelab.core.errors import InputError
from gesturelab.core.files import digest_of, file_digest
from gesturelab.core.sensor import Sensor
from gesturelab.core.settings import Phase, SensorSettings
from gesturelab.estimators.rocket import rocket_features
from gesturelab.features.extractor import Extractor, Extractors
from gesturelab.model import building
from gesturelab.sensors import BUILT_IN


@dataclass(frozen=True)
class Recipe:
    """A model's resolved config. In Python, a function or an estimator can stand for its config.

    Attributes:
        sensor: whose recordings it takes.
        settings: the sensor's section of params.yaml.
        features: "series", "flat", or a function's `_target_` and arguments.
        estimator: a classifier's `_target_` and arguments.
        seed: for every `random_state` that is not given.
        preprocess: steps that every recording takes before its features.
        augment: steps that each make one copy of every training recording.
        files: the files and folders that its code reads.
    """

    sensor: Sensor
    settings: SensorSettings
    features: Any
    estimator: Any
    seed: int = 0
    preprocess: Sequence[Any] = field(default_factory=list)
    augment: Sequence[Any] = field(default_factory=list)
    files: Sequence[str] = field(default_factory=list)

    @property
    def is_built_in(self) -> bool:
        """Say whether gesturelab's code alone computes its features."""
        parts = [self.features, self.preprocess, self.augment]
        return self.sensor.name in BUILT_IN and building.is_built_in(parts)

    def safe_cache(self, cache: Cache | str | Path | None) -> Cache | None:
        """Return the cache, if it may be used. No key can say what the user's code computes."""
        cache = DiskCache(Path(cache)) if isinstance(cache, str | Path) else cache
        return cache if self.is_built_in or isinstance(cache, CommandCache) else None

    def extractors(self) -> Extractors:
        function = self._function()
        plain = Extractor(
            self.sensor,
            {},
            function,
            [building.build_step(config, "model.preprocess") for config in self.preprocess],
            window_function=self.sensor.window_features,
            has_banks=getattr(function, "func", None) is rocket_features,
            is_built_in=self.is_built_in,
        )
        use, train, test = (self._for_phase(plain, phase) for phase in ("use", "train", "test"))
        augmented = []
        for number, config in enumerate(self.augment):
            step = building.build_step(config, "model.augment")
            key = f"{train.key} copy {number} {config}"
            augmented.append(replace(train, augment=[step], key=key))
        return Extractors(use, train, test, augmented)

    def _function(self) -> Callable[[Any], Any]:
        if not isinstance(self.features, str):
            return building.build_function(self.features, "model.features")
        if self.features not in ("series", "flat"):
            raise InputError(
                f"model.features={self.features}: must be series, flat or {{_target_: …}}"
            )
        series = self.sensor.series
        return series if self.features == "series" else partial(defaults.flat, series=series)

    def _for_phase(self, extractor: Extractor, phase: Phase) -> Extractor:
        preparation = self.settings.preparation(phase)
        # A setting that is not given is left out, so that the phases can share their features.
        given = {name: value for name, value in preparation.items() if value is not None}
        files = [file_digest(path) for path in _paths_in(given) if path.is_file()]
        key = digest_of([repr(self.features), repr(self.preprocess), given, files])
        return replace(extractor, preparation=preparation, key=key)

    def build(self) -> Any:
        """Return the unfitted estimator."""
        return building.build_estimator(self.estimator, self.seed, "model.estimator")

    def watched_files(self) -> list[Path]:
        """Return the declared files, and any that an argument holds the path of."""
        if missing := [file for file in self.files if not Path(file).exists()]:
            raise InputError(f"model.files: there is no {missing[0]}")
        preparations = [self.settings.preparation(phase) for phase in ("train", "test")]
        parts = [preparations, self.features, self.estimator, self.preprocess, self.augment]
        return list(dict.fromkeys([*map(Path, self.files), *_paths_in(parts)]))


def _paths_in(config: Any) -> list[Path]:
    """Return the values that are paths. A bare word, such as `linear`, is no folder's."""
    texts = [value for _, value in building.leaves(config) if isinstance(value, str)]
    return [
        Path(text)
        for text in texts
        if os.path.isfile(text) or (len(Path(text).parts) > 1 and os.path.isdir(text))  # noqa: PTH112, PTH113
    ]
