"""Simulate what a Kinect v1 reports of a body. docs/methods.md gives each error's source."""

import numpy as np

from gesturelab.core.timeline import smoothed
from gesturelab.sensors.skeleton.features.normalisation import turned
from gesturelab.sensors.skeleton.formats.frames import USUAL_HZ
from gesturelab.sensors.skeleton.layouts import KINECT_V1

DISTANCE_M = 2.5
TORSO_RADIUS_M = 0.16
LIMB_RADIUS_M = 0.05
INFERRED, TRACKED = 1, 2  # the Kinect's joint states

# Standard deviations, on each axis.
DEPTH_NOISE_PER_M2 = 0.0016  # along the ray: 4 cm at 5 m
PIXEL_NOISE_PER_M = 0.002  # in any direction: about a pixel
# The next three are the means over the real sets, from benchmarks/kinect_errors.py.
FIT_OFFSET_M = 0.015  # of the tracker's body model, constant over a take
FIT_DRIFT_M = 0.016  # within a take; with the noise above, it makes 18 mm
HIDDEN_ERROR_M = 0.032  # a hidden joint's further error
DRIFT_S = 0.06  # of the Gaussian that smooths the drift

(_HIP,), (_NECK,) = KINECT_V1.centre("hip"), KINECT_V1.centre("shoulder")
_LIMB_ENDS = [
    joint
    for side in "lr"
    for joint in KINECT_V1.find("elbow", "wrist", "hand", "knee", "ankle", side=side)
]


def seen(body: np.ndarray, angle: float, rng: np.random.Generator) -> np.ndarray:
    """Return frames × joints × (x, y, z, state) from a Kinect at `angle` from the body's front."""
    joints = turned(body, angle) + np.array([0, 0, DISTANCE_M])
    hidden = is_hidden(joints)
    joints = _held_while_hidden(joints, hidden)
    joints += _sensor_noise(joints, rng)
    joints += rng.normal(0, FIT_OFFSET_M, joints.shape[1:])
    joints += FIT_DRIFT_M * _drift(joints.shape, rng)
    joints += HIDDEN_ERROR_M * _drift(joints.shape, rng) * hidden[..., None]

    states = np.where(hidden, INFERRED, TRACKED)
    view = np.concatenate([joints, states[..., None]], axis=2).astype(np.float32)
    if np.cos(angle) < 0:  # it takes a back for a front
        return view[:, KINECT_V1.other_side]
    return view


def is_hidden(joints: np.ndarray) -> np.ndarray:
    """Return frames × joints: whether the torso or a limb hides the joint from the camera."""
    torso = np.linspace(joints[:, _HIP], joints[:, _NECK], 4, axis=1)
    starts = joints[:, np.take(KINECT_V1.parents, _LIMB_ENDS)]
    limbs = np.linspace(starts, joints[:, _LIMB_ENDS], 4, axis=1).reshape(len(joints), -1, 3)
    return _is_behind(joints, torso, TORSO_RADIUS_M) | _is_behind(joints, limbs, LIMB_RADIUS_M)


def _is_behind(joints: np.ndarray, centres: np.ndarray, radius: float) -> np.ndarray:
    """Return whether the ray to a joint passes through one of these spheres well before it."""
    depth = np.linalg.norm(joints, axis=2, keepdims=True)
    along = (joints / depth) @ centres.swapaxes(1, 2)  # frames × joints × spheres
    off_squared = (centres**2).sum(axis=2)[:, None] - along**2
    # Whatever is nearer to the joint than the torso is thick belongs to the joint's own part.
    return ((off_squared < radius**2) & (along + TORSO_RADIUS_M < depth)).any(axis=2)


def _held_while_hidden(joints: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """Keep a hidden joint's bone as it was last seen, since a camera cannot see it move."""
    frames = np.arange(len(joints))[:, None]
    last_seen = np.maximum.accumulate(np.where(hidden, 0, frames), axis=0)
    bones = joints - joints[:, KINECT_V1.parents]
    held_bones, held = np.take_along_axis(bones, last_seen[..., None], axis=0), joints.copy()
    for joint, parent in enumerate(KINECT_V1.parents):
        when = hidden[:, joint]
        held[when, joint] = held[when, parent] + held_bones[when, joint]
    return held


def _sensor_noise(joints: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the noise of triangulation, which grows along the ray with the squared distance."""
    depth = np.linalg.norm(joints, axis=2, keepdims=True)
    along = joints / depth * rng.normal(0, DEPTH_NOISE_PER_M2 * depth**2)
    return along + rng.normal(0, PIXEL_NOISE_PER_M * depth, joints.shape)


def _drift(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Return noise that changes over a few frames, with a standard deviation of one."""
    slow = smoothed(rng.normal(size=shape), DRIFT_S * USUAL_HZ)
    return slow / slow.std()
