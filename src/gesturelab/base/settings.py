"""Sections of params.yaml as checked, immutable objects."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from gesturelab.base.errors import InputError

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

    def only(self, keys: tuple[str, ...]) -> Self:
        """A copy without the other keys, so that a step cannot use what it has not declared."""
        return self.model_construct(**{key: getattr(self, key) for key in keys})


class SensorSettings(Section):
    """A sensor's section."""

    simulator: Section

    def during(self, phase: Phase) -> Self:
        """The settings for training, for testing or for real use, where those differ."""
        return self

    def files(self) -> list[Path]:
        """Files whose content changes the features."""
        return []
