"""This computer's speaker and microphone as a sonar."""

import queue
from collections.abc import Generator
from typing import Any

import numpy as np

from gesturelab.acoustic.recording import LOWEST_TONE_HZ, Clip
from gesturelab.base.errors import InputError

RATE_HZ = 48_000
VOLUME = 0.25
WARM_UP_S = 1.0  # while the devices start and their gain settles


def listen(tone_hz: float, device: str | None = None) -> Generator[Clip, None, None]:
    """Play the tone without a break, and yield what is heard, a tenth of a second at a time."""
    if not LOWEST_TONE_HZ <= tone_hz <= 22_000:
        raise InputError(f"--tone-hz must be from {LOWEST_TONE_HZ} to 22000")
    try:
        import sounddevice
    except (ImportError, OSError) as error:
        raise InputError(
            f"sound needs gesturelab's extra `live`, and PortAudio ({error})"
        ) from None
    heard: queue.Queue[np.ndarray] = queue.Queue()
    played = 0

    def exchange(recorded: np.ndarray, to_play: np.ndarray, frames: int, *_: Any) -> None:
        nonlocal played
        t = (played + np.arange(frames)) / RATE_HZ
        to_play[:, 0] = (
            VOLUME * np.minimum(1, t / 0.1) * np.sin(2 * np.pi * tone_hz * t)
        )  # no click
        played += frames
        if played > WARM_UP_S * RATE_HZ:
            heard.put(recorded[:, 0].copy())

    try:
        with sounddevice.Stream(RATE_HZ, RATE_HZ // 10, device, 1, latency=0.2, callback=exchange):
            while True:
                yield Clip(heard.get(timeout=WARM_UP_S + 10), RATE_HZ, "microphone")
    except queue.Empty:
        raise InputError("the microphone has stopped delivering sound") from None
    except (sounddevice.PortAudioError, ValueError) as error:
        raise InputError(f"the sound device cannot be opened ({error})") from None
