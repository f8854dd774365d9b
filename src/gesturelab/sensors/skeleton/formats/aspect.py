"""Find the shape of MediaPipe's image, from the bones.

MediaPipe gives x and z as shares of the image's width, and y as a share of its height. Only with
the right width over height do a palm and a trunk have their usual proportions.
"""

import math

import numpy as np

from gesturelab.sensors.skeleton.holistic import BODY_JOINTS, HAND_JOINTS
from gesturelab.sensors.skeleton.layouts import JointLayout

USUAL_ASPECTS = np.array([9 / 16, 3 / 4, 1, 4 / 3, 16 / 9])
PLAINLY_OTHER = 1.5  # times an aspect; people's proportions differ by less
CLEARLY_BETTER = 0.6  # times the misfit of an aspect
MOST_FRAMES = 20  # that are measured
MOST_TURN = 0.4  # the shoulders' depth over their width, in a body that faces the camera
# Pairs of joints that keep their distance, and that distance in cm.
_PALM = {(0, 5): 9.3, (0, 9): 9.0, (0, 13): 8.6, (0, 17): 8.2, (5, 17): 6.2}
_TRUNK = {(11, 12): 33.0, (11, 23): 50.0, (12, 24): 50.0}


def is_in_shares(joints: np.ndarray, layout: JointLayout) -> bool:
    """Return whether these are MediaPipe's image coordinates, and not its metres, or pixels."""
    if not layout.name.startswith("mediapipe") or np.isnan(joints).all():
        return False
    x, y = np.nanmean(joints[..., :2].reshape(-1, 2), axis=0)
    return bool(0.05 < x < 1.5 and 0.05 < y < 1.5)


def misfits_of_aspects(joints: np.ndarray, layout: JointLayout) -> np.ndarray | None:
    """Return how far off the proportions are at each usual aspect; None without a palm or trunk.

    Args:
        joints: frames × skeletons × joints × 3, NaN where a joint is not tracked.
    """
    first_of_hands = 0 if layout.kind == "hand" else BODY_JOINTS
    hands = joints[:, :, first_of_hands:].reshape(-1, HAND_JOINTS, 3)
    found = [_misfits(hands, _PALM)]
    if layout.kind == "body":  # whose z is too rough to measure a length
        bodies = joints[:, 0]
        width, _, depth = np.abs(bodies[:, 11] - bodies[:, 12]).T
        found.append(_misfits(bodies[depth < MOST_TURN * width] * [1, 1, 0], _TRUNK))
    measured = [misfits for misfits in found if misfits is not None]
    return np.mean(measured, axis=0) if measured else None


def best_aspect(misfits: np.ndarray) -> float:
    return float(USUAL_ASPECTS[misfits.argmin()])


def chosen_aspect(misfits: np.ndarray, expected: float) -> float:
    """Return the expected aspect, unless the bones plainly show another."""
    best = best_aspect(misfits)
    is_far = max(best / expected, expected / best) > PLAINLY_OTHER
    is_better = misfits.min() < CLEARLY_BETTER * np.interp(expected, USUAL_ASPECTS, misfits)
    return best if is_far and is_better else expected


def _misfits(joints: np.ndarray, lengths: dict[tuple[int, int], float]) -> np.ndarray | None:
    first, second = np.array(list(lengths)).T
    spans = joints[:, first] - joints[:, second]
    spans = spans[(np.abs(spans).sum(axis=2) > 0).all(axis=1)]
    if len(spans) == 0:
        return None
    x, y, z = spans[:: math.ceil(len(spans) / MOST_FRAMES)].transpose(2, 0, 1)
    measured = np.sqrt(USUAL_ASPECTS[:, None, None] ** 2 * (x**2 + z**2) + y**2)
    errors = np.log(measured / list(lengths.values()))  # aspects × frames × pairs
    return np.median(errors.std(axis=2), axis=1)
