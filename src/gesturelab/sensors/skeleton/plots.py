"""Draw pictures of one clip."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gesturelab.core.timeline import stretched
from gesturelab.sensors.skeleton.paper.dtw import cost_matrix
from gesturelab.sensors.skeleton.paper.pipeline import WeightedDTW, extract
from gesturelab.sensors.skeleton.paper.weights import motion_weight
from gesturelab.sensors.skeleton.recording import SkeletonRecording, convert
from gesturelab.sensors.skeleton.settings import Settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

SKETCHED_POSES = 5
_SKETCH_LEGEND = (
    "light to dark: first to last pose\npurple: the busiest joint, which ends at the star"
)


def sketch(view: SkeletonRecording, axes: Axes) -> None:
    """Draw a few poses, the later ones darker, and the path of the busiest joint.

    In 3D they are drawn from the camera, and beside that from the side.
    """
    view = convert(view, 1) if view.hands == 2 and not _shows_both_hands(view) else view
    joints = view.joints
    busiest, sides = joints.std(axis=0).sum(axis=1).argmax(), [joints[..., :2]]
    if np.ptp(joints[..., 2]) > 0:
        offset = joints[..., 0].max() - joints[..., 2].min() + 0.2 * np.ptp(joints[..., 1])
        sides.append(joints[..., [2, 1]] + [offset, 0])
    for side in sides:
        for number, pose in enumerate(stretched(side, SKETCHED_POSES), 1):
            bones = np.stack([pose, pose[_parents(view)]], axis=1)
            gaps = np.full_like(bones[:, :1], np.nan)  # so that one line draws all the bones
            grey = str(0.9 * (1 - number / SKETCHED_POSES))
            line = np.concatenate([bones, gaps], axis=1).reshape(-1, 2)
            axes.plot(*line.T, ".-", color=grey, linewidth=1, markersize=1.5)
        path = side[:, busiest]
        axes.plot(*path.T, "m*-", linewidth=1, markersize=7, markevery=[len(path) - 1])
    axes.set_aspect("equal", adjustable="datalim")
    title = "from the camera, and from the side" if len(sides) > 1 else ""
    axes.set(xticks=[], yticks=[], xlabel=_SKETCH_LEGEND, title=title)


def _shows_both_hands(view: SkeletonRecording) -> bool:
    return all(hand.any() for hand in np.split(view.tracked, 2, axis=1))


def _parents(view: SkeletonRecording) -> list[int]:
    size = len(view.skeleton)
    return [hand * size + parent for hand in range(view.hands) for parent in view.skeleton.parents]


def plot(views: Sequence[SkeletonRecording], settings: Settings, figure: FigureBase) -> None:
    """Draw the first view's poses and weights, and its warping onto a second recording, if any."""
    samples = [[extract(view, settings.front)] for view in views[:2]]
    joints = samples[0][0]["joints"]
    model = WeightedDTW(**dict(settings.dtw), swap_below=settings.swap_below)
    poses, weights, *warping = figure.subplots(1, len(samples) + 1)
    parents = _parents(views[0])
    spacing = 1.15 * np.ptp(joints[..., 0])
    for step, pose in enumerate(stretched(joints, 4)):
        bones = np.stack([pose, pose[parents]])
        poses.plot(
            bones[..., 0] + spacing * step,
            bones[..., 1],
            ".-",
            color="black",
            linewidth=1.2,
            markersize=2,
        )
    poses.set(
        title="Poses, from the front",
        aspect="equal",
        xticks=[],
        ylabel="height, at a standard size",
    )
    shares = weights.imshow(motion_weight(joints, beta=0).T, aspect="auto", interpolation="nearest")
    title = f"Share of the motion; its weight is at least {settings.dtw.beta:g}"
    weights.set(title=title, xlabel="frame", ylabel="joint")
    figure.colorbar(shares, ax=weights)
    for axes in warping:
        cost = cost_matrix(model.query(samples[0]), model.template(model.fused(samples[1])))
        axes.imshow(cost, aspect="auto", origin="lower")
        axes.plot(*warping_path(cost)[:, ::-1].T, color="white")
        axes.set(title="Warping path onto another take", xlabel="its frame", ylabel="frame")


def warping_path(cost: np.ndarray) -> np.ndarray:
    """Return steps × (n, m) of the cheapest path (Eq. 4). tslearn would slow each report."""
    total = np.pad(np.zeros_like(cost), (1, 0), constant_values=np.inf)
    total[0, 0] = 0
    for n, m in np.ndindex(cost.shape):
        total[n + 1, m + 1] = cost[n, m] + min(total[n, m], total[n, m + 1], total[n + 1, m])
    path = [cost.shape]
    while path[-1] != (1, 1):
        n, m = path[-1]
        path.append(min([(n - 1, m - 1), (n - 1, m), (n, m - 1)], key=total.__getitem__))
    return np.array(path[::-1]) - 1
