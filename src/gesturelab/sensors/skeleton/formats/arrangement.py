"""Find the layout of an array of joints. The shape suggests it, and the bones must confirm it."""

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
    """Says how an array's values are joints."""

    skeleton: JointLayout
    order: tuple[int, ...]  # of the array's axes, time first
    shape: tuple[int, int, int]  # of one frame: skeletons × joints × values
    dimensions: int = 3
    parts: str = ""  # the order of Holistic's parts, if it is not the layout's

    @property
    def form(self) -> str:
        return self.parts or str(self.shape[2])

    def frames(self, values: np.ndarray) -> np.ndarray:
        """Return the values as frames × skeletons × joints × values."""
        values = values.transpose(self.order)
        if self.parts:
            values = holistic.unpacked(values.reshape(-1, holistic.WIDTHS[self.parts]), self.parts)
        return values.reshape(-1, *self.shape)

    def split(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Return frames × skeletons × joints × (x, y, perhaps z), and any scores of the joints."""
        frames = self.frames(values)
        has_scores = self.shape[2] == self.dimensions + 1
        return frames[..., : self.dimensions], frames[..., -1] if has_scores else None


Ranking = list[tuple[float, Arrangement]]  # each reading after its misfit, the best first


def candidate_layouts(description: FileDescription) -> list[JointLayout]:
    if isinstance(description.joints, dict):
        return [own_layout(description.joints)]
    names = [description.joints] if description.joints else list(KNOWN)
    return [known_layout(name) for name in names if name != "points"]


def usual_widths(description: FileDescription) -> set[int]:
    """Return how many values a row of a table may have."""
    widths = set()
    for layout in candidate_layouts(description):
        sizes = set(VALUES_PER_JOINT)
        if not description.joints and layout.camera:
            sizes.remove(2)
        if not description.joints and layout.name not in WITH_QUATERNIONS:
            sizes.remove(7)
        widths |= {count * len(layout) * size for count in _counts(layout) for size in sizes}
        if layout.name == holistic.NAME:
            widths.update(holistic.WIDTHS.values())
    return widths


def on_axes(values: np.ndarray, description: FileDescription) -> np.ndarray:
    """Put time first. With `dataset.axes`, return frames × skeletons × joints × values."""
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
    """Put the frames before the people. There are few people, and many frames."""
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


@dataclass(frozen=True)
class Arranger:
    """Finds how the values of an array are joints."""

    values: np.ndarray
    description: FileDescription
    dimensions: int | None = None  # given if a header has shown what each value of a joint is

    def arrangement(self) -> Arrangement:
        """Return the settled reading of the values, or else the one that their bones confirm."""
        if np.iscomplexobj(self.values):
            raise Unrecognised("joints cannot be complex numbers")
        settled, layouts = settled_in(self.description), candidate_layouts(self.description)
        if self.description.joints == "points":
            return self._with_dimensions(_as_points(self.values), settled)
        if settled:
            own = [layout for layout in layouts if layout.name == settled.joints]
            readings = self._readings(own, settled)
            if len(readings) > 1:
                readings = [reading for reading in readings if reading.form == settled.form]
            if readings and _is_as_settled(self.values, readings[0], settled):
                return readings[0]
        ranked = self._ranked(self._readings(layouts))
        if not ranked:
            _refuse_shape(self.values, self.description, is_joints=self.dimensions is not None)
        least, best = ranked[0]
        if self.description.joints:
            self.check_declared(least, best)
        else:
            self._check_confirmed(ranked)
            self.check_no_rival(ranked)
        return best

    def _readings(
        self, layouts: Sequence[JointLayout], settled: Settled | None = None
    ) -> list[Arrangement]:
        """Return all the readings that the shape allows."""
        values = self.values
        found = [reading for layout in layouts for reading in _by_shape(values, layout)]
        if not found and values.ndim == 2 and len(values) == 1:
            found = [reading for layout in layouts for reading in _in_one_row(values, layout)]
        return [self._with_dimensions(reading, settled) for reading in found]

    def _with_dimensions(self, reading: Arrangement, settled: Settled | None) -> Arrangement:
        return replace(reading, dimensions=self.dimensions or self.dimensions_of(reading, settled))

    def dimensions_of(self, reading: Arrangement, settled: Settled | None) -> int:
        """Return 3 if a joint's third value is a depth, and 2 if it is a score or a visibility."""
        if reading.shape[2] != 3:
            return min(3, reading.shape[2])
        layout, joints = reading.skeleton, reading.frames(self.values).reshape(-1, 3)
        if not layout.camera and self.are_visibilities(joints[:, 2]):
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

    def are_visibilities(self, thirds: np.ndarray) -> bool:
        """Return whether the joints' third values are COCO's visibilities: 0, 1 or 2."""
        return bool((thirds == 2).any() and np.isin(np.nan_to_num(thirds), (0, 1, 2)).all())

    def misfit_of(self, reading: Arrangement) -> float:
        return misfit(*reading.split(self.values), reading.skeleton)

    def _ranked(self, readings: list[Arrangement]) -> Ranking:
        pairs = [(self.misfit_of(reading), reading) for reading in readings]
        return sorted(pairs, key=lambda pair: 1e9 if math.isnan(pair[0]) else pair[0])

    def check_declared(self, error: float, reading: Arrangement) -> None:
        """Refuse `dataset.joints` if the bones plainly show another layout of that shape."""
        if error > PLAINLY_WRONG:
            others = self._readings(candidate_layouts(UNDESCRIBED))
            for other_error, other in self._ranked(others)[:1]:
                if other_error < PLAINLY_RIGHT:
                    raise InputError(
                        f"dataset.joints is {reading.skeleton.name}, but its bones have the "
                        f"proportions of {other.skeleton.name}"
                    )

    def _check_confirmed(self, ranked: Ranking) -> None:
        is_joints = self.dimensions is not None or self.values.ndim > 2
        if not (np.abs(self.values) > 0).any():
            raise (NobodyInView if is_joints else Unrecognised)("no frame is tracked")
        least, _ = ranked[0]
        if not least <= 1:
            names = " or ".join(dict.fromkeys(reading.skeleton.name for _, reading in ranked))
            raise Unrecognised(
                f"its shape {self.values.shape} would suit {names}, but the bones' proportions "
                f"do not. {_ADVICE}",
                likely=is_joints or bool(np.nanmin(self.values) < 0),
            )

    def check_no_rival(self, ranked: Ranking) -> None:
        """Refuse the values if a second layout suits them about as well as the best."""
        least, best = ranked[0]
        for error, other in ranked[1:]:
            is_close = error <= min(1, least + LEAST_LEAD)
            # Scores that are read as coordinates make bones of any length, which may fit by chance.
            is_likely = _has_scores(self.values, other) > _has_scores(self.values, best)
            if other.skeleton != best.skeleton and (is_close or is_likely):
                raise InputError(
                    f"its shape {self.values.shape} suits both {best.skeleton.name} and "
                    f"{other.skeleton.name}, and its bones do not settle it. Give dataset.joints "
                    "or --joints"
                )


def _is_as_settled(values: np.ndarray, reading: Arrangement, settled: Settled) -> bool:
    frames, _ = reading.split(values)
    if not (np.abs(frames) > 0).any():  # nobody is in view
        return True
    has_size = settled.has_size_of(frames, reading.skeleton)
    return has_size and reading.dimensions == settled.dimensions


def _has_scores(values: np.ndarray, reading: Arrangement) -> bool:
    _, scores = reading.split(values)
    return scores is not None and not ((scores < 0) | (scores > 1)).any()


def _counts(layout: JointLayout) -> Sequence[int]:
    return (1, 2) if layout.kind == "hand" else (1,)


def _forms(
    layout: JointLayout, order: tuple[int, ...], count: int
) -> Iterator[tuple[int, Arrangement]]:
    """Yield each way to store a frame of `count` skeletons, after its number of values."""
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
            for width, reading in _forms(layout, order, count):
                size = 3 if reading.parts else reading.shape[2]
                shapes = [
                    (width,),
                    (width / size, size),
                    (count, width / size / (count or 1), size),
                ]
                if frame in shapes:
                    yield reading
    sizes = VALUES_PER_JOINT[:3]
    if values.shape in [(len(layout), size) for size in sizes]:  # a single frame
        yield Arrangement(layout, forward, (1, len(layout), values.shape[1]))


def _in_one_row(values: np.ndarray, layout: JointLayout) -> Iterator[Arrangement]:
    """Yield the readings of a row that holds a whole take, frame after frame."""
    for width, reading in _forms(layout, (0, 1), 1):
        if values.size % width == 0:
            rows = values.reshape(-1, width)
            is_pair = layout.kind == "hand" and len(rows) % 2 == 0 and are_two_in_turn(rows)
            yield replace(reading, shape=(2, *reading.shape[1:])) if is_pair else reading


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
