"""What the spotter sees of a clip: the default model's series, through fewer kernels."""

import numpy as np

from gesturelab.core.steps import step
from gesturelab.estimators.rocket import rocket_windows
from gesturelab.sensors.acoustic.features.default import banks_as_recorded
from gesturelab.sensors.acoustic.recording import Clip

COUNT = 500
_ALL = {"share": 0.6, "level_free": 0.5, "rescale": True, "spread": 0.65}
_KERNELS = {"strokes": _ALL | {"width": 3}, "echo": _ALL | {"width": 4}}


@step(version=1)
def window_features(clip: Clip, windows: np.ndarray) -> np.ndarray:
    return rocket_windows(clip, windows, banks_as_recorded, _KERNELS, COUNT)
