"""The stages of dvc.yaml. They call what `gesturelab run` calls, and keep each step's output."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from gesturelab.core.cache import MemoryCache
from gesturelab.core.errors import InputError, complain
from gesturelab.core.files import (
    path_digest,
    read_json,
    write_csv,
    write_json,
    write_text,
)
from gesturelab.core.project import conf_files, find_root
from gesturelab.core.user_code import current_project
from gesturelab.data.index import Dataset, data_title
from gesturelab.data.simulated import simulate
from gesturelab.evaluation.comparison import read_predictions
from gesturelab.evaluation.metrics import numbers
from gesturelab.evaluation.validation import checked_split, wanted_for
from gesturelab.features.extraction import extract
from gesturelab.features.folder import read_features, write_features
from gesturelab.features.requests import Wanted
from gesturelab.model.config import flat, has_key, read_params
from gesturelab.report.outputs import table
from gesturelab.workflow.config import read_experiment
from gesturelab.workflow.experiment import Experiment, Listed
from gesturelab.workflow.init import VERSIONS, versions_text

BUILD = Path("build")  # DVC runs a stage in the project's root
SHARED_GB = 0.5  # for what the models of a data set have in common, such as the spotter's windows


def recordings(name: str) -> None:
    """Simulate or verify a data set, and list its recordings with their digests."""
    experiments, folder = _experiments(name), BUILD / "recordings" / name
    recipe = experiments[0].recipe
    _check_params_file(["seed", "split.by", f"{recipe.sensor.name}.simulator"])
    with _failures(experiments[0]):
        if experiments[0].simulated:
            simulate(recipe.sensor, recipe.settings, recipe.seed, folder / "files")
        dataset = _open(experiments[0])
    if not (dataset.simulated or dataset.is_pinned):
        _check_watched(dataset.root / file for file in {row["file"] for row in dataset.rows})
    if listing := experiments[0].config.dataset.exclude:
        _check_watched([Path(listing)])
    write_csv(
        folder / "index.csv",
        (row | {"sha256": dataset.content_digest(row)} for row in dataset.rows),
    )

    # A setting may come to name any file that lies loose in recordings/, without a rerun of this.
    watched = {path for experiment in experiments for path in experiment.recipe.watched_files()}
    watched |= {path for path in Path("recordings").glob("[!.]*") if _is_loose(path)}
    write_json(folder / "digests.json", {"data": dataset.digest} | _digests(watched))


def _is_loose(path: Path) -> bool:
    return path.is_file() and path.suffix != ".dvc" and path.name not in _listed().datasets


def _digests(paths: Iterable[Path]) -> dict[str, str]:
    return {Path(os.path.relpath(path)).as_posix(): path_digest(path) for path in sorted(paths)}


def features(name: str) -> None:
    """Write each model's features as arrays, with a table that says whose each row is."""
    shared = MemoryCache(SHARED_GB)
    for model, experiment in zip(_listed().models, _experiments(name), strict=True):
        _check_declared(experiment, "features")
        _check_listed(experiment, BUILD / "recordings" / name / "digests.json")
        with _failures(experiment):
            dataset, extractors = _open(experiment), experiment.recipe.extractors()
            wanted = _wanted(experiment, dataset)
            extracted = extract(dataset, extractors, wanted, experiment.recipe.safe_cache(shared))
        write_features(extracted, BUILD / "features" / name / model, _origin(experiment, dataset))


def model(name: str) -> None:
    """Evaluate and train each model on those arrays."""
    from gesturelab.workflow.runs import Tracked

    for model, experiment in zip(_listed().models, _experiments(name), strict=True):
        _check_declared(experiment, "model")
        dataset, folder = _open(experiment), BUILD / "features" / name / model
        extractor = experiment.recipe.extractors().use
        extracted = read_features(folder, dataset, extractor, _origin(experiment, dataset))
        Tracked(experiment).evaluate(dataset, BUILD / "models" / name / model, extracted)


def _origin(experiment: Experiment, dataset: Dataset) -> dict:
    """Return what a model's features are computed from."""
    extractors = experiment.recipe.extractors()
    own_code = [Path(file) for file, *_ in current_project()[1]]
    return {
        "data": dataset.digest,
        "extractors": [
            used.key for used in (extractors.train, extractors.test, *extractors.augmented)
        ],
        "files": _digests([*experiment.recipe.watched_files(), *own_code]),
        "fuse": _wanted(experiment, dataset).fuse,
    }


def _wanted(experiment: Experiment, dataset: Dataset) -> Wanted:
    """The series are always written, so that of the split's keys only `by` reruns the stage."""
    split = checked_split(experiment.config.split, dataset)
    return wanted_for(dataset, split)._replace(series=True)


