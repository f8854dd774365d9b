"""List the known trackers' joints in order: each one's name, parent and usual bone in cm.

The lengths are rounded figures for an adult. They confirm that a file has this layout, and show
its unit. `camera` says that the coordinates are lengths measured from the camera.
"""

from typing import Any

Joint = tuple[str, str, float]


def _chain(root: str, names: str, lengths: tuple[float, ...], side: str = "") -> list[Joint]:
    """Return joints that each hang from the one before."""
    chain = [f"{side}_{name}".lstrip("_") for name in names.split()]
    return list(zip(chain, [root, *chain[:-1]], lengths, strict=True))


def _sides(
    root: str, names: str, lengths: tuple[float, ...], order: str = "left right"
) -> list[Joint]:
    """Return a chain on one side, and then on the other.

    `{}` in the root's name stands for the side.
    """
    return [
        joint for side in order.split() for joint in _chain(root.format(side), names, lengths, side)
    ]


def _pairs(*links: Joint) -> list[Joint]:
    """Return each joint on the left and then on the right."""
    return [joint for name, root, cm in links for joint in _sides(root, name, (cm,))]


def _fingers(root: str, joints: str, **lengths: tuple[float, ...]) -> list[Joint]:
    return [joint for finger, cm in lengths.items() for joint in _chain(root, joints, cm, finger)]


_ARM, _LEG = "shoulder elbow wrist hand", "hip knee ankle foot"
_KINECT_V1 = [
    *_chain("hip_center", "hip_center spine shoulder_center head", (0, 7, 33, 18)),
    *_sides("shoulder_center", _ARM, (19, 25, 23, 7)),
    *_sides("hip_center", _LEG, (10, 44, 35, 8)),
]
_KINECT_V2 = [
    *_chain("spine_base", "spine_base spine_mid neck head", (0, 30, 29, 13)),
    *_sides("neck", _ARM, (20, 25, 22, 7)),
    *_sides("spine_base", _LEG, (8, 35, 36, 11)),
    ("spine_shoulder", "spine_mid", 22),
    *[
        joint
        for side in ("left", "right")
        for joint in ((f"{side}_hand_tip", f"{side}_hand", 6), (f"{side}_thumb", f"{side}_hand", 5))
    ],
]
_AZURE = [
    *_chain("pelvis", "pelvis spine_navel spine_chest neck", (0, 18, 14, 22)),
    *_chain("spine_chest", f"clavicle {_ARM} hand_tip", (18, 14, 28, 23, 10, 10), "left"),
    ("left_thumb", "left_wrist", 12),
    *_chain("spine_chest", f"clavicle {_ARM} hand_tip", (18, 14, 28, 23, 10, 10), "right"),
    ("right_thumb", "right_wrist", 12),
    *_sides("pelvis", _LEG, (9, 40, 38, 18)),
    *_chain("neck", "head nose", (8, 16)),
    *_sides("head", "eye ear", (14, 11)),
]
_LIMBS = _pairs(("elbow", "{}_shoulder", 28), ("wrist", "{}_elbow", 24))
_SHOULDERS = [("left_shoulder", "nose", 27), ("right_shoulder", "left_shoulder", 34)]
_LEGS = _pairs(("hip", "{}_shoulder", 50), ("knee", "{}_hip", 40), ("ankle", "{}_knee", 39))
_MEDIAPIPE_POSE = [
    ("nose", "nose", 0),
    *_sides("nose", "eye_inner eye eye_outer", (4, 1, 1)),
    *_pairs(("ear", "{}_eye_outer", 9), ("mouth", "nose", 4)),
    *_SHOULDERS,
    *_LIMBS,
    *_pairs(("pinky", "{}_wrist", 8), ("index", "{}_wrist", 9), ("thumb", "{}_wrist", 5)),
    *_LEGS,
    *_pairs(("heel", "{}_ankle", 6), ("foot_index", "{}_ankle", 15)),
]
_COCO = [
    ("nose", "nose", 0),
    *_pairs(("eye", "nose", 4), ("ear", "{}_eye", 7)),
    *_SHOULDERS,
    *_LIMBS,
    *_LEGS,
]
_BODY25 = [
    *_chain("nose", "nose neck", (0, 21)),
    *_sides("neck", "shoulder elbow wrist", (17, 28, 24), "right left"),
    ("mid_hip", "neck", 50),
    *_sides("mid_hip", "hip knee ankle", (10, 40, 39), "right left"),
    *_sides("nose", "eye", (4,), "right left"),
    *_sides("{}_eye", "ear", (7,), "right left"),
    *_chain("left_ankle", "big_toe small_toe", (14, 5), "left"),
    ("left_heel", "left_ankle", 5),
    *_chain("right_ankle", "big_toe small_toe", (14, 5), "right"),
    ("right_heel", "right_ankle", 5),
]
_MEDIAPIPE_HAND = [
    ("wrist", "wrist", 0),
    *_fingers("wrist", "cmc mcp ip tip", thumb=(3.8, 3.5, 3.1, 2.7)),
    *_fingers(
        "wrist",
        "mcp pip dip tip",
        index_finger=(9.3, 3.7, 2.3, 2.1),
        middle_finger=(9.0, 4.1, 2.6, 2.2),
        ring_finger=(8.6, 3.7, 2.4, 2.1),
        pinky=(8.2, 2.9, 1.9, 1.8),
    ),
]
_SHREC_FINGER = "base first_joint second_joint tip"
_SHREC17 = [
    *_chain("wrist", "wrist palm", (0, 5.3)),
    *_fingers("wrist", _SHREC_FINGER, thumb=(2.6, 4.0, 4.0, 2.5)),
    *_fingers(
        "palm",
        _SHREC_FINGER,
        index=(6.0, 4.4, 2.1, 1.9),
        middle=(5.1, 4.8, 2.7, 2.0),
        ring=(4.7, 4.5, 2.3, 2.1),
        pinky=(5.0, 3.9, 1.8, 1.6),
    ),
]
_LEAP = [
    ("palm", "palm", 0),
    *_fingers("palm", "a b end", thumb=(7.4, 2.8, 2.1)),
    *_fingers(
        "palm",
        "a b c end",
        index=(9.4, 3.5, 2.0, 1.5),
        middle=(9.0, 4.0, 2.3, 1.7),
        ring=(8.5, 3.7, 2.3, 1.8),
        pinky=(8.1, 2.9, 1.6, 1.4),
    ),
]
_OPENXR_HAND = [
    ("palm", "wrist", 5.0),
    ("wrist", "wrist", 0),
    *_fingers("wrist", "metacarpal proximal distal tip", thumb=(4.2, 3.4, 3.3, 2.5)),
    *_fingers(
        "wrist",
        "metacarpal proximal intermediate distal tip",
        index=(3.2, 6.4, 3.8, 2.4, 2.2),
        middle=(3.0, 6.3, 4.3, 2.7, 2.4),
        ring=(3.0, 5.7, 3.9, 2.6, 2.3),
        little=(3.3, 5.1, 3.1, 2.0, 2.1),
    ),
]
_WEBXR_HAND = [
    ("wrist", "wrist", 0),
    *_fingers(
        "wrist", "metacarpal phalanx_proximal phalanx_distal tip", thumb=(4.2, 3.4, 3.3, 2.5)
    ),
    *_fingers(
        "wrist",
        "metacarpal phalanx_proximal phalanx_intermediate phalanx_distal tip",
        index_finger=(3.2, 6.4, 3.8, 2.4, 2.2),
        middle_finger=(3.0, 6.3, 4.3, 2.7, 2.4),
        ring_finger=(3.0, 5.7, 3.9, 2.6, 2.3),
        pinky_finger=(3.3, 5.1, 3.1, 2.0, 2.1),
    ),
]
_HOLISTIC = _MEDIAPIPE_POSE + [
    (f"{side}_hand_{name}", f"{side}_hand_{parent}" if cm else f"{side}_wrist", cm)
    for side in ("left", "right")
    for name, parent, cm in _MEDIAPIPE_HAND
]

