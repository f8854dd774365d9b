"""Recording prompted acoustic takes into `person/label/` folders."""

import io
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import soundfile

from gesturelab.acoustic.recording import Clip
from gesturelab.base.errors import InputError, error_context
from gesturelab.base.files import MAX_CLIP_S, atomic_write

PAUSE_S = 1.5  # to read the prompt


def record(
    folder: Path,
    gestures: Sequence[str],
    person: str,
    takes: int,
    seconds: float,
    sound: Iterator[Clip],
) -> None:
    """The gestures take turns in a random order, so that time and habit do not give them away."""
    for name in (person, *gestures):
        if not re.fullmatch(r"[^./\\][^/\\]*", name):
            raise InputError(f"{name!r} cannot be a folder's name")
    if takes < 1 or not 0.5 <= seconds <= MAX_CLIP_S:
        raise InputError(f"--takes must be at least 1, and --seconds from 0.5 to {MAX_CLIP_S}")
    if (folder / "manifest.csv").exists():
        raise InputError(f"{folder} has a manifest.csv, which would not list the new takes")
    with error_context("the microphone"):
        _next_seconds(sound, 0.5).tone()
    for take in range(1, takes + 1):
        for gesture in np.random.default_rng().permutation(gestures):
            print(f"[{take}/{takes}] Next: {gesture} ... ", end="", file=sys.stderr, flush=True)
            _next_seconds(sound, PAUSE_S)
            print("now", file=sys.stderr, flush=True)
            _save(_next_seconds(sound, seconds), folder / person / gesture)


def _next_seconds(sound: Iterator[Clip], seconds: float) -> Clip:
    first = next(sound)
    rest = islice(sound, max(0, round(seconds / first.seconds) - 1))
    return Clip(np.concatenate([first.values, *(piece.values for piece in rest)]), first.rate)


def _save(clip: Clip, folder: Path) -> None:
    """Under the number after the folder's last."""
    numbers = [int(file.stem) for file in folder.glob("*") if file.stem.isdecimal()]
    with atomic_write(folder / f"{max(numbers, default=0) + 1:03}.wav") as temporary:
        encoded = io.BytesIO()  # soundfile's own writing would not name a full disk
        soundfile.write(encoded, clip.values, round(clip.rate), "PCM_24", format="WAV")
        temporary.write_bytes(encoded.getvalue())
