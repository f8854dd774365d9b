"""Arrays computed from each recording of a data set: cached, on all cores, reading a file once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from gesturelab.core.code import code_digest
from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import digest_of
from gesturelab.core.parallel import in_processes
from gesturelab.core.recording import Recording
from gesturelab.core.sensor import Sensor
from gesturelab.core.steps import Features
from gesturelab.data.cache import Cache
from gesturelab.data.index import Dataset, Row, name_of, range_of
from gesturelab.io.arrays import Array

END_SLACK_S = 0.5  # by which a labelled range may pass the end of its file
_last_table: dict[Path, Features] = {}  # a sweep's next point wants the same entries


class Computation(NamedTuple):
    key: str  # the digest of all that `compute` depends on, but for the recording
    compute: Callable[[Any], Features]


Request = tuple[Row, Computation]


@dataclass(frozen=True)
class _Job:
    """All that is wanted of one file."""

    sensor: Sensor
    source: Path | Array
    description: FileDescription
    requests: list[Request]

    def __call__(self) -> list[Features | InputError]:
        try:
            recording = self.sensor.load(self.source, self.description)
        except (InputError, PermissionError) as error:
            return [InputError(str(error))] * len(self.requests)
        except Exception as error:
            error.add_note(f"while reading {name_of(self.requests[0][0])}")
            raise
        return [_computed(recording, *request) for request in self.requests]


def _computed(recording: Recording, row: Row, computation: Computation) -> Features | InputError:
    try:
        return computation.compute(clip_of(recording, row))
    except InputError as error:
        return error
    except Exception as error:
        error.add_note(f"while computing the features of {name_of(row)}")
        raise


def clip_of(recording: Recording, row: Row) -> Recording:
    """The part of its file that a row stands for."""
    if not (cut := range_of(row, recording.seconds)):
        return recording
    start, end = cut
    if end > recording.seconds + END_SLACK_S:
        raise InputError(f"end_s is {end:g}, but it lasts {recording.seconds:.1f} s")
    clip = recording.cut(start, end)
    if len(clip.values) == 0:
        raise InputError("nothing lies between its start_s and end_s")
    return clip


class Table:
    """Answers requests for computations on the rows of one data set, and remembers the answers."""

    def __init__(self, dataset: Dataset, sensor: Sensor, cache: Cache | None) -> None:
        self.dataset, self.sensor, self.cache = dataset, sensor, cache
        self._reader = code_digest([sensor.read, sensor.from_array, Sensor, clip_of])
        self._answers: dict[str, Features | InputError] = {}

    def get(self, requests: Sequence[Request]) -> list[Features | InputError]:
        """An answer for each request. Where a recording cannot be used, the answer says why."""
        keys = [self.key(*request) for request in requests]
        wanted = {
            key: one for key, one in zip(keys, requests, strict=True) if key not in self._answers
        }
        if wanted:
            with self.cache.locked(digest_of(sorted(wanted))) if self.cache else nullcontext():
                self._compute({key: one for key, one in wanted.items() if not self._restore(key)})
            self._remember()
        return [self._answers[key] for key in keys]

    def key(self, row: Row, computation: Computation) -> str:
        """Labels, people and the other recordings are no part of it."""
        description = self.dataset.description_of(row).model_dump(exclude_none=True)
        content = self.dataset.content_digest(row) or row["file"]
        kind = row["file"].rpartition(".")[2].lower()
        return digest_of([content, kind, range_of(row), description, self._reader, computation.key])

    def _restore(self, key: str) -> bool:
        found = self.cache and (_last_table.get(self.cache.path(key)) or self.cache.get(key))
        if found:
            self._keep(key, found)
        return bool(found)

    def _keep(self, key: str, answer: Features | InputError) -> None:
        self._answers[key] = answer
        for array in () if isinstance(answer, InputError) else answer.values():
            array.flags.writeable = False  # folds and runs share it

    def _remember(self) -> None:
        _last_table.clear()
        for key, answer in self._answers.items():
            if self.cache and not isinstance(answer, InputError):
                _last_table[self.cache.path(key)] = answer

    def _compute(self, missing: Mapping[str, Request]) -> None:
        by_file = defaultdict(list)
        for key, (row, _) in missing.items():
            by_file[row["file"], row.get("bundle_item"), row.get("rate_hz")].append(key)
        groups = list(by_file.values())
        results = in_processes(_Job.__call__, self._jobs(groups, missing), len(groups))
        progress = tqdm(
            results,
            "features",
            len(groups),
            unit="file",
            leave=False,
            disable=None if groups else True,
        )
        for keys, answers in zip(groups, progress, strict=True):
            for key, answer in zip(keys, answers, strict=True):
                self._keep(key, answer)
                if self.cache and not isinstance(answer, InputError):
                    self.cache.put(key, answer)
        if self.cache and missing:
            self.cache.prune()

    def _jobs(self, groups: list[list[str]], missing: Mapping[str, Request]) -> Iterator[_Job]:
        for keys in groups:
            requests = [missing[key] for key in keys]
            row = requests[0][0]
            yield _Job(
                self.sensor,
                self.dataset.source(row),
                self.dataset.description_of(row),
                requests,
            )

    def raise_faults(self, faults: Mapping[str, str]) -> None:
        """If there are faults, raise one InputError that lists each with its recording's name."""
        if not faults:
            return
        root, count = self.dataset.root, len(self.dataset.rows)
        causes = Counter(faults.values())
        if len(causes) == 1 and len(faults) == count:
            raise InputError(f"{root}: every file, such as {min(faults)}: {min(causes)}")
        lines = "".join(f"\n  {name}: {cause}" for name, cause in sorted(faults.items()))
        raise InputError(f"{len(faults)} of the {count} files in {root} cannot be used:{lines}")
