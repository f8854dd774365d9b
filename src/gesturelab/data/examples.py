"""A data set, read and checked, with a recipe's features for each performance."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import repeat
from typing import Any, Protocol, cast

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from gesturelab.core.code import code_digest
from gesturelab.core.errors import InputError
from gesturelab.core.files import digest_of
from gesturelab.core.recording import Layouts
from gesturelab.core.sensor import Sensor
from gesturelab.core.settings import Phase
from gesturelab.core.steps import Features, Sample
from gesturelab.core.views import joined
from gesturelab.data.cache import Cache
from gesturelab.data.index import Dataset, file_of, name_of, natural
from gesturelab.data.near_copies import find_families, first_members
from gesturelab.data.performances import gather
from gesturelab.data.survey import RecordingInfo, survey
from gesturelab.data.table import Computation, Request, Table
from gesturelab.recipe import Extractor

PHASES: tuple[Phase, ...] = ("train", "test")  # they differ where noise is added to only one


class FeatureSource(Protocol):
    """A Recipe, or a trained model."""

    @property
    def sensor(self) -> Sensor: ...

    @property
    def has_spotter(self) -> bool: ...

    def extractor(self, phase: Phase = "use") -> Extractor: ...

    def feature_inputs(self, phase: Phase) -> dict[str, Any]: ...


@dataclass(frozen=True)
class TrainedFeatures:
    """A trained model's feature extraction. It must not be used with a cache."""

    trained: Extractor
    has_spotter: bool = False

    @property
    def sensor(self) -> Sensor:
        return self.trained.sensor

    def extractor(self, phase: Phase = "use") -> Extractor:
        return self.trained

    def feature_inputs(self, phase: Phase) -> dict[str, Any]:
        return {}


