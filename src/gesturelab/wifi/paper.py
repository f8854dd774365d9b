"""MMAD-KL-GR from capture to label, with subspace KNN or one of its three rivals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gesturelab.base.sensor import Features
from gesturelab.models.classifier import EachView
from gesturelab.wifi.features import feature_matrix
from gesturelab.wifi.filters import gaussian, hampel
from gesturelab.wifi.interval import POINTS, motion_interval, spline_points
from gesturelab.wifi.recording import Capture
from gesturelab.wifi.settings import Settings
from gesturelab.wifi.subcarrier import SubcarrierSelector, divergence

CLASSIFIERS = ("paper", "bagged_trees", "linear_svm", "medium_tree")


def filtered(capture: Capture, settings: Settings) -> np.ndarray:
    """Packets × (links · subcarriers)."""
    amplitude = capture.amplitude.reshape(len(capture.values), -1)
    clean = hampel(amplitude, settings.hampel.h, settings.hampel.n)
    return gaussian(clean, settings.gaussian.k, settings.gaussian.sigma2)


def extract(capture: Capture, settings: Settings) -> Features:
    """For every link and subcarrier: its interval in seconds, 50 points of it, and its KL."""
    x = filtered(capture, settings)
    start, end = motion_interval(x, settings.interval)
    grid = (-1, capture.values.shape[1])
    return {
        "points": spline_points(x, start, end).reshape(*grid, POINTS).astype(np.float32),
        "divergence": divergence(x, start, end).reshape(grid).astype(np.float32),
        "interval": capture.times[np.c_[start, end]].reshape(*grid, 2).astype(np.float32),
    }


def build(classifier: str, settings: Settings, seed: int) -> EachView:
    """The rivals follow the presets of MATLAB's Classification Learner, whose names they bear."""
    from sklearn.ensemble import BaggingClassifier
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import FunctionTransformer, StandardScaler
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

    from gesturelab.models.classical import Replayed, SubspaceKNN

    rivals = {
        "bagged_trees": BaggingClassifier(n_estimators=30, random_state=seed),
        "linear_svm": SVC(kernel="linear", C=1),
        "medium_tree": DecisionTreeClassifier(max_leaf_nodes=21, random_state=seed),
    }
    knn = SubspaceKNN(settings.subspace.m, settings.subspace.n, seed)
    by_fold = settings.features.scale == "fold"
    columns = {"use": settings.features.use, "each_to_unit": not by_fold}
    steps = [
        ("subcarrier", SubcarrierSelector(settings.subcarrier.rank)),
        ("features", FunctionTransformer(feature_matrix, kw_args=columns)),
        ("scale", StandardScaler() if by_fold else "passthrough"),
        ("classifier", knn if classifier == "paper" else Replayed(rivals[classifier])),
    ]
    return EachView(Pipeline(steps))


def diagnose(
    settings: Settings, rows: Sequence[Mapping[str, str]], features: Sequence[Features], model: Any
) -> dict[str, Any]:
    """Each subcarrier's summed KL and, where the index has the true interval, its mean error."""
    if not isinstance(model, EachView):
        return {}
    chosen = model.pipeline["subcarrier"]
    found: dict[str, Any] = {"profiles": {"summed_kl": chosen.summed_divergence_.round(1).tolist()}}
    if all(row.get("motion_start_s") and row.get("motion_end_s") for row in rows):
        true = np.array([[row["motion_start_s"], row["motion_end_s"]] for row in rows], float)
        detected = np.array([one["interval"][chosen.link_, chosen.subcarrier_] for one in features])
        found["start_error_s"], found["end_error_s"] = np.abs(detected - true).mean(axis=0).tolist()
    return found
