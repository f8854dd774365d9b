"""Skeletons of each layout, drawn from the trackers' own descriptions of their joints."""

import numpy as np

# In metres: x to the person's right, y up. The left side is the mirror image.
BODY = {
    "pelvis": (0, 0, 0), "navel": (0, 0.17, 0), "spine": (0, 0.29, 0), "chest": (0, 0.32, 0),
    "collar": (0, 0.5, 0), "neck": (0, 0.55, 0), "head": (0, 0.66, 0), "nose": (0, 0.7, -0.1),
    "clavicle": (0.04, 0.49, 0), "shoulder": (0.18, 0.49, 0), "elbow": (0.24, 0.22, 0),
    "wrist": (0.27, -0.02, 0), "hand": (0.28, -0.1, 0), "tip": (0.28, -0.18, 0),
    "thumb": (0.24, -0.09, -0.03), "pinky": (0.3, -0.1, 0), "hip": (0.09, -0.03, 0),
    "knee": (0.1, -0.43, 0), "ankle": (0.1, -0.82, 0), "foot": (0.12, -0.89, -0.12),
    "heel": (0.1, -0.87, 0.03), "toe": (0.17, -0.88, -0.1), "inner": (0.02, 0.73, -0.09),
    "eye": (0.03, 0.73, -0.09), "outer": (0.045, 0.73, -0.08), "ear": (0.08, 0.71, 0),
    "mouth": (0.025, 0.66, -0.09),
}  # fmt: skip
ORDERS = {  # a capital letter marks the left side
    "kinect_v2": "pelvis spine neck head Shoulder Elbow Wrist Hand shoulder elbow wrist hand Hip "
    "Knee Ankle Foot hip knee ankle foot collar Tip Thumb tip thumb",
    "azure_kinect": "pelvis navel chest neck Clavicle Shoulder Elbow Wrist Hand Tip Thumb clavicle "
    "shoulder elbow wrist hand tip thumb Hip Knee Ankle Foot hip knee ankle foot head nose Eye Ear "
    "eye ear",
    "mediapipe_pose": "nose Inner Eye Outer inner eye outer Ear ear Mouth mouth Shoulder shoulder "
    "Elbow elbow Wrist wrist Pinky pinky Hand hand Thumb thumb Hip hip Knee knee Ankle ankle Heel "
    "heel Foot foot",
    "coco": "nose Eye eye Ear ear Shoulder shoulder Elbow elbow Wrist wrist Hip hip Knee knee "
    "Ankle ankle",
    "openpose_body25": "nose collar shoulder elbow wrist Shoulder Elbow Wrist pelvis hip knee "
    "ankle Hip Knee Ankle eye Eye ear Ear Foot Toe Heel foot toe heel",
}


def pose(layout, frames=30, raised=1.0):
    """Frames × joints × 3 of a body 2.5 m away, with y up, whose right forearm rises."""
    words = ORDERS[layout].split()
    rest = np.array(
        [np.multiply(BODY[w.lower()], [-1 if w[0].isupper() else 1, 1, 1]) for w in words]
    )
    joints, elbow = np.tile(rest, (frames, 1, 1)), np.array(BODY["elbow"])
    forearm = [i for i, w in enumerate(words) if w in ("wrist", "hand", "tip", "thumb", "pinky")]
    for frame, angle in enumerate(np.linspace(0, raised, frames)):
        turn = np.array(
            [[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]]
        )
        joints[frame, forearm] = elbow + (rest[forearm] - elbow) @ turn
    return joints + np.array([0.1, 0.05, 2.5])


def hand(path):
    """Frames × 21 × 3 of an open MediaPipe hand in an image, whose wrist follows frames × 2."""
    joints = [(0, 0, 0)]
    fingers = [(-0.9, (3.5, 3.6, 3, 2.6)), (-0.25, (9, 3.9, 2.2, 2)), (0, (9, 4.3, 2.7, 2.1))]
    for angle, bones in [*fingers, (0.22, (8.4, 4, 2.5, 2)), (0.48, (8, 3.1, 1.8, 1.8))]:
        joints += [(r * np.sin(angle), -r * np.cos(angle), -0.1 * r) for r in np.cumsum(bones)]
    return np.array(joints) / 80 + np.c_[path, np.zeros(len(path))][:, None]


def in_image(joints):
    """As MediaPipe gives a body from `pose`: in shares of a square image, with y down."""
    return (joints - [0, 0, 2.5]) * [0.4, -0.4, 0.4] + [0.5, 0.5, 0]


def holistic(frames=12, raised=1.0):
    """Frames × 75 × 3: the body, and a hand at each of its wrists."""
    body = in_image(pose("mediapipe_pose", frames, raised))
    shape = 0.3 * hand(np.zeros((frames, 2)))
    return np.hstack([body, *(shape + body[:, [wrist]] * [1, 1, 0] for wrist in (15, 16))])
