"""Take sound live: from the microphone, or as WAV in a pipe."""

import io
from collections.abc import Iterable, Sequence
from typing import BinaryIO

import numpy as np
import soundfile

from gesturelab.core.description import FileDescription
from gesturelab.core.recording import Recording
from gesturelab.core.sensor import Delivery, Inlet
from gesturelab.io.links import Link, Piece
from gesturelab.sensors.acoustic.formats import readers


def of_clips(clips: Iterable[Recording], description: FileDescription) -> Link:
    return Link(".wav", map(Piece, clips), _as_wav)


def of_pipe(file: BinaryIO, description: FileDescription) -> Link:
    return of_clips(readers.stream(file, description), description)


def _as_wav(pieces: Sequence[Piece]) -> bytes:
    samples, encoded = np.concatenate([piece.recording.values for piece in pieces]), io.BytesIO()
    soundfile.write(encoded, samples, round(pieces[0].recording.rate), "PCM_24", format="WAV")
    return encoded.getvalue()


def _is_wav(head: bytes) -> bool:
    return head.startswith(b"RIFF")


INLETS: dict[Delivery, Inlet] = {"sound": Inlet(of_clips), "bytes": Inlet(of_pipe, _is_wav)}
