"""Define the `wifi` section of params.yaml."""

from typing import Literal

from pydantic import ConfigDict, Field

from gesturelab.core.settings import KernelSettings, Section, SensorSettings

Feature = Literal["points", "statistics", "sample_entropy", "time_energy", "frequency_energy"]


class Hampel(Section):
    h: int = Field(ge=0, le=1000)
    n: float = Field(gt=0)


class Gaussian(Section):
    k: int = Field(ge=0, le=10_000)
    sigma2: float = Field(gt=0)


class Interval(Section):
    method: Literal["mmad", "mad"]
    c: int = Field(ge=1, le=1000)
    threshold: float = Field(gt=0, lt=1)
    end: Literal["first", "last"]


class Subcarrier(Section):
    rank: int = Field(ge=1, le=1024)


class FeatureChoice(Section):
    use: tuple[Feature, ...] = Field(min_length=1)
    scale: Literal["fold", "interval"]


class Subspace(Section):
    m: int = Field(ge=1, le=60)  # all the features together have 60 columns
    n: int = Field(ge=1, le=10_000)


class Simulator(Section):
    people: int = Field(ge=1, le=100)
    takes: int = Field(ge=1, le=1000)
    streams: int = Field(default=0, ge=0, le=100)  # for each person, in place of the takes
    spacing_m: float = Field(ge=0.5, le=10)
    offset_m: float = Field(ge=0, le=4)
    environment: Literal["clear", "bluetooth", "computer_case", "blackboard"]


class Settings(SensorSettings):
    model_config = ConfigDict(extra="forbid")

    hampel: Hampel
    gaussian: Gaussian
    interval: Interval
    subcarrier: Subcarrier
    features: FeatureChoice
    subspace: Subspace
    kernels: KernelSettings
    simulator: Simulator
