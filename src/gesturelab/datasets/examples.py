"""A data set, read and checked, with a recipe's features for each performance."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from gesturelab.base.code import code_digest
from gesturelab.base.errors import InputError
from gesturelab.base.files import digest_of
from gesturelab.base.recording import Layouts
from gesturelab.base.settings import Phase
from gesturelab.base.steps import Features, Sample
from gesturelab.datasets.cache import Cache
from gesturelab.datasets.index import Dataset, name_of
from gesturelab.datasets.near_copies import find_families, first_members
from gesturelab.datasets.performances import gather
from gesturelab.datasets.survey import RecordingInfo, survey
from gesturelab.datasets.table import Computation, Request, Table
from gesturelab.recipe import Recipe

PHASES: tuple[Phase, ...] = ("train", "test")  # they differ where noise is added to only one


class Examples:
    """Reads each file once, and raises one InputError that lists all that cannot be used.

    Args:
        fuse: whether the views of a performance are one example.
        also: further requests that will be made of `table`, to be met by the same reading.

    Attributes:
        info: for each row of the index.
        rows, members, labels: for each example, its columns, its rows of the index and its label.
    """

    def __init__(
        self,
        dataset: Dataset,
        recipe: Recipe,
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

    def _read(self, also: Sequence[Request]) -> list[RecordingInfo]:
        """Most recordings need no conversion, so their features are computed in the same pass."""
        rows = self.dataset.rows
        computations = [
            survey(self.recipe.sensor),
            *(self._extraction(phase, {}) for phase in PHASES),
        ]
        answers = self.table.get([(row, one) for one in computations for row in rows] + list(also))
        faults: dict[str, str] = {}
        found = {}
        for i, answer in enumerate(answers[: len(rows)]):
            if not isinstance(answer, InputError):
                found[i] = RecordingInfo.of(answer)
        layouts = (
            self.recipe.sensor.layouts_of([one.layout for one in found.values()]) if found else {}
        )
        for i, row in enumerate(rows):
            own = [answers[i + len(rows) * n] for n in range(len(computations))]
            if i in found:
                own.insert(0, self._changes(found[i], layouts))
            if errors := [one for one in own if isinstance(one, InputError)]:
                faults[name_of(row)] = str(errors[0])
        self.table.raise_faults(faults)
        return list(found.values())

    def _changes(self, info: RecordingInfo, layouts: Layouts) -> Any:
        try:
            return self.recipe.sensor.changes_for(info.layout, layouts)
        except InputError as error:
            return error

    def _extraction(self, phase: Phase, changes: Mapping[str, Any]) -> Computation:
        key = f"{self._keys[phase]} {sorted(changes.items())}"
        return Computation(key, partial(self._extractors[phase], changes=changes))

    def layouts(self, chosen: Sequence[int] | np.ndarray) -> Layouts:
        """Of these examples as a training set."""
        return self.recipe.sensor.layouts_of(
            [self.info[row].layout for i in chosen for row in self.members[i]]
        )

    def misfit(self, example: int, layouts: Layouts) -> InputError | None:
        """Why a model trained on `layouts` would refuse this example, if it would."""
        changes = (self._changes(self.info[row], layouts) for row in self.members[example])
        return next((one for one in changes if isinstance(one, InputError)), None)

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
        return [[next(views) for _ in self.members[i]] for i in chosen]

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
