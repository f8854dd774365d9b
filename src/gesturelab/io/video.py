"""The frames of a video file or a camera, as they are meant to be seen. PyAV decodes them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.io.kinds import TO_WAV, kind_of

LONGEST_SIDE = 960  # pixels; the trackers see far fewer
MOST_PIXELS = 8192 * 4352
# By the file's kind. A named format cannot be a playlist, which would open other files or hosts.
_FORMATS = {"mp4": "mov", "webm": "matroska", "avi": "avi"}


class Frame(NamedTuple):
    seconds: float
    picture: Any  # an av.VideoFrame
    pixel_aspect: float = 1.0

    def pixels(self) -> np.ndarray:
        """Height × width × RGB: upright, with square pixels, and no larger than a tracker needs."""
        width, height = self.picture.width * self.pixel_aspect, self.picture.height
        scale = min(1, LONGEST_SIDE / max(width, height))
        size = {"width": round(scale * width), "height": round(scale * height)}
        pixels = self.picture.to_ndarray(format="rgb24", **size)
        return np.ascontiguousarray(np.rot90(pixels, round(self.picture.rotation / 90)))


def frames_in(path: Path) -> Iterator[Frame]:
    """Their times start at 0, and rise."""
    import av

    options = {"max_pixels": str(MOST_PIXELS)}
    with (
        _as_input_errors("it is no whole video"),
        path.open("rb") as file,
        av.open(file, "r", _FORMATS[kind_of(path)], options, metadata_errors="ignore") as container,
    ):
        if not container.streams.video:
            raise InputError(f"it holds no video. If it is sound, {TO_WAV}")
        stream = container.streams.video[0]
        aspect, rate = float(stream.sample_aspect_ratio or 1), float(stream.guessed_rate or 30)
        is_counted = container.format.name == "avi"  # it has one rate, and no time stamps
        first, last = None, -1.0
        for number, picture in enumerate(container.decode(stream)):
            seconds = number / rate if is_counted or picture.time is None else picture.time
            first = seconds if first is None else first
            if seconds - first > last:
                last = seconds - first
                yield Frame(last, picture, aspect)


def write_video(frames: Iterable[Frame], file: Any) -> None:
    """As MP4, with each frame's own time."""
    import av

    with av.open(file, "w", "mp4") as container:
        stream, start = None, 0.0
        for frame in frames:
            pixels = frame.pixels()
            if stream is None:
                height, width = (side // 2 * 2 for side in pixels.shape[:2])
                stream = container.add_stream("h264", 30, width=width, height=height)
                stream.codec_context.time_base, start = Fraction(1, 1000), frame.seconds
            picture = av.VideoFrame.from_ndarray(pixels, "rgb24")
            picture.pts, picture.time_base = (
                round(1000 * (frame.seconds - start)),
                Fraction(1, 1000),
            )
            container.mux(stream.encode(picture))
        container.mux(stream.encode() if stream else [])


@contextmanager
def _as_input_errors(subject: str) -> Iterator[None]:
    import av

    try:
        yield
    except av.FFmpegError as error:
        raise InputError(f"{subject} ({error.strerror})") from None
