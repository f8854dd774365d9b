"""Define the `skeleton` section of params.yaml."""

from typing import Literal

from pydantic import ConfigDict, Field

from gesturelab.core.settings import KernelSettings, Section, SensorSettings


class Dtw(Section):
    alpha: float = Field(ge=0, le=1)
    beta: float = Field(ge=0, le=1)
    reliability: bool
    views: Literal["all", "first"]
    normalise: Literal["mended", "printed"]
    templates: Literal["medoid", "all", "barycenter"]


class Simulator(Section):
    people: int = Field(ge=1, le=100)
    takes: int = Field(ge=1, le=1000)


class Settings(SensorSettings):
    model_config = ConfigDict(extra="forbid")

    front: Literal["clip", "frame"]
    swap_below: float = Field(ge=0, le=1)
    dtw: Dtw
    kernels: KernelSettings
    simulator: Simulator
