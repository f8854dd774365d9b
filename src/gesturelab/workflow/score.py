"""`gesturelab score`: a saved model on labelled recordings, as a tracked run."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from gesturelab.core.errors import InputError
from gesturelab.core.files import digest_of
from gesturelab.core.project import conf_files, find_root
from gesturelab.data.index import Dataset, data_title
from gesturelab.evaluation.saved_model import score_model
from gesturelab.model.config import flat
from gesturelab.model.further_data import dataset_keys, match_model_labels, open_for
from gesturelab.model.loading import load
from gesturelab.model.recognizer import Recognizer
from gesturelab.model.spotting.events import DEFAULT_SENSITIVITY
from gesturelab.report.mistakes import draw_mistakes
from gesturelab.report.outputs import write_scores
from gesturelab.tracking.runs import tracked_run
from gesturelab.tracking.store import DEFAULT_EXPERIMENT
from gesturelab.workflow.config import read_experiment
from gesturelab.workflow.runs import Outcome


def score(
    model: Recognizer | str | Path,
    data: Dataset | str | Path,
    *settings: str,
    spot: bool = False,
    sensitivity: float = DEFAULT_SENSITIVITY,
    name: str | None = None,
) -> Outcome:
    """Score a trained model, and track that in MLflow.

    Recordings that it was trained on, and labels that it never learnt, are left out and counted.

    Args:
        model: a Recognizer, or its folder.
        data: a data set, a folder of labelled recordings, or the name of a set in conf/dataset/.
        settings: each a "dataset.key=value", where the files differ from the training set's.
        spot: whether events are scored too, with that `sensitivity`.
        name: of the model, in MLflow.

    Example:
        >>> score("waves/model", "new_room", "dataset.where.person=ann").metrics["accuracy"]
    """
    if not isinstance(model, Recognizer):
        name, model = name or str(model), load(model)
    name = name or f"trained on {model.trained_on['dataset']}"
    dataset = data if isinstance(data, Dataset) else _open(model, str(data), settings)
    parameters = {"dataset": dataset.name, "model": name, "split": "saved model"}
    parameters |= dict(setting.partition("=")[::2] for setting in settings)
    parameters |= flat(
        {"trained_on": model.trained_on} | ({"sensitivity": sensitivity} if spot else {})
    )
    tags = {
        "simulated": str(dataset.simulated).lower(),
        "origin": "local",
        "point": "",
        "sweep": "",
    }
    tags |= {"data_digest": dataset.digest, "key": digest_of([dataset.digest, parameters])}
    title = f"score {data_title(dataset.name, dataset.simulated)} {Path(*Path(name).parts[-2:])}"
    with (
        tracked_run(find_root(), DEFAULT_EXPERIMENT, title, parameters, tags) as log,
        TemporaryDirectory() as scratch,
    ):
        log.log_dataset(dataset)
        metrics, predictions = score_model(model, dataset, sensitivity if spot else None)
        log.log_scores(metrics, {})
        mistakes = draw_mistakes(
            match_model_labels(model, dataset), model.sensor, metrics, predictions
        )
        log.log_mistakes(mistakes)
        write_scores(metrics, predictions, mistakes, Path(scratch))
        log.log_files(Path(scratch))
    return Outcome(name, "", log.run_id, metrics, None)


def _open(model: Recognizer, data: str, settings: Sequence[str]) -> Dataset:
    """A folder's files are described as the model's were, unless the settings say otherwise."""
    if strange := [arg for arg in settings if not arg.lstrip("+").startswith("dataset.")]:
        raise InputError(f"{strange[0]}: `score` takes only dataset keys")
    named = data.removeprefix("dataset=")
    if not Path(data).exists() and named in conf_files(find_root(), "dataset"):
        experiment = read_experiment(f"dataset={named}", *settings)
        if experiment.recipe.sensor.name != model.sensor.name:
            raise InputError(
                f"{named} is {experiment.recipe.sensor.name}, but the model is {model.sensor.name}"
            )
        return experiment.open_dataset()
    return open_for(model, data, **dataset_keys(settings))
