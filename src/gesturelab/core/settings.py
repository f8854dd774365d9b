"""Sections of params.yaml as checked, immutable objects."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gesturelab.core.errors import InputError

Phase = Literal["train", "test", "use"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def checked(cls, values: Mapping[str, Any], name: str = "") -> Self:
        """Validate `values`, naming each fault by its dotted key under `name`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = []
            for fault in error.errors():
                key = ".".join(str(part) for part in (name, *fault["loc"]) if part != "")
                cause = fault["msg"].removeprefix("Value error, ")
                if fault["type"] == "extra_forbidden":
                    cause = "no such key"
                elif not isinstance(fault["input"], Mapping):
                    key += f"={fault['input']}"
                faults.append(f"{key}: {cause}")
            raise InputError("; ".join(faults)) from None


class SensorSettings(Section):
    """A sensor's section of params.yaml. This one takes any keys; a subclass declares its own."""

    model_config = ConfigDict(extra="allow")

    simulator: Any = None

    def preparation(self, phase: Phase) -> dict[str, Any]:
        """Return the arguments of the sensor's `prepare`, for training, testing or real use."""
        return {}


class KernelSettings(Section):
    """The default model's section, which every built-in sensor has."""

    count: int = Field(ge=10, le=20_000)
    ridge: float = Field(ge=1e-3, le=1e3)
