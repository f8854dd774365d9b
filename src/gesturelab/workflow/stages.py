"""The stages of dvc.yaml. They call what `gesturelab run` calls, with DVC's folders as caches."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gesturelab.base.errors import InputError
from gesturelab.base.files import read_json, write_csv, write_json, write_text
from gesturelab.base.params import read_params
from gesturelab.base.project import conf_files, find_root
from gesturelab.datasets.features import extract
from gesturelab.datasets.index import Dataset
from gesturelab.datasets.public import SOURCES
from gesturelab.datasets.simulated import simulation_key
from gesturelab.reporting.outputs import data_title, numbers, read_predictions, table
from gesturelab.workflow.config import read_experiment
from gesturelab.workflow.experiment import Experiment, Listed

BUILD = Path("build")  # DVC runs a stage in the project's root


def settings(name: str) -> None:
    for model in _listed().models:
        experiment = _experiment(name, model)
        about, recipe = experiment.config.dataset, experiment.recipe
        _check_watched(recipe.settings.files())
        write_json(
            BUILD / "settings" / name / f"{model}.features.json", experiment.feature_inputs()
        )
        write_json(BUILD / "settings" / name / f"{model}.model.json", experiment.model_inputs())
    if about.source == "simulated":
        source = simulation_key(recipe.sensor, recipe.settings.simulator, recipe.seed)
    elif about.source == "public":  # pinned, and verified at every use, so data/ is no dependency
        source = SOURCES[name].digest
    else:
        dataset = experiment.open_dataset()
        _check_watched(dataset.root / row["file"] for row in dataset.rows)
        source = dataset.digest
    write_json(BUILD / "settings" / name / "recordings.json", [source, about.where])


def recordings(name: str) -> None:
    experiment = _experiment(name, _listed().models[0])
    with _failures(experiment):
        dataset = _open(experiment)
    write_csv(BUILD / "recordings" / name / "index.csv", dataset.rows)
    write_text(BUILD / "recordings" / name / "digest.txt", dataset.digest + "\n")


def features(name: str, model: str) -> None:
    experiment = _experiment(name, model)
    with _failures(experiment):
        extract(_open(experiment), experiment.recipe, BUILD / "features" / f"{name}-{model}")


def model(name: str, model: str) -> None:
    from gesturelab.workflow.tracking import Tracked

    experiment, key = _experiment(name, model), f"{name}-{model}"
    folder = BUILD / "models" / key
    outcome = Tracked(experiment).evaluate(_open(experiment), BUILD / "features" / key, folder)
    headline = {name: round(value, 4) for name, value in numbers(outcome.metrics).items()}
    write_json(Path("metrics", f"{key}.json"), headline | {"simulated": experiment.simulated})
    pairs = (  # dvc.yaml cannot tell which plot's title should say "simulated"
        {k: data_title(row[k], experiment.simulated) for k in ("label", "predicted")}
        for row in read_predictions(folder)
    )
    write_csv(BUILD / "plots" / f"{key}.csv", pairs)


def report() -> None:
    from gesturelab.reporting.report import write_report
    from gesturelab.workflow.tracking import Tracked

    listed, runs = _listed(), []
    notes: dict[str, None] = {}
    for name in listed.datasets:
        for model in listed.models:
            experiment, folder = _experiment(name, model), BUILD / "models" / f"{name}-{model}"
            Tracked(experiment).ensure_logged(_open(experiment), folder)
            runs.append((model, read_json(folder / "metrics.json")))
            notes |= {f"{name}: {note}": None for note in runs[-1][1]["notes"]}
    # The page shows all tracked runs, and so is no output that DVC could reproduce.
    write_report(find_root(), BUILD / "report.html")
    where = "Models: build/models    Report: build/report.html    Runs: gesturelab ui"
    write_text(BUILD / "summary.txt", "\n".join([table(runs), "", *notes, where, ""]))


def _check_watched(files: Iterable[Path]) -> None:
    for file in files:
        if not file.parent.resolve().is_relative_to(Path("recordings").resolve()):
            raise InputError(
                f"{file}: move it into recordings/. DVC does not see a change outside it, "
                "or behind a link to a folder"
            )


def _listed() -> Listed:
    return Listed.checked(read_params(find_root())["experiments"], "experiments")


def _experiment(name: str, model: str) -> Experiment:
    """A name that conf/dataset does not know is a folder in recordings/."""
    if not (sensor := _listed().datasets.get(name)):
        raise InputError(f"params.yaml does not list {name} under experiments.datasets")
    if name in conf_files(find_root(), "dataset"):
        experiment = read_experiment(f"dataset={name}", f"model={model}")
    else:
        folder = [f"dataset.sensor={sensor}", f"dataset.path=recordings/{name}"]
        experiment = read_experiment("dataset=folder", *folder, f"model={model}")
    if experiment.recipe.sensor.name != sensor:
        raise InputError(
            f"experiments.datasets.{name}: its sensor is {experiment.recipe.sensor.name}"
        )
    return experiment


def _open(experiment: Experiment) -> Dataset:
    return experiment.open_dataset(BUILD / "recordings" / experiment.dataset_name)


@contextmanager
def _failures(experiment: Experiment) -> Iterator[None]:
    """MLflow takes seconds to import, so the early stages do so only to log a failure."""
    try:
        yield
    except Exception:
        from gesturelab.workflow.tracking import Tracked

        with Tracked(experiment).failures():
            raise
