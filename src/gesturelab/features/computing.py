"""Computing arrays from the files of a data set: cached, on all cores, reading each file once."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache as once
from typing import Any, NamedTuple, TypeVar

from gesturelab.core.cache import FEATURE_CODE, Cache, own_code
from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import digest_of
from gesturelab.core.parallel import on_all_cores
from gesturelab.core.progress import progress
from gesturelab.core.recording import Recording
from gesturelab.core.sensor import Sensor
from gesturelab.core.steps import Features
from gesturelab.data.index import Dataset, Row, file_of, name_of, range_of
from gesturelab.data.sources import check_if_long_video, clip_of, recording_of

Name = TypeVar("Name")
Answer = Features | InputError  # where a recording cannot be used, the answer says why


class Request(NamedTuple):
    row: Row
    key: str  # the computation's name and parameters
    compute: Callable[[Recording], Features]


def answered(
    requests: Mapping[Name, Request], dataset: Dataset, sensor: Sensor, cache: Cache
) -> dict[Name, Answer]:
    """Answer each request from the cache, or else by reading its file."""
    keys = cache_keys(requests, dataset, sensor)
    distinct = {keys[name]: request for name, request in requests.items()}
    answers: dict[str, Answer] = {}
    with cache.locked(digest_of(sorted(distinct))):
        for key in distinct:
            if found := cache.get(key):
                answers[key] = found
        if missing := {key: request for key, request in distinct.items() if key not in answers}:
            answers |= _computed(missing, dataset, sensor, cache)
            cache.prune()
    for answer in answers.values():
        for array in () if isinstance(answer, InputError) else answer.values():
            array.flags.writeable = False  # folds and runs share it
    return {name: answers[key] for name, key in keys.items()}


def cache_keys(
    requests: Mapping[Name, Request], dataset: Dataset, sensor: Sensor
) -> dict[Name, str]:
    """Digest what each answer depends on. Labels, people and other recordings are no part of it."""
    rows = {_source_of(request.row): request.row for request in requests.values()}

    @once
    def source_key(source: tuple) -> str:
        row = rows[source]
        content = dataset.content_digest(row) or row["file"]
        suffix = row["file"].rpartition(".")[2].lower()
        description = dataset.description_of(row).model_dump_json(exclude_none=True)
        return f"{sensor.name} {own_code(*FEATURE_CODE)} {content} {suffix} {description}"

    keys = {}
    for name, (row, key, _) in requests.items():
        text = f"{source_key(_source_of(row))} {range_of(row)} {key}"
        keys[name] = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
    return keys


def _source_of(row: Row) -> tuple:
    return *file_of(row), row.get("rate_hz")


def _computed(
    requests: Mapping[str, Request], dataset: Dataset, sensor: Sensor, cache: Cache
) -> dict[str, Answer]:
    by_source: dict[tuple, dict[str, Request]] = defaultdict(dict)
    for key, request in requests.items():
        by_source[_source_of(request.row)][key] = request

    def job(wanted: dict[str, Request]) -> _Job:
        row = next(iter(wanted.values())).row
        is_one_gesture = all(
            request.row["label"] != dataset.background and range_of(request.row) is None
            for request in wanted.values()
        )
        source, description = dataset.source(row), dataset.description_of(row)
        return _Job(sensor, source, description, wanted, is_one_gesture)

    answers: dict[str, Answer] = {}
    results = on_all_cores(_Job.run, map(job, by_source.values()), len(by_source))
    for result in progress(results, "reading", len(by_source), "file"):
        answers |= result
        for key, answer in result.items():
            if not isinstance(answer, InputError):
                cache.put(key, answer)
    return answers


@dataclass(frozen=True)
class _Job:
    """Computes all that is wanted of one file."""

    sensor: Sensor
    source: Any
    description: FileDescription
    requests: dict[str, Request]
    is_one_gesture: bool

    def run(self) -> dict[str, Answer]:
        try:
            if self.is_one_gesture:
                check_if_long_video(self.source)
            recording = recording_of(self.sensor, self.source, self.description)
        except InputError as error:
            return dict.fromkeys(self.requests, error.with_traceback(None))
        except PermissionError as error:
            return dict.fromkeys(self.requests, InputError(str(error)))
        except Exception as error:
            error.add_note(f"while reading {name_of(next(iter(self.requests.values())).row)}")
            raise
        return {key: _answer(recording, request) for key, request in self.requests.items()}


def _answer(recording: Recording, request: Request) -> Answer:
    try:
        return request.compute(clip_of(recording, request.row))
    except InputError as error:
        return error.with_traceback(None)
    except Exception as error:
        error.add_note(f"while computing the features of {name_of(request.row)}")
        raise
