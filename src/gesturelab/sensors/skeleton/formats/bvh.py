"""Read BVH motion capture, whose angles pybvh turns into the joints' places."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.files import read_text
from gesturelab.io.arrays import Array
from gesturelab.sensors.skeleton.formats.bvh_moves import shifts_of, without_moves
from gesturelab.sensors.skeleton.layouts import joint_key

# Most rigs name a joint after the bone that starts there: the forearm's is the elbow.
_ELBOWS = ("forearm", "lowerarm", "lowarm")
_JOINTS_OF_BONES = {
    "shoulder": "clavicle",
    **dict.fromkeys(("arm", "upperarm", "uparm", "shldr"), "shoulder"),
    **dict.fromkeys(_ELBOWS, "elbow"),
    "hand": "wrist",
    "hip": "pelvis_side",
    **dict.fromkeys(("upleg", "upperleg", "thigh"), "hip"),
    **dict.fromkeys(("leg", "lowerleg", "lowleg", "shin", "calf"), "knee"),
    "foot": "ankle",
}


def read_bvh(path: Path) -> tuple[Array, dict[str, Any]]:
    """Return frames × joints × (x, y, z, 1), and the keys that describe them."""
    import pybvh

    text = read_text(path)
    try:
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            plain = Path(folder, "plain.bvh")  # pybvh takes only a file in the system's encoding
            text, joints = without_moves(text)
            plain.write_text(text, "ascii", "backslashreplace", newline="")
            motion = pybvh.read_bvh_file(plain)
            places, up = motion.node_positions(), motion.world_up.lstrip("+")
            places = places + shifts_of(motion, joints) if joints else places
            names, edges = [node.name for node in motion.nodes], motion.node_edges
            rate_hz = 1 / motion.frame_time
    except Exception as error:  # pybvh raises many kinds on a damaged file
        cause = str(error).replace(str(plain), path.name)
        raise InputError(f"not a whole BVH file ({cause})") from None
    names = _usual_names(names)
    trunk = {f"{side}_{part}" for side in ("left", "right") for part in ("shoulder", "hip")}
    layout = {
        "kind": "body" if trunk <= set(names) else "points",
        "names": names,
        "bones": [[names[parent], names[child]] for child, parent in edges],
    }
    # Here the origin is a place like any other, and not the mark of a joint that is lost.
    values = np.dstack([places + np.finfo(np.float32).tiny, np.ones(places.shape[:2])])
    return Array(values, "bvh"), {"joints": layout, "up": up, "rate_hz": rate_hz}


def _usual_names(names: list[str]) -> list[str]:
    """Return unique names such as left_elbow, for a rig's names such as mixamorig:LeftForeArm."""
    keys = [joint_key(name.rpartition(":")[2]) for name in names]
    renamed = _JOINTS_OF_BONES if any(part in _ELBOWS for _, part in keys) else {}
    usual: list[str] = []
    for number, (side, part) in enumerate(keys):
        if side:
            name = f"{'left' if side == 'l' else 'right'}_{renamed.get(part, part)}"
        else:
            name = "pelvis" if part in ("hip", "hips") else part
        usual.append(f"{name}_{number}" if name in usual else name)
    return usual
