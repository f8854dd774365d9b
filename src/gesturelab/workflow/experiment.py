"""One checked experiment: its data, model and split, and what its results depend on."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from gesturelab.core.cache import DEFAULT_GB, RESULT_CODE, DiskCache, own_code, project_code
from gesturelab.core.description import FileDescription
from gesturelab.core.errors import error_context
from gesturelab.core.files import digest_of, path_digest, printable
from gesturelab.core.project import cache_folder, home_of
from gesturelab.core.settings import Section
from gesturelab.data.columns import standard_rows
from gesturelab.data.exclusion import without_listed
from gesturelab.data.folder import is_bundle, open_folder
from gesturelab.data.index import Dataset
from gesturelab.data.public import open_public
from gesturelab.data.simulated import open_simulated, read_simulated
from gesturelab.data.sources import clip_of, recording_of
from gesturelab.evaluation.splits import Split
from gesturelab.model.config import flat, is_read
from gesturelab.model.recipe import Recipe
from gesturelab.model.spotting.events import DEFAULT_SENSITIVITY
from gesturelab.sensors import BUILT_IN


class DatasetConfig(FileDescription):
    name: str | None
    sensor: str | None
    source: Literal["simulated", "public", "folder"]
    path: str | None
    pattern: str | None = None
    columns: dict[str, str | None] = Field(default_factory=dict)
    background: str | int | None = None
    exclude: str | None = None
    where: dict[str, str | int | float | list[str | int | float]]

    @property
    def file_keys(self) -> dict[str, Any]:
        return self.model_dump(include=set(FileDescription.model_fields), exclude_none=True)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.sensor is None:
            raise ValueError(f"dataset.sensor must be one of {', '.join(BUILT_IN)}, or your own")
        if self.source == "folder" and self.path is None:
            raise ValueError("dataset.path must name the folder")
        given = [*self.file_keys, *(key for key in ("path", "pattern") if getattr(self, key))]
        if self.source != "folder" and given:
            raise ValueError(f"dataset.{given[0]} goes with dataset=folder")
        return self

    def open(self, root: Path) -> Dataset:
        """Open a folder or a public set, before `where` is applied."""
        if self.source == "public":
            return self.with_columns(
                open_public(str(self.name), home_of(root) / "data" / str(self.name))
            )
        dataset = open_folder(
            str(self.path),
            str(self.sensor),
            pattern=self.pattern,
            columns=self._columns,
            **self.file_keys,
        )
        return replace(dataset, name=self.title)

    def with_columns(self, dataset: Dataset) -> Dataset:
        if not self.columns:
            return dataset
        names = {} if "label" in self.columns else dataset.class_names
        return replace(dataset, rows=standard_rows(dataset.rows, self._columns), class_names=names)

    @property
    def _columns(self) -> dict[str, str]:
        return {name: source or "" for name, source in self.columns.items()}

    @property
    def title(self) -> str:
        if self.name:
            return self.name
        path = Path(str(self.path)).resolve()
        with error_context(path):
            if is_bundle(path, self._columns):
                return printable(path.stem)
        return printable(path.parent.name if path.is_file() else path.name)


class ModelConfig(Section):
    name: str
    method: str | None = None  # a file of conf/method/, which supplies the parts below
    features: str | dict[str, Any] | None = None
    estimator: dict[str, Any] | None = None
    preprocess: list[dict[str, Any]] = Field(default_factory=list)
    augment: list[dict[str, Any]] = Field(default_factory=list)
    files: list[str] = Field(default_factory=list)

    @field_validator("preprocess", "augment", mode="before")
    @classmethod
    def _list_of_targets(cls, steps: Any) -> Any:
        if not isinstance(steps, list) or not all(isinstance(step, dict) for step in steps):
            raise ValueError("give a list of steps, as in [{_target_: gesturelab.jitter}]")
        return steps


class Listed(Section):
    models: list[str] = Field(min_length=1)
    datasets: dict[str, str]


class Config(Section):
    """All but the sensors' sections, and the user's own."""

    experiments: Listed
    dataset: DatasetConfig
    model: ModelConfig
    split: Split
    seed: int = Field(ge=0, lt=2**24)
    out: str | None
    refit: bool
    spotting: bool | None = None
    sensitivity: float = Field(default=DEFAULT_SENSITIVITY, gt=0, lt=1)
    cache_gb: float = Field(default=DEFAULT_GB, ge=0)


@dataclass(frozen=True)
class Experiment:
    """What `read_experiment` returns.

    Attributes:
        root: the project's folder.
        config: the checked config. Its `split` is what `evaluate` takes.
        recipe: the untrained model.
        values: the whole config, resolved.
        referenced: the dotted keys that the config refers to.
    """

    root: Path
    config: Config
    recipe: Recipe
    values: Mapping[str, Any]
    referenced: frozenset[str]

    @property
    def own_sections(self) -> dict[str, Any]:
        ours = (*Config.model_fields, *BUILT_IN)
        return {key: value for key, value in self.values.items() if key not in ours}

    @property
    def dataset_name(self) -> str:
        return self.config.dataset.title

    @property
    def simulated(self) -> bool:
        return self.config.dataset.source == "simulated"

    @property
    def cache(self) -> DiskCache:
        return DiskCache(cache_folder(self.root), self.config.cache_gb)

    def open_dataset(self, simulated: Path | None = None) -> Dataset:
        """Return the index. A simulated set with no given folder is first written to the cache."""
        config, recipe = self.config.dataset, self.recipe
        if not self.simulated:
            dataset = config.open(self.root)
        elif simulated:
            dataset = config.with_columns(read_simulated(config.title, recipe.sensor, simulated))
        else:
            arguments = (recipe.sensor, recipe.settings, recipe.seed, self.cache.simulations)
            dataset = config.with_columns(open_simulated(config.title, *arguments))
        dataset = without_listed(dataset, config.exclude)
        return dataset.with_background(config.background).where(config.where)

    def parameters(self) -> dict[str, Any]:
        """Return the parameters under their dotted names, as MLflow shows them."""
        config, unused = self.config, set() if self.simulated else {"simulator"}
        sections = config.model_dump(
            mode="json", include={"seed", "split", "refit", *self._spotting_keys}
        )
        sections["dataset"] = config.dataset.model_dump(
            exclude={"name", "source"}, exclude_none=True
        )
        sections["model"] = config.model.model_dump(exclude={"name"}, exclude_defaults=True)
        sections[self.recipe.sensor.name] = self.recipe.settings.model_dump(
            mode="json", exclude=unused
        )
        return {"dataset": self.dataset_name, "model": config.model.name} | flat(
            {**self.own_sections, **sections}
        )

    @property
    def _spotting_keys(self) -> tuple[str, ...]:
        return () if self.config.spotting is False else ("spotting", "sensitivity")

    def uses(self, key: str) -> bool:
        """Say whether a dotted key changes anything in this experiment."""
        section, _, rest = key.partition(".")
        name = rest.partition(".")[0]
        if section == "sensitivity":
            return self.config.spotting is not False
        if section == "split" and name:
            return self.config.split.uses(name)
        if section == self.recipe.sensor.name or section in self.own_sections:
            return name == "simulator" or is_read(key, self.recipe, self.referenced)
        return section not in ("experiments", "cache_gb")

    def key(self, dataset: Dataset) -> str:
        """Return a key that is equal for experiments with the same data, settings and code."""
        recipe = self.recipe
        keys = {"model", "split", "seed", "refit", *self._spotting_keys}
        settings = self.config.model_dump(mode="json", include=keys)
        preparations = [recipe.settings.preparation(phase) for phase in ("train", "test")]
        files = [path_digest(path) for path in recipe.watched_files()]
        code = [own_code(*RESULT_CODE), project_code(), _installed()]
        trial = None if recipe.is_built_in else self._trial(dataset)
        return digest_of([dataset.name, dataset.digest, settings, preparations, files, code, trial])

    def _trial(self, dataset: Dataset) -> list[str] | None:
        """Compute the first recording's features, which depend on any file that user code reads."""
        row, extractor = dataset.rows[0], self.recipe.extractors().train
        try:
            recording = recording_of(
                extractor.sensor, dataset.source(row), dataset.description_of(row)
            )
            features = extractor(clip_of(recording, row), {})
        except Exception:  # the run itself will show it
            return None
        return [sha256(values.tobytes()).hexdigest() for values in features.values()]


@cache
def _installed() -> str:
    """A model may come from any library."""
    return digest_of(
        sorted({path.name for folder in sys.path for path in Path(folder).glob("*.dist-info")})
    )
