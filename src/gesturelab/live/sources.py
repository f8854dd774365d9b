"""What `--from` names."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import check_size, standard_input
from gesturelab.io.kinds import OTHER, VIDEOS, kind_of
from gesturelab.io.video import frames_in
from gesturelab.live import devices, links
from gesturelab.live.links import Link, Piece
from gesturelab.live.pacing import pieces_of, timed
from gesturelab.live.sound import listen
from gesturelab.sensors import identify

USUAL_BAUD = 921_600  # of Espressif's esp-csi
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

    def open(self, stop: Event, resources: ExitStack) -> Link:
        kind, _, address = self.name.partition(":")
        if self.name == "mic":
            return links.of_sound(listen(self.tone_hz, self.device, stop))
        if kind == "camera":
            frames = devices.newest(devices.camera_frames(address or "0", stop))
            return links.of_frames(frames, self.description)
        if kind == "serial" and address:
            port, _, baud = address.partition("@")
            lines = devices.serial_lines(port, _number(baud or str(USUAL_BAUD), "baud rate"), stop)
            return links.of_log("esp32", links.esp32_records(lines), self.description)
        if kind == "udp":
            host, _, port = address.rpartition(":")
            records = devices.nexmon_records(host or LOOPBACK, _number(port, "port", 2**16), stop)
            return links.of_log("nexmon", records, self.description)
        if self.name == "-":
            pipe = resources.enter_context(standard_input())
            return links.of_pipe(pipe, self.sensor, self.description)
        if not Path(self.name).is_file():
            raise InputError(f"no such file. A source is {FORMS}")
        return self._played(Path(self.name), stop, resources)

    def _played(self, path: Path, stop: Event, resources: ExitStack) -> Link:
        check_size(path)
        if (kind := kind_of(path)) in VIDEOS:
            frames = devices.newest(devices.at_their_pace(frames_in(path), stop))
            is_mirrored = (self.description.settled or {}).get("mirrored_videos")
            description = self.description.updated(mirrored=False if is_mirrored else None)
            return links.of_frames(frames, description)
        if kind == OTHER:
            sensor = self.sensor or identify(path, None, self.description)[0]
            link = links.of_pipe(resources.enter_context(path.open("rb")), sensor, self.description)
        else:
            sensor, recording = identify(path, self.sensor, self.description)
            pieces = pieces_of(recording)
            link = links.of_sound(pieces) if kind == "sound" else links.of_arrays(sensor, pieces)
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
