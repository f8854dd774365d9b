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
    def of(cls, found: Features) -> Self:
        arrays: dict = {name: array for name, array in found.items() if name != "json"}
        plain = json.loads(found["json"].tobytes())
        return cls(**plain | {"quality": Quality(*plain["quality"])}, **arrays)

    def arrays(self) -> Features:
        """Return what `of` takes, and a cache can hold."""
        arrays = {name: getattr(self, name) for name in ("onset", "signature", "runs")}
        plain = {name: value for name, value in vars(self).items() if name not in arrays}
        return arrays | {"json": np.frombuffer(json.dumps(plain).encode(), np.uint8)}


def surveyed(sensor: Sensor, recording: Recording) -> Features:
    start = recording if recording.seconds <= MAX_CLIP_S else recording.cut(0, MAX_CLIP_S)
    return RecordingInfo(
        recording.digest,
        len(recording.values),
        recording.seconds,
        float(recording.rate),
        recording.layout,
        dict(recording.skipped),
        list(recording.remarks),
        recording.quality(),
        recording.onset().astype(np.float32),
        noise_signature(sensor.fingerprint(start), sensor.fingerprint_stride),
        run_hashes(start.values),
    ).arrays()
