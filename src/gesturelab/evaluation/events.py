"""Scoring the events that spotting finds against a recording's labelled ranges."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.parallel import on_all_cores
from gesturelab.core.recording import Recording
from gesturelab.core.timeline import overlap
from gesturelab.data.index import Dataset, Row, file_of, name_of, range_of
from gesturelab.data.sources import recording_of
from gesturelab.features.survey import Survey
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.events import Event
from gesturelab.model.spotting.spotter import Spotter, check_spottable

TIMELINES = 6  # of the longest streams, that are kept for the report
FILES_PER_JOB = 8  # a worker process is sent the model for each job


class Truth(NamedTuple):
    start: float
    end: float
    label: str

    def holds(self, event: Event) -> bool:
        return self.start <= (event.start + event.end) / 2 <= self.end


@dataclass(frozen=True)
class Stream:
    """One file, spotted from its start to its end."""

    name: str
    seconds: float
    truths: list[Truth]
    events: list[Event]
    reported: list[float]  # the stream's time at which each event came
    fault: str | None = None  # why it was never usable
    unlearnt: list[Truth] = field(default_factory=list)  # gestures that the model does not know

    @property
    def background_s(self) -> float:
        """Return the time in which none of the model's gestures is made."""
        made = sum(overlap(truth, (0, self.seconds)) for truth in self.truths)
        return max(self.seconds - made, 0)

    @property
    def background_events(self) -> int:
        return sum(not any(truth.holds(event) for truth in self.truths) for event in self.events)

    def matches(self) -> list[tuple[int, Truth]]:
        """An event is right if its middle lies in a range of its label that no other has found."""
        unfound, found = list(self.truths), []
        for number, event in enumerate(self.events):
            for truth in unfound:
                if truth.label == event.label and truth.holds(event):
                    unfound.remove(truth)
                    found.append((number, truth))
                    break
        return found


def rows_of_unseen_files(survey: Survey, trained: np.ndarray, tested: np.ndarray) -> list[Row]:
    """Return the tested examples' rows, except in files that also hold a training example."""
    index = survey.dataset.rows
    seen = {file_of(index[row]) for i in trained for row in survey.members[i]}
    rows = [index[row] for i in tested for row in survey.members[i]]
    return [row for row in rows if file_of(row) not in seen]


def spot_files(
    model: Recognizer, dataset: Dataset, rows: Sequence[Row], sensitivity: float
) -> list[Stream]:
    """Each file of `rows` is a stream, and all its rows in the data set are its truth."""
    check_spottable(model, sensitivity)
    by_file = defaultdict(list)
    for row in dataset.rows:
        by_file[file_of(row)].append(row)
    files = dict.fromkeys(file_of(row) for row in rows)
    sources = [
        (dataset.source(by_file[key][0]), dataset.description_of(by_file[key][0]), by_file[key])
        for key in files
    ]
    jobs = [
        sources[start : start + FILES_PER_JOB] for start in range(0, len(sources), FILES_PER_JOB)
    ]
    work = partial(_spotted, model, dataset.background, sensitivity)
    return [stream for streams in on_all_cores(work, jobs, len(jobs)) for stream in streams]


def _spotted(
    model: Recognizer, background: str | None, sensitivity: float, sources: Sequence[tuple]
) -> list[Stream]:
    streams = []
    for source, description, rows in sources:
        recording = recording_of(model.sensor, source, description)
        labelled = [_truth(row, recording.seconds) for row in rows if row["label"] != background]
        truths = [truth for truth in labelled if truth.label in model.labels]
        unlearnt = [truth for truth in labelled if truth.label not in model.labels]
        name = name_of({key: rows[0][key] for key in ("file", "bundle_item") if key in rows[0]})
        timed, fault = _timed_events(model, recording, sensitivity)
        events, reported = [event for _, event in timed], [at for at, _ in timed]
        streams.append(Stream(name, recording.seconds, truths, events, reported, fault, unlearnt))
    return streams


def _truth(row: Row, seconds: float) -> Truth:
    start, end = range_of(row, seconds) or (0, seconds)
    return Truth(start, end, row["label"])


def _timed_events(
    model: Recognizer, recording: Recording, sensitivity: float
) -> tuple[list[tuple[float, Event]], str | None]:
    """Return each event after the time at which it came, and why the stream was never usable."""
    spotter = Spotter(model, sensitivity)
    try:
        timed = list(spotter.push_timed(recording))
        timed += [(recording.seconds, event) for event in spotter.close()]
    except InputError as error:
        return [], str(error)
    return timed, spotter.never_usable


def stream_notes(streams: Sequence[Stream]) -> list[str]:
    unusable = [stream for stream in streams if stream.fault]
    if not unusable:
        return []
    return [
        f"{len(unusable)} streams could not be spotted, and their gestures count as missed. "
        f"One is {unusable[0].name}: {unusable[0].fault}."
    ]


def event_metrics(streams: Sequence[Stream]) -> dict[str, Any]:
    """Score the events. Any wrong one is a false alarm. The delay counts from the labelled end."""
    matches = [(stream, *match) for stream in streams for match in stream.matches()]
    delays = np.array([stream.reported[number] - truth.end for stream, number, truth in matches])
    true = sum(len(stream.truths) for stream in streams)
    found = sum(len(stream.events) for stream in streams)
    duration = sum(stream.seconds for stream in streams)
    metrics: dict[str, Any] = {
        "events_true": true,
        "events_found": found,
        "event_precision": len(delays) / max(found, 1),
        "event_recall": len(delays) / max(true, 1),
        "event_f1": 2 * len(delays) / max(found + true, 1),
        "false_alarms_per_minute": 60 * (found - len(delays)) / duration,
    }
    if len(delays):
        metrics |= {
            "event_delay_s": float(np.median(delays)),
            "events_within_1_s": float(np.mean(delays <= 1)),
        }
    if seconds := sum(stream.background_s for stream in streams):
        fired = sum(stream.background_events for stream in streams)
        metrics["background_minutes"] = seconds / 60
        metrics["background_actions_per_minute"] = 60 * fired / seconds
    if unlearnt := [(truth, stream) for stream in streams for truth in stream.unlearnt]:
        has_fired = [any(map(truth.holds, stream.events)) for truth, stream in unlearnt]
        metrics["unlearnt_fired"] = float(np.mean(has_fired))
    longest = sorted(streams, key=lambda stream: (-len(stream.truths), -stream.seconds))[:TIMELINES]
    metrics["timelines"] = [_timeline(stream) for stream in longest]
    return metrics


def _timeline(stream: Stream) -> dict[str, Any]:
    right = {number for number, _ in stream.matches()}
    return {
        "file": stream.name,
        "seconds": round(stream.seconds, 2),
        "true": [list(truth) for truth in stream.truths],
        "found": [[*event[:3], number in right] for number, event in enumerate(stream.events)],
    }
