"""The commands that use a saved model."""

import argparse
import json
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gesturelab.cli.common import (
    Commands,
    add_command,
    add_reading_flags,
    file_keys,
    read_source,
)
from gesturelab.core.errors import InputError, complain, describe, error_context
from gesturelab.core.files import read_json
from gesturelab.core.outputs import MODEL_FILES, check_replaceable

if TYPE_CHECKING:
    from gesturelab.model.recognizer import Recognizer


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, predict, "name the gesture in each file")
    add_model(parser)
    parser.add_argument(
        "files", nargs="+", metavar="file", help="a recording, a bundle, or a folder of recordings"
    )
    parser.add_argument(
        "--views", action="store_true", help="the files are views of one performance"
    )
    add_reading_flags(parser)

    parser = add_command(commands, score, "score a saved model on labelled recordings, tracked")
    add_model(parser)
    parser.add_argument("folder", help="labelled recordings, or the name of a public set")
    parser.add_argument("settings", nargs="*", metavar="dataset.key=value")
    parser.add_argument("--spot", action="store_true", help="also score the events that it finds")
    parser.add_argument("--json", action="store_true", help="print the metrics as one JSON object")
    add_sensitivity(parser)

    parser = add_command(commands, adapt, "make a personal model from a few labelled takes")
    add_model(parser)
    parser.add_argument("folder", type=Path, help="with one to five takes of each gesture")
    parser.add_argument("settings", nargs="*", metavar="dataset.key=value")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the new model")
    add_reading_flags(parser)


def add_sensitivity(parser: argparse.ArgumentParser) -> None:
    help = "between 0 and 1: higher misses less, and raises more false alarms (0.5)"
    parser.add_argument("--sensitivity", type=_sensitivity, default=0.5, help=help)


def _sensitivity(text: str) -> float:
    from gesturelab.model.spotting.events import check_sensitivity

    try:
        check_sensitivity(float(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return float(text)


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a model's folder, or a runs:/ or models:/ URI")
    parser.add_argument(
        "--trust", action="append", default=[], metavar="MODULE", help="let the model import it"
    )


def predict(args: argparse.Namespace) -> int:
    from gesturelab.data.folder import sources_at

    model, status = load_model(args), 0
    keys, index = model.description.updated(**file_keys(args)), model.trained_on.get("index", {})
    sources = [one for path in args.files for one in sources_at(path, model.sensor, keys, index)]
    for views in [sources] if args.views else [[source] for source in sources]:
        try:
            answer = model.predict(*(_view(model, *view) for view in views), **file_keys(args))
        except (InputError, OSError) as error:
            complain(describe(error))
            status = 1
            continue
        line = {
            "file": views[0][0],
            "label": answer.label,
            "confidence": round(answer.confidence, 4),
        }
        if args.json:
            print(json.dumps(line | {"unknown": answer.unknown}))
        else:
            print(*line.values(), *["unknown"] * answer.unknown, sep="\t")
    return status


def _view(model: "Recognizer", name: str, source: Any, description: Any) -> Any:
    """A file, which the model reads itself, or a recording of a bundle."""
    if isinstance(source, Path):
        return name
    with error_context(name):
        return model.sensor.load(source, description)


def score(args: argparse.Namespace) -> int:
    from gesturelab.report import outputs
    from gesturelab.workflow.score import score

    outcome = score(
        load_model(args),
        args.folder,
        *args.settings,
        spot=args.spot,
        sensitivity=args.sensitivity,
        name=args.model,
    )
    if args.json:
        print(json.dumps(outcome.metrics))
    else:
        print(outputs.table([(outcome.model, outcome.metrics)]))
        print(outputs.details(outcome.metrics))
        print(f"MLflow run: runs:/{outcome.run_id}")
    return 0


def adapt(args: argparse.Namespace) -> int:
    from gesturelab.model.adaptation import adapt
    from gesturelab.model.further_data import dataset_keys

    _check_adapted_output(args.out, Path(args.model))
    model = adapt(load_model(args), args.folder, **file_keys(args) | dataset_keys(args.settings))
    model.trained_on["adapted_from"] |= {"model": args.model}
    model.save(args.out)
    done = {key: model.trained_on[key] for key in ("takes", "new_labels")}
    if find_spec("mlflow") and find_spec("hydra"):  # a light install has neither
        from gesturelab.core.project import find_root
        from gesturelab.tracking.runs import log_adapted

        done["run_id"] = log_adapted(find_root(), args.out, model.trained_on)
    if args.json:
        print(json.dumps(done))
        return 0
    added = "".join(f"; new: {label}" for label in done["new_labels"])
    print(f"{args.out}: adapted to {done['takes']} takes{added}")
    if "run_id" in done:
        print(f"MLflow run: runs:/{done['run_id']}")
    return 0


def _check_adapted_output(out: Path, original: Path) -> None:
    """Only an earlier adapted model may be replaced, and no run's model hidden."""
    if out.resolve() in (original.resolve(), (original / "model").resolve()):
        raise InputError(
            f"--out {out}: that is the original, which is never changed. Name a new folder"
        )
    check_replaceable(*(out / name for name in MODEL_FILES))
    earlier = out / "model.json"
    is_trained = earlier.exists() and "adapted_from" not in read_json(earlier)["trained_on"]
    if is_trained or (out / "model" / "model.json").exists():
        raise InputError(
            f"--out {out}: it holds a model that `adapt` did not make. Name a new folder"
        )


def load_model(args: argparse.Namespace) -> "Recognizer":
    from gesturelab.model.loading import load

    return read_source(args.model, "model", lambda folder: load(folder, args.trust))
