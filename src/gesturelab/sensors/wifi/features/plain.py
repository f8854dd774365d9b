"""Compute the input that a general time-series model usually gets of a capture."""

import numpy as np

from gesturelab.core.steps import step
from gesturelab.core.timeline import stretched
from gesturelab.sensors.wifi.recording import Capture


@step(version=1)
def amplitudes(capture: Capture, steps: int = 128) -> np.ndarray:
    """Return the first transmit antenna's amplitudes, less their mean, as channels × steps."""
    values = np.abs(capture.values[..., 0]).reshape(len(capture.values), -1)
    return stretched(values - values.mean(axis=0), steps).T
