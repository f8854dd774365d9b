"""Arrays computed from each recording of a data set: cached, on all cores, reading a file once."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gesturelab.core.cache import Cache
from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import digest_of
from gesturelab.core.parallel import on_all_cores
from gesturelab.core.progress import progress
from gesturelab.core.recording import Recording
from gesturelab.core.sensor import Sensor
from gesturelab.core.steps import Features
from gesturelab.data.index import Dataset, Row, file_of, name_of, range_of
from gesturelab.model.recipe import feature_code, recording_of

END_SLACK_S = 0.5  # by which a labelled range may pass the end of its file


class Computation(NamedTuple):
    key: str  # its name and parameters
    compute: Callable[[Any], Features]


Request = tuple[Row, Computation]
Answer = Features | InputError  # where a recording cannot be used, the answer says why


class FeatureStore:
    """Answers requests for computations on the rows of one data set, and remembers the answers."""

    def __init__(self, dataset: Dataset, sensor: Sensor, cache: Cache) -> None:
        self.dataset, self.sensor, self.cache = dataset, sensor, cache
        self._code = feature_code(sensor)
        self._sources: dict[tuple, str] = {}
        self._answers: dict[str, Answer] = {}

    def get(self, requests: Sequence[Request]) -> list[Answer]:
        keys = [self.key(*request) for request in requests]
        pairs = zip(keys, requests, strict=True)
        wanted = {key: request for key, request in pairs if key not in self._answers}
        if wanted:
            with self.cache.locked(digest_of(sorted(wanted))):
                missing = {key: one for key, one in wanted.items() if not self._restore(key)}
                if missing:
                    self._compute(missing)
                    self.cache.prune()
        return [self._answers[key] for key in keys]

    def key(self, row: Row, computation: Computation) -> str:
        """Labels, people and the other recordings are no part of it."""
        source = _source_of(row)
        if source not in self._sources:
            content = self.dataset.content_digest(row) or row["file"]
            suffix = row["file"].rpartition(".")[2].lower()
            description = self.dataset.description_of(row).model_dump_json(exclude_none=True)
            self._sources[source] = f"{self._code} {content} {suffix} {description}"
        text = f"{self._sources[source]} {range_of(row)} {computation.key}"
        return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()

    def _restore(self, key: str) -> bool:
        if found := self.cache.get(key):
            self._keep(key, found)
        return bool(found)

    def _keep(self, key: str, answer: Answer) -> None:
        self._answers[key] = answer
        for array in () if isinstance(answer, InputError) else answer.values():
            array.flags.writeable = False  # folds and runs share it

    def _compute(self, missing: Mapping[str, Request]) -> None:
        by_source = defaultdict(list)
        for key, (row, _) in missing.items():
            by_source[_source_of(row)].append(key)
        groups = list(by_source.values())
        jobs = (self._job([missing[key] for key in keys]) for keys in groups)
        results = on_all_cores(_Job.run, jobs, len(groups))
        results = progress(results, "reading", len(groups), "file")
        for keys, answers in zip(groups, results, strict=True):
            for key, answer in zip(keys, answers, strict=True):
                self._keep(key, answer)
                if not isinstance(answer, InputError):
                    self.cache.put(key, answer)

    def _job(self, requests: list[Request]) -> "_Job":
        row = requests[0][0]
        return _Job(
            self.sensor, self.dataset.source(row), self.dataset.description_of(row), requests
        )


def _source_of(row: Row) -> tuple:
    return *file_of(row), row.get("rate_hz")


@dataclass(frozen=True)
class _Job:
    """All that is wanted of one file."""

    sensor: Sensor
    source: Any
    description: FileDescription
    requests: list[Request]

    def run(self) -> list[Answer]:
        try:
            recording = recording_of(self.sensor, self.source, self.description)
        except InputError as error:
            return [error.with_traceback(None)] * len(self.requests)
        except PermissionError as error:
            return [InputError(str(error))] * len(self.requests)
        except Exception as error:
            error.add_note(f"while reading {name_of(self.requests[0][0])}")
            raise
        return [_computed(recording, *request) for request in self.requests]


def _computed(recording: Recording, row: Row, computation: Computation) -> Answer:
    try:
        return computation.compute(clip_of(recording, row))
    except InputError as error:
        return error.with_traceback(None)
    except Exception as error:
        error.add_note(f"while computing the features of {name_of(row)}")
        raise


def clip_of(recording: Recording, row: Row) -> Recording:
    """The part of its file that a row stands for."""
    if not (cut := range_of(row, recording.seconds)):
        return recording
    start, end = cut
    if end > recording.seconds + END_SLACK_S:
        raise InputError(
            f"end_s is {end:g}, but it lasts {recording.seconds:.1f} s. "
            "Give the range in seconds from its start"
        )
    clip = recording.cut(start, end)
    if len(clip.values) == 0:
        raise InputError(
            "nothing lies between its start_s and end_s. Give the range in seconds from its start"
        )
    return clip
