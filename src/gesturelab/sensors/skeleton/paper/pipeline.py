"""Weighted DTW over several sensors, from views to label, and tslearn's plain DTW as a baseline."""

import warnings
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np

from gesturelab.core.steps import Features, HasParameters, step
from gesturelab.core.timeline import stretched
from gesturelab.estimators.views import first_rows, lists_of_views
from gesturelab.sensors.skeleton.features import normalisation
from gesturelab.sensors.skeleton.features.hands import standard_hands
from gesturelab.sensors.skeleton.features.normalisation import is_mirrored, mirrored
from gesturelab.sensors.skeleton.paper.dtw import Templates
from gesturelab.sensors.skeleton.paper.weights import (
    motion_weight,
    reliability,
    shares,
    viewpoint_sine,
)
from gesturelab.sensors.skeleton.recording import SkeletonRecording

_PER_FRAME = ("joints", "sine", "reliability")
Views = Sequence[Features]  # of one performance
MEDOID_PEERS = 200  # a medoid is judged against at most this many clips of its class


@step(version=1)
def extract(view: SkeletonRecording, front: Literal["clip", "frame"]) -> Features:
    """Return each joint's place from the front, viewpoint sine and reliability, in each frame."""
    skeleton, tracked, joints = view.skeleton, view.tracked, view.joints
    has_rays = skeleton.camera and view.dimensions == 3 and view.hands == 1
    sine = viewpoint_sine(joints) if has_rays else np.ones(tracked.shape, np.float32)
    if skeleton.kind == "body" and view.dimensions == 3:
        placed = normalisation.front(joints, skeleton, per_frame=front == "frame")
        other_side, neck = skeleton.other_side, skeleton.centre("shoulder")
    else:  # nothing is turned, and so no view is ever mirrored
        hands, _ = standard_hands(view)
        placed, sine = hands.reshape(len(hands), -1, 3), stretched(sine, len(hands))
        tracked, other_side, neck = np.ones(sine.shape, bool), list(range(placed.shape[1])), []
    return {
        "joints": placed,
        "sine": sine,
        "reliability": reliability(tracked).astype(np.float32),
        "other_side": np.array(other_side),
        "neck": np.array(neck, int),
    }


def aligned(performance: Views, swap_below: float) -> Features:
    """Stack the views on a second axis, with the length and the sides of the best-tracked one."""
    reference = max(performance, key=lambda view: (view["reliability"].mean(), len(view["joints"])))
    other_side, neck = reference["other_side"], reference["neck"]
    views = []
    for view in performance:
        view = {key: stretched(view[key], len(reference["joints"])) for key in _PER_FRAME}
        if len(neck) and is_mirrored(
            view["joints"], reference["joints"], other_side, neck, swap_below
        ):
            joints = mirrored(view["joints"], other_side)
            view = {key: values[:, other_side] for key, values in view.items()} | {"joints": joints}
        views.append(view)
    return {key: np.stack([view[key] for view in views], axis=1) for key in _PER_FRAME}


