"""A gesture as it was recorded, and retimed as another take of it might be."""

import numpy as np

from gesturelab.core.steps import STEPS

LARGEST = 6e4  # that half precision holds
_DRAWS = np.random.default_rng(0).standard_normal((16, 7))
# Standard deviations, as shares of the gesture's length.
BULGE, RIPPLE, SHIFT = 0.06, 0.03, 0.05


def variants(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the same timings for every recording: as recorded, and then in opposite pairs.

    Returns:
        progress: variants × steps, from about 0 to 1 over the gesture.
        jitter: variants × 3 standard-sized numbers, for the sensor's own use.
    """
    numbers, even = np.arange(count), np.linspace(0, 1, STEPS)
    draws = _DRAWS[(numbers + 1) // 2] * ((numbers > 0) * (-1) ** numbers)[:, None]
    bulge, ripple, start, end = draws.T[:4, :, None]
    warped = (
        even + BULGE * bulge * np.sin(np.pi * even) + RIPPLE * ripple * np.sin(2 * np.pi * even)
    )
    return SHIFT * start + warped * (1 + SHIFT * (end - start)), draws[:, 4:]


def in_half_precision(values: np.ndarray) -> np.ndarray:
    return values.clip(-LARGEST, LARGEST).astype(np.float16)
