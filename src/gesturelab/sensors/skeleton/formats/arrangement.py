"""Which layout an array of joints has. The shape suggests it, and the bones must confirm it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError, NobodyInView, Unrecognised
from gesturelab.io.arrays import in_order
from gesturelab.sensors.skeleton import holistic
from gesturelab.sensors.skeleton.formats.bones import misfit
from gesturelab.sensors.skeleton.formats.following import MOST_BODIES, are_two_in_turn
from gesturelab.sensors.skeleton.formats.settled import Settled, settled_in
from gesturelab.sensors.skeleton.known_layouts import KNOWN
from gesturelab.sensors.skeleton.layouts import JointLayout, known_layout, own_layout, points

AXES = ("time", "body", "joint", "coordinate")
VALUES_PER_JOINT = (3, 4, 2, 7)  # x, y, z; and a score; x, y; x, y, z and a quaternion
WITH_QUATERNIONS = ("kinect_v1", "kinect_v2", "leap", "openxr_hand")
PIXELS = 20  # image coordinates that reach this are no lengths in metres
LEAST_LEAD = 0.15  # in misfit, by which the best reading must beat another that fits
PLAINLY_WRONG, PLAINLY_RIGHT = 1.3, 0.7  # misfits, at which the bones overrule dataset.joints
_ADVICE = f"Give dataset.joints or --joints: {', '.join(KNOWN)}, or points for any others"


@dataclass(frozen=True)
class Arrangement:
    """How an array's values are joints."""

    skeleton: JointLayout
    order: tuple[int, ...]  # of the array's axes, time first
    shape: tuple[int, int, int]  # of one frame: skeletons × joints × values
    dimensions: int = 3
    parts: str = ""  # the order of Holistic's parts, if it is not the layout's

    @property
    def form(self) -> str:
        return self.parts or str(self.shape[2])

    def frames(self, values: np.ndarray) -> np.ndarray:
        """Frames × skeletons × joints × values."""
        values = values.transpose(self.order)
        if self.parts:
            values = holistic.unpacked(values.reshape(-1, holistic.WIDTHS[self.parts]), self.parts)
        return values.reshape(-1, *self.shape)

    def split(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Frames × skeletons × joints × (x, y, perhaps z), and any scores of the joints."""
        frames = self.frames(values)
        has_scores = self.shape[2] == self.dimensions + 1
        return frames[..., : self.dimensions], frames[..., -1] if has_scores else None


def candidate_layouts(description: FileDescription) -> list[JointLayout]:
    if isinstance(description.joints, dict):
        return [own_layout(description.joints)]
    names = [description.joints] if description.joints else list(KNOWN)
    return [known_layout(name) for name in names if name != "points"]


def usual_widths(description: FileDescription) -> set[int]:
    """How many values a row of a table may have."""
    widths = set()
    for layout in candidate_layouts(description):
        sizes = set(VALUES_PER_JOINT)
        if not description.joints:
            sizes -= {2} if layout.camera else set()
            sizes -= set() if layout.name in WITH_QUATERNIONS else {7}
        widths |= {count * len(layout) * size for count in _counts(layout) for size in sizes}
        widths |= set(holistic.WIDTHS.values()) if layout.name == holistic.NAME else set()
    return widths


def on_axes(values: np.ndarray, description: FileDescription) -> np.ndarray:
    """With time first. Frames × skeletons × joints × values, if the description names the axes."""
    axes = description.axes
    if not axes:
        return _time_first(values) if values.ndim == len(AXES) else values
    if set(axes) - set(AXES):
        raise Unrecognised(f"dataset.axes: a skeleton has only {', '.join(AXES)}")
    if values.ndim == 2 and axes[1:] == ("coordinate", "joint"):  # all x, then all y, then all z
        counts = [len(layout) for layout in candidate_layouts(description)]
        size = next((size for size in VALUES_PER_JOINT if values.shape[1] / size in counts), 3)
        values = values[:, : values.shape[1] // size * size].reshape(len(values), size, -1)
    if values.ndim == 2 and "time" in (axes[0], axes[-1]):
        return values if axes[0] == "time" else values.T
    return in_order(values, axes, AXES)


def _time_first(values: np.ndarray) -> np.ndarray:
    """Some tools put the people before the frames. There are few people, and many frames."""
    first, second = values.shape[:2]
    if second <= max(first, 2) or values.shape[-1] not in VALUES_PER_JOINT:
        return values
    if first <= MOST_BODIES < second:
        return values.swapaxes(0, 1)
    raise Unrecognised(
        f"its shape {values.shape} does not show which axis is the time. Give "
        "dataset.axes=[time,body,joint,coordinate] or [body,time,joint,coordinate]",
        likely=True,
    )


def arrangement_of(
    values: np.ndarray, description: FileDescription, dimensions: int | None = None
) -> Arrangement:
    """The settled reading of the values, or else the one that their bones confirm.

    Args:
        dimensions: given if a header has shown what each value of a joint is.
    """
    if np.iscomplexobj(values):
        raise Unrecognised("joints cannot be complex numbers")
    settled, layouts = settled_in(description), candidate_layouts(description)
    if description.joints == "points":
        found = _as_points(values)
        return replace(
            found, dimensions=dimensions or _dimensions(values, found, description, settled)
        )
    if settled:
        own = [layout for layout in layouts if layout.name == settled.joints]
        readings = _readings(values, own, description, dimensions, settled)
        if len(readings) > 1:
            readings = [one for one in readings if one.form == settled.form]
        if readings and _is_as_settled(values, readings[0], settled):
            return readings[0]
    readings = _readings(values, layouts, description, dimensions)
    if not readings:
        _refuse_shape(values, description, is_joints=dimensions is not None)
    ranked = _ranked(values, readings, as_0_2=description.readers == "0.2")
    if description.joints:
        return _declared(values, ranked[0], description, dimensions)
    return _confirmed(values, ranked, description, is_joints=dimensions is not None)


def _is_as_settled(values: np.ndarray, reading: Arrangement, settled: Settled) -> bool:
    frames, _ = reading.split(values)
    if not (np.abs(frames) > 0).any():  # nobody is in view
        return True
    has_size = settled.has_size_of(frames, reading.skeleton)
    return has_size and reading.dimensions == settled.dimensions


def _ranked(
    values: np.ndarray, readings: list[Arrangement], as_0_2: bool = False
) -> list[tuple[float, Arrangement]]:
    """Each reading after its misfit, the best first."""
    pairs = [(misfit(*one.split(values), one.skeleton, as_0_2), one) for one in readings]
    return sorted(pairs, key=lambda pair: 1e9 if math.isnan(pair[0]) else pair[0])


def _declared(
    values: np.ndarray,
    best: tuple[float, Arrangement],
    description: FileDescription,
    dimensions: int | None,
) -> Arrangement:
    """The key is followed, unless the bones plainly show another layout of that shape."""
    error, reading = best
    if error > PLAINLY_WRONG and description.readers != "0.2":
        others = _readings(values, candidate_layouts(UNDESCRIBED), description, dimensions)
        for other_error, other in _ranked(values, others)[:1]:
            if other_error < PLAINLY_RIGHT:
                raise InputError(
                    f"dataset.joints is {reading.skeleton.name}, but its bones have the "
                    f"proportions of {other.skeleton.name}"
                )
    return reading


def _confirmed(
    values: np.ndarray,
    ranked: list[tuple[float, Arrangement]],
    description: FileDescription,
    is_joints: bool,
) -> Arrangement:
    is_joints = is_joints or values.ndim > 2
    if not (np.abs(values) > 0).any():
        raise (NobodyInView if is_joints else Unrecognised)("no frame is tracked")
    least, best = ranked[0]
    if not least <= 1:
        names = " or ".join(dict.fromkeys(one.skeleton.name for _, one in ranked))
        raise Unrecognised(
            f"its shape {values.shape} would suit {names}, but the bones' proportions do not. "
            f"{_ADVICE}",
            likely=is_joints or bool(np.nanmin(values) < 0),
        )
    for error, other in ranked[1:]:
        is_close = error <= min(1, least + LEAST_LEAD)
        # Scores that are read as coordinates make bones of any length, which may fit by chance.
        is_likely = _has_scores(values, other) > _has_scores(values, best)
        is_other = other.skeleton != best.skeleton and description.readers != "0.2"
        if is_other and (is_close or is_likely):
            raise InputError(
                f"its shape {values.shape} suits both {best.skeleton.name} and "
                f"{other.skeleton.name}, and its bones do not settle it. Give dataset.joints or "
                "--joints"
            )
    return best


def _has_scores(values: np.ndarray, reading: Arrangement) -> bool:
    _, scores = reading.split(values)
    return scores is not None and not ((scores < 0) | (scores > 1)).any()


def _counts(layout: JointLayout) -> Sequence[int]:
    return (1, 2) if layout.kind == "hand" else (1,)


def _readings(
    values: np.ndarray,
    layouts: Sequence[JointLayout],
    description: FileDescription,
    dimensions: int | None,
    settled: Settled | None = None,
) -> list[Arrangement]:
    """All that the shape allows."""
    found = [one for layout in layouts for one in _by_shape(values, layout)]
    if not found and values.ndim == 2 and len(values) == 1:
        found = [one for layout in layouts for one in _in_one_row(values, layout)]
    return [
        replace(one, dimensions=dimensions or _dimensions(values, one, description, settled))
        for one in found
    ]


def _forms(
    layout: JointLayout, order: tuple[int, ...], count: int
) -> Iterator[tuple[int, Arrangement]]:
    """Each way to store a frame of so many skeletons, after its number of values."""
    for size in VALUES_PER_JOINT:
        yield count * len(layout) * size, Arrangement(layout, order, (count, len(layout), size))
    if layout.name == holistic.NAME and count == 1:
        for parts, width in holistic.WIDTHS.items():
            yield width, Arrangement(layout, order, (1, len(layout), 4), parts=parts)


def _by_shape(values: np.ndarray, layout: JointLayout) -> Iterator[Arrangement]:
    forward = tuple(range(values.ndim))
    orders = [forward, (2, 0, 1)] if values.ndim == 3 else [forward]  # MATLAB's habit: frames last
    for order in orders if values.ndim > 1 else ():
        frame = tuple(values.shape[axis] for axis in order[1:])
        for count in [frame[0]] if len(frame) == 3 else _counts(layout):
            for width, one in _forms(layout, order, count):
                size = 3 if one.parts else one.shape[2]
                shapes = [
                    (width,),
                    (width / size, size),
                    (count, width / size / (count or 1), size),
                ]
                if frame in shapes:
                    yield one
    sizes = VALUES_PER_JOINT[:3]
    if values.shape in [(len(layout), size) for size in sizes]:  # a single frame
        yield Arrangement(layout, forward, (1, len(layout), values.shape[1]))


def _in_one_row(values: np.ndarray, layout: JointLayout) -> Iterator[Arrangement]:
    """A whole take, frame after frame."""
    for width, one in _forms(layout, (0, 1), 1):
        if values.size % width == 0:
            rows = values.reshape(-1, width)
            is_pair = layout.kind == "hand" and len(rows) % 2 == 0 and are_two_in_turn(rows)
            yield replace(one, shape=(2, *one.shape[1:])) if is_pair else one


def _dimensions(
    values: np.ndarray,
    reading: Arrangement,
    description: FileDescription,
    settled: Settled | None = None,
) -> int:
    """A joint's third value is a depth, a score from 0 to 1, or COCO's visibility: 0, 1 or 2."""
    as_0_2 = description.readers == "0.2"
    if reading.shape[2] != 3 or (as_0_2 and values.shape == reading.shape[1:]):
        return min(3, reading.shape[2])
    layout, joints = reading.skeleton, reading.frames(values).reshape(-1, 3)
    if not (layout.camera or as_0_2) and _are_visibilities(joints[:, 2]):
        return 2
    if (joints[:, 2] < 0).any() or (joints[:, 2] > 1.1).any():
        return 3
    seen = joints[np.isfinite(joints).all(axis=1) & joints.any(axis=1)]
    if len(seen) and np.abs(seen[:, :2]).max() > PIXELS:
        return 2
    if settled or len(seen) == 0:
        return settled.dimensions if settled else 3
    from_image = layout.name != "points" and not layout.camera and seen[:, 2].mean() > 0.2
    return 2 if from_image or not seen[:, 2].any() else 3


def _are_visibilities(values: np.ndarray) -> bool:
    return bool((values == 2).any() and np.isin(np.nan_to_num(values), (0, 1, 2)).all())


def _as_points(values: np.ndarray) -> Arrangement:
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
    return Arrangement(points(shape[1]), tuple(range(values.ndim)), shape)


def _refuse_shape(values: np.ndarray, description: FileDescription, is_joints: bool) -> None:
    if description.joints:
        (layout,) = candidate_layouts(description)
        raise InputError(
            f"its shape {values.shape} is not frames × the {len(layout)} joints of {layout.name} "
            "× 2, 3 or 4. For another order give dataset.axes"
        )
    has_coordinates = values.ndim > 2 and values.shape[-1] in (2, 3)
    raise Unrecognised(
        f"its shape {values.shape} is not frames × the joints of a known layout "
        f"× 2, 3 or 4. {_ADVICE}",
        likely=is_joints or has_coordinates,
    )