@step(version=1)
class WeightedDTW(HasParameters):
    """The nearest template by Eq. 6. Confidence weighs it against the nearest of another class.

    The arguments are those of `skeleton.dtw` and `skeleton.swap_below` in params.yaml.
    """

    uses_all_cores = True

    def __init__(
        self,
        alpha: float,
        beta: float,
        reliability: bool,
        views: str,
        normalise: str,
        templates: str,
        swap_below: float,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.reliability = reliability
        self.views = views
        self.normalise = normalise
        self.templates = templates
        self.swap_below = swap_below

    @property
    def mended(self) -> bool:
        return self.normalise == "mended"

    def fit(self, X: Sequence[Features], y: np.ndarray, recordings: np.ndarray) -> Self:
        """The method weighs a performance's views against each other, so it takes them together."""
        self.classes_, self.codes_ = np.unique(y[first_rows(recordings)], return_inverse=True)
        performances = lists_of_views(X, recordings)
        clips = [self.fused(views) for views in performances]
        if self.templates != "all":
            members = [
                np.flatnonzero(self.codes_ == code).tolist() for code in range(len(self.classes_))
            ]
            clips = [
                self._prototype([performances[i] for i in of], [clips[i] for i in of])
                for of in members
            ]
            self.codes_ = np.arange(len(self.classes_))
        self.frames_, self.ends_ = np.concatenate(clips), np.cumsum([len(clip) for clip in clips])
        return self

    def assess(
        self, X: Sequence[Features], recordings: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        templates = Templates([self.template(clip) for clip in self._clips()])
        queries = [self.query(views) for views in lists_of_views(X, recordings)]
        per_step = self.mended
        best, near = templates.nearest(queries, per_step=per_step)
        others = self.codes_ != self.codes_[best, None]
        rival, far = templates.nearest(queries, others, per_step)
        probabilities, rows = np.zeros((len(best), len(self.classes_))), np.arange(len(best))
        probabilities[rows, self.codes_[rival]] = near
        probabilities[rows, self.codes_[best]] += far + 1e-12
        return shares(probabilities, axis=1), -near

    def query(self, performance: Views) -> np.ndarray:
        views = self._views(performance)
        weights = np.maximum(views["sine"], self.alpha) * views["reliability"]
        weights = shares(weights, axis=1 if self.mended else 0)
        return np.concatenate([views["joints"], weights[..., None]], axis=-1)

    def template(self, clip: np.ndarray) -> np.ndarray:
        weights = motion_weight(clip, self.beta)
        weights = shares(weights, axis=1 if self.mended else 0)
        return np.concatenate([clip, weights[..., None]], axis=-1)

    def fused(self, performance: Views) -> np.ndarray:
        """Make one clip from all views, each joint as its reliable views see it."""
        views = self._views(performance)
        weights = shares(views["reliability"] + 1e-6, axis=1)
        return (views["joints"] * weights[..., None]).sum(axis=1)

    def _views(self, performance: Views) -> Features:
        views = aligned(performance if self.views == "all" else performance[:1], self.swap_below)
        if not self.reliability:
            views["reliability"] = np.ones_like(views["reliability"])
        return views

    def _clips(self) -> list[np.ndarray]:
        return np.split(self.frames_, self.ends_[:-1])

    def _prototype(self, performances: Sequence[Views], clips: Sequence[np.ndarray]) -> np.ndarray:
        peers = [
            self.query(performance)
            for performance in performances[:: -(-len(performances) // MEDOID_PEERS)]
        ]
        templates = Templates([self.template(clip) for clip in clips])
        medoid = clips[templates.distances(peers, self.mended).sum(0).argmin()]
        if self.templates == "medoid":
            return medoid
        with warnings.catch_warnings(action="ignore"):  # it warns of optional packages
            from tslearn.barycenters import dtw_barycenter_averaging

            flat = [clip.reshape(len(clip), -1) for clip in clips]
            start = medoid.reshape(len(medoid), -1)
            mean = dtw_barycenter_averaging(flat, init_barycenter=start, max_iter=5)
        return mean.reshape(medoid.shape).astype(np.float32)


@step(version=1)
class PlainDTW(WeightedDTW):
    """tslearn's nearest neighbour on the fused clips, by its own root of summed squares."""

    def assess(
        self, X: Sequence[Features], recordings: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        with warnings.catch_warnings(action="ignore"):
            from tslearn.neighbors import KNeighborsTimeSeriesClassifier
            from tslearn.utils import to_time_series_dataset

            templates, queries = (
                to_time_series_dataset([clip.reshape(len(clip), -1) for clip in clips])
                for clips in (self._clips(), list(map(self.fused, lists_of_views(X, recordings))))
            )
            search = KNeighborsTimeSeriesClassifier(1, metric="dtw").fit(templates, self.codes_)
            distances, nearest = search.kneighbors(queries)
        return np.eye(len(self.classes_))[self.codes_[nearest[:, 0]]], -distances[:, 0]
