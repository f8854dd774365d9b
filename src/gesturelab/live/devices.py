"""A serial port and a UDP socket. Each ends its stream when `stop` is set."""

import errno
import socket
import time
from collections.abc import Generator, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from threading import Event

from gesturelab.core.errors import InputError, Unplugged
from gesturelab.io.number_lines import TimedLine
from gesturelab.io.tables import LONGEST_LINE

POLL_S = 0.2  # between two looks at `stop`
LARGEST_DATAGRAM = 65_507  # bytes that UDP allows; Windows fails on one that does not fit
JUDGED_BYTES = 200  # that show whether a baud rate is right
MOST_GARBLED = 0.2  # of those, that may be no text
_TEXT = bytes(range(32, 127)) + b"\t\r\n\x1b"


def serial_lines(port: str, bauds: Sequence[int], stop: Event) -> Generator[TimedLine, None, None]:
    """Yield a port's lines. While they are garbled, try each of the baud rates in turn."""
    import serial

    rates = cycle(bauds)
    try:
        with serial.Serial(port, next(rates), timeout=POLL_S) as device:
            unfinished, judged = b"", b""
            while not stop.is_set():
                data = device.read(device.in_waiting or 1)
                *lines, unfinished = (unfinished + data).split(b"\n")
                now = time.perf_counter()
                yield from (TimedLine(now, line + b"\n") for line in lines)
                unfinished, judged = unfinished[-LONGEST_LINE:], judged + data
                if len(judged) >= JUDGED_BYTES:
                    if len(judged.translate(None, _TEXT)) > MOST_GARBLED * len(judged):
                        device.baudrate, unfinished = next(rates), b""
                    judged = b""
    except OSError as error:  # pyserial's own errors are such too
        raise Unplugged(_cause(error, port)) from None
    except ValueError as error:
        raise InputError(str(error)) from None


def _cause(error: OSError, port: str) -> str:
    """On Windows, pyserial's error has no number, and names the system's only in its text."""
    from serial.tools.list_ports import comports

    original = error.__context__ if isinstance(error.__context__, OSError) else error
    ports = [found.device for found in comports()]
    if port.upper() not in map(str.upper, ports) and not Path(port).exists():
        return (
            "no such port: plug the board in, or name another. "
            f"Those found are: {', '.join(ports) or 'none'}"
        )
    if original.errno == errno.EACCES:
        return "no permission: on Linux, join the port's group, which is usually dialout"
    if original.errno == errno.EBUSY or "PermissionError" in str(error):
        return "another program is using it: close any serial monitor or plotter"
    return original.strerror or "it has stopped answering"


def datagrams(host: str, port: int, stop: Event) -> Iterator[tuple[float, bytes]]:
    """Yield each datagram after the time at which it came, in seconds since 1970."""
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
        while not stop.is_set():
            try:
                payload = receiver.recv(LARGEST_DATAGRAM)
            except TimeoutError:
                continue
            yield epoch + time.perf_counter(), payload
