"""Define the `acoustic` section of params.yaml."""

from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from gesturelab.core.files import MAX_CLIP_S
from gesturelab.core.settings import KernelSettings, Phase, Section, SensorSettings


class Stft(Section):
    window: int = Field(ge=16, le=2**15)
    overlap: int | None = Field(ge=0)
    nfft: int | None = Field(le=2**17)

    @property
    def hop(self) -> int:
        """Return the step between windows. By default they overlap by 95%, as in the paper."""
        return max(1, self.window // 20) if self.overlap is None else self.window - self.overlap

    @property
    def length(self) -> int:
        """Return the FFT's length: by default, the first power of two from four windows."""
        return 1 << (4 * self.window - 1).bit_length() if self.nfft is None else self.nfft

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.hop < 1:
            raise ValueError(f"overlap={self.overlap} must be below window={self.window}")
        if self.length < self.window:
            raise ValueError(f"nfft={self.nfft} must be at least window={self.window}")
        return self


class Network(Section):
    epochs: int = Field(ge=1)
    patience: int = Field(ge=1)
    batch: int = Field(ge=2)
    learning_rate: float = Field(gt=0, le=1)


class Noise(Section):
    snr_db: float | None = Field(ge=-60, le=120)
    file: str | None
    kind: Literal["music", "hiss"] = "music"
    during: Literal["train", "test", "both"]

    @model_validator(mode="after")
    def _has_level(self) -> Self:
        if self.file and self.snr_db is None:
            raise ValueError("a file needs snr_db too")
        return self


class Simulator(Section):
    people: int = Field(ge=1, le=100)
    takes: int = Field(ge=1, le=1000)
    streams: int = Field(default=0, ge=0, le=100)  # for each person, in place of the takes
    music_db: float | None = Field(ge=-100, le=40)


class Settings(SensorSettings):
    model_config = ConfigDict(extra="forbid")

    tone_hz: float | None = Field(ge=1000)
    stft: Stft
    network: Network
    noise: Noise
    pad_s: float | None = Field(gt=0, le=MAX_CLIP_S)
    kernels: KernelSettings
    simulator: Simulator

    def preparation(self, phase: Phase) -> dict[str, Any]:
        """Return the arguments of `prepare`. Padding and noise never apply to real use."""
        arguments: dict[str, Any] = {"tone_hz": self.tone_hz}
        if phase != "use":
            arguments["pad_s"] = self.pad_s
            if self.noise.snr_db is not None and self.noise.during in (phase, "both"):
                arguments["noise"] = self.noise.model_dump(exclude={"during"})
        return arguments
