"""Find the layout of an array of joints. The shape suggests it, and the bones must confirm it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gesturelab.core.description import UNDESCRIBED, FileDescription
from gesturelab.core.errors import InputError, NobodyInView, Unrecognised
from gesturelab.io.columns import Widths
from gesturelab.sensors.skeleton import holistic
from gesturelab.sensors.skeleton.formats import refusals
from gesturelab.sensors.skeleton.formats.axes import VALUES_PER_JOINT
from gesturelab.sensors.skeleton.formats.bones import misfit
from gesturelab.sensors.skeleton.formats.following import TWO_IN_TURN, alternation
from gesturelab.sensors.skeleton.formats.settled import Settled, settled_in
from gesturelab.sensors.skeleton.known_layouts import KNOWN
from gesturelab.sensors.skeleton.layouts import JointLayout, known_layout, own_layout, points

HAND_VALUES = (42, 63, 84)  # of MediaPipe's second hand, which a row may lack
ONE_IN_A_ROW = 1.3  # the `alternation` up to which a take in one row is surely of one hand
WITH_QUATERNIONS = ("kinect_v1", "kinect_v2", "leap", "openxr_hand", "webxr_hand")
BY_NAME_ONLY = ("webxr_hand",)  # whose bones are so alike that noise would confirm them
MOST_POINTS = 10_000
PIXELS = 20  # image coordinates that reach this are no lengths in metres
LEAST_LEAD = 0.15  # in misfit, by which the best reading must beat another that fits
PLAINLY_WRONG, PLAINLY_RIGHT = 1.3, 0.7  # misfits, at which the bones overrule dataset.joints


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
        elif lacking := -values.size % math.prod(self.shape):  # the last frame's second hand
            values = np.append(values, np.full(lacking, np.nan))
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


def usual_widths(description: FileDescription) -> Widths:
    """Return how many values a row of a table may have."""
    if description.joints == "points" and description.coordinates:
        size = len(description.coordinates)
        return Widths(range(size, MOST_POINTS * size, size))
    widths = set()
    for layout in candidate_layouts(description):
        sizes = set(VALUES_PER_JOINT)
        if not description.joints and layout.camera:
            sizes.remove(2)
        if not description.joints and layout.name not in WITH_QUATERNIONS:
            sizes.remove(7)
        if description.coordinates:
            sizes = {len(description.coordinates)}
        widths |= {count * len(layout) * size for count in _counts(layout) for size in sizes}
        if layout.name == holistic.NAME:
            widths.update(holistic.WIDTHS.values())
    return Widths(widths, HAND_VALUES)


@dataclass(frozen=True)
class Arranger:
    """Finds how the values of an array are joints."""

    values: np.ndarray
    description: FileDescription
    dimensions: int | None = None  # given if a header or a key says what each value of a joint is

    def arrangement(self) -> Arrangement:
        """Return the settled reading of the values, or else the one that their bones confirm."""
        reading = self._best_reading()
        self.check_hands_are_clear(reading)
        return reading

    def _best_reading(self) -> Arrangement:
        if np.iscomplexobj(self.values):
            raise Unrecognised("joints cannot be complex numbers")
        settled, layouts = settled_in(self.description), candidate_layouts(self.description)
        if self.description.joints == "points":
            return self._with_dimensions(self._as_points(settled), settled)
        if settled:
            own = [layout for layout in layouts if layout.name == settled.joints]
            readings = self._readings(own, settled)
            if len(readings) > 1:
                readings = [reading for reading in readings if reading.form == settled.form]
            if readings and _is_as_settled(self.values, readings[0], settled):
                return readings[0]
        if not self.description.joints:
            layouts = [layout for layout in layouts if layout.name not in BY_NAME_ONLY]
        ranked = self._ranked(self._readings(layouts))
        if not ranked:
            is_joints = self.dimensions is not None
            raise refusals.unknown_shape(self.values, self.description, is_joints)
        least, best = ranked[0]
        if self.description.joints:
            self.check_declared(least, best)
            self.check_joint_by_joint(least, best)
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
        if not found and len(values) == 1 and (values.ndim == 2 or self.description.coordinates):
            found = [reading for layout in layouts for reading in self._in_one_row(layout)]
        return [self._with_dimensions(reading, settled) for reading in found]

    def _in_one_row(self, layout: JointLayout) -> Iterator[Arrangement]:
        """Yield the readings of a row that holds a whole take, frame after frame."""
        for width, reading in _forms(layout, tuple(range(self.values.ndim)), 1):
            has_size = self.values.ndim == 2 or self.values.shape[-1] == reading.shape[2]
            if has_size and self.values.size % width == 0:
                is_pair = layout.kind == "hand" and self.are_pairs(self.values.reshape(-1, width))
                yield replace(reading, shape=(2, *reading.shape[1:])) if is_pair else reading

    def are_pairs(self, hands: np.ndarray) -> bool:
        """Return whether each frame of a take in one row has two of these hands."""
        if self.description.axes:
            return "body" in self.description.axes
        return alternation(hands) > TWO_IN_TURN

    def check_hands_are_clear(self, reading: Arrangement) -> None:
        """Refuse a take in one row, if its hands could be one or two."""
        is_one_hand = reading.skeleton.kind == "hand" and reading.shape[0] == 1
        if not is_one_hand or len(self.values) > 1 or self.description.axes:
            return
        if alternation(reading.frames(self.values)) > ONE_IN_A_ROW:
            raise InputError(
                "it is a take on one line, and may hold one hand or two. Give "
                "dataset.axes=[time,joint,coordinate] for one, or [time,body,joint,coordinate]"
            )

    def _as_points(self, settled: Settled | None) -> Arrangement:
        values = self.values
        if values.ndim == 2:
            size = values.shape[1] if self.dimensions else self.size_of_points(settled)
            shape = (1, values.shape[1] // size, size)
        elif values.ndim > 2 and values.shape[-1] in VALUES_PER_JOINT:
            shape = (1, math.prod(values.shape[1:-1]), values.shape[-1])
        else:
            raise refusals.unknown_shape(values, self.description, is_joints=True)
        return Arrangement(points(shape[1]), tuple(range(values.ndim)), shape)

    def size_of_points(self, settled: Settled | None) -> int:
        """Return the number of a point's values in a plain table, if a model has settled it."""
        if not settled or self.values.shape[1] % int(settled.form):
            raise refusals.undescribed_points(self.values)
        return int(settled.form)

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

    def check_joint_by_joint(self, error: float, reading: Arrangement) -> None:
        """Refuse a table whose bones fit only if all its x come first, and then all its y."""
        if self.values.ndim > 3 or reading.order[0] or reading.parts or not error > 1:
            return
        count, joints, size = reading.shape
        rows = reading.frames(self.values)
        by_skeleton = rows.reshape(-1, count, size, joints).swapaxes(2, 3)
        by_row = rows.reshape(-1, size, count, joints).transpose(0, 2, 3, 1)
        for frames in (by_skeleton, by_row):
            if misfit(frames[..., :3], None, reading.skeleton) < min(1, error - LEAST_LEAD):
                raise InputError(
                    f"the bones of {reading.skeleton.name} fit only if all x come first, and then "
                    f"all y. Give {refusals.ALL_X_FIRST} or --axes time,coordinate,joint"
                )

    def _check_confirmed(self, ranked: Ranking) -> None:
        is_joints = self.dimensions is not None or self.values.ndim > 2
        if not (np.abs(self.values) > 0).any():
            raise (NobodyInView if is_joints else Unrecognised)("no frame is tracked")
        least, _ = ranked[0]
        if not least <= 1:
            names = " or ".join(dict.fromkeys(reading.skeleton.name for _, reading in ranked))
            raise refusals.other_bones(self.values, names, is_joints)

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
                size = (
                    holistic.values_per_joint(reading.parts) if reading.parts else reading.shape[2]
                )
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
