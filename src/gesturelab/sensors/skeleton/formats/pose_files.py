"""Read the .pose files of sign language research, with pose-format."""

from pathlib import Path

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.files import check_count
from gesturelab.io.arrays import Array
from gesturelab.io.tables import LEVEL

# The components that are read, where a file has any of them: Holistic's, or OpenPose's body.
_COMPONENTS = ("POSE_LANDMARKS", "LEFT_HAND_LANDMARKS", "RIGHT_HAND_LANDMARKS", "pose_keypoints_2d")
LARGEST_SHARE = 5  # of an image's width; a larger coordinate is in pixels


def read_pose(path: Path) -> tuple[Array, float]:
    """Return a table with columns such as `0 > LEFT_HAND_LANDMARKS WRIST > x`, and its rate."""
    from pose_format import Pose

    try:
        pose = Pose.read(path.read_bytes())
        places, scores = np.ma.filled(pose.body.data, np.nan), np.asarray(pose.body.confidence)
        joints = [(part.name, point) for part in pose.header.components for point in part.points]
        values = np.concatenate([places[..., :3], scores[..., None]], axis=-1)
    except Exception as error:  # pose-format raises many kinds on a damaged file
        raise InputError(f"not a whole .pose file ({error})") from None
    check_count(values.size)
    kept = [i for i, (part, _) in enumerate(joints) if part in _COMPONENTS]
    kept = kept or list(range(len(joints)))
    values = values[:, :, kept]
    fields = [*"xyz"[: values.shape[-1] - 1], "score"]
    if "z" in fields and joints[kept[0]][0] in _COMPONENTS and _has_depth_in_shares(values):
        values[..., 2] *= pose.header.dimensions.width
    names = [
        LEVEL.join([str(person), " ".join(joints[i]).removeprefix("pose_keypoints_2d "), field])
        for person in range(values.shape[1])
        for i in kept
        for field in fields
    ]
    return Array(values.reshape(len(values), len(names)), "pose", names), float(pose.body.fps)


def _has_depth_in_shares(values: np.ndarray) -> bool:
    """Return whether z is in shares. pose-format turns only Holistic's x and y into pixels."""
    is_large = np.abs(values[..., :3]) > LARGEST_SHARE
    return bool(is_large[..., :2].any() and not is_large[..., 2].any())
