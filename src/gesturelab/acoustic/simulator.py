"""Simulated recordings of the paper's rig: one phone plays 20 kHz, and another records.

The recording phone lies at the origin with its top along +y; z is up. Distances are in metres.
"""

from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from gesturelab.acoustic.doppler import SOUND_M_S
from gesturelab.acoustic.noise import mixed, music
from gesturelab.acoustic.settings import Simulator
from gesturelab.acoustic.spectrogram import START_UP_S
from gesturelab.base.timeline import minimum_jerk, through

RATE_HZ, TONE_HZ, SECONDS = 44_100, 20_000, 3
SPEAKER, MICROPHONE = np.array([-0.2, -0.07, 0]), np.array([0, -0.08, 0])
_AROUND = np.linspace(0, 2 * np.pi, 49)
# Per gesture: the reflector's cross-section in m² (a palm or a finger), and its waypoints.
GESTURES = {
    "nothing": (0.004, [(0.1, -0.2, 0.1)] * 2),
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
    """Complex amplitude at the microphone, by the radar equation, of a reflector along `path`."""
    out, back = (np.linalg.norm(path - end, axis=-1) for end in (SPEAKER, MICROPHONE))
    strength = np.sqrt(cross_section / (4 * np.pi)) / (out * np.maximum(back, 0.05))
    return strength * np.exp(-2j * np.pi * TONE_HZ * (out + back) / SOUND_M_S)


def heard(amplitude: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The waveform of a tone with this slowly changing complex amplitude."""
    t = np.arange(round(times[-1] * RATE_HZ)) / RATE_HZ
    return (np.interp(t, times, amplitude) * np.exp(2j * np.pi * TONE_HZ * t)).real


def simulate(folder: Path, settings: Simulator, seed: int) -> list[dict[str, Any]]:
    times = np.linspace(0, SECONDS, 2000 * SECONDS + 1)
    rows = []
    for person in range(1, settings.people + 1):
        habits = np.random.default_rng([seed, person])
        size, seconds = habits.uniform(0.8, 1.2), habits.uniform(0.9, 1.7)
        fingers = habits.normal(0, [0.015, 0.015, 0.003], (3, 3))
        for number, (label, (cross_section, waypoints)) in enumerate(GESTURES.items()):
            for take in range(1, settings.takes + 1):
                rng = np.random.default_rng([seed, person, number, take])
                progress = (times - rng.uniform(0.5, 0.9)) / (seconds * rng.uniform(0.85, 1.15))
                points = np.array(waypoints)
                points = points[-1] + (points - points[-1]) * size * rng.uniform(0.9, 1.1)
                if label == "circle":  # one stroke, with no stops
                    along = minimum_jerk(progress) * (len(points) - 1)
                    hand = np.transpose([np.interp(along, range(len(points)), x) for x in points.T])
                else:
                    hand = through(points, progress)
                hand = hand + rng.normal(0, 0.005, 3)
                direct = np.exp(2j * np.pi * rng.random()) / np.linalg.norm(SPEAKER - MICROPHONE)
                field = direct + sum(echo(hand + part, cross_section / 3) for part in fingers)
                gap = np.linalg.norm(hand - MICROPHONE, axis=1)
                field *= 1 - 0.9 * np.exp(-((gap / 0.025) ** 2))  # a palm shades the microphone
                samples = 0.01 * heard(field * np.clip((times - START_UP_S) * 100 + 2, 0, 1), times)
                if settings.music_db is not None:
                    samples = mixed(samples, music(RATE_HZ), -settings.music_db, rng)
                samples += rng.normal(0, 5e-4, len(samples))
                file = f"p{person}_{label}_{take}.wav"
                soundfile.write(folder / file, samples.clip(-1, 1), RATE_HZ, "PCM_16")
                rows.append({"file": file, "label": label, "person": person, "take": take})
    return rows
