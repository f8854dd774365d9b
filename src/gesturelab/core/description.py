"""What a file does not say about itself, and the user declares."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator

from gesturelab.core.settings import Section

Axis = Literal[
    "recording",
    "time",
    "subcarrier",
    "receive",
    "transmit",
    "body",
    "joint",
    "coordinate",
    "complex",
    "channel",
]
Units = Literal["linear", "db", "m", "cm", "mm"]
TimeUnit = Literal["s", "ms", "us", "100ns", "ns"]
Coordinate = Literal["x", "y", "z", "score", "other"]


class FileDescription(Section):
    """The `dataset` keys that describe one file. Each is None where the file is to tell.

    Attributes:
        rate_hz: rows a second, for arrays with no time stamps.
        variable: which array of a .mat, .npz or .h5 file.
        axes: the array's axes, in their order.
        units: of the values.
        use_columns: the columns that hold measurements: names, numbers from 0, or ranges as 0-83.
        coordinates: what each value of a joint is.
        card: the WiFi card whose values a plain table holds.
        mirrored: whether the landmarks or videos show a mirror image of the person.
        time_column: the column that holds the time, by name or by number from 0; or "none".
        time_unit: of that column.
        up: the axis of a skeleton that points up, such as "z" or "-y".
        joints: the name of a skeleton's layout, or a layout's definition.
        aspect: the width over the height of the image whose shares a skeleton's x and y are.
        tracker: what finds the landmarks in a video.
        tracker_model: the file of its model, in place of the fetched one.
        tracker_digest: of the model that made a training set's landmarks.
        settled: what the sensor found a data set's files to hold. The keys above overrule it.
        readers: "0.2" or "0.3" reads files as that release did, for the models that it saved.
    """

    rate_hz: float | None = Field(default=None, gt=0, le=1e6)
    variable: str | None = None
    axes: tuple[Axis, ...] | None = None
    units: Units | None = None
    use_columns: tuple[str, ...] | None = Field(default=None, min_length=1)
    coordinates: tuple[Coordinate, ...] | None = None
    card: Literal["nexmon", "esp32"] | None = None
    mirrored: bool | None = None
    time_column: str | int | None = None
    time_unit: TimeUnit | None = None
    up: Literal["x", "y", "z", "-x", "-y", "-z"] | None = None
    joints: str | dict[str, Any] | None = None
    aspect: float | None = Field(default=None, ge=0.1, le=10)
    tracker: Literal["hands", "pose", "holistic"] | None = None
    tracker_model: str | None = None
    tracker_digest: str | None = None
    settled: dict[str, Any] | None = None
    readers: Literal["0.2", "0.3"] | None = None

    @field_validator("units", "time_unit", "up", "tracker", "card", mode="before")
    @classmethod
    def _in_lower_case(cls, value: Any) -> Any:
        return value.lower().replace("µ", "u") if isinstance(value, str) else value

    @field_validator("use_columns", "coordinates", mode="before")
    @classmethod
    def _as_texts(cls, value: Any) -> Any:
        if isinstance(value, str | int):
            value = str(value).strip("[]").split(",")
        if not isinstance(value, list | tuple | range):
            return value
        return tuple(str(item).strip().lower() for item in value)

    @field_validator("coordinates")
    @classmethod
    def _x_and_y_once(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if names is None:
            return None
        read = [name for name in names if name != "other"]
        if len(set(read)) < len(read) or not {"x", "y"} <= set(read):
            raise ValueError("name x and y, and nothing but `other` twice, as in [y,x,score]")
        return names

    @field_validator("axes")
    @classmethod
    def _each_once(cls, axes: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if axes is not None and (len(set(axes)) < len(axes) or "time" not in axes):
            raise ValueError("name each axis once, and time among them")
        return axes

    def updated(self, **keys: Any) -> Self:
        """Return a copy in which the keys that are not None replace these."""
        given = {key: value for key, value in keys.items() if value is not None}
        return self.checked(self.model_dump() | given) if given else self


UNDESCRIBED = FileDescription()
