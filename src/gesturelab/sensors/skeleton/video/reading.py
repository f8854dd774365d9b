"""Read a video as a skeleton's recording: the tracker's landmarks in each frame, at its time."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path

import numpy as np

from gesturelab.core.cache import Cache, DiskCache
from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError, NobodyInView
from gesturelab.core.files import check_count, digest_of, file_digest
from gesturelab.core.project import cache_folder, find_root
from gesturelab.io import video
from gesturelab.io.arrays import Array
from gesturelab.sensors.skeleton.formats.axes import AXES
from gesturelab.sensors.skeleton.formats.frames import Framer
from gesturelab.sensors.skeleton.layouts import known_layout
from gesturelab.sensors.skeleton.recording import SkeletonRecording
from gesturelab.sensors.skeleton.video import tracker
from gesturelab.sensors.skeleton.video.tracker_models import digest_of_models, model_files

LAYOUTS = {"hands": "mediapipe_hand", "pose": "mediapipe_pose", "holistic": "mediapipe_holistic"}
LEAST_SEEN_S = 0.5  # in a video that is longer than twice this; less is a stray detection


def tracker_of(description: FileDescription) -> str:
    """Return the named tracker, or the one whose landmarks a model was trained on."""
    joints = description.joints or (description.settled or {}).get("joints")
    if description.tracker or not joints:
        return description.tracker or "hands"
    for name, layout in LAYOUTS.items():
        if layout == joints:
            return name
    raise InputError(
        "the model's joints are not MediaPipe's, so it cannot take video: train one on videos"
    )


def settled_for_video(description: FileDescription) -> FileDescription:
    """Add the tracker, and what a saved model needs to find the same one again."""
    name = tracker_of(description)
    files = model_files(name, description)
    named = description.tracker_model and str(Path(description.tracker_model).resolve())
    found = {"joints": LAYOUTS[name]} | ({"mirrored_videos": True} if description.mirrored else {})
    return description.updated(
        tracker=name,
        tracker_model=named,
        tracker_digest=digest_of_models(files),
        settled=description.settled or found,
    )


def mirrors_files(description: FileDescription) -> bool:
    """Return whether a video must be mirrored to show a person as a model's training set does."""
    return bool(description.mirrored and not (description.settled or {}).get("mirrored_videos"))


def of_landmarks(description: FileDescription) -> FileDescription:
    """Describe the tracker's arrays."""
    layout = LAYOUTS[tracker_of(description)]
    settled = {"joints": layout, "form": "4"}
    return UNDESCRIBED.updated(
        rate_hz=description.rate_hz, joints=layout, axes=AXES, up="-y", settled=settled
    )


def read_video(path: Path, description: FileDescription) -> Array:
    """Return a video's landmarks. Tracking is slow, so they are kept if the project has a cache."""
    files, folder = model_files(tracker_of(description), description), cache_folder(find_root())
    cache = DiskCache(folder) if folder.is_dir() else Cache()
    code = [file_digest(Path(str(module.__file__))) for module in (video, tracker)]
    libraries = [import_module(name).__version__ for name in ("av", "mediapipe")]
    mirror = mirrors_files(description)
    key = digest_of([file_digest(path), digest_of_models(files), code, libraries, mirror])
    found = cache.get(key)
    if not found:
        video.seconds_of(path)  # refuses one that is cut short
        found = _landmarks_in(path, files, mirror)
        cache.put(key, found)
    times, landmarks = found["times"], found["landmarks"]
    seen_s = np.isfinite(landmarks).any(axis=(1, 2, 3)).mean() * times[-1]
    if seen_s < LEAST_SEEN_S < times[-1] / 2:
        raise NobodyInView(
            f"the tracker finds nobody in {'most' if seen_s else 'any'} of its frames. "
            "Keep the hand or body whole in view, or try another dataset.tracker"
        )
    return Array(landmarks, "video", times=times)


def _landmarks_in(path: Path, files: dict[str, Path], mirror: bool) -> dict[str, np.ndarray]:
    times, landmarks = [], []
    with tracker.without_native_logs(), tracker.Tracker(files, mirror) as following:
        for frame in video.frames_in(path):
            times.append(frame.seconds)
            landmarks.append(following.landmarks(frame.seconds, frame.pixels()))
            check_count(len(times) * landmarks[0].size)
    if not times:
        raise InputError("it holds no frames")
    return {"times": np.array(times), "landmarks": np.array(landmarks)}


def followed(
    frames: Iterable[video.Frame], description: FileDescription
) -> Iterator[tuple[video.Frame, np.ndarray, SkeletonRecording]]:
    """Yield each frame of a stream, its landmarks, and the next piece of the recording."""
    files = model_files(tracker_of(description), description)
    framer = Framer(of_landmarks(description))
    with tracker.Tracker(files, bool(description.mirrored)) as following:
        for frame in frames:
            landmarks = following.landmarks(frame.seconds, frame.pixels())
            array = Array(landmarks[None], "video", times=np.array([frame.seconds]))
            yield frame, landmarks, framer.view(array)


def table_header(description: FileDescription) -> str:
    """Return the header of a CSV file of landmarks, which can be read back with no keys."""
    name = tracker_of(description)
    joints = known_layout(LAYOUTS[name]).names
    hands = ["hand0_", "hand1_"] if name == "hands" else [""]
    fields = ("x", "y", "z", "visibility")
    columns = (f"{hand}{joint}_{field}" for hand in hands for joint in joints for field in fields)
    return ",".join(["time_s", *columns]) + "\n"


def table_row(seconds: float, landmarks: np.ndarray) -> str:
    cells = ("" if np.isnan(value) else f"{value:.2f}" for value in landmarks.ravel().tolist())
    return ",".join([f"{seconds:.3f}", *cells]) + "\n"
