"""Simulate Intel 5300 captures: a room's static paths plus echoes from two moving hands.

The link runs along x with its middle at the origin; z is up. The person faces it from -y.
"""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core.timeline import through
from gesturelab.sensors import scripts
from gesturelab.sensors.wifi.formats.intel import SUBCARRIERS, encode
from gesturelab.sensors.wifi.settings import Simulator

WAVELENGTHS = 299_792_458 / (2.437e9 + SUBCARRIERS * 312_500)  # metres, on channel 6
RATE_HZ, SECONDS = 100, 4
HAND_CROSS_SECTION = 0.03  # m², with the forearm
BODY_CROSS_SECTION = 0.5  # m²
RESTS = np.array([[0.2, -0.2, -0.25], [-0.2, -0.2, -0.25]])  # of the hands, from the seat
MIRROR = np.array([-1, 1, 1])
# Waypoints of the right hand, in metres from its rest. In a crossing the left one mirrors it.
GESTURES: dict[str, list[tuple[float, ...]]] = {
    "cross": [(0, 0, 0), (-0.35, 0.1, 0.3), (0, 0, 0)],
    "slide": [(0, 0, 0), (-0.2, 0.12, 0.15), (0.3, 0.12, 0.15)],
    "swing": [(0, 0, 0), (0, 0.1, 0.4), (0, 0.15, 0.1), (0, 0.1, 0.4), (0, 0, 0)],
}
# An obstacle across the link: its width and height in metres, and the field that passes through.
OBSTACLES = {"computer_case": (0.45, 0.45, 0.3), "blackboard": (2.0, 1.2, 0.05)}


def path_gain(length: np.ndarray) -> np.ndarray:
    """Return the phase of paths of `length` metres, with a last axis of subcarriers."""
    return np.exp(-2j * np.pi * length[..., None] / WAVELENGTHS)


class Room:
    def __init__(self, settings: Simulator, rng: np.random.Generator) -> None:
        self.sender = np.array([-settings.spacing_m / 2, 0, 0])
        self.antennas = np.array([[settings.spacing_m / 2, y, 0] for y in (-0.06, 0, 0.06)])
        self.obstacle = OBSTACLES.get(settings.environment)
        direct = np.linalg.norm(self.antennas - self.sender, axis=1)
        self.static = path_gain(direct) * (self.passing(self.sender) / direct)[:, None]
        walls = rng.uniform([-5.5, -4.8, -0.9], [5.5, 4.8, 2.1], (24, 3))
        self.static += self.echo(walls, rng.uniform(1, 6, 24)).sum(axis=0)

    def passing(self, points: np.ndarray) -> np.ndarray:
        """Return the share of the field from `points` that gets past an obstacle."""
        if self.obstacle is None:
            return np.ones((*points.shape[:-1], 1))
        width, height, through_it = self.obstacle
        receiver = self.antennas[1]
        depth = receiver[0] - points[..., :1]
        crossing = points[..., 1:] * 0.2 / np.maximum(depth, 0.2)  # it stands 0.2 m before it
        outside = (np.abs(crossing) - [width / 2, height / 2]).max(axis=-1, keepdims=True)
        shadow = (depth > 0.2) / (1 + np.exp(np.clip(outside / 0.04, -50, 50)))  # a soft edge
        return 1 - (1 - through_it) * shadow

    def echo(self, points: np.ndarray, cross_section: float | np.ndarray) -> np.ndarray:
        """Return the echoes by the bistatic radar equation, as points × antennas × subcarriers."""
        out = np.linalg.norm(points - self.sender, axis=-1)[:, None]
        back = np.linalg.norm(points[:, None] - self.antennas, axis=-1)
        strength = np.sqrt(np.reshape(cross_section, (-1, 1)) / (4 * np.pi)) * self.passing(points)
        return path_gain(out + back) * (strength / np.maximum(out * back, 0.1))[..., None]


def measured(h: np.ndarray, times: np.ndarray, hit_share: float, rng: np.random.Generator) -> bytes:
    """Return what the card logs for the channel h (packets × antennas × subcarriers)."""
    count = len(h)
    noise = 0.004 * (rng.standard_normal(h.shape) + 1j * rng.standard_normal(h.shape))
    noise[rng.random(count) < hit_share] *= 15  # another transmitter hits the packet
    clock = rng.uniform(0, 2 * np.pi, (count, 1, 1))
    clock = clock + rng.normal(0, 0.03, (count, 1, 1)) * SUBCARRIERS
    h = (h + noise) * np.exp(1j * (clock + np.pi / 2 * rng.integers(0, 4, (count, 3, 1))))
    power = (np.abs(h) ** 2).mean(axis=(1, 2))
    levelled = 35 * h / np.sqrt(power)[:, None, None]
    stamps = rng.integers(2**32) + times * 1e6
    return encode(levelled.swapaxes(1, 2)[..., None], stamps, 10 * np.log10(power) - 35)


