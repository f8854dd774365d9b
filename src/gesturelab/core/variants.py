"""A gesture as it was recorded, and retimed as another take of it might be."""

from collections.abc import Callable

import numpy as np

from gesturelab.core.steps import STEPS, Features

LARGEST = 6e4  # that half precision holds
_DRAWS = np.random.default_rng(0).standard_normal((16, 7))
# Standard deviations, as shares of the gesture's length.
BULGE, RIPPLE, SHIFT = 0.06, 0.03, 0.05


def variants(count: int, render: Callable[[np.ndarray, np.ndarray], Features]) -> Features:
    """Banks of variants × channels × steps. Every recording gets the same, in opposite pairs.

    `render(progress, jitter)` returns steps × channels per bank. `progress` runs from about 0 to 1
    over the gesture, and `jitter` holds three standard-sized numbers for the sensor's own use.
    """
    even = np.linspace(0, 1, STEPS)
    rendered = []
    for variant in range(count):
        z = _DRAWS[(variant + 1) // 2] * (0 if variant == 0 else (-1) ** variant)
        warped = (
            even + BULGE * z[0] * np.sin(np.pi * even) + RIPPLE * z[1] * np.sin(2 * np.pi * even)
        )
        rendered.append(render(SHIFT * z[2] + warped * (1 + SHIFT * (z[3] - z[2])), z[4:]))
    return {
        bank: in_half_precision(np.stack([one[bank].T for one in rendered])) for bank in rendered[0]
    }


def in_half_precision(values: np.ndarray) -> np.ndarray:
    return values.clip(-LARGEST, LARGEST).astype(np.float16)
