"""This computer's speaker and microphone as a sonar."""

import queue
from collections.abc import Iterator, Mapping, Sequence
from threading import Event
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError, Unplugged
from gesturelab.sensors.acoustic.recording import LOWEST_TONE_HZ, Clip

RATE_HZ = 48_000
HIGHEST_TONE_HZ = 22_000
BLOCK = RATE_HZ // 10  # samples in each exchange with the sound card
LATENCY_S = 0.2
VOLUME = 0.25  # of full scale
FADE_IN_S = 0.1  # a sudden start would click
WARM_UP_S = 1.0  # while the devices start and their gain settles
PATIENCE_S = 4  # for a microphone that delivers nothing
DROPOUTS = "dropouts"  # the key in `skipped` of a piece in which the sound card lost samples


def choose_devices(
    wanted: str, devices: Sequence[Mapping[str, Any]]
) -> tuple[int | None, int | None]:
    """The numbers of a microphone and a speaker; None for the system's own.

    `wanted` is "MICROPHONE,SPEAKER", or one name for both. Each is a number, or part of a name.
    """

    def find(name: str, kind: str) -> int | None:
        able = [i for i, one in enumerate(devices) if one[f"max_{kind}_channels"] > 0]
        exact = [i for i in able if name.lower() in (str(i), devices[i]["name"].lower())]
        alike = [
            i
            for i in able
            if name and not name.isdecimal() and name.lower() in devices[i]["name"].lower()
        ]
        return next(iter(exact + alike), None)

    both = (find(wanted, "input"), find(wanted, "output"))  # ALSA's names hold commas
    is_pair_of_numbers = wanted.replace(",", "", 1).replace(" ", "").isdecimal() and "," in wanted
    if both != (None, None) and not is_pair_of_numbers:
        return both
    microphone, _, speaker = (name.strip() for name in wanted.partition(","))
    pair = (find(microphone, "input"), find(speaker, "output"))
    if any(name and found is None for name, found in zip((microphone, speaker), pair, strict=True)):
        listing = "; ".join(
            f"{i} {one['name']} ({one['max_input_channels']} in, {one['max_output_channels']} out)"
            for i, one in enumerate(devices)
        )
        raise InputError(f"--device {wanted}: the sound devices are {listing or 'none'}")
    return pair


def listen(tone_hz: float, device: str | None, stop: Event) -> Iterator[Clip]:
    """Play the tone without a break, and yield what is heard, a tenth of a second at a time."""
    if not LOWEST_TONE_HZ <= tone_hz <= HIGHEST_TONE_HZ:
        raise InputError(f"--tone-hz must be from {LOWEST_TONE_HZ} to {HIGHEST_TONE_HZ} Hz")
    try:
        import sounddevice
    except (ImportError, OSError) as error:
        raise InputError(
            f"sound needs gesturelab's extra `live`, and PortAudio ({error})"
        ) from None
    devices = choose_devices(device, sounddevice.query_devices()) if device else None
    heard: queue.Queue[Clip] = queue.Queue()
    played, damaged_until = 0, 0.0

    def exchange(
        recorded: np.ndarray, to_play: np.ndarray, frames: int, _: Any, faults: Any
    ) -> None:
        nonlocal played, damaged_until
        t = (played + np.arange(frames)) / RATE_HZ
        to_play[:, 0] = VOLUME * np.minimum(1, t / FADE_IN_S) * np.sin(2 * np.pi * tone_hz * t)
        played += frames
        if faults:  # a gap in what is played comes back through both buffers
            damaged_until = t[-1] + 2 * LATENCY_S
        if played > WARM_UP_S * RATE_HZ:
            skipped = {DROPOUTS: 1} if t[0] < damaged_until else {}
            heard.put(Clip(recorded[:, 0].copy(), RATE_HZ, "microphone", skipped))

    try:
        with sounddevice.Stream(RATE_HZ, BLOCK, devices, 1, latency=LATENCY_S, callback=exchange):
            while not stop.is_set():
                yield heard.get(timeout=WARM_UP_S + PATIENCE_S)
    except queue.Empty:
        raise Unplugged("it has stopped delivering sound") from None
    except (sounddevice.PortAudioError, ValueError) as error:
        raise Unplugged(
            f"the sound device cannot be opened ({error}). Choose another with --device"
        ) from None