KNOWN: dict[str, dict[str, Any]] = {
    "kinect_v1": {"joints": _KINECT_V1, "kind": "body", "up": "y", "camera": True},
    "kinect_v2": {"joints": _KINECT_V2, "kind": "body", "up": "y", "camera": True, "sizing": 20},
    "azure_kinect": {"joints": _AZURE, "kind": "body", "up": "-y", "camera": True},
    "mediapipe_pose": {"joints": _MEDIAPIPE_POSE, "kind": "body", "up": "-y"},
    "coco": {"joints": _COCO, "kind": "body", "up": "-y"},
    "openpose_body25": {"joints": _BODY25, "kind": "body", "up": "-y"},
    "mediapipe_hand": {"joints": _MEDIAPIPE_HAND, "kind": "hand", "up": "-y"},
    "shrec17": {"joints": _SHREC17, "kind": "hand", "up": "y", "camera": True},
    "leap": {"joints": _LEAP, "kind": "hand", "up": "y", "camera": True},
    "openxr_hand": {"joints": _OPENXR_HAND, "kind": "hand", "up": "y", "camera": True},
    "webxr_hand": {"joints": _WEBXR_HAND, "kind": "hand", "up": "y", "camera": True},
    "mediapipe_holistic": {"joints": _HOLISTIC, "kind": "body", "up": "-y", "sizing": 33},
}
