"""What the page draws of a recording: its bones, or else a few traces."""

import base64
import io
from contextlib import suppress
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.recording import Recording
from gesturelab.core.sensor import Sensor
from gesturelab.core.timeline import resampled
from gesturelab.io.video import Frame

TRACES, TRACE_STEPS = 6, 120
THUMBNAIL_HZ, MOST_THUMBNAIL_FRAMES = 12, 60
PICTURE_SIDE, JPEG_QUALITY = 640, 70
DIGITS = 4


def of_take(sensor: Sensor, recording: Recording) -> dict[str, Any]:
    if not hasattr(recording, "bones"):
        return {"seconds": recording.seconds, "traces": scaled(traces_of(sensor, recording))}
    count = min(MOST_THUMBNAIL_FRAMES, 1 + round(THUMBNAIL_HZ * recording.seconds))
    frames = np.linspace(0, len(recording.values) - 1, count).astype(int)
    return {"seconds": recording.seconds, "poses": [bones_of(recording, i) for i in frames]}


def bones_of(recording: Any, frame: int) -> list:
    return recording.bones(frame).astype(float).round(DIGITS).tolist()


def traces_of(sensor: Sensor, recording: Recording) -> np.ndarray:
    """Return a few channels × steps, each about its mean."""
    with suppress(InputError):
        channels = sensor.fingerprint(recording)
        some = np.nan_to_num(channels[:, :: -(-channels.shape[1] // TRACES)])
        return resampled(some - some.mean(axis=0), TRACE_STEPS).T.astype(float)
    return np.zeros((0, TRACE_STEPS))


def scaled(traces: np.ndarray, least_peak: float = 0) -> list[list[float]]:
    """Return the traces as shares of their peak."""
    peak = np.abs(traces).max(initial=least_peak) + 1e-30
    return (traces / peak).round(DIGITS).tolist()


def picture_of(frame: Frame) -> str:
    """Return a camera's frame as the `src` of an image."""
    from PIL import Image

    picture, encoded = Image.fromarray(frame.pixels()), io.BytesIO()
    picture.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    picture.save(encoded, "JPEG", quality=JPEG_QUALITY)
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
