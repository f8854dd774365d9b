"""The stages of dvc.yaml. They call what `gesturelab run` calls, with DVC's folders as caches."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gesturelab.core.code import code_digest
from gesturelab.core.errors import InputError
from gesturelab.core.files import digest_of, read_json, write_csv, write_json, write_text
from gesturelab.core.params import read_params
from gesturelab.core.project import conf_files, find_root
from gesturelab.core.user_code import current_project
from gesturelab.data.examples import PHASES
from gesturelab.data.index import Dataset, name_of
from gesturelab.data.public import SOURCES, open_public
from gesturelab.data.simulated import simulation_key
from gesturelab.evaluation.metrics import numbers
from gesturelab.report.outputs import data_title, read_predictions, table
from gesturelab.training import read_examples
from gesturelab.workflow.config import read_experiment
from gesturelab.workflow.experiment import Experiment, Listed

BUILD = Path("build")  # DVC runs a stage in the project's root


def settings(name: str) -> None:
    for model in _listed().models:
        experiment = _experiment(name, model)
        recipe, folder = experiment.recipe, BUILD / "settings" / name
        _check_watched(file for phase in PHASES for file in recipe.files(phase))
        _check_code_is_watched(experiment)
        write_json(folder / f"{model}.features.json", experiment.feature_inputs())
        write_json(folder / f"{model}.model.json", experiment.model_inputs())
    config = experiment.config.dataset
    if config.source == "simulated":
        source = simulation_key(recipe.sensor, recipe.settings, recipe.seed)
    elif config.source == "public":  # pinned, and verified at every use, so data/ is no dependency
        source = digest_of([SOURCES[name].digest, code_digest([open_public])])
    else:
        dataset = experiment.open_dataset()
        _check_watched(dataset.root / file for file in {row["file"] for row in dataset.rows})
        source = dataset.digest
    write_json(
        folder / "recordings.json", [source, config.where, config.columns, config.background]
    )


def recordings(name: str) -> None:
    experiment = _experiment(name, _listed().models[0])
    with _failures(experiment):
        dataset = _open(experiment)
    write_csv(BUILD / "recordings" / name / "index.csv", dataset.rows)
    write_text(BUILD / "recordings" / name / "digest.txt", dataset.digest + "\n")


def features(name: str, model: str) -> None:
    """Fill the cache, which all stages and runs share, and list what each file gave."""
    experiment = _experiment(name, model)
    with _failures(experiment):
        dataset = _open(experiment)
        examples = read_examples(dataset, experiment.recipe, experiment.cache)
    inputs = digest_of(experiment.feature_inputs())[:16]
    rows = (
        {
            "file": name_of(row),
            "content": info.digest[:16],
            "seconds": round(info.seconds, 3),
            "features": inputs,
        }
        | {key: value for key, value in row.items() if key != "file"}
        for row, info in zip(dataset.rows, examples.info, strict=True)
    )
    write_csv(BUILD / "features" / f"{name}-{model}" / "recordings.csv", rows)
    write_text(BUILD / "features" / f"{name}-{model}" / "digest.txt", f"{dataset.digest}\n")


def model(name: str, model: str) -> None:
    from gesturelab.workflow.runs import Tracked

    experiment, key = _experiment(name, model), f"{name}-{model}"
    folder = BUILD / "models" / key
    outcome = Tracked(experiment).evaluate(_open(experiment), folder)
    headline = {name: round(value, 4) for name, value in numbers(outcome.metrics).items()}
    write_json(Path("metrics", f"{key}.json"), headline | {"simulated": experiment.simulated})
    pairs = (  # dvc.yaml cannot tell which plot's title should say "simulated"
        {k: data_title(row[k], experiment.simulated) for k in ("label", "predicted")}
        for row in read_predictions(folder)
    )
    write_csv(BUILD / "plots" / f"{key}.csv", pairs)


def report() -> None:
    from gesturelab.report.report import write_report
    from gesturelab.workflow.runs import Tracked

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


def _check_code_is_watched(experiment: Experiment) -> None:
    has_own_code = bool(current_project()[1])
    if has_own_code and "build/code.json" not in (experiment.root / "dvc.yaml").read_text("utf-8"):
        raise InputError("dvc.yaml would not see an edit in src/: `gesturelab init .` upgrades it")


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
        from gesturelab.workflow.runs import Tracked

        with Tracked(experiment).failures():
            raise