class Examples:
    """Reads each file once, and raises one InputError that lists all that cannot be used.

    Args:
        fuse: whether the views of a performance are one example.
        also: further requests that will be made of `table`, to be met by the same reading.

    Attributes:
        info: for each row of the index.
        rows, members, labels: for each example, its columns, its rows of the index and its label.
        is_gesture: for each example, False if it is background, which has no features.
    """

    def __init__(
        self,
        dataset: Dataset,
        recipe: FeatureSource,
        cache: Cache | None = None,
        fuse: bool = True,
        also: Sequence[Request] = (),
    ) -> None:
        self.dataset, self.recipe, self.cache = dataset, recipe, cache
        self.table = Table(dataset, recipe.sensor, cache)
        self._extractors = {phase: recipe.extractor(phase) for phase in PHASES}
        self._keys = {phase: digest_of(recipe.feature_inputs(phase)) for phase in PHASES}
        self.info = self._read(also)
        performances = gather(dataset.rows, [info.digest for info in self.info], fuse)
        self.rows, self.members = performances.rows, performances.members
        self.duplicates = performances.duplicates
        self.labels = np.array([row["label"] for row in self.rows])
        self.is_gesture = self.labels != dataset.background

    def _read(self, also: Sequence[Request]) -> list[RecordingInfo]:
        """Most recordings need no conversion, so their features are computed in the same pass."""
        rows, sensor = self.dataset.rows, self.recipe.sensor
        surveys = list(zip(rows, repeat(survey(sensor))))
        gestures = [row for row in rows if row["label"] != self.dataset.background]
        extractions = [
            (row, one)
            for one in (self._extraction(phase, {}) for phase in PHASES)
            for row in gestures
        ]
        answers = self.table.get([*surveys, *extractions, *also])

        faults: dict[str, str] = {}
        pairs = zip([*surveys, *extractions], answers, strict=False)
        for (row, _), answer in pairs:
            if isinstance(answer, InputError):
                faults.setdefault(name_of(row), str(answer))
        found = [
            (row, RecordingInfo.of(one))
            for row, one in zip(rows, answers, strict=False)
            if not isinstance(one, InputError)
        ]
        layouts = sensor.layouts_of([info.layout for _, info in found]) if found else {}
        for row, info in found:
            if isinstance(error := self._changes(info, layouts), InputError):
                faults[name_of(row)] = str(error)
        self.table.raise_faults(faults)
        return [info for _, info in found]

    def _changes(self, info: RecordingInfo, layouts: Layouts) -> Any:
        try:
            return self.recipe.sensor.changes_for(info.layout, layouts)
        except InputError as error:
            return error

    def _extraction(self, phase: Phase, changes: Mapping[str, Any]) -> Computation:
        key = f"{self._keys[phase]} {sorted(changes.items())}"
        return Computation(key, partial(self._extractors[phase], changes=changes))

    def layouts(self, chosen: Sequence[int] | np.ndarray) -> Layouts:
        """Of these examples as a training set. `views` names those that keep their identity."""
        rows = [row for i in chosen for row in self.members[i]]
        layouts = self.recipe.sensor.layouts_of([self.info[row].layout for row in rows])
        views = {self.dataset.rows[row].get("view", "") for row in rows}
        if (
            self.recipe.sensor.distinct_views
            and len(rows) > len(chosen)
            and len(views) > 1
            and all(views)
        ):
            layouts["views"] = sorted(views, key=natural)
        return layouts

    def misfit(self, example: int, layouts: Layouts) -> InputError | None:
        """Why a model trained on `layouts` would refuse this example, if it would."""
        if "views" in layouts and not set(self._views(example)) <= set(layouts["views"]):
            return InputError(f"the model takes the views {', '.join(layouts['views'])}")
        changes = (self._changes(self.info[row], layouts) for row in self.members[example])
        return next((one for one in changes if isinstance(one, InputError)), None)

    def check_fit(self, layouts: Layouts) -> None:
        """Raise one InputError that lists every example that such a model would refuse."""
        misfits = {name_of(row): self.misfit(i, layouts) for i, row in enumerate(self.rows)}
        self.table.raise_faults({name: str(error) for name, error in misfits.items() if error})

    def samples(
        self, chosen: Sequence[int] | np.ndarray, layouts: Layouts, phase: Phase
    ) -> list[Sample]:
        """The features of these examples, as a model trained on `layouts` takes them."""
        requests = []
        for row in (row for i in chosen for row in self.members[i]):
            changes = self.recipe.sensor.changes_for(self.info[row].layout, layouts)
            requests.append((self.dataset.rows[row], self._extraction(phase, changes)))
        answers = self.table.get(requests)
        pairs = zip(requests, answers, strict=True)
        self.table.raise_faults(
            {name_of(row): str(one) for (row, _), one in pairs if isinstance(one, InputError)}
        )
        views = iter(cast(list[Features], answers))
        samples: list[Sample] = [[next(views) for _ in self.members[i]] for i in chosen]
        if "views" not in layouts:
            return samples
        named = (
            dict(zip(self._views(i), sample, strict=True))
            for i, sample in zip(chosen, samples, strict=True)
        )
        return [[joined(one, layouts["views"])] for one in named]

    def _views(self, example: int) -> list[str]:
        return [self.dataset.rows[row].get("view", "") for row in self.members[example]]

    def first_views(self, chosen: Sequence[int] | np.ndarray) -> list[RecordingInfo]:
        return [self.info[self.members[i][0]] for i in chosen]

    @cached_property
    def families(self) -> np.ndarray:
        """For each example, the position of the first one that is a near-copy of the same take."""
        examples = DisjointSet(range(len(self.rows)))
        owners = [i for i, views in enumerate(self.members) for _ in views]
        for owner, first in zip(owners, self._families_of_views(), strict=True):
            examples.merge(owner, owners[first])
        return first_members(examples)

    @cached_property
    def file_families(self) -> np.ndarray:
        """`families`, with all that is cut from one file joined as well."""
        examples, firsts = DisjointSet(range(len(self.rows))), {}  # type: ignore[var-annotated]
        for i, row in enumerate(self.rows):
            examples.merge(i, int(self.families[i]))
            examples.merge(i, firsts.setdefault(file_of(row), i))
        joined_files = first_members(examples)
        # One long recording for each gesture leaves nothing to hold out.
        takes = Counter(label for label, _ in set(zip(self.labels, joined_files, strict=True)))
        return (
            joined_files
            if 2 * sum(count > 1 for count in takes.values()) > len(takes)
            else self.families
        )

    def _families_of_views(self) -> np.ndarray:
        chosen = [row for views in self.members for row in views]
        rows, sensor = [self.dataset.rows[i] for i in chosen], self.recipe.sensor
        files = [f"{row['file']} {row.get('bundle_item')}" for row in rows]
        digests = [self.info[i].digest for i in chosen]
        key = digest_of([digests, files, survey(sensor).key, code_digest([find_families])])
        if self.cache and (found := self.cache.get(key)):
            return found["families"]
        prints = [self.info[i].fingerprint for i in chosen]
        families = find_families(prints, files, sensor.fingerprint_stride)
        if self.cache:
            self.cache.put(key, {"families": families})
        return families
