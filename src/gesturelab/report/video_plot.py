"""A few frames of a video, with the tracker's landmarks drawn on them."""

from pathlib import Path

import numpy as np

from gesturelab.core.files import printable, write_bytes
from gesturelab.io.video import frames_in
from gesturelab.report.style import saved, styled
from gesturelab.sensors.skeleton.recording import SkeletonRecording
from gesturelab.sensors.skeleton.video.tracker import HEIGHT

SHOWN = 5  # frames


def plot_video(video: Path, recording: SkeletonRecording, path: Path) -> None:
    """The frames are spread over the time in which somebody is in view."""
    seen = np.flatnonzero(recording.tracked.any(axis=1))
    wanted = list(np.quantile(seen, np.linspace(0, 1, SHOWN), method="nearest") / recording.rate)
    with styled(11, 3) as figure:
        figure.suptitle(printable(video.name))
        panels = list(figure.subplots(1, SHOWN))
        for axes in panels:
            axes.set_axis_off()
        for frame in frames_in(video):
            if frame.seconds < wanted[0] - 0.5 / recording.rate:
                continue
            axes, pixels = panels.pop(0), frame.pixels()
            width = HEIGHT * pixels.shape[1] / pixels.shape[0]
            axes.imshow(pixels, extent=(0, width, -HEIGHT, 0))
            row = min(round(frame.seconds * recording.rate), len(recording.values) - 1)
            axes.plot(*recording.bones(row).T, "o-", color="#00e0ff", linewidth=1, markersize=2)
            axes.set(title=f"{frame.seconds:.1f} s", xlim=(0, width), ylim=(-HEIGHT, 0))
            if not (wanted := wanted[1:]):
                break
        write_bytes(path, saved(figure))
