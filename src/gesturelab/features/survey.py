"""A data set, read and checked, with a model's features for each performance."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from itertools import chain, product
from typing import Any, cast

import numpy as np

from gesturelab.core.cache import Cache
from gesturelab.core.errors import InputError, NobodyInView
from gesturelab.core.files import VIDEO_SUFFIXES
from gesturelab.core.recording import Layouts
from gesturelab.core.steps import Features, Sample, joined_views
from gesturelab.data.index import Dataset, Row, file_of, listed, name_of, natural
from gesturelab.features.computing import Computation, FeatureStore, Request
from gesturelab.features.copies import copy_pairs, equal_pairs, families_of
from gesturelab.features.info import RecordingInfo, survey
from gesturelab.features.performances import gather
from gesturelab.model.recipe import Extractor, Extractors

MOST_UNUSABLE = 0.05  # the share of the recordings that may be left out

MOST_UNTRACKED = 0.25  # and of video, in which the tracker finds nobody
Positions = Sequence[int] | np.ndarray


class Examples:
    """Reads each file once. A few that cannot be used are left out; more raise one InputError.

    Args:
        fuse: whether the views of a performance are one example.
        also: further requests that will be made of `store`, to be met by the same reading.
        as_given: whether every row must be usable, and is kept even if it repeats another.
        lenient: whether it goes on as long as any row is usable.

    Attributes:
        info: for each usable row of the index, by its position.
        unusable: why each of the others is left out, by its name.
        untracked_share: of the gestures, that are video in which the tracker finds nobody.
        rows, members, labels: for each example, its columns, its rows of the index and its label.
        is_gesture: for each example, False if it is background, which has no features.
    """

    def __init__(
        self,
        dataset: Dataset,
        extractors: Extractors,
        cache: Cache | None = None,
        fuse: bool = True,
        also: Sequence[Request] = (),
        as_given: bool = False,
        lenient: bool = False,
    ) -> None:
        self.dataset, self.extractors, self.sensor = dataset, extractors, extractors.use.sensor
        self.digest = dataset.digest
        self.store = FeatureStore(dataset, self.sensor, cache or Cache())
        self.info, faults = self._read(also)
        self.unusable = {name_of(dataset.rows[i]): str(error) for i, error in faults.items()}
        untracked = sum(self._is_untracked(dataset.rows[i], one) for i, one in faults.items())
        gestures = sum(row["label"] != dataset.background for row in dataset.rows)
        self.untracked_share = untracked / max(gestures, 1)
        self.refuse(self.unusable if as_given else {})
        if not (lenient and self.info):
            self._check_enough_are_left(faults)

        usable = list(self.info)
        digests = [str(i) if as_given else info.digest for i, info in self.info.items()]
        performances = gather([dataset.rows[i] for i in usable], digests, fuse)
        self.rows, self.duplicates = performances.rows, performances.duplicates
        self.members = [[usable[i] for i in views] for views in performances.members]
        self.labels = np.array([row["label"] for row in self.rows])
        self.is_gesture = self.labels != dataset.background

    def _read(
        self, also: Sequence[Request]
    ) -> tuple[dict[int, RecordingInfo], dict[int, InputError]]:
        """Most recordings need no conversion, so their features are computed in the same pass."""
        rows, extractors = self.dataset.rows, self.extractors
        gestures = [i for i, row in enumerate(rows) if row["label"] != self.dataset.background]
        surveying = Computation("survey", partial(survey, self.sensor))
        extracting = [extraction(one) for one in (extractors.train, extractors.test)]
        needed = [*product(range(len(rows)), [surveying]), *product(gestures, extracting)]
        copies = [(rows[i], extraction(one)) for one in extractors.augmented for i in gestures]
        answers = self.store.get([*((rows[i], one) for i, one in needed), *copies, *also])

        faults: dict[int, InputError] = {}
        for (i, _), answer in zip(needed, answers, strict=False):
            if isinstance(answer, InputError):
                faults.setdefault(i, answer)
        surveys = enumerate(cast(list[Features], answers[: len(rows)]))
        info = {i: RecordingInfo.of(one) for i, one in surveys if i not in faults}
        layouts = self.sensor.layouts_of([one.layout for one in info.values()]) if info else {}
        for i, one in info.items():
            if isinstance(error := self._changes(one, layouts), InputError):
                faults[i] = error
        return {i: one for i, one in info.items() if i not in faults}, faults

    def _check_enough_are_left(self, faults: Mapping[int, InputError]) -> None:
        """Background in which nobody is in view is no fault, though it teaches nothing."""
        rows, background = self.dataset.rows, self.dataset.background
        counted = {
            i: error
            for i, error in faults.items()
            if not (isinstance(error, NobodyInView) and rows[i]["label"] == background)
        }
        causes = {name_of(rows[i]): str(error) for i, error in counted.items()}
        untracked = {i for i in counted if self._is_untracked(rows[i], counted[i])}
        if len(untracked) > MOST_UNTRACKED * len(rows):
            self.refuse(causes, f"and the tracker misses more than {MOST_UNTRACKED:.0%}")
        if len(counted) - len(untracked) > MOST_UNUSABLE * len(rows) or not self.info:
            self.refuse(causes or self.unusable, f"which is more than {MOST_UNUSABLE:.0%}")
        for column in ("label", "person"):
            left = {rows[i].get(column) for i in self.info}
            if lost := {rows[i].get(column, "") for i in counted} - left - {""}:
                self.refuse(causes, f"which leaves none of {listed(lost)}")

    def _is_untracked(self, row: Row, fault: InputError) -> bool:
        is_video = row["file"].lower().endswith(VIDEO_SUFFIXES)
        is_gesture = row["label"] != self.dataset.background
        return is_video and is_gesture and isinstance(fault, NobodyInView)

    def refuse(self, causes: Mapping[str, str], why: str = "") -> None:
        """If there are any, raise one InputError that lists each recording with its cause."""
        if not causes:
            return
        root, count = self.dataset.root, len(self.dataset.rows)
        if len(set(causes.values())) == 1 and len(causes) == count:
            raise InputError(f"{root}: every file, such as {min(causes)}: {causes[min(causes)]}")
        by_cause = defaultdict(list)
        for name, cause in sorted(causes.items()):
            by_cause[cause].append(name)
        lines = "".join(f"\n  {', '.join(names)}: {cause}" for cause, names in by_cause.items())
        head = f"{len(causes)} of the {count} files in {root} cannot be used"
        raise InputError(f"{head}, {why}:{lines}" if why else f"{head}:{lines}")

    def _changes(self, info: RecordingInfo, layouts: Layouts) -> Any:
        try:
            return self.sensor.changes_for(info.layout, layouts)
        except InputError as error:
            return error

    def layouts(self, chosen: Positions) -> Layouts:
        """Of these examples as a training set. `views` names those that keep their identity."""
        rows = [row for i in chosen for row in self.members[i]]
        layouts = self.sensor.layouts_of([self.info[row].layout for row in rows])
        views = {self.dataset.rows[row].get("view", "") for row in rows}
        has_several = len(rows) > len(chosen) and len(views) > 1 and all(views)
        if self.sensor.distinct_views and has_several:
            layouts["views"] = sorted(views, key=natural)
        return layouts

    def misfit(self, example: int, layouts: Layouts) -> InputError | None:
        """Why a model trained on `layouts` would refuse this example, if it would."""
        if "views" in layouts and not set(self._views(example)) <= set(layouts["views"]):
            return InputError(f"the model takes the views {', '.join(layouts['views'])}")
        changes = (self._changes(self.info[row], layouts) for row in self.members[example])
        return next((one for one in changes if isinstance(one, InputError)), None)

    def fitting(self, chosen: Positions, layouts: Layouts) -> np.ndarray:
        """Those of the examples that such a model takes."""
        return np.array([i for i in chosen if self.misfit(i, layouts) is None], int)

    def check_fit(self, layouts: Layouts) -> None:
        """Raise one InputError that lists every example that such a model would refuse."""
        misfits = {name_of(row): self.misfit(i, layouts) for i, row in enumerate(self.rows)}
        self.refuse({name: str(error) for name, error in misfits.items() if error})

    def requests(self, rows: Positions, layouts: Layouts, extractor: Extractor) -> list[Request]:
        """For the features of these rows of the index, as a model trained on `layouts` needs."""
        changes = (self.sensor.changes_for(self.info[row].layout, layouts) for row in rows)
        return [
            (self.dataset.rows[row], extraction(extractor, own))
            for row, own in zip(rows, changes, strict=True)
        ]

    def samples(self, chosen: Positions, layouts: Layouts, extractor: Extractor) -> list[Sample]:
        """The features of these examples, as a model trained on `layouts` takes them."""
        requests = self.requests(
            [row for i in chosen for row in self.members[i]], layouts, extractor
        )
        answers = self.store.get(requests)
        pairs = zip(requests, answers, strict=True)
        self.refuse(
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
        return [[joined_views(one, layouts["views"])] for one in named]

    def copied(self, chosen: Positions, layouts: Layouts, extractor: Extractor) -> np.ndarray:
        """Those of the examples whose augmented copy is usable. A crop may hold no hand.

        If most copies fail, the step itself is at fault. All are then returned, and `samples`
        names the causes.
        """
        rows = [row for i in chosen for row in self.members[i]]
        answers = zip(rows, self.store.get(self.requests(rows, layouts, extractor)), strict=True)
        failed = {row for row, answer in answers if isinstance(answer, InputError)}
        usable = [i for i in chosen if failed.isdisjoint(self.members[i])]
        return np.array(usable if 2 * len(usable) >= len(chosen) else chosen)

    def _views(self, example: int) -> list[str]:
        return [self.dataset.rows[row].get("view", "") for row in self.members[example]]

    def first_views(self, chosen: Positions) -> list[RecordingInfo]:
        return [self.info[self.members[i][0]] for i in chosen]

    @cached_property
    def families(self) -> np.ndarray:
        """For each example, the position of the first one that is a copy of the same take."""
        owners = [i for i, views in enumerate(self.members) for _ in views]
        rows = [row for views in self.members for row in views]
        files = [file_of(self.dataset.rows[row]) for row in rows]
        pairs = copy_pairs([self.info[row] for row in rows], self.labels[owners].tolist())
        # The ranges of one file show by themselves what they share.
        links = ((owners[a], owners[b]) for a, b in pairs if files[a] != files[b])
        return families_of(len(self.rows), links)

    @cached_property
    def file_families(self) -> np.ndarray:
        """`families`, with all that is cut from one file joined as well."""
        links = chain(equal_pairs(self.families.tolist()), equal_pairs(map(file_of, self.rows)))
        joined = families_of(len(self.rows), links)
        # One long recording for each gesture leaves nothing to hold out.
        takes = Counter(label for label, _ in set(zip(self.labels, joined, strict=True)))
        return (
            joined if 2 * sum(count > 1 for count in takes.values()) > len(takes) else self.families
        )


def extraction(extractor: Extractor, changes: Mapping[str, Any] | None = None) -> Computation:
    """`changes` are the arguments of the sensor's `convert`."""
    changes = changes or {}
    return Computation(
        f"{extractor.key} {sorted(changes.items())}", partial(extractor, changes=changes)
    )
