"""Find landmarks in pictures, with MediaPipe."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.sensors.skeleton.holistic import BODY_JOINTS, HAND_JOINTS

SILENT_RELEASES = ("0.10.31", "0.10.32", "0.10.33")  # later ones send usage metrics
HEIGHT = 1000  # of every picture, in the landmarks' unit
WRISTS = [15, 16]  # of the body: the left and the right


class Tracker:
    """Follows one stream. Each frame gives skeletons × joints × (x, y down, z, score).

    A skeleton that is not in view is NaN. There are two for hands, and one otherwise.

    Args:
        files: the models, by the names `hand_landmarker` and `pose_landmarker`.
        mirror: whether each picture is mirrored first.
    """

    def __init__(self, files: Mapping[str, Path], mirror: bool = False) -> None:
        self._files, self._mirror, self._stack = files, mirror, ExitStack()
        self._landmarkers: dict[str, Any] = {}
        self._last_ms = 0

    def __enter__(self) -> Self:
        with without_native_logs():
            for name, file in self._files.items():
                self._landmarkers[name] = self._stack.enter_context(_landmarker(name, file))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def landmarks(self, seconds: float, pixels: np.ndarray) -> np.ndarray:
        """Return a picture's landmarks. x and z are scaled like y, which removes its aspect."""
        import mediapipe

        if self._mirror:
            pixels = np.ascontiguousarray(pixels[:, ::-1])
        image = mediapipe.Image(mediapipe.ImageFormat.SRGB, pixels)
        self._last_ms = max(self._last_ms + 1, round(1000 * seconds))  # it must rise
        found = {
            name: landmarker.detect_for_video(image, self._last_ms)
            for name, landmarker in self._landmarkers.items()
        }
        hands = body = None
        if "hand_landmarker" in found:
            hands = _as_array(found["hand_landmarker"].hand_landmarks, 2, HAND_JOINTS)
        if "pose_landmarker" in found:
            body = _as_array(found["pose_landmarker"].pose_landmarks, 1, BODY_JOINTS)
        joints = _joined(body, hands)
        width = HEIGHT * pixels.shape[1] / pixels.shape[0]
        return (joints * [width, HEIGHT, width, 1]).astype(np.float32)


def _landmarker(name: str, file: Path) -> Any:
    import mediapipe

    if mediapipe.__version__ not in SILENT_RELEASES:
        raise InputError(
            f"MediaPipe {mediapipe.__version__} may send usage metrics, or lacks what is needed: "
            f"run `pip install mediapipe=={SILENT_RELEASES[0]}`"
        )
    vision = mediapipe.tasks.vision
    base = mediapipe.tasks.BaseOptions(model_asset_buffer=file.read_bytes())
    try:
        if name == "hand_landmarker":
            options = vision.HandLandmarkerOptions(base, vision.RunningMode.VIDEO, num_hands=2)
            return vision.HandLandmarker.create_from_options(options)
        options = vision.PoseLandmarkerOptions(base, vision.RunningMode.VIDEO)
        return vision.PoseLandmarker.create_from_options(options)
    except (RuntimeError, ValueError, OSError) as error:
        cause = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise InputError(f"{file} cannot be loaded as MediaPipe's {name} ({cause})") from None


def _as_array(skeletons: list[list[Any]], most: int, joints: int) -> np.ndarray:
    """Return skeletons × joints × (x, y, z, score). Only a body's joints have a visibility."""
    values = np.full((most, joints, 4), np.nan)
    for number, skeleton in enumerate(skeletons[:most]):
        values[number] = [
            (joint.x, joint.y, joint.z, joint.visibility if joints == BODY_JOINTS else 1)
            for joint in skeleton
        ]
    return values


def _joined(body: np.ndarray | None, hands: np.ndarray | None) -> Any:
    """Join a body and hands. Each hand goes to the nearer wrist, as in MediaPipe Holistic."""
    if body is None or hands is None:
        return hands if body is None else body
    distances = np.linalg.norm(hands[:, 0, None, :2] - body[0, WRISTS, :2], axis=2)
    straight, crossed = np.nansum(distances.diagonal()), np.nansum(distances[::-1].diagonal())
    left, right = hands[::-1] if crossed < straight else hands
    joints = np.concatenate([body[0], left, right])[None]
    return joints if np.isfinite(body).any() else joints * np.nan


@contextmanager
def without_native_logs() -> Iterator[None]:
    """Silence standard error, on which MediaPipe's C++ code prints notes whatever its settings."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
