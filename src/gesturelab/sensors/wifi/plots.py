"""Draw pictures of one capture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gesturelab.sensors.wifi.paper.interval import deviation
from gesturelab.sensors.wifi.paper.pipeline import extract, filtered
from gesturelab.sensors.wifi.recording import Capture
from gesturelab.sensors.wifi.settings import Settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

COLOUR_QUANTILE = 0.99  # of the changes; a few outliers must not take the whole colour scale


def sketch(capture: Capture, axes: Axes) -> None:
    """Draw the change of each amplitude from its median, which leaves out the still room."""
    amplitude = capture.amplitude.reshape(len(capture.values), -1)
    change = amplitude - np.median(amplitude, axis=0)
    limit = np.quantile(np.abs(change), COLOUR_QUANTILE)
    extent = (0, capture.seconds, 0, change.shape[1])
    axes.imshow(
        change.T, "PuOr", vmin=-limit, vmax=limit, aspect="auto", origin="lower", extent=extent
    )
    axes.set(xlabel="seconds (purple: up, brown: down)", ylabel="subcarrier of each link")


def plot(captures: Sequence[Capture], settings: Settings, figure: FigureBase) -> None:
    capture, c = captures[0], settings.interval.c
    times, amplitude = capture.times, capture.amplitude.reshape(len(capture.values), -1)
    image, raw, detector = figure.subplots(1, 3)
    image.imshow(
        amplitude.T, aspect="auto", origin="lower", extent=(0, capture.seconds, 0, len(amplitude.T))
    )
    image.set(title="Amplitude", xlabel="seconds", ylabel="subcarrier of each link")
    if len(times) < 4 * c + 2:
        raw.remove()
        detector.remove()
        return
    hampel, gaussian = dict(settings.hampel), dict(settings.gaussian)
    features = extract(capture, hampel, gaussian, dict(settings.interval))
    best = features["divergence"].argmax()
    smooth = filtered(capture, hampel, gaussian)[:, [best]] * (2 * settings.gaussian.k + 1)
    raw.plot(times, amplitude[:, best], color="0.7", linewidth=0.6, label="raw")
    raw.plot(times, smooth, "k-", label="Hampel, Gaussian")
    raw.set(title="Subcarrier with the largest KL", xlabel="seconds")
    for method in ("mmad", "mad"):
        detector.plot(times[2 * c : -2 * c], deviation(smooth, c, method), label=method.upper())
    detector.set(title="Motion interval", xlabel="seconds")
    for axes in (raw, detector):
        axes.axvspan(*features["interval"].reshape(-1, 2)[best], color="black", alpha=0.1)
    raw.legend(title="amplitude")
    detector.legend(title="detector")
