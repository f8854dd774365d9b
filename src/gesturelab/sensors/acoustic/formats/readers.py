"""Read clips from audio files and pipes, with soundfile.

Recorders that are killed, or write to a pipe, leave a WAV's sizes wrong. soundfile would then
read too little without a word, so the samples are found here and given a fresh header.
"""

import io
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError, Unrecognised
from gesturelab.core.files import check_count, check_size
from gesturelab.io.arrays import Array, in_order
from gesturelab.io.kinds import TO_WAV, VIDEOS, kind_of
from gesturelab.sensors.acoustic.recording import LOWEST_TONE_HZ, Clip

SUFFIXES = (".wav", ".flac", ".aiff", ".aif", ".ogg", ".mp3")
FILE_BLOCK = 2**18  # samples that are decoded at once; a header can overstate their number
RATES_HZ = (4_000, 384_000)


def read(path: Path, description: FileDescription = UNDESCRIBED) -> Clip:
    check_size(path)
    if kind_of(path) in VIDEOS:  # that also refuses raw PCM and the like, with what to do
        raise InputError(f"it is a video, whose sensor is skeleton. For its sound, {TO_WAV}")
    with path.open("rb") as file:
        if _is_wav(file.read(12)):
            format_chunk, declared = _wav_header(file)
            data = file.read()
            if _only_chunks(data[declared + declared % 2 :]) or _only_chunks(data[declared:]):
                data = data[:declared]
            blocks = list(_blocks(_wav(format_chunk, data)))
        else:
            file.seek(0)
            blocks = list(_blocks(file))
    if not blocks:
        raise InputError("it holds no samples")
    _, rate, format = blocks[0]
    samples = np.concatenate([block[0] for block in blocks])
    return next(clips([(samples, rate, format)]))


def from_array(array: Array, description: FileDescription) -> Clip:
    """Build a clip from samples, or from samples × microphones (the axis `receive`)."""
    if description.rate_hz is None:
        raise InputError("an array of sound needs dataset.rate_hz")
    samples = in_order(array.values, description.axes or ["time"], ["time", "receive"])
    full_scale = np.iinfo(samples.dtype).max if samples.dtype.kind == "i" else 1
    if samples.dtype == np.int64:  # no sound has so many bits: it is a list of 16-bit samples
        full_scale = np.iinfo(np.int16).max
    block = ((samples / full_scale).astype(np.float32), round(description.rate_hz), array.format)
    return next(clips([block]))


def piece_reader(description: FileDescription) -> Callable[[Array], Clip]:
    def read_piece(array: Array) -> Clip:
        return from_array(replace(array, values=np.nan_to_num(array.values)), description)

    return read_piece


def stream(file: BinaryIO, description: FileDescription = UNDESCRIBED) -> Iterator[Clip]:
    """Yield a tenth of a second at a time. A pipe must carry WAV."""
    if _is_wav(file.read(12)):
        return clips(_wav_blocks(file))
    if not file.seekable():
        raise InputError("only WAV can be read from a pipe: convert it, or give the file")
    file.seek(0)
    return clips(_blocks(file, limited=False))


Block = tuple[np.ndarray, int, str]  # samples × channels, the rate, the format


def clips(blocks: Iterable[Block]) -> Iterator[Clip]:
    """Keep the channel with the strongest tone so far. A mean of channels could cancel it."""
    power = np.zeros(1)
    for samples, rate, format in blocks:
        if not (np.abs(samples) < 1e10).all():
            raise InputError("it holds samples that are not finite")
        if samples.shape[1] > 1:
            for start in range(0, len(samples), rate):
                second = samples[start : start + rate]
                spectrum = np.abs(np.fft.rfft(second, axis=0))
                high = np.fft.rfftfreq(len(second), 1 / rate) > LOWEST_TONE_HZ
                power = power + spectrum[high].max(axis=0, initial=0) ** 2
        yield Clip(np.ascontiguousarray(samples[:, power.argmax()]), float(rate), format)


def _blocks(file: BinaryIO, limited: bool = True) -> Iterator[Block]:
    try:
        with soundfile.SoundFile(file) as sound:
            if not RATES_HZ[0] <= sound.samplerate <= RATES_HZ[1] or sound.channels > 32:
                raise InputError(
                    f"{sound.channels} channels at {sound.samplerate} Hz are past the limits of "
                    f"32 channels and {RATES_HZ[0]} to {RATES_HZ[1]} Hz"
                )
            format, count = sound.format.lower().replace("wavex", "wav"), 0
            size = FILE_BLOCK if limited else sound.samplerate // 10
            while len(samples := sound.read(size, "float32", always_2d=True)):
                count += samples.size
                if limited:
                    check_count(count)
                yield samples, sound.samplerate, format
    except soundfile.LibsndfileError as error:
        raise Unrecognised(f"not readable as audio ({error.error_string})") from None


def _is_wav(head: bytes) -> bool:
    return head[:4] == b"RIFF" and head[8:] == b"WAVE"


def _wav_header(file: BinaryIO) -> tuple[bytes, int]:
    """Read up to the samples. Returns the format chunk and the size that they are said to have."""
    format_chunk = b""
    while len(head := file.read(8)) == 8:
        name, size = struct.unpack("<4sI", head)
        if name == b"data" and len(format_chunk) >= 16:
            return format_chunk, size
        content = file.read(min(size + size % 2, 2**24))
        if name == b"fmt ":
            format_chunk = content
    raise InputError("a WAV file with no format or no samples")


def _only_chunks(tail: bytes) -> bool:
    """Return whether what follows the declared samples is metadata, and not more samples."""
    if len(tail) < 8:
        return True
    name, size = struct.unpack_from("<4sI", tail)
    return name[:3] in (b"ID3", b"TAG") or (
        name.replace(b" ", b"").strip(b"_").isalnum() and size <= len(tail)
    )


def _wav(format_chunk: bytes, data: bytes) -> BinaryIO:
    chunks = b"".join(
        name + struct.pack("<I", len(content)) + content
        for name, content in ((b"fmt ", format_chunk), (b"data", data))
    )
    return io.BytesIO(b"RIFF" + struct.pack("<I", len(chunks) + 4) + b"WAVE" + chunks)


def _wav_blocks(file: BinaryIO) -> Iterator[Block]:
    format_chunk, _ = _wav_header(file)
    rate, frame_bytes = struct.unpack_from("<4xI4xH", format_chunk)
    while data := file.read(min(rate // 10, 2**16) * min(frame_bytes, 256)):
        yield from _blocks(_wav(format_chunk, data))
