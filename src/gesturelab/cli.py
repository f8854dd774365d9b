"""The command line. Each command imports what it needs itself, so that `--help` is instant."""

import argparse
import json
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gesturelab.base.errors import InputError, describe, error_context

if TYPE_CHECKING:
    from gesturelab.recognizer import Recognizer

_STAGES = {  # the module of each, and its arguments
    "settings": ("stages", ["DATASET"]),
    "recordings": ("stages", ["DATASET"]),
    "features": ("stages", ["DATASET", "MODEL"]),
    "model": ("stages", ["DATASET", "MODEL"]),
    "report": ("stages", []),
    "study": ("results", ["NAME"]),
    "tables": ("results", []),
}


def run(args: argparse.Namespace) -> int:
    from gesturelab.workflow import outputs, sweep

    if not args.multirun:
        outcome = sweep.run(*args.settings)
        print(
            outputs.table([(outcome.model, outcome.metrics)]),
            outputs.details(outcome.metrics),
            sep="\n",
        )
        print(f"Outputs: {outcome.folder}\nMLflow run: runs:/{outcome.run_id}")
        return 0
    results = sweep.sweep(args.settings)
    failures = [one for one in results if isinstance(one, sweep.Failure)]
    if done := [one for one in results if not isinstance(one, sweep.Failure)]:
        print(outputs.table([(one.point or one.model, one.metrics) for one in done]))
        notes = (
            f"{one.metrics['dataset']}: {note}" for one in done for note in one.metrics["notes"]
        )
        for note in list(dict.fromkeys(notes))[:8]:
            print(note)
        folders = dict.fromkeys(str(one.folder.parent) for one in done if one.folder)
        print(f"Outputs: {', '.join(folders) or 'in MLflow'}. See `gesturelab ui`.")
    for failure in failures:
        _complain(f"{failure.name}: {failure.cause}")
    return int(bool(failures))


def compare(args: argparse.Namespace) -> int:
    from gesturelab.evaluation.comparison import compare
    from gesturelab.workflow.outputs import read_predictions

    first, second = (_fetched(run, "/predictions.csv", read_predictions) for run in args.runs)
    print(f"The first less the second: {compare(first, second)}")
    return 0


def inspect(args: argparse.Namespace) -> int:
    from gesturelab.sensors import identify

    sensor, recording = identify(args.file, args.sensor, args.rate_hz)
    found = {
        "file": str(args.file),
        "sensor": sensor.name,
        "format": recording.format,
        "shape": list(recording.values.shape),
        "rate_hz": recording.rate_hz and round(recording.rate_hz, 3),
        "seconds": recording.rate_hz and round(recording.seconds, 3),
        "skipped": dict(recording.skipped),
    } | recording.details()
    print(json.dumps(found) if args.json else "\n".join(f"{k}: {v}" for k, v in found.items()))
    if args.plot:
        from gesturelab.workflow.steps import plot_recording

        plot_recording(sensor, recording, args.file.name, args.plot)
    return 0


def predict(args: argparse.Namespace) -> int:
    model, status = _model(args.model), 0
    for views in [args.files] if args.views else [[file] for file in args.files]:
        try:
            answer = model.predict(*views, rate_hz=args.rate_hz)
        except (InputError, OSError) as error:
            _complain(describe(error))
            status = 1
            continue
        line = {"file": views[0], "label": answer.label, "confidence": round(answer.confidence, 4)}
        if args.json:
            print(json.dumps(line | {"unknown": answer.unknown}))
        else:
            print(*line.values(), *["unknown"] * answer.unknown, sep="\t")
    return status


def spot(args: argparse.Namespace) -> int:
    from gesturelab.live import spotting

    if args.mic == bool(args.file):
        raise InputError("give a FILE, - for a pipe, or --mic")
    model = _model(args.model)
    if args.mic:
        from gesturelab.live.sound import listen

        events = spotting.spot_pieces(model, listen(args.tone_hz, args.device))
    else:
        events = spotting.spot(
            model, sys.stdin.buffer if args.file == "-" else args.file, args.rate_hz
        )
    with error_context(args.file or "the microphone"):
        for event in events:
            line = json.dumps(event._asdict()) if args.json else "\t".join(map(str, event))
            print(line, flush=True)
    return 0


def record(args: argparse.Namespace) -> int:
    from gesturelab.live.recorder import record
    from gesturelab.live.sound import listen

    with closing(listen(args.tone_hz, args.device)) as sound:
        record(args.folder, args.gestures, args.person, args.takes, args.seconds, sound)
    print(f"Next: gesturelab run dataset=folder dataset.sensor=acoustic dataset.path={args.folder}")
    return 0


def fetch(args: argparse.Namespace) -> int:
    from gesturelab.datasets.fetch import fetch
    from gesturelab.datasets.public import SOURCES
    from gesturelab.workflow.project import find_root

    root = find_root()
    for name in SOURCES if args.name == "all" else [args.name]:
        print(f"Fetching {name}", file=sys.stderr)
        fetch(name, root / "data" / name, root / "build" / "downloads")
        print(f"{root / 'data' / name}: verified")
    return 0


