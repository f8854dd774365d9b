"""Simulate Kinects, 120° apart, around a jointed body that plays the 18 Free-Run gestures.

The body's hip is the origin, its right is +x, y is up, and it faces -z. Distances are in metres.
"""

from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core.timeline import through
from gesturelab.sensors.skeleton.features.normalisation import unit
from gesturelab.sensors.skeleton.formats.frames import USUAL_HZ
from gesturelab.sensors.skeleton.layouts import KINECT_V1
from gesturelab.sensors.skeleton.settings import Simulator
from gesturelab.sensors.skeleton.simulated_kinect import seen

LEFT_ARM, RIGHT_ARM = (
    KINECT_V1.find("shoulder", "elbow", "wrist", "hand", side=side) for side in "lr"
)
LEFT_LEG, RIGHT_LEG = (KINECT_V1.find("hip", "knee", "ankle", "foot", side=side) for side in "lr")
_TRUNK = np.array([(0, 0, 0), (0, 0.12, 0), (0, 0.45, 0), (0, 0.63, -0.03)])
# Per limb: its joints, its side, where it is attached, its two bones, its rest, and how it bends.
_ARM = ((0.18, 0.38, 0), 0.28, 0.26, (0.04, -0.51, -0.08), (0.4, -0.6, 0.7))
_LEG = ((0.09, -0.07, 0), 0.44, 0.42, (0.02, -0.84, 0), (0, 0.3, -1))
_LIMBS = {
    "left_hand": (LEFT_ARM, -1, *_ARM),
    "right_hand": (RIGHT_ARM, 1, *_ARM),
    "left_foot": (LEFT_LEG, -1, *_LEG),
    "right_foot": (RIGHT_LEG, 1, *_LEG),
}
# Waypoints of a wrist or ankle from its shoulder or hip, with +x outward, between two rests.
_GUARD = (-0.03, -0.05, -0.22)
_POINTS = {
    "up": (0, 0.52, -0.1),
    "down": (0.1, -0.42, -0.3),
    "left": (-0.45, 0, -0.25),
    "right": (0.52, 0, -0.05),
    "forward": (0, 0, -0.53),
    "back": (0.15, 0.1, 0.3),
}
_BLOWS = {
    "jab": [_GUARD, (-0.08, 0.05, -0.52), _GUARD],
    "hook": [_GUARD, (0.25, 0, -0.35), (-0.2, 0.05, -0.38)],
    "uppercut": [_GUARD, (-0.03, -0.25, -0.35), (-0.1, 0.2, -0.35)],
}
_FLIP = [(-0.1, -0.2, -0.3), (0.25, -0.1, -0.3)]
GESTURES: dict[str, dict[str, list]] = {
    "flip_hands": {"left_hand": _FLIP, "right_hand": _FLIP},
    **{f"point_{way}": {"right_hand": [_GUARD, to]} for way, to in _POINTS.items()},
    **{
        f"kick_{side}": {f"{side}_foot": [(0, -0.55, -0.15), (0, -0.45, -0.7)]}
        for side in ("left", "right")
    },
    **{
        f"{blow}_{side}": {f"{side}_hand": path}
        for blow, path in _BLOWS.items()
        for side in ("left", "right")
    },
    "draw_weapon": {"right_hand": [(-0.05, 0.25, 0.1), (0, -0.1, -0.4)]},
    "swap_weapon": {"right_hand": [(-0.32, -0.35, -0.15), (0.3, 0.1, -0.35)]},
    "reload": {
        "right_hand": [(-0.1, -0.1, -0.35)],
        "left_hand": [(0, -0.35, -0.2), (-0.2, -0.15, -0.35)],
    },
}


def limb(reach: np.ndarray, upper: float, lower: float, bend: np.ndarray) -> np.ndarray:
    """Return frames × 4 joints of a two-bone limb that reaches from its root as near as it can."""
    toward = unit(reach)
    span = np.linalg.norm(reach, axis=1, keepdims=True).clip(0.05, 0.999 * (upper + lower))
    along = (upper**2 - lower**2 + span**2) / (2 * span)
    outward = unit(bend - (toward @ bend)[:, None] * toward)
    middle, end = along * toward + np.sqrt(upper**2 - along**2) * outward, span * toward
    return np.stack([0 * end, middle, end, end + 0.08 * unit(end - middle)], axis=1)


def perform(paths: dict[str, np.ndarray], progress: np.ndarray) -> np.ndarray:
    body = np.zeros((len(progress), 20, 3))
    body[:, :4] = _TRUNK
    for name, (joints, side, root, upper, lower, rest, bend) in _LIMBS.items():
        reach = through(np.array([rest, *paths.get(name, []), rest]), progress)
        body[:, joints] = (root + limb(reach, upper, lower, np.array(bend))) * [side, 1, 1]
    return body


def simulate(folder: Path, settings: Simulator, seed: int) -> list[dict[str, Any]]:
    rows = []
    for person in range(1, settings.people + 1):
        habits = np.random.default_rng([seed, person])
        size, seconds = habits.uniform(0.88, 1.12), habits.uniform(1.2, 1.9)
        for number, (label, paths) in enumerate(GESTURES.items()):
            style = {name: habits.normal(path, 0.06) for name, path in paths.items()}
            for take in range(1, settings.takes + 1):
                rng = np.random.default_rng([seed, person, number, take])
                frames = round(seconds * rng.uniform(0.85, 1.15) * USUAL_HZ)
                progress = np.linspace(-0.1, 1.05, frames)
                body = size * perform({k: rng.normal(v, 0.03) for k, v in style.items()}, progress)
                facing, place = rng.uniform(-0.3, 0.3), rng.normal(0, [0.15, 0, 0.15])
                for view in (1, 2, 3):
                    recording = f"p{person}_{label}_{take}"
                    file = f"{recording}_v{view}.npy"
                    np.save(
                        folder / file, seen(body + place, facing + (view - 1) * 2 * np.pi / 3, rng)
                    )
                    rows.append(
                        {"file": file, "label": label, "person": person, "take": take}
                        | {"recording": recording, "view": view}
                    )
    return rows
