"""What a sensor provides. Shared code knows a sensor through this alone."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np

from gesturelab.core import defaults
from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError
from gesturelab.core.files import check_size
from gesturelab.core.recording import Layout, Layouts, Recording
from gesturelab.core.settings import SensorSettings


def deferred(name: str) -> Callable[..., Any]:
    """Wrap "module:name" to be imported when it is called, so that `predict` starts quickly."""
    return partial(_call, name)


def _call(name: str, *arguments: Any) -> Any:
    return resolve_name(name)(*arguments)


# What a live source delivers: a camera's frames, recordings of sound, the timed lines of a serial
# port, timed datagrams, or a pipe's bytes.
Delivery = Literal["pictures", "sound", "lines", "datagrams", "bytes"]


class Inlet(NamedTuple):
    """Says how a sensor takes what a live source delivers.

    Attributes:
        link: `link(delivered, description)` returns an `io.links.Link`.
        recognises: `recognises(head)` says whether lines or bytes that begin so are the sensor's.
    """

    link: Callable[[Any, FileDescription], Any]
    recognises: Callable[[bytes], bool] | None = None


@dataclass(frozen=True, kw_only=True)
class Sensor:
    """A kind of recording. Only `suffixes` and `read` are needed.

    Attributes:
        suffixes: of its files, in lower case and with the dot.
        read: `read(path, description)` returns a Recording, or raises InputError.
        series: `series(recording)` returns channels × steps, for `features: series`.
        motion: `motion(recording)` returns levels of motion, evenly over the recording, for
            spotting. NaN marks a break in the stream.
        continuous: whether gestures run into other movement, with no stillness between them.
        window_features: `window_features(recording, windows)` returns windows × features, by
            which the spotter compares them. Each window is a start and an end in seconds. Without
            it, the spotter takes random kernels on `series`.
        has_fixed_scale: whether different gestures lie about 1.5 apart in those features as they
            are. Otherwise they are standardised.
        has_one_unit: whether the channels of `series` share one. Baselines scale the others.
        lost_value: what stands in a pushed frame that is lost.
        spotting_threshold: the share of a usual take's score, from which a window is a gesture.
        distinct_views: whether each view sees a gesture from its own side, so that a model must
            know which is which. Otherwise it learns from each alike, and averages over them.
        check: `check(recording)` says why a stretch of a stream is of no use, or returns None.
        stream: `stream(binary_file, description)` yields short Recordings as they arrive.
        inlets: what else it takes live. With `stream` alone, it takes a table in a pipe, and lines
            of numbers on a serial port.
        from_array: `from_array(array, description)` returns one Recording of a bundle.
        optional_values: how many last values a table's row may lack, as those of a second hand.
        piece_reader: `piece_reader(description)` returns a function from an array of a few
            frames to a Recording, for `Spotter.push`. Without it, `from_array` serves.
        is_one_frame: `is_one_frame(shape, layouts)` says whether a pushed array is one frame.
        settle: `settle(sources, description)` returns the description, with all that the files
            leave open decided once for a whole data set. The model remembers it.
        is_frame: `is_frame(path)` says whether a file is one frame of the take that its folder
            holds. `read` is then given that folder.
        plot: `plot(recordings, settings, figure)` draws on a Matplotlib figure.
        sketch: `sketch(recording, axes)` draws one small picture, for the report's errors.
        simulate: `simulate(folder, simulator_settings, seed)` writes files, and returns the rows
            of their manifest.
        synthetic: `synthetic(layout, seconds, description, **preparation)` returns a seeded
            recording, on which a saved model checks that the user's code is as it was.
        fingerprint: `fingerprint(recording)` returns rows × a few channels that hold its noise.
            Recordings that share their noise are copies of one take.
        fingerprint_stride: rows of the fingerprint between two independent values.
        settings: checks the sensor's section of params.yaml.
        prepare: `prepare(recording, **settings.preparation(phase))` runs before any features.
        flexible: the keys of the layout that may vary within a data set.
        conversion: `conversion(layout, seen)` says how a recording must change to suit a training
            set, as arguments for `convert(recording, **changes)`.
        diagnose: `diagnose(rows, features, classifier)` returns further metrics.
        name: set by gesturelab to the name of its module.

    Example:
        >>> SENSOR = Sensor(suffixes=(".npy",), read=lambda path, _: Recording(np.load(path), 50))
    """

    suffixes: tuple[str, ...]
    read: Callable[[Path, FileDescription], Any]
    series: Callable[[Any], np.ndarray] = defaults.series
    motion: Callable[[Any], np.ndarray] = defaults.motion
    continuous: bool = False
    window_features: Callable[[Any, np.ndarray], np.ndarray] | None = None
    has_fixed_scale: bool = False
    has_one_unit: bool = False
    lost_value: float = float("nan")
    spotting_threshold: float = 0.72
    distinct_views: bool = False
    check: Callable[[Any], str | None] | None = None
    stream: Callable[[BinaryIO, FileDescription], Iterator[Any]] | None = None
    inlets: Mapping[Delivery, Inlet] = field(default_factory=dict, compare=False)
    from_array: Callable[[Any, FileDescription], Any] = defaults.from_array
    optional_values: tuple[int, ...] = ()
    piece_reader: Callable[[FileDescription], Callable[[Any], Any]] | None = None
    is_one_frame: Callable[[tuple[int, ...], Layouts], bool] = defaults.is_one_frame
    settle: Callable[[Sequence[Any], FileDescription], FileDescription] = defaults.settle
    is_frame: Callable[[Path], bool] | None = None
    plot: Callable[[Any, Any, Any], None] = defaults.plot
    sketch: Callable[[Any, Any], None] = defaults.sketch
    simulate: Callable[[Path, Any, int], list[dict[str, Any]]] | None = None
    synthetic: Callable[..., Any] = defaults.synthetic
    fingerprint: Callable[[Any], np.ndarray] = defaults.fingerprint
    fingerprint_stride: int = 1
    settings: type[SensorSettings] = SensorSettings
    prepare: Callable[..., Any] = defaults.prepare
    flexible: tuple[str, ...] = ()
    conversion: Callable[[Layout, Layouts], dict[str, Any]] = defaults.conversion
    convert: Callable[..., Any] = defaults.prepare
    diagnose: Callable[[Any, Any, Any], dict[str, Any]] | None = None
    name: str = ""

    def load(self, source: Any, description: FileDescription) -> Recording:
        """Load the recording in a file or an Array, with the described rate if it has none."""
        if isinstance(source, Path):
            if not (self.is_frame and source.is_dir()):
                check_size(source)
            recording = self.read(source, description)
        else:
            recording = self.from_array(source, description)
        if isinstance(recording, np.ndarray):
            recording = Recording(recording)
        if recording.rate_hz is None:
            recording = replace(recording, rate_hz=description.rate_hz)
        return recording

    def pieces_in(self, pipe: BinaryIO, description: FileDescription) -> Iterator[Any]:
        """Yield short recordings as they arrive, or raise InputError if the sensor cannot."""
        if self.stream is None:
            raise InputError(
                f"the sensor {self.name} has no `stream`, and so cannot read a pipe: give a file"
            )
        return self.stream(pipe, description)

    def layouts_of(self, layouts: Sequence[Layout]) -> Layouts:
        """Return a training set's layout: all values of keys that may vary, else the usual one."""
        counts = {key: Counter(layout.get(key) for layout in layouts) for key in layouts[0]}
        return {
            key: sorted(values) if key in self.flexible else [values.most_common(1)[0][0]]  # type: ignore[type-var]
            for key, values in counts.items()
        }

    def changes_for(self, layout: Layout, seen: Layouts) -> dict[str, Any]:
        """Return the arguments of `convert` that suit a recording to a training set, or refuse."""
        self.check_layout(layout, seen)
        return self.conversion(layout, seen)

    def check_layout(self, layout: Layout, seen: Layouts) -> None:
        """Raise InputError if a recording cannot be converted to a training set's layout."""
        for key, values in seen.items():
            if key in layout and key not in self.flexible and layout[key] not in values:
                raise InputError(
                    f"{key}: {layout[key]} here, but {values[0]} in the training set. "
                    "Record as for training, or train on recordings like this one"
                )
