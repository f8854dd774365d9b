"""What `--from` names."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import check_size, standard_input
from gesturelab.io.kinds import OTHER, VIDEOS, kind_of
from gesturelab.io.links import Link, Piece, of_arrays
from gesturelab.io.video import frames_in
from gesturelab.live import cameras, devices, links
from gesturelab.live.pacing import pieces_of, timed
from gesturelab.live.sound import listen
from gesturelab.sensors import identify

USUAL_BAUDS = (921_600, 115_200, 9600)  # of Espressif's esp-csi, and of most sketches
LOOPBACK = "127.0.0.1"
FORMS = "mic, camera[:N], serial:PORT[@BAUD], udp:[HOST:]PORT, - or a file"


@dataclass(frozen=True)
class Source:
    """
    Attributes:
        name: one of FORMS.
        sensor: of a pipe or a file that does not show it.
        tone_hz, device: for the microphone.
    """

    name: str
    description: FileDescription = UNDESCRIBED
    sensor: str | None = None
    tone_hz: float = 19_000
    device: str | None = None

    @property
    def camera(self) -> int | None:
        """Return its number, if it is a camera."""
        kind, _, number = self.name.partition(":")
        return int(number or 0) if kind == "camera" and (number or "0").isdecimal() else None

    def open(self, stop: Event, resources: ExitStack) -> Link:
        kind, _, address = self.name.partition(":")
        description = self.description
        if self.name == "mic":
            return links.of_delivery("sound", listen(self.tone_hz, self.device, stop), description)
        if self.camera is not None:
            frames = cameras.newest(cameras.camera_frames(self.camera, stop))
            return links.of_delivery("pictures", frames, description)
        if kind == "serial" and address:
            port, _, baud = address.partition("@")
            bauds = [_number(baud, "baud rate")] if baud else USUAL_BAUDS
            lines = resources.enter_context(closing(devices.serial_lines(port, bauds, stop)))
            return links.of_lines(lines, self.sensor, description)
        if kind == "udp":
            host, _, port = address.rpartition(":")
            datagrams = devices.datagrams(host or LOOPBACK, _number(port, "port", 2**16), stop)
            return links.of_delivery("datagrams", datagrams, description)
        if self.name == "-":
            pipe = resources.enter_context(standard_input())
            return links.of_pipe(pipe, self.sensor, self.description)
        if not Path(self.name).is_file():
            raise InputError(f"no such file. A source is {FORMS}")
        return self._played(Path(self.name), stop, resources)

    def _played(self, path: Path, stop: Event, resources: ExitStack) -> Link:
        check_size(path)
        if (kind := kind_of(path)) in VIDEOS:
            frames = cameras.newest(cameras.at_their_pace(frames_in(path), stop))
            is_mirrored = (self.description.settled or {}).get("mirrored_videos")
            description = self.description.updated(mirrored=False if is_mirrored else None)
            return links.of_delivery("pictures", frames, description)
        if kind == OTHER:
            sensor = self.sensor or identify(path, None, self.description)[0]
            link = links.of_pipe(resources.enter_context(path.open("rb")), sensor, self.description)
        else:
            sensor, recording = identify(path, self.sensor, self.description)
            pieces = pieces_of(recording)
            link = replace(of_arrays(pieces), sensor=sensor)
            if kind == "sound":
                link = links.of_delivery("sound", pieces, self.description)
        return replace(link, pieces=_at_their_pace(link.pieces, stop))


def _at_their_pace(pieces: Iterable[Piece], stop: Event) -> Iterator[Piece]:
    start = time.monotonic()
    for seconds, piece in timed(pieces, lambda piece: piece.recording):
        if stop.wait(start + seconds - time.monotonic()):
            return
        yield piece


def _number(text: str, what: str, limit: int = 2**31) -> int:
    if not (text.isdecimal() and 0 < int(text) < limit):
        raise InputError(f"{text!r} is no {what}. A source is {FORMS}")
    return int(text)