def report() -> None:
    """Write the metrics, the plots and the report, and print the scores."""
    from gesturelab.report.report import write_report
    from gesturelab.workflow.runs import Tracked

    runs, notes = [], []
    for name in _listed().datasets:
        for model, experiment in zip(_listed().models, _experiments(name), strict=True):
            folder = BUILD / "models" / name / model
            Tracked(experiment).ensure_logged(_open(experiment), folder)
            metrics = read_json(folder / "metrics.json")
            _write_for_dvc(f"{name}-{model}", metrics, read_predictions(folder))
            runs.append((model, metrics))
            notes += [f"{name}: {note}" for note in metrics["notes"]]
    # The page shows all tracked runs, and so is no output that DVC could reproduce.
    write_report(find_root(), BUILD / "report.html")
    where = "Models: build/models    Report: build/report.html    Runs: gesturelab ui"
    summary = "\n".join([table(runs), "", *dict.fromkeys(notes), where, ""])
    write_text(BUILD / "summary.txt", summary)
    print(summary, end="")


def _write_for_dvc(key: str, metrics: dict, predictions: list[dict[str, str]]) -> None:
    simulated = metrics["simulated"]
    headline = {name: round(value, 4) for name, value in numbers(metrics).items()}
    write_json(Path("metrics", f"{key}.json"), headline | {"simulated": simulated})
    # dvc.yaml cannot tell which plot's title should say "simulated".
    pairs = (
        {k: data_title(row[k], simulated) for k in ("label", "predicted")} for row in predictions
    )
    write_csv(BUILD / "plots" / f"{key}.csv", pairs)


def _check_watched(files: Iterable[Path]) -> None:
    for file in files:
        if not file.parent.resolve().is_relative_to(Path("recordings").resolve()):
            raise InputError(
                f"{file}: move it into recordings/. DVC does not see a change outside it, "
                "or behind a link to a folder"
            )


def _check_listed(experiment: Experiment, digests: Path) -> None:
    """DVC knows a file that a step reads only by its digest among the recordings' outputs."""
    listed = read_json(digests) if digests.is_file() else {}
    for file, digest in _digests(experiment.recipe.watched_files()).items():
        if listed.get(file) != digest:
            raise InputError(f"{file} is new to DVC: run `dvc repro --force recordings` first")


def _check_params_file(keys: Iterable[str]) -> None:
    """DVC reads the project's params.yaml alone, without gesturelab's defaults."""
    given = flat(yaml.safe_load(Path("params.yaml").read_bytes()) or {})
    for key in keys:
        if not has_key(given, key):
            raise InputError(f"dvc.yaml tracks {key}, so params.yaml must have it, if only as null")


def _check_declared(experiment: Experiment, name: str) -> None:
    """A stage must not read what dvc.yaml does not list: a change to it would go unnoticed."""
    stage = yaml.safe_load(Path("dvc.yaml").read_bytes())["stages"].get(name, {}).get("do")
    if stage is None:  # the user's own pipeline
        return
    _check_watched(experiment.recipe.watched_files())
    if current_project()[1] and "src" not in stage.get("deps", []):
        raise InputError(f"dvc.yaml would not see an edit in src/: add src to the deps of `{name}`")
    read = {key.partition(".")[0] for key in experiment.referenced} & set(read_params(find_root()))
    for section in read & set(experiment.own_sections) - {experiment.recipe.sensor.name}:
        if section not in stage.get("params", []):
            raise InputError(
                f"model={experiment.config.model.name} reads {section} in params.yaml: "
                "add that to the params of `features` and `model` in dvc.yaml"
            )
    if Path(VERSIONS).is_file() and Path(VERSIONS).read_text("utf-8") != versions_text():
        complain(f"{VERSIONS} names other versions: run `gesturelab init .`")


def _listed() -> Listed:
    return Listed.checked(read_params(find_root())["experiments"], "experiments")


def _experiments(name: str) -> list[Experiment]:
    """Read an experiment for each listed model. A name not in conf/dataset is in recordings/."""
    listed = _listed()
    if not (sensor := listed.datasets.get(name)):
        raise InputError(f"params.yaml does not list {name} under experiments.datasets")
    dataset = [f"dataset={name}"]
    if name not in conf_files(find_root(), "dataset"):
        dataset = ["dataset=folder", f"dataset.sensor={sensor}", f"dataset.path=recordings/{name}"]
    experiments = [read_experiment(*dataset, f"model={model}") for model in listed.models]
    if (actual := experiments[0].recipe.sensor.name) != sensor:
        raise InputError(f"experiments.datasets.{name}: its sensor is {actual}")
    return experiments


def _open(experiment: Experiment) -> Dataset:
    return experiment.open_dataset(BUILD / "recordings" / experiment.dataset_name / "files")


@contextmanager
def _failures(experiment: Experiment) -> Iterator[None]:
    """MLflow takes seconds to import, so the early stages do so only to log a failure."""
    try:
        yield
    except Exception:
        from gesturelab.workflow.runs import Tracked

        with Tracked(experiment).failures():
            raise
