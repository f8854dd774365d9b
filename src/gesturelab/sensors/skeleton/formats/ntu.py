"""Read NTU RGB+D's .skeleton text: a count of frames, and each frame's bodies of 25 joints."""

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.files import check_count

JOINTS = 25
VALUES = 12  # of a joint: x, y, z, two places in images, a quaternion and the tracking state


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
                found.append((frame, body, [next(lines) for _ in range(int(next(lines)[0]))]))
        check_count(frames * len(ids) * JOINTS * 4)
        bodies = np.full((frames, max(len(ids), 1), JOINTS, 4), np.nan)
        for frame, body, joints in found:
            bodies[frame, body] = np.array(joints, float).reshape(JOINTS, VALUES)[:, [0, 1, 2, -1]]
    except StopIteration:
        raise InputError("this NTU .skeleton file is cut short") from None
    except InputError:
        raise
    except ValueError:
        raise InputError(
            f"not NTU's .skeleton text, with {JOINTS} joints of {VALUES} numbers"
        ) from None
    return bodies
