"""Which layout an array of joints has. The shape suggests it, and the bones must confirm it."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, Unrecognised
from gesturelab.io.arrays import in_order
from gesturelab.sensors.skeleton.known_layouts import KNOWN
from gesturelab.sensors.skeleton.layouts import JointLayout, known_layout, own_layout, points

AXES = ("time", "body", "joint", "coordinate")
VALUES_PER_JOINT = (3, 4, 2, 7)  # x, y, z; and a score; x, y; x, y, z and a quaternion
# The mean error of the bones' log lengths, up to which they confirm a layout. On the public sets
# the right layout stays below it, and joints in another order do not. An image foreshortens bones.
MOST_MISFIT = {3: 0.28, 2: 0.36}
MOST_HAND_MISFIT = 0.35  # hand trackers stretch fingers
PIXELS = 20  # image coordinates that reach this are no lengths in metres
_ADVICE = f"Give dataset.joints or --joints: {', '.join(KNOWN)}, or points for any others"


@dataclass(frozen=True)
class Arrangement:
    """How an array's values are joints."""

    skeleton: JointLayout
    order: tuple[int, ...]  # of the array's axes, time first
    shape: tuple[int, int, int]  # of one frame: skeletons × joints × values
    dimensions: int

    def split(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Frames × skeletons × joints × (x, y, perhaps z), and any scores of the joints."""
        frames = values.transpose(self.order).reshape(-1, *self.shape)
        has_scores = self.shape[2] == self.dimensions + 1
        return frames[..., : self.dimensions], frames[..., -1] if has_scores else None


def candidate_layouts(description: FileDescription) -> list[JointLayout]:
    if isinstance(description.joints, dict):
        return [own_layout(description.joints)]
    names = [description.joints] if description.joints else list(KNOWN)
    return [known_layout(name) for name in names if name != "points"]


def usual_widths(description: FileDescription) -> set[int]:
    """How many values a row of a table may have."""
    return {
        hands * len(layout) * size
        for layout in candidate_layouts(description)
        for hands in _counts(layout)
        for size in VALUES_PER_JOINT
        if description.joints
        or layout.name.startswith("kinect")
        or size != 7
        or layout.name == "leap"
    }


def on_axes(values: np.ndarray, description: FileDescription) -> np.ndarray:
    """Frames × skeletons × joints × values, if the description names the axes."""
    axes = description.axes
    if not axes:
        return values
    if set(axes) - set(AXES):
        raise Unrecognised(f"dataset.axes: a skeleton has only {', '.join(AXES)}")
    if values.ndim == 2 and axes[1:] == ("coordinate", "joint"):  # all x, then all y, then all z
        counts = [len(layout) for layout in candidate_layouts(description)]
        size = next((size for size in VALUES_PER_JOINT if values.shape[1] / size in counts), 3)
        values = values[:, : values.shape[1] // size * size].reshape(len(values), size, -1)
    if values.ndim == 2 and "time" in (axes[0], axes[-1]):
        return values if axes[0] == "time" else values.T
    return in_order(values, axes, AXES)


def arrangement_of(
    values: np.ndarray, description: FileDescription, dimensions: int | None = None
) -> Arrangement:
    """The reading of the values that fits best. Raises InputError if none is sure.

    Args:
        dimensions: given if a header has shown what each value of a joint is.
    """
    if np.iscomplexobj(values):
        raise Unrecognised("joints cannot be complex numbers")
    if description.joints == "points":
        return _as_points(values, dimensions)
    found = [
        one
        for layout in candidate_layouts(description)
        for one in _arrangements(values, layout, dimensions)
    ]
    if not found:
        _refuse_shape(values, description, is_joints=dimensions is not None)
    misfits = [_misfit(one.split(values)[0], one.skeleton) / _most_misfit(one) for one in found]
    if np.isnan(misfits).all() and not description.joints:
        raise Unrecognised("no frame is tracked", likely=values.ndim > 2)
    best = int(np.argmin(np.nan_to_num(misfits, nan=1e9)))
    if description.joints or misfits[best] <= 1:
        return found[best]
    names = " or ".join(dict.fromkeys(one.skeleton.name for one in found))
    message = (
        f"its shape {values.shape} would suit {names}, but the bones' proportions do not. {_ADVICE}"
    )
    if values.ndim > 2 or dimensions:
        raise InputError(f"{message}. If it is no skeleton, give --sensor")
    raise Unrecognised(message, likely=bool(np.nanmin(values) < 0))


def _most_misfit(found: Arrangement) -> float:
    return MOST_HAND_MISFIT if found.skeleton.kind == "hand" else MOST_MISFIT[found.dimensions]


def _counts(layout: JointLayout) -> Sequence[int]:
    return (1, 2) if layout.kind == "hand" else (1,)


def _arrangements(
    values: np.ndarray, layout: JointLayout, dimensions: int | None
) -> Iterator[Arrangement]:
    forward = tuple(range(values.ndim))
    orders = [forward, (2, 0, 1)] if values.ndim == 3 else [forward]  # MATLAB's habit: frames last
    for order in orders if values.ndim > 1 else ():
        frame = tuple(values.shape[axis] for axis in order[1:])
        for count in [frame[0]] if len(frame) == 3 else _counts(layout):
            for size in VALUES_PER_JOINT:
                shape = (count, len(layout), size)
                if frame in (shape, (count * len(layout), size), (count * len(layout) * size,)):
                    frames = values.transpose(order).reshape(-1, *shape)
                    yield Arrangement(
                        layout, order, shape, dimensions or _dimensions(frames, layout)
                    )
    if values.shape in [(len(layout), size) for size in VALUES_PER_JOINT[:2]]:  # a single frame
        yield Arrangement(layout, forward, (1, *values.shape), 3)  # type: ignore[arg-type]


def _dimensions(frames: np.ndarray, layout: JointLayout | None) -> int:
    """The third value of a joint in an image is a depth, or a score from 0 to 1."""
    if frames.shape[-1] != 3:
        return min(3, frames.shape[-1])
    seen = frames[np.isfinite(frames).all(axis=-1) & frames.any(axis=-1)]
    if len(seen) == 0 or seen[:, 2].min() < 0 or seen[:, 2].max() > 1.1:
        return 3
    from_image = layout is not None and not layout.camera and seen[:, 2].mean() > 0.2
    return 2 if from_image or np.abs(seen[:, :2]).max() > PIXELS or not seen[:, 2].any() else 3


def usual_bones(frames: np.ndarray, layout: JointLayout) -> np.ndarray:
    """Each bone's length over all frames and skeletons; NaN if it is never seen."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        joints = np.where(frames.any(axis=-1, keepdims=True), frames, np.nan)[
            :: -(-len(frames) // 50)
        ]
        lengths = np.sort(layout.bones(joints.astype(float)).reshape(-1, len(layout)), axis=0)
    seen = np.isfinite(lengths).sum(axis=0)
    share = 0.5 if frames.shape[-1] == 3 else 0.8  # in an image, a bone seldom shows its length
    return lengths[(share * seen).astype(int), np.arange(len(layout))]


def _misfit(frames: np.ndarray, layout: JointLayout) -> float:
    if layout.lengths is None:
        return 0.0
    if layout.camera and frames.shape[-1] == 2:
        return np.inf
    lengths, expected = usual_bones(frames, layout), np.array(layout.lengths)
    seen = (lengths > 0) & (expected > 0)  # some trackers put a joint that is lost on its parent
    if seen.sum() < 4:
        return np.nan
    # A short bone is measured less surely, so each gets a margin.
    margin = 0.3 * np.median(expected[seen])
    scale = np.sum(expected[seen]) / np.sum(lengths[seen])
    return float(
        np.abs(np.log((lengths[seen] * scale + margin) / (expected[seen] + margin))).mean()
    )


def _as_points(values: np.ndarray, dimensions: int | None) -> Arrangement:
    if values.ndim == 2:
        sizes = [size for size in (2, 3) if values.shape[1] % size == 0]
        if len(sizes) != 1:
            raise InputError(
                f"its {values.shape[1]} columns do not show whether the points are 2D or 3D: "
                "add a header such as x0,y0,z0,…"
            )
        shape = (1, values.shape[1] // sizes[0], sizes[0])
    elif values.ndim > 2 and values.shape[-1] in VALUES_PER_JOINT:
        shape = (1, int(np.prod(values.shape[1:-1])), values.shape[-1])
    else:
        raise InputError(
            f"its shape {values.shape} is not frames × points × 2 or 3: give dataset.axes"
        )
    dimensions = dimensions or _dimensions(values.reshape(-1, *shape), None)
    return Arrangement(points(shape[1]), tuple(range(values.ndim)), shape, dimensions)


def _refuse_shape(values: np.ndarray, description: FileDescription, is_joints: bool) -> None:
    if description.joints:
        (layout,) = candidate_layouts(description)
        raise InputError(
            f"its shape {values.shape} is not frames × the {len(layout)} joints of {layout.name} "
            "× 2, 3 or 4. For another order give dataset.axes"
        )
    message = (
        f"its shape {values.shape} is not frames × the joints of a known layout "
        f"× 2, 3 or 4. {_ADVICE}"
    )
    if is_joints:
        raise InputError(message)
    raise Unrecognised(
        message,
        likely=values.ndim > 2 and values.shape[-1] in (2, 3) and bool(np.nanmin(values) < 0),
    )