def report(args: argparse.Namespace) -> int:
    from gesturelab.workflow.project import find_root
    from gesturelab.workflow.report import write_report

    path = args.out or find_root() / "build" / "report.html"
    write_report(find_root(), path)
    print(f"Report: {path}")
    return 0


def ui(args: argparse.Namespace) -> int:
    from gesturelab.workflow.project import find_root
    from gesturelab.workflow.published import serve

    serve(find_root(), args.port)


def init(args: argparse.Namespace) -> int:
    from gesturelab.workflow.project import init

    for name in (kept := init(args.folder)):
        print(f"Kept the existing {name}")
    if kept:
        print("If those are not gesturelab's, merge in what `init` writes to an empty folder.")
    print(f"{args.folder} is a project. In it, commit the files and run `dvc repro`.")
    return 0


def stage(args: argparse.Namespace) -> int:
    module, names = _STAGES[args.name]
    if len(args.arguments) != len(names):
        raise InputError(f"usage: gesturelab stage {' '.join([args.name, *names])}")
    getattr(import_module(f"gesturelab.workflow.{module}"), args.name)(*args.arguments)
    return 0


def _model(source: str) -> "Recognizer":
    from gesturelab.recognizer import load

    return _fetched(source, "/model", load)


def _fetched(source: str, artifact: str, read: Callable[[Path], Any]) -> Any:
    """Read a folder, or what a `runs:/` or `models:/` URI names. A bare run means `artifact`."""
    if not source.startswith(("runs:/", "models:/")):
        return read(Path(source))
    from gesturelab.workflow.project import find_root
    from gesturelab.workflow.store import project_store

    uri = source.rstrip("/")
    uri += artifact if uri.startswith("runs:/") and uri.count("/") == 1 else ""
    return project_store(find_root()).read(uri, read)


def _positive(text: str) -> float:
    if not 0 < float(text) < 1e7:
        raise argparse.ArgumentTypeError("must be above zero")
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "gesturelab", description="Gesture recognition without wearables."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(action: Callable, help: str, *shared: str) -> Callable[..., Any]:
        sub = commands.add_parser(action.__name__, help=help, description=help)
        sub.set_defaults(action=action)
        if "model" in shared:
            sub.add_argument("model", help="a model's folder, or a runs:/ or models:/ URI")
        if "reads" in shared:
            sub.add_argument("--json", action="store_true", help="print one JSON object a line")
            sub.add_argument("--rate-hz", type=_positive, help="of arrays with no time stamps")
        if "sound" in shared:
            sub.add_argument("--tone-hz", type=_positive, default=19_000, help="to play (19000)")
            sub.add_argument("--device", help="part of a sound device's name")
        return sub.add_argument

    add = command(run, "run and track one experiment, or with -m a sweep or a study")
    add("-m", "--multirun", action="store_true", help="sweep key=a,b,c or study=NAME")
    add(
        "settings",
        nargs="*",
        metavar="key=value",
        help="dataset, model, split, out, or of params.yaml",
    )
    add = command(compare, "say whether two runs differ by more than noise")
    add("runs", nargs=2, metavar="RUN", help="a run's folder, or runs:/ID")
    add = command(inspect, "say what a recording holds", "reads")
    add("file", type=Path)
    add("--sensor", help="where a plain array could be of several")
    add("--plot", type=Path, metavar="PNG", help="draw it")
    add = command(predict, "name the gesture in each file", "model", "reads")
    add("files", nargs="+", metavar="file")
    add("--views", action="store_true", help="the files are views of one performance")
    add = command(spot, "find gestures in a long recording or a pipe", "model", "reads", "sound")
    add("file", nargs="?", help="or - for standard input")
    add("--mic", action="store_true", help="play the tone and listen")
    add = command(
        record, "record acoustic takes with this computer's speaker and microphone", "sound"
    )
    add("folder", type=Path)
    add("gestures", nargs="+", metavar="gesture")
    add("--person", default="me")
    add("--takes", type=int, default=10, help="of each gesture (10)")
    add("--seconds", type=_positive, default=2.5, help="of each take (2.5)")
    command(fetch, "download and verify a public data set")("name", help="or all")
    command(report, "write the HTML report of the tracked runs")("--out", type=Path)
    command(ui, "serve the MLflow UI on loopback")("--port", type=int, default=5000)
    command(init, "make a new project folder")("folder", type=Path)
    add = command(stage, "run one stage of a dvc.yaml; DVC calls this")
    add("name", choices=_STAGES)
    add("arguments", nargs="*")
    return parser


def _complain(message: str | None) -> None:
    print(f"gesturelab: {message}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args, rest = parser.parse_known_args(argv)
    if args.action is run and not any(one.startswith("-") for one in rest):
        args.settings += rest  # those that follow -m
    elif args.action is spot and args.file is None and len(rest) == 1 and rest[0][:2] != "--":
        args.file = rest[0]
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a run is closed as killed
    try:
        return args.action(args)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except Exception as error:
        if not (message := describe(error)):
            raise
        _complain(message)
        return 1
