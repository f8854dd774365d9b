"""What is known of a recording before any model sees it."""

import json
from dataclasses import dataclass
from typing import Self

import numpy as np

from gesturelab.core.files import MAX_CLIP_S
from gesturelab.core.recording import Layout, Quality, Recording
from gesturelab.core.sensor import Sensor
from gesturelab.core.signatures import noise_signature, run_hashes
from gesturelab.core.steps import Features


@dataclass(frozen=True)
class RecordingInfo:
    digest: str  # of its measurements
    rows: int
    seconds: float
    rate_hz: float
    layout: Layout
    skipped: dict[str, int]
    remarks: list[str]
    quality: Quality
    onset: np.ndarray
    signature: np.ndarray
    runs: np.ndarray

    @classmethod
    def of(cls, surveyed: Features) -> Self:
        arrays: dict = {name: array for name, array in surveyed.items() if name != "json"}
        plain = json.loads(surveyed["json"].tobytes())
        return cls(**plain | {"quality": Quality(*plain["quality"])}, **arrays)


def survey(sensor: Sensor, recording: Recording) -> Features:
    plain = {
        "digest": recording.digest,
        "rows": len(recording.values),
        "seconds": recording.seconds,
        "rate_hz": float(recording.rate),
        "layout": recording.layout,
        "skipped": dict(recording.skipped),
        "remarks": recording.remarks,
        "quality": recording.quality(),
    }
    start = recording if recording.seconds <= MAX_CLIP_S else recording.cut(0, MAX_CLIP_S)
    return {
        "json": np.frombuffer(json.dumps(plain).encode(), np.uint8),
        "onset": recording.onset().astype(np.float32),
        "signature": noise_signature(sensor.fingerprint(start), sensor.fingerprint_stride),
        "runs": run_hashes(start.values),
    }
