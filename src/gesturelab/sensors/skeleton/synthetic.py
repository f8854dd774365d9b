"""Make a seeded skeleton of any layout. It moves, but is no real body or hand."""

import numpy as np

from gesturelab.core.defaults import seeded_motion
from gesturelab.core.description import FileDescription
from gesturelab.core.recording import Layout
from gesturelab.sensors.skeleton.layouts import known_layout, own_layout, points
from gesturelab.sensors.skeleton.recording import SkeletonRecording


def synthetic(layout: Layout, seconds: float, description: FileDescription) -> SkeletonRecording:
    if isinstance(description.joints, dict):
        skeleton = own_layout(description.joints)
    elif layout["layout"] == "points":
        skeleton = points(layout["joints"])
    else:
        skeleton = known_layout(layout["layout"])
    rate, dimensions = description.rate_hz or 1, layout["dimensions"]
    values = seeded_motion(round(seconds * rate), layout["hands"] * len(skeleton), 3)
    values[..., dimensions:] = 0
    tracked = np.ones(values.shape[:2], bool)
    return SkeletonRecording(
        values, rate, tracked=tracked, skeleton=skeleton, dimensions=dimensions
    )
