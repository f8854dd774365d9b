"""The frames of a video file or a camera, as they are meant to be seen. PyAV decodes them."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.io.kinds import TO_WAV, kind_of

LONGEST_SIDE = 960  # pixels; the trackers see far fewer
# Between a file's last packet and the end that its header states: seconds, and a share.
MOST_MISSING_S, MOST_MISSING = 0.2, 0.05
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
        matrix = self.picture.side_data.get("DISPLAYMATRIX")
        return pixels if matrix is None else _displayed(pixels, np.frombuffer(matrix, np.int32))


def _displayed(pixels: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Turn and flip a picture. The matrix puts its point (p, q) at (a p + c q, b p + d q)."""
    a, b, _, c, d, *_ = matrix.tolist()
    across, down = a, d
    if abs(b) > abs(a):
        pixels, across, down = pixels.swapaxes(0, 1), c, b
    return np.ascontiguousarray(pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1])


def frames_in(path: Path) -> Iterator[Frame]:
    """Yield the frames. Their times start at 0, and rise."""
    with _opened(path) as container:
        aspect = float(container.streams.video[0].sample_aspect_ratio or 1)
        first, last = None, -1.0
        for seconds, picture in _timed_pictures(container):
            first = seconds if first is None else first
            if seconds - first > last:
                last = seconds - first
                yield Frame(last, picture, aspect)


def _timed_pictures(container: Any) -> Iterator[tuple[float, Any]]:
    """AVI has no time stamps. Its packets come at one rate, and a dropped frame's is left out."""
    stream = container.streams.video[0]
    step = 1 / float(stream.guessed_rate or 30)
    slots: deque[float] = deque()
    seconds = -step
    for packet in container.demux(stream):
        if container.format.name == "avi" and packet.size and packet.dts is not None:
            slots.append(float(packet.dts * stream.time_base))
        for picture in packet.decode():
            stated = slots.popleft() if slots else picture.time
            seconds = seconds + step if stated is None else stated
            yield seconds, picture


def seconds_of(path: Path) -> float:
    """Return a video's length, without decoding it. Refuse one that is cut short."""
    with _opened(path) as container:
        stream = container.streams.video[0]
        stated = (container.duration or 0) / 1e6
        if container.format.name == "avi":  # FFmpeg shortens the duration of one that is cut
            stated = float(stream.frames * stream.time_base)
        end, times = 0.0, []  # of any stream, since the sound may last longer; and of the pictures
        for packet in container.demux():
            ticks = packet.dts if packet.pts is None else packet.pts
            if ticks is not None:
                end = max(end, float((ticks + (packet.duration or 0)) * packet.time_base))
                if packet.stream == stream:
                    times.append(float(ticks * packet.time_base))
    if stated - end > max(MOST_MISSING_S, MOST_MISSING * stated):
        raise InputError(
            f"it is cut short: it ends after {end:.1f} of its {stated:.1f} s. Copy it again, or "
            "keep what there is with `ffmpeg -i IN -c copy OUT`"
        )
    return max(times, default=0) - min(times, default=0)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import av

    options = {"max_pixels": str(MOST_PIXELS)}
    with (
        _as_input_errors("it is no whole video"),
        path.open("rb") as file,
        av.open(file, "r", _FORMATS[kind_of(path)], options) as container,
    ):
        if not container.streams.video:
            raise InputError(f"it holds no video. If it is sound, {TO_WAV}")
        yield container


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
