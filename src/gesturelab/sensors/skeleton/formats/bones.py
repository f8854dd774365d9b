"""Measure how well a file's bones suit a layout."""

import math
import warnings

import numpy as np

from gesturelab.sensors.skeleton import holistic
from gesturelab.sensors.skeleton.layouts import JointLayout, known_layout

# The mean error of the bones' log lengths, up to which they confirm a layout. On the public sets
# the right layout stays below it, and joints in another order do not. An image foreshortens bones.
MOST_MISFIT = {3: 0.28, 2: 0.36}
MOST_HAND_MISFIT = 0.35  # hand trackers stretch fingers
SURE_SCORE = 0.5  # below which a tracker may have guessed a joint's place
LEAST_SURE = 0.3  # as a share of the joints, from which those alone may confirm a layout


def usual_bones(frames: np.ndarray, layout: JointLayout) -> np.ndarray:
    """Return each bone's length over all frames and skeletons; NaN if it is never seen."""
    frames = frames[:: math.ceil(len(frames) / 50)]
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        joints = np.where(frames.any(axis=-1, keepdims=True), frames, np.nan)
        lengths = np.sort(layout.bones(joints.astype(float)).reshape(-1, len(layout)), axis=0)
    seen = np.isfinite(lengths).sum(axis=0)
    share = 0.5 if frames.shape[-1] == 3 else 0.8  # in an image, a bone seldom shows its length
    return lengths[(share * seen).astype(int), np.arange(len(layout))]


def misfit(frames: np.ndarray, scores: np.ndarray | None, layout: JointLayout) -> float:
    """Return the least `bone_misfit` of all the joints, or of those that the tracker is sure of.

    Args:
        frames: frames × skeletons × joints × 2 or 3.
        scores: frames × skeletons × joints.
    """
    if layout.lengths and scores is not None and (scores < 0).any():  # so they are coordinates
        return np.inf
    views = [frames]
    if scores is not None and LEAST_SURE < np.mean(scores > SURE_SCORE) < 1:
        views.append(np.where(scores[..., None] > SURE_SCORE, frames, np.nan))
    if layout.name in ("mediapipe_pose", holistic.NAME):  # whose depth is often far too large
        layout = known_layout("mediapipe_pose")
        views = [view[:, :, : len(layout), :axes] for view in views for axes in (3, 2)]
    return float(np.fmin.reduce([bone_misfit(view, layout) for view in views]))


def bone_misfit(frames: np.ndarray, layout: JointLayout) -> float:
    """Return up to 1 if the bones confirm the layout, and NaN if too few of them are seen."""
    if layout.lengths is None:
        return 0.0
    if layout.camera and frames.shape[-1] == 2:
        return np.inf
    lengths, expected = usual_bones(frames, layout), np.array(layout.lengths)
    # Some trackers put a joint that is lost on its parent.
    seen = np.isfinite(lengths) & (lengths > 0) & (expected > 0)
    if seen.sum() < 4:
        return np.nan
    # A short bone is measured less surely, so each gets a margin.
    margin = 0.3 * np.median(expected[seen])
    scale = np.sum(expected[seen]) / np.sum(lengths[seen])
    errors = np.abs(np.log((lengths[seen] * scale + margin) / (expected[seen] + margin)))
    limit = MOST_HAND_MISFIT if layout.kind == "hand" else MOST_MISFIT[frames.shape[-1]]
    return float(errors.mean() / limit)
