"""One checked experiment: its data, model and split, and what its results depend on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from gesturelab.base.errors import InputError
from gesturelab.base.files import digest_of, printable
from gesturelab.base.project import home_of
from gesturelab.base.settings import Section
from gesturelab.datasets.features import extraction_key
from gesturelab.datasets.folder import open_folder
from gesturelab.datasets.index import Dataset
from gesturelab.datasets.public import open_public
from gesturelab.datasets.simulated import open_simulated
from gesturelab.evaluation.splits import Split
from gesturelab.recognizer import Recipe
from gesturelab.sensors import code_digest, get_sensor, sensor_names


class DatasetConfig(Section):
    name: str | None
    sensor: str | None
    source: Literal["simulated", "public", "folder"]
    path: str | None
    rate_hz: float | None = Field(gt=0, le=1e6)
    pattern: str | None
    columns: dict[str, str | None]
    where: dict[str, str | int | float | list[str | int | float]]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.sensor not in sensor_names():
            raise ValueError(f"dataset.sensor must be one of {', '.join(sensor_names())}")
        if self.source == "folder" and self.path is None:
            raise ValueError("dataset.path must name the folder")
        if self.source != "folder" and (self.path or self.rate_hz):
            raise ValueError("dataset.path and dataset.rate_hz go with dataset=folder")
        return self


class ModelConfig(Section):
    name: str
    method: str


class Listed(Section):
    models: list[str] = Field(min_length=1)
    datasets: dict[str, str]


class Config(Section):
    """All but the sensors' sections."""

    experiments: Listed
    dataset: DatasetConfig
    model: ModelConfig
    split: Split
    seed: int = Field(ge=0, lt=2**24)
    out: str | None
    refit: bool


@dataclass(frozen=True)
class Experiment:
    root: Path
    config: Config
    recipe: Recipe

    @classmethod
    def of(cls, values: Mapping[str, Any], root: Path) -> Self:
        config = Config.checked({k: v for k, v in values.items() if k not in sensor_names()})
        if config.out and Path(config.out).is_file():
            raise InputError(f"out={config.out}: a file is in the way")
        sensor = get_sensor(str(config.dataset.sensor))
        settings = sensor.settings.checked(values.get(sensor.name, {}), sensor.name)
        return cls(root, config, Recipe(sensor, config.model.method, settings, config.seed))

    @property
    def dataset_name(self) -> str:
        return self.config.dataset.name or printable(
            Path(str(self.config.dataset.path)).resolve().name
        )

    @property
    def simulated(self) -> bool:
        return self.config.dataset.source == "simulated"

    @property
    def cache(self) -> Path:
        return home_of(self.root) / "build" / "cache"

    def open_dataset(self, simulations: Path | None = None) -> Dataset:
        about, recipe, name = self.config.dataset, self.recipe, self.dataset_name
        if self.simulated:
            folder = simulations or self.cache
            dataset = open_simulated(
                name, recipe.sensor, recipe.settings.simulator, recipe.seed, folder
            )
        elif about.source == "public":
            dataset = open_public(name, home_of(self.root) / "data" / name)
        else:
            dataset = replace(
                open_folder(
                    str(about.path),
                    recipe.sensor.name,
                    about.rate_hz,
                    pattern=about.pattern,
                    columns={k: v or "" for k, v in about.columns.items()},
                ),
                name=name,
            )
        return dataset.where(about.where)

    def parameters(self) -> dict[str, Any]:
        """Under their dotted names, as MLflow shows them."""
        config, sensor = self.config, self.recipe.sensor.name
        unused = set() if self.simulated else {"simulator"}
        return {"dataset": self.dataset_name, "model": config.model.name} | flat(
            config.model_dump(mode="json", include={"seed", "split", "refit"})
            | {"dataset": config.dataset.model_dump(exclude={"name", "source"}, exclude_none=True)}
            | {sensor: self.recipe.settings.model_dump(mode="json", exclude=unused)}
        )

    def uses(self, key: str) -> bool:
        """False for a dotted key of the sensor's section that the model's method never reads."""
        section, name, *_ = f"{key}.".split(".")
        read = (*self.recipe.method.extract_keys, *self.recipe.method.build_keys, "simulator")
        return section != self.recipe.sensor.name or name in read

    def feature_inputs(self) -> list[dict[str, Any]]:
        return [extraction_key(self.recipe, "train"), extraction_key(self.recipe, "test")]

    def model_inputs(self) -> dict[str, Any]:
        """With the data and `feature_inputs`, all that the results depend on."""
        used = set(self.recipe.method.build_keys)
        return self.config.model_dump(mode="json", include={"model", "seed", "split", "refit"}) | {
            "settings": self.recipe.settings.model_dump(mode="json", include=used),
            "code": code_digest(["evaluation", *["spotting"] * self.config.refit]),
        }

    def key(self, dataset: Dataset) -> str:
        return digest_of([dataset.name, dataset.digest, self.feature_inputs(), self.model_inputs()])


def flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in values.items():
        found |= (
            flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return found
