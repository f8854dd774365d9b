"""What is known of a recording before any model sees it."""

import json
from dataclasses import dataclass
from functools import partial

import numpy as np

from gesturelab.core.code import code_digest
from gesturelab.core.files import MAX_CLIP_S
from gesturelab.core.recording import Layout, Recording
from gesturelab.core.sensor import Sensor
from gesturelab.core.steps import Features
from gesturelab.data.fingerprints import Fingerprint, fingerprint
from gesturelab.data.table import Computation


@dataclass(frozen=True)
class RecordingInfo:
    digest: str  # of its measurements
    seconds: float
    rate_hz: float
    layout: Layout
    skipped: dict[str, int]
    remarks: list[str]
    onset: np.ndarray
    fingerprint: Fingerprint  # by which near-copies are found

    @classmethod
    def of(cls, arrays: Features) -> "RecordingInfo":
        """From the answer to a `survey`."""
        found = Fingerprint(*(arrays[name] for name in Fingerprint._fields))
        return cls(**json.loads(arrays["json"].tobytes()), onset=arrays["onset"], fingerprint=found)


def survey(sensor: Sensor) -> Computation:
    key = f"{code_digest([_survey, sensor.fingerprint])} {sensor.fingerprint_stride}"
    return Computation(key, partial(_survey, sensor))


def _survey(sensor: Sensor, recording: Recording) -> Features:
    plain = {
        "digest": recording.digest,
        "seconds": recording.seconds,
        "rate_hz": float(recording.rate),
        "layout": recording.layout,
        "skipped": dict(recording.skipped),
        "remarks": recording.remarks,
    }
    start = recording if recording.seconds <= MAX_CLIP_S else recording.cut(0, MAX_CLIP_S)
    return {
        "json": np.frombuffer(json.dumps(plain).encode(), np.uint8),
        "onset": recording.onset().astype(np.float32),
        **fingerprint(sensor.fingerprint(start), sensor.fingerprint_stride)._asdict(),
    }
