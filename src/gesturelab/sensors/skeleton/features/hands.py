"""Put hands and other points in a frame of reference that keeps the direction of a gesture."""

import numpy as np

from gesturelab.core.steps import STEPS, Features
from gesturelab.core.timeline import resampled, sample_at, smoothed
from gesturelab.sensors.skeleton.features.normalisation import distances, lengths, unit
from gesturelab.sensors.skeleton.formats.following import hand_order
from gesturelab.sensors.skeleton.recording import SkeletonRecording

SMOOTHING_S = 1 / 60
# In palm sizes. A hand that moves less is held still, and its jitter is not blown up.
LEAST_REACH = 0.3
MOST_ENDS = 8
SECOND_HAND_SHARE = 0.25  # of the first one's frames; a hand that is seen less is a false detection


def standard_hands(view: SkeletonRecording) -> tuple[np.ndarray, np.ndarray]:
    """Return frames × hands × joints × 3 in palm sizes, and frames × hands: whether each is seen.

    The origin is the mean over the clip. Frames before the first hand and after the last are left
    out, and other gaps bridged. Where only one of two hands appears, it stands in both places.
    """
    joints = view.values.reshape(len(view.values), view.hands, -1, 3)
    if view.hands == 2:
        joints = np.take_along_axis(joints, hand_order(joints)[..., None, None], axis=1)
    seen = np.isfinite(joints[..., 0]).any(axis=2)
    frames = np.flatnonzero(seen.any(axis=1))
    kept = slice(frames[0], frames[-1] + 1) if len(frames) else slice(None)
    joints, seen = joints[kept], seen[kept]
    counts = seen.sum(axis=0)
    is_real = counts >= SECOND_HAND_SHARE * counts.max()
    sources = np.where(is_real, np.arange(view.hands), counts.argmax())
    bridged = np.stack([_bridged(view, joints[:, hand]) for hand in sources], axis=1)
    centred = bridged - bridged.mean(axis=(0, 1, 2))
    return centred / _size(centred, view), seen & is_real


def _bridged(view: SkeletonRecording, joints: np.ndarray) -> np.ndarray:
    return SkeletonRecording(
        joints, view.rate_hz, tracked=np.isfinite(joints[..., 0]), skeleton=view.skeleton
    ).joints


def _size(joints: np.ndarray, view: SkeletonRecording) -> float:
    """Return the palm's radius where it faces the camera, or the spread of other points."""
    part = joints[:, :, view.skeleton.palm] if view.skeleton.kind == "hand" else joints
    radii = np.linalg.norm(part - part.mean(axis=2, keepdims=True), axis=3).mean(axis=2)
    return float(np.quantile(radii, 0.7) or joints.std() or 1)


def hand_banks(view: SkeletonRecording) -> Features:
    """Return steps × channels for each bank. Each hand has channels of its own."""
    joints, seen = view.remembered(standard_hands)
    joints, skeleton = smoothed(joints, SMOOTHING_S * view.rate), view.skeleton
    everything = list(range(len(skeleton)))
    palm_joints, tips = (
        (skeleton.palm, skeleton.tips) if skeleton.kind == "hand" else (everything, everything)
    )
    palm = joints[:, :, palm_joints].mean(axis=2, keepdims=True)
    ends = np.concatenate([palm, joints[:, :, tips]], axis=2)

    def by_time(values: np.ndarray) -> np.ndarray:
        return resampled(values.reshape(len(values), -1), STEPS)

    def by_distance(values: np.ndarray) -> np.ndarray:
        return sample_at(values.reshape(len(values), -1), along_the_path)

    along_the_path = _evenly_by_distance(ends)
    place, path = by_time(palm), by_distance(smoothed(palm, 1))
    velocity = np.gradient(smoothed(place, 1.5), axis=0)
    travel = np.gradient(smoothed(path, 1.5), axis=0).reshape(STEPS, -1, 3)
    heading = unit(travel).reshape(STEPS, -1)
    moved = joints - joints.mean(axis=0)
    reach = np.sqrt(moved[:, :, tips].var(axis=0).sum(axis=-1).mean()) + LEAST_REACH
    opening = by_time(smoothed(_opening(ends), 1.5))
    places = by_time(joints)
    if view.hands == 2:
        places = np.c_[places, by_time(2.0 * seen)]
    return {
        "joints": places,
        "path": by_distance(ends),
        "moved": by_distance(moved) / reach,
        "palm": np.c_[
            place / (place.std() + LEAST_REACH),
            velocity / (velocity.std() + 0.01),
            heading,
            path / (path.std() + LEAST_REACH),
        ],
        "shape": by_time(joints - palm),
        "opening": np.c_[opening, opening - opening.mean(axis=0), velocity, place],
    }


def _evenly_by_distance(joints: np.ndarray) -> np.ndarray:
    """Return the fractional frames at which the joints have travelled each 64th of their way."""
    moves = lengths(np.diff(smoothed(joints, 1.5), axis=0, prepend=joints[:1])).mean(axis=(1, 2))
    travelled = np.cumsum(moves + 0.1 * moves.mean() + 1e-9)
    return np.interp(
        np.linspace(travelled[0], travelled[-1], STEPS), travelled, np.arange(len(joints))
    )


def _opening(ends: np.ndarray) -> np.ndarray:
    """Return the distances among each hand's palm and fingertips, or among some of many points."""
    chosen = np.unique(np.linspace(0, ends.shape[2] - 1, MOST_ENDS).astype(int)).tolist()
    return np.concatenate([distances(hand, chosen) for hand in ends.swapaxes(0, 1)], axis=1)
