"""Simulate the paper's rig: one phone plays 20 kHz, and another records.

The recording phone lies at the origin with its top along +y; z is up. Distances are in metres.
"""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from gesturelab.core.timeline import minimum_jerk, sample_at, through
from gesturelab.sensors import scripts
from gesturelab.sensors.acoustic.features.doppler import SOUND_M_S
from gesturelab.sensors.acoustic.features.noise import mixed, music
from gesturelab.sensors.acoustic.paper.spectrogram import START_UP_S
from gesturelab.sensors.acoustic.settings import Simulator

RATE_HZ, TONE_HZ, SECONDS = 44_100, 20_000, 3
SPEAKER, MICROPHONE = np.array([-0.2, -0.07, 0]), np.array([0, -0.08, 0])
FIELD_HZ = 2000  # at which the echoes are computed
PALM_CROSS_SECTION, BODY_CROSS_SECTION = 0.004, 0.5  # m²
REST = np.array([0.1, -0.2, 0.1])  # of the hand
REACH_S = 0.8  # from there to a gesture's start, and back from its end
STREAM_GESTURES = ["left_to_right", "right_to_left", "top_to_bottom", "bottom_to_top"]
_AROUND = np.linspace(0, 2 * np.pi, 49)
# Per gesture: the reflector's cross-section in m² (a palm or a finger), and its waypoints.
GESTURES = {
    "still": (0.004, [(0.1, -0.2, 0.1)] * 2),
    "left_to_right": (0.004, [(-0.12, 0, 0.04), (0.12, 0, 0.04)]),
    "top_to_bottom": (0.004, [(0, 0.13, 0.04), (0, -0.07, 0.04)]),
    "circle": (0.001, [(0.04 * np.sin(a), 0.04 * np.cos(a), 0.02) for a in _AROUND]),
    "block_microphone": (0.004, [(0.1, -0.2, 0.1), (0, -0.085, 0.005)]),
    "right_to_left": (0.004, [(0.12, 0, 0.04), (-0.12, 0, 0.04)]),
    "bottom_to_top": (0.004, [(0, -0.07, 0.04), (0, 0.13, 0.04)]),
    "triangle": (
        0.001,
        [(0, 0.05, 0.02), (0.04, -0.03, 0.02), (-0.04, -0.03, 0.02), (0, 0.05, 0.02)],
    ),
}


def echo(path: np.ndarray, cross_section: float) -> np.ndarray:
    """Return the complex amplitude of a reflector's echo along `path`, by the radar equation."""
    out, back = (np.linalg.norm(path - end, axis=-1) for end in (SPEAKER, MICROPHONE))
    strength = np.sqrt(cross_section / (4 * np.pi)) / (out * np.maximum(back, 0.05))
    return strength * np.exp(-2j * np.pi * TONE_HZ * (out + back) / SOUND_M_S)


def heard(amplitude: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return the waveform of a tone with this slowly changing complex amplitude."""
    t = np.arange(round(times[-1] * RATE_HZ)) / RATE_HZ
    return (np.interp(t, times, amplitude) * np.exp(2j * np.pi * TONE_HZ * t)).real


class Person:
    def __init__(self, rng: np.random.Generator) -> None:
        self.size, self.seconds = rng.uniform(0.8, 1.2), rng.uniform(0.9, 1.7)
        self.fingers = rng.normal(0, [0.015, 0.015, 0.003], (3, 3))

    def field(self, hand: np.ndarray, cross_section: float, rng: np.random.Generator) -> np.ndarray:
        """Return the tone's complex amplitude at the microphone as the hand follows this path."""
        direct = np.exp(2j * np.pi * rng.random()) / np.linalg.norm(SPEAKER - MICROPHONE)
        field = direct + sum(echo(hand + part, cross_section / 3) for part in self.fingers)
        gap = np.linalg.norm(hand - MICROPHONE, axis=1)
        return field * (1 - 0.9 * np.exp(-((gap / 0.025) ** 2)))  # a palm shades the microphone


def _take(person: Person, label: str, rng: np.random.Generator) -> np.ndarray:
    times, (cross_section, waypoints) = _times(SECONDS), GESTURES[label]
    progress = (times - rng.uniform(0.5, 0.9)) / (person.seconds * rng.uniform(0.85, 1.15))
    points = np.array(waypoints)
    points = points[-1] + (points - points[-1]) * person.size * rng.uniform(0.9, 1.1)
    if label == "circle":  # one stroke, with no stops
        hand = sample_at(points, minimum_jerk(progress) * (len(points) - 1))
    else:
        hand = through(points, progress)
    return person.field(hand + rng.normal(0, 0.005, 3), cross_section, rng)


def _stream(person: Person, rng: np.random.Generator) -> tuple[np.ndarray, list[scripts.Act]]:
    """Simulate a stream of palm gestures. Each includes the hand's way from its rest, and back."""
    times, waypoints = _times(scripts.STREAM_S), {}
    for label in STREAM_GESTURES:
        points = np.array(GESTURES[label][1])
        points = points[-1] + (points - points[-1]) * person.size
        waypoints[label] = np.vstack([REST, points, REST]) - REST
    acts = scripts.script(STREAM_GESTURES, person.seconds + REACH_S, rng)
    hand = REST + scripts.hand_path(acts, waypoints, times, rng)
    walker = scripts.walker_path(acts, times, rng.uniform(0.8, 2.0))
    return person.field(hand, PALM_CROSS_SECTION, rng) + echo(walker, BODY_CROSS_SECTION), acts


def _times(seconds: int) -> np.ndarray:
    return np.linspace(0, seconds, FIELD_HZ * seconds + 1)


def _write(path: Path, field: np.ndarray, settings: Simulator, rng: np.random.Generator) -> None:
    times = np.arange(len(field)) / FIELD_HZ
    samples = 0.01 * heard(field * np.clip((times - START_UP_S) * 100 + 2, 0, 1), times)
    if settings.music_db is not None:
        samples = mixed(samples, music(RATE_HZ), -settings.music_db, rng)
    samples += rng.normal(0, 5e-4, len(samples))
    soundfile.write(path, samples.clip(-1, 1), RATE_HZ, "PCM_16")


def simulate(folder: Path, settings: Simulator, seed: int) -> list[dict[str, Any]]:
    rows = []
    for who in range(1, settings.people + 1):
        person = Person(np.random.default_rng([seed, who]))
        for stream in range(1, settings.streams + 1):
            rng, file = np.random.default_rng([seed, who, stream]), f"p{who}_stream_{stream}.wav"
            field, acts = _stream(person, rng)
            _write(folder / file, field, settings, rng)
            rows += scripts.manifest_rows(acts, file=file, person=who, take=stream)
        takes = range(0) if settings.streams else range(1, settings.takes + 1)
        for (number, label), take in product(enumerate(GESTURES), takes):
            rng = np.random.default_rng([seed, who, number, take])
            file = f"p{who}_{label}_{take}.wav"
            _write(folder / file, _take(person, label, rng), settings, rng)
            rows.append({"file": file, "label": label, "person": who, "take": take})
    return rows
