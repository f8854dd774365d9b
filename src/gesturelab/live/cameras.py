"""Cameras, through OpenCV. It opens nothing but cameras, in the mode nearest to the wanted one."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from queue import Empty, Queue
from threading import Event, Thread
from typing import Any

from gesturelab.core.errors import Unplugged
from gesturelab.io.video import Frame

WIDTH, HEIGHT = 640, 480  # that are asked for; the trackers see fewer pixels
MOST_CAMERAS = 10  # numbers that are tried


def camera_frames(number: int, stop: Event) -> Iterator[Frame]:
    import av

    camera = _opened(number)
    try:
        if not camera.isOpened():
            others = ", ".join(f"camera:{other}" for other in working_cameras())
            advice = (
                f"Those found are: {others}" if others else "Connect a camera, and allow its use"
            )
            raise Unplugged(f"there is no such camera, or another program is using it. {advice}")
        _ask_for_a_quick_mode(camera)
        start = time.perf_counter()
        while not stop.is_set():
            is_read, pixels = camera.read()
            if not is_read:
                raise Unplugged("it gives no picture: connect it again, and allow its use")
            yield Frame(time.perf_counter() - start, av.VideoFrame.from_ndarray(pixels, "bgr24"))
    finally:
        camera.release()


def working_cameras() -> list[int]:
    """Return the numbers of the cameras that can be opened now."""
    found = []
    for number in range(MOST_CAMERAS):
        camera = _opened(number)
        if camera.isOpened():
            found.append(number)
        camera.release()
    return found


def _opened(number: int) -> Any:
    import cv2

    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    return cv2.VideoCapture(number)


def _ask_for_a_quick_mode(camera: Any) -> None:
    """Many USB cameras reach their full rate only with JPEG. One that cannot keeps its own mode."""
    import cv2

    camera.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    camera.set(cv2.CAP_PROP_FRAME_WIDTH, WIDTH)
    camera.set(cv2.CAP_PROP_FRAME_HEIGHT, HEIGHT)


def at_their_pace(frames: Iterable[Frame], stop: Event) -> Iterator[Frame]:
    start = time.monotonic()
    for frame in frames:
        if stop.wait(start + frame.seconds - time.monotonic()):
            return
        yield frame


def newest(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A consumer that falls behind gets the newest frame, with its own time, and skips the rest."""
    waiting: Queue[Frame | Exception | None] = Queue()

    def grab() -> None:
        try:
            for frame in frames:
                with suppress(Empty):
                    waiting.get_nowait()
                waiting.put(frame)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    Thread(target=grab, daemon=True).start()
    while (item := waiting.get()) is not None:
        if isinstance(item, Exception):
            raise item
        yield item
