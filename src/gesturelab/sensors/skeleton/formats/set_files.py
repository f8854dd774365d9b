"""Read the formats of public sets: JSON with one array, NTU RGB+D's .skeleton, and .pose."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pydantic_core

from gesturelab.core.errors import InputError
from gesturelab.core.files import check_count, check_size, read_text
from gesturelab.io.arrays import Array
from gesturelab.io.tables import LEVEL

_NO_ARRAY = (
    "not JSON with one array of frames × joints × coordinates; dataset.variable names its key"
)
_KINETICS = (
    "it is a file of Kinetics-Skeleton, which is not read. Save each frame's `pose` and `score` as "
    "OpenPose's JSON, or one person's frames × 18 × 2 as .npy, with dataset.joints=points"
)
NTU_JOINTS = 25
NTU_VALUES = 12  # of a joint: x, y, z, two places in images, a quaternion, the tracking state
# The components that are read, where a file has any of them: Holistic's, or OpenPose's body.
_COMPONENTS = ("POSE_LANDMARKS", "LEFT_HAND_LANDMARKS", "RIGHT_HAND_LANDMARKS", "pose_keypoints_2d")
LARGEST_SHARE = 5  # of an image's width; a larger coordinate is in pixels


def read_json(path: Path) -> Any:
    check_size(path)
    try:
        return pydantic_core.from_json(path.read_bytes())  # three times as fast, but UTF-8 only
    except ValueError:
        text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not JSON ({error})") from None


def array_in(content: Any, variable: str | None) -> Array:
    """Return the array of joints in JSON content, such as Northwestern-UCLA's."""
    try:
        name = variable or ("skeletons" if "skeletons" in content else "")
        if isinstance(content, dict) and not name:
            (name,) = (key for key, value in content.items() if isinstance(value, list))
        values = np.array(content[name] if isinstance(content, dict) else content, float)
    except (ValueError, KeyError, TypeError, RecursionError, OverflowError):
        raise InputError(_KINETICS if _is_kinetics(content) else _NO_ARRAY) from None
    is_ucla = name == "skeletons" and values.shape[1:] == (20, 3)
    return Array(values, "nw_ucla" if is_ucla else "json")


def _is_kinetics(content: Any) -> bool:
    match content:
        case {"data": [{"frame_index": _, "skeleton": _}, *_]}:
            return True
    return False


def read_ntu(text: str) -> np.ndarray:
    """Return frames × bodies × 25 × (x, y, z, tracking state), NaN where a body is absent."""
    lines = iter(line.split() for line in text.splitlines() if line.strip())
    found: list[tuple[int, int, list[list[str]]]] = []
    ids: dict[str, int] = {}
    try:
        frames = int(next(lines)[0])
        for frame in range(frames):
            for _ in range(int(next(lines)[0])):
                body = ids.setdefault(next(lines)[0], len(ids))
                count = int(next(lines)[0])
                found.append((frame, body, [next(lines) for _ in range(count)]))
        check_count(frames * len(ids) * NTU_JOINTS * 4)
        bodies = np.full((frames, max(len(ids), 1), NTU_JOINTS, 4), np.nan)
        for frame, body, joints in found:
            values = np.array(joints, float).reshape(NTU_JOINTS, NTU_VALUES)
            bodies[frame, body] = values[:, [0, 1, 2, -1]]
    except StopIteration:
        raise InputError("this NTU .skeleton file is cut short") from None
    except InputError:
        raise
    except ValueError:
        raise InputError(
            f"not NTU's .skeleton text, with {NTU_JOINTS} joints of {NTU_VALUES} numbers"
        ) from None
    return bodies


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
