"""Compute features as releases 0.1 and 0.2 did, for their stored models."""

from gesturelab.core.steps import Features, step
from gesturelab.sensors.acoustic.features import default
from gesturelab.sensors.acoustic.features.doppler import doppler, one_sided
from gesturelab.sensors.acoustic.recording import Clip


@step(version=1)
def extract(clip: Clip) -> Features:
    """Return the banks of format 1, each 5 variants × channels × 64 steps."""
    power, carrier, *_ = doppler(clip, clip.tone())
    return default.along_the_path(one_sided(power), default.log_above(power, 3), carrier, 5)


@step(version=1)
def banks(clip: Clip) -> Features:
    """Return the banks of format 2, each channels × 2 copies × 3 variants × 64 steps."""
    return default.banks_of_copies(clip, [default.with_noise(clip)], 3)
