"""A serial port, a UDP socket and a camera. Each ends its stream when `stop` is set."""

import errno
import socket
import struct
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from queue import Empty, Queue
from threading import Event, Thread
from typing import Any

from gesturelab.core.errors import InputError, Unplugged
from gesturelab.io.tables import LONGEST_LINE
from gesturelab.io.video import Frame
from gesturelab.live.links import Header
from gesturelab.sensors.wifi.formats import pcap

POLL_S = 0.2  # between two looks at `stop`
NEXMON_PORT = 5500
RAW_IP = 101  # pcap's link type
LARGEST_DATAGRAM = 65_507  # bytes that UDP allows; Windows fails on one that does not fit
CAMERA_HZ = 30


def serial_lines(port: str, baud: int, stop: Event) -> Iterator[bytes]:
    import serial

    try:
        with serial.Serial(port, baud, timeout=POLL_S) as device:
            unfinished = b""
            while not stop.is_set():
                *lines, unfinished = (unfinished + device.read(device.in_waiting or 1)).split(b"\n")
                yield from (line + b"\n" for line in lines)
                unfinished = unfinished[-LONGEST_LINE:]
    except OSError as error:  # pyserial's own errors are such too
        raise Unplugged(_cause(error)) from None
    except ValueError as error:
        raise InputError(str(error)) from None


def _cause(error: OSError) -> str:
    from serial.tools.list_ports import comports

    original = error.__context__ if isinstance(error.__context__, OSError) else error
    if original.errno == errno.ENOENT:
        ports = ", ".join(one.device for one in comports()) or "none"
        return f"no such port: plug the board in, or name another. Those found are: {ports}"
    if original.errno == errno.EACCES:
        return "no permission: on Linux, join the port's group, which is usually dialout"
    return original.strerror or "it has stopped answering"


def nexmon_records(host: str, port: int, stop: Event) -> Iterator[bytes]:
    """As tcpdump would save the datagrams, each with the time at which it came."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        try:
            receiver.bind((host, port))
        except OSError as error:
            raise InputError(
                f"cannot listen on {host}:{port} ({error.strerror}): "
                "check the address, and that no other program uses the port"
            ) from None
        receiver.settimeout(POLL_S)
        epoch = time.time() - time.perf_counter()
        yield Header(pcap.file_header(RAW_IP))
        while not stop.is_set():
            try:
                payload = receiver.recv(LARGEST_DATAGRAM)
            except TimeoutError:
                continue
            yield pcap.record_of(_as_ip(payload), 1e6 * (epoch + time.perf_counter()))


def _as_ip(payload: bytes) -> bytes:
    udp = struct.pack(">HHHH", NEXMON_PORT, NEXMON_PORT, 8 + len(payload), 0) + payload
    return struct.pack(">BxH4xBB10x", 0x45, 20 + len(udp), 64, socket.IPPROTO_UDP) + udp


def camera_frames(camera: str, stop: Event) -> Iterator[Frame]:
    """`camera` is its number or, on Windows, its name."""
    import av

    try:
        with av.open(**_camera_arguments(camera), options={"framerate": str(CAMERA_HZ)}) as device:
            start = time.perf_counter()
            while not stop.is_set():
                try:
                    picture = next(device.decode(video=0))
                except BlockingIOError:  # macOS has no frame yet
                    time.sleep(0.005)
                    continue
                yield Frame(time.perf_counter() - start, picture)
    except (av.FFmpegError, StopIteration) as error:
        cause = getattr(error, "strerror", "it has stopped")
        raise Unplugged(
            f"no picture ({cause}). Connect a camera, allow its use, or name another: camera:1"
        ) from None


def _camera_arguments(camera: str) -> dict[str, Any]:
    if sys.platform == "darwin":
        return {"file": f"{camera}:none", "format": "avfoundation"}
    if sys.platform == "win32":
        return {"file": f"video={_windows_name(camera)}", "format": "dshow"}
    return {"file": f"/dev/video{camera}" if camera.isdecimal() else camera, "format": "v4l2"}


def _windows_name(camera: str) -> str:
    from av import enumerate_input_devices

    if not camera.isdecimal():
        return camera
    cameras = [one for one in enumerate_input_devices("dshow") if "video" in one.media_types]
    if int(camera) >= len(cameras):
        raise Unplugged(f"there are {len(cameras)} cameras, counted from 0")
    return cameras[int(camera)].name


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
