"""MMAD-KL-GR's steps from a capture to the features of each subcarrier."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gesturelab.core.steps import Features, step
from gesturelab.estimators import filters
from gesturelab.sensors.wifi.paper.interval import POINTS, motion_interval, spline_points
from gesturelab.sensors.wifi.paper.subcarrier import SubcarrierSelector, divergence
from gesturelab.sensors.wifi.recording import Capture
from gesturelab.sensors.wifi.settings import Interval


def filtered(
    capture: Capture, hampel: Mapping[str, Any], gaussian: Mapping[str, Any]
) -> np.ndarray:
    """Return packets × (links · subcarriers)."""
    amplitude = capture.amplitude.reshape(len(capture.values), -1)
    return filters.gaussian(filters.hampel(amplitude, **hampel), **gaussian)


@step(version=1)
def extract(
    capture: Capture,
    hampel: Mapping[str, Any],
    gaussian: Mapping[str, Any],
    interval: Mapping[str, Any],
) -> Features:
    """Return for every link and subcarrier its interval in seconds, 50 points of it, and its KL.

    The three arguments are the sections of those names in params.yaml.
    """
    x = filtered(capture, hampel, gaussian)
    start, end = motion_interval(x, Interval.checked(interval))
    grid = (-1, capture.values.shape[1])
    return {
        "points": spline_points(x, start, end).reshape(*grid, POINTS).astype(np.float32),
        "divergence": divergence(x, start, end).reshape(grid).astype(np.float32),
        "interval": capture.times[np.c_[start, end]].reshape(*grid, 2).astype(np.float32),
    }


def diagnose(
    rows: Sequence[Mapping[str, str]], features: Sequence[Features], classifier: Any
) -> dict[str, Any]:
    """Return each subcarrier's summed KL and, if the true intervals are known, their error."""
    steps = getattr(classifier, "named_steps", {}).values()
    chosen = next((part for part in steps if isinstance(part, SubcarrierSelector)), None)
    if chosen is None:
        return {}
    found: dict[str, Any] = {"profiles": {"summed_kl": chosen.summed_divergence_.round(1).tolist()}}
    if all(row.get("motion_start_s") and row.get("motion_end_s") for row in rows):
        true = np.array([[row["motion_start_s"], row["motion_end_s"]] for row in rows], float)
        detected = np.array(
            [view["interval"][chosen.link_, chosen.subcarrier_] for view in features]
        )
        found["start_error_s"], found["end_error_s"] = np.abs(detected - true).mean(axis=0).tolist()
    return found
