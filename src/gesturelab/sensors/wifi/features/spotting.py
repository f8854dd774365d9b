"""What the spotter sees of a capture: the default model's series, through fewer kernels."""

import numpy as np

from gesturelab.core.steps import step
from gesturelab.estimators.rocket import rocket_windows
from gesturelab.sensors.wifi.features.default import windowed_banks
from gesturelab.sensors.wifi.recording import Capture

COUNT = 250
_ALL = {"width": 8, "level_free": 0.8, "rescale": True, "hold_ends": True}
_KERNELS = {
    "amplitude": _ALL | {"share": 0.09, "spread": 0.55, "level_free": 1.0},
    "doppler": _ALL | {"share": 0.23, "spread": 0.85},
    "path": _ALL | {"share": 0.23, "spread": 0.65},
    "power": _ALL | {"share": 0.2, "spread": 1.1},
    "shadow": _ALL | {"share": 0},
    "shadow_power": _ALL | {"share": 0.27, "spread": 1.2},
}


@step(version=1)
def window_features(capture: Capture, windows: np.ndarray) -> np.ndarray:
    return rocket_windows(capture, windows, windowed_banks, _KERNELS, COUNT, pool=False)
