"""Compute the banks that show a hand's shape, by which signs differ."""

import numpy as np

from gesturelab.core.steps import STEPS, Features
from gesturelab.core.timeline import resampled, slope, smoothed
from gesturelab.sensors.skeleton.features.normalisation import distances, lengths, unit
from gesturelab.sensors.skeleton.layouts import JointLayout

USUAL_GAP = 1.85  # between two joints, in palm radii; the kernels suit series around 0
REACH = 4  # palm radii from its mean place, past which a hand's place counts less and less
LEAST_SPEED = 0.005  # palm radii a step; the jitter of a still hand is not blown up


def shape_banks(joints: np.ndarray, skeleton: JointLayout) -> Features:
    """Return steps × channels for each bank, from frames × hands × joints × 3."""
    joints = resampled(joints, STEPS).astype(np.float32)
    parents = np.array(skeleton.parents)
    children = np.flatnonzero(parents != np.arange(len(parents)))
    bones = unit(joints[:, :, children] - joints[:, :, parents[children]])

    palm = joints[:, :, skeleton.palm].mean(axis=2, keepdims=True)
    radius = lengths(joints[:, :, skeleton.palm] - palm).mean(axis=2, keepdims=True) + 1e-3
    about_the_palm = (joints - palm) / radius[..., None]
    landmarks = sorted({skeleton.palm[0], *skeleton.tips, *parents[parents[skeleton.tips]]})
    gaps = [distances(hand, landmarks) for hand in about_the_palm.swapaxes(0, 1)]

    velocity = slope(smoothed(np.concatenate([palm, joints[:, :, skeleton.tips]], axis=2), 1))
    places = palm[:, :, 0, :2]
    between_hands = np.diff(places, axis=1)
    banks = {
        "bones": bones,
        "bends": bones @ _palm_axes(joints, skeleton),
        "gaps": np.hstack(gaps) - USUAL_GAP,
        "about": about_the_palm,
        "velocity": velocity / (lengths(velocity).mean() + LEAST_SPEED),
        "place": np.tanh(np.hstack([places, between_hands]) / REACH),
    }
    return {name: values.reshape(STEPS, -1) for name, values in banks.items()}


def _palm_axes(joints: np.ndarray, skeleton: JointLayout) -> np.ndarray:
    """Return steps × hands × 3 × 3, with the columns across, along and out of the palm."""
    wrist, *others = sorted(skeleton.palm, key=lambda joint: skeleton.parents[joint] != joint)
    knuckles = joints[:, :, others[-4:]]  # a thumb comes first
    along = unit(knuckles.mean(axis=2) - joints[:, :, wrist])
    outward = unit(np.cross(knuckles[:, :, 0] - knuckles[:, :, -1], along))
    return np.stack([np.cross(along, outward), along, outward], axis=-1)
