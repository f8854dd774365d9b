"""What is known of a recording before any model sees it."""

import json
import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.files import MAX_CLIP_S
from gesturelab.core.recording import ONSET_S, Layout, Quality, Recording
from gesturelab.core.signatures import noise_signature, run_hashes
from gesturelab.core.steps import Features
from gesturelab.features.extractor import Extractor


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
    first_motion: float | None  # in its first tenth of a second, as a share of its usual peak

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


def surveyed(extractor: Extractor, with_motion: bool, recording: Recording) -> Features:
    sensor = extractor.sensor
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
        _first_motion(extractor, start) if with_motion else None,
    ).arrays()


def _first_motion(extractor: Extractor, recording: Recording) -> float | None:
    with suppress(InputError):
        levels = np.nan_to_num(extractor.motion(recording))
        if len(levels) and (peak := np.quantile(levels, 0.9)) > 0:
            count = math.ceil(len(levels) * ONSET_S / recording.seconds)
            return float(levels[:count].mean() / peak)
    return None