class Person:
    def __init__(self, settings: Simulator, rng: np.random.Generator) -> None:
        self.size, self.seconds = rng.uniform(0.85, 1.15), rng.uniform(1.2, 1.9)
        self.seat = rng.normal([0, -settings.offset_m, 0], 0.015)
        self.styles = {
            label: self.size * np.array(waypoints) + rng.normal(0, 0.015, (len(waypoints), 3))
            for label, waypoints in GESTURES.items()
        }

    def channel(
        self, room: Room, right: np.ndarray, left: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the channel with the hands this far from their rest."""
        rest = rng.normal(self.seat + RESTS, 0.008)
        h = room.static + room.echo(np.array([self.seat - [0, 0.4, 0]]), BODY_CROSS_SECTION)
        for hand in (rest[0] + right, rest[1] + left):
            h = h + room.echo(hand, HAND_CROSS_SECTION * self.size**2)
        return h


def _packet_times(seconds: int, rng: np.random.Generator) -> np.ndarray:
    """Return packet times with jitter, and with one packet in fifty lost."""
    times = np.arange(RATE_HZ * seconds) + rng.uniform(0, 0.4, RATE_HZ * seconds)
    times = times[rng.random(len(times)) > 0.02] / RATE_HZ
    return times - times[0]


def _take(
    room: Room, person: Person, label: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, dict[str, float]]:
    """Return the channel, its times, and when the hands moved."""
    times = _packet_times(SECONDS, rng)
    start, length = rng.uniform(0.8, 1.3), person.seconds * rng.uniform(0.9, 1.1)
    path = person.styles[label] + rng.normal(0, 0.01, person.styles[label].shape)
    right = through(path - path[0], (times - start) / length)
    left = right * MIRROR if label == "cross" else np.zeros_like(right)
    motion = {"motion_start_s": round(start, 3), "motion_end_s": round(start + length, 3)}
    return person.channel(room, right, left, rng), times, motion


def _stream(
    room: Room, person: Person, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, list[scripts.Act]]:
    times = _packet_times(scripts.STREAM_S, rng)
    acts = scripts.script(list(GESTURES), person.seconds, rng)
    waypoints = {
        label: style if GESTURES[label][-1] == (0, 0, 0) else np.vstack([style, np.zeros(3)])
        for label, style in person.styles.items()
    }
    right = scripts.hand_path(acts, waypoints, times, rng)
    crossings = [act for act in acts if act.kind == "cross"]
    left = scripts.hand_path(crossings, waypoints, times, rng) * MIRROR
    walker = scripts.walker_path(acts, times, rng.uniform(1.0, 2.5))
    h = person.channel(room, right, left, rng) + room.echo(walker, BODY_CROSS_SECTION)
    return h, times, acts


def simulate(folder: Path, settings: Simulator, seed: int) -> list[dict[str, Any]]:
    room = Room(settings, np.random.default_rng([seed, 0]))
    hit_share = 0.06 if settings.environment == "bluetooth" else 0.01
    rows = []
    for who in range(1, settings.people + 1):
        person = Person(settings, np.random.default_rng([seed, who]))
        for stream in range(1, settings.streams + 1):
            rng, file = np.random.default_rng([seed, who, stream]), f"p{who}_stream_{stream}.dat"
            h, times, acts = _stream(room, person, rng)
            (folder / file).write_bytes(measured(h, times, hit_share, rng))
            rows += scripts.manifest_rows(acts, file=file, person=who, take=stream)
        takes = range(0) if settings.streams else range(1, settings.takes + 1)
        for (number, label), take in product(enumerate(GESTURES), takes):
            rng = np.random.default_rng([seed, who, number, take])
            file = f"p{who}_{label}_{take}.dat"
            h, times, motion = _take(room, person, label, rng)
            (folder / file).write_bytes(measured(h, times, hit_share, rng))
            rows.append({"file": file, "label": label, "person": who, "take": take} | motion)
    return rows
