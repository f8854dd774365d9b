"""Recording prompted acoustic takes into `person/label/` folders."""

import io
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import soundfile
from filelock import FileLock

from gesturelab.core.errors import InputError, error_context
from gesturelab.core.files import MAX_CLIP_S, write_bytes
from gesturelab.sensors.acoustic.recording import Clip
from gesturelab.spotting.sound import DROPOUTS

PAUSE_S = 1.5  # to read the prompt
SHORTEST_S = 0.5
BACKGROUND, BACKGROUND_S = "nothing", 6.0  # the label and the length of takes with no gesture
TRIES = 5  # at one take, before a sound card that keeps losing samples is given up


def record(
    folder: Path,
    gestures: Sequence[str],
    person: str,
    takes: int,
    seconds: float,
    sound: Iterator[Clip],
    background: int = 0,
) -> None:
    """The gestures take turns in a random order, so that time and habit do not give them away."""
    for name in (person, *gestures):
        if not re.fullmatch(r"[^./\\][^/\\]*", name):
            raise InputError(f"{name!r} cannot be a folder's name")
    if takes < 1 or not SHORTEST_S <= seconds <= MAX_CLIP_S:
        raise InputError(
            f"--takes must be at least 1, and --seconds from {SHORTEST_S} to {MAX_CLIP_S}"
        )
    if (folder / "manifest.csv").exists():
        raise InputError(f"{folder} has a manifest.csv, which would not list the new takes")
    with error_context("the microphone"):
        _next_seconds(sound, SHORTEST_S).tone()
    for take in range(1, takes + 1):
        for gesture in np.random.default_rng().permutation(gestures):
            clip = _prompted_take(f"[{take}/{takes}] Next: {gesture} ... ", sound, seconds)
            _save(clip, folder / person / gesture)
    for take in range(1, background + 1):
        prompt = f"[{take}/{background}] No gesture: type, fidget or reach for things ... "
        _save(_prompted_take(prompt, sound, BACKGROUND_S), folder / person / BACKGROUND)


def _prompted_take(prompt: str, sound: Iterator[Clip], seconds: float) -> Clip:
    """A take in which no sample was lost. A gap breaks the tone, and looks like a fast hand."""
    for _ in range(TRIES):
        print(prompt, end="", file=sys.stderr, flush=True)
        _next_seconds(sound, PAUSE_S)
        print("now", file=sys.stderr, flush=True)
        clip = _next_seconds(sound, seconds)
        if not clip.skipped:
            return clip
        print("The sound card lost samples, so that take is not kept.", file=sys.stderr)
    raise InputError(f"the sound card lost samples in {TRIES} takes in a row: close other programs")


def _next_seconds(sound: Iterator[Clip], seconds: float) -> Clip:
    first = next(sound)
    pieces = [first, *islice(sound, max(0, round(seconds / first.seconds) - 1))]
    dropouts = sum(piece.skipped.get(DROPOUTS, 0) for piece in pieces)
    samples = np.concatenate([piece.values for piece in pieces])
    return Clip(samples, first.rate, skipped={DROPOUTS: dropouts} if dropouts else {})


def _save(clip: Clip, folder: Path) -> None:
    """Under the number after the folder's last. The lock keeps a second recorder from taking it."""
    encoded = io.BytesIO()  # soundfile's own writing would not name a full disk
    soundfile.write(encoded, clip.values, round(clip.rate), "PCM_24", format="WAV")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        numbers = [int(file.stem) for file in folder.iterdir() if file.stem.isdecimal()]
        write_bytes(folder / f"{max(numbers, default=0) + 1:03}.wav", encoded.getvalue())
