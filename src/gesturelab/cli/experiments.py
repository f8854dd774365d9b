"""The commands that run experiments and compare them."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from gesturelab.cli.common import Commands, add_command, read_source
from gesturelab.core.errors import complain


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, run, "run and track one experiment, or with -m a sweep or study")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep key=a,b or study=NAME")
    parser.add_argument(
        "settings",
        nargs="*",
        metavar="key=value",
        help="dataset, model, split, out, or of params.yaml",
    )
    parser.add_argument(
        "-c", "--cfg", choices=["job", "hydra", "all"], help="print the config, and run nothing"
    )
    parser.add_argument("--resolve", action="store_true", help="with --cfg: fill in interpolations")
    parser.add_argument("-p", "--package", help="with --cfg: print only this part")

    parser = add_command(commands, rerun, "repeat a tracked run, and compare the predictions")
    parser.add_argument("run", metavar="RUN", help="runs:/ID of a run or a sweep, or its folder")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each run")
    parser.add_argument(
        "--trust", action="append", default=[], metavar="MODULE", help="let its config name it"
    )

    parser = add_command(commands, compare, "say whether two runs differ by more than noise")
    parser.add_argument("runs", nargs=2, metavar="RUN", help="a run's folder, or runs:/ID")


def run(args: argparse.Namespace) -> int:
    if args.cfg:
        return _show_config(args)
    if args.multirun:
        return _sweep(args.settings)
    from gesturelab.report import outputs
    from gesturelab.workflow import runs

    outcome = runs.run(*args.settings)
    print(outputs.table([(outcome.model, outcome.metrics)]))
    print(outputs.details(outcome.metrics))
    print(f"Outputs: {outcome.folder or 'in MLflow'}\nMLflow run: runs:/{outcome.run_id}")
    return 0


def _show_config(args: argparse.Namespace) -> int:
    from gesturelab.core.project import find_root
    from gesturelab.workflow.composer import Composer, as_overrides
    from gesturelab.workflow.config import job_config

    if args.cfg == "job" and not args.package:
        print(job_config(args.settings, args.resolve), end="")
        return 0
    Composer(find_root()).show(as_overrides(args.settings), args.cfg, args.package, args.resolve)
    return 0


def _sweep(settings: list[str]) -> int:
    from gesturelab.core.project import find_root
    from gesturelab.evaluation.study import settings_of
    from gesturelab.report import outputs
    from gesturelab.report.studies import findings_in_words
    from gesturelab.tracking import findings
    from gesturelab.workflow.sweep import sweep

    result = sweep(settings)
    if done := result.outcomes:
        print(outputs.table([(one.point or one.model, one.metrics) for one in done]))
        notes = (
            f"{one.metrics['dataset']}: {note}" for one in done for note in one.metrics["notes"]
        )
        print(*dict.fromkeys(notes), sep="\n")
        if best := findings.sweep_winner(find_root(), [one.run_id for one in done]):
            print(best)
        folders = dict.fromkeys(str(one.folder.parent) for one in done if one.folder)
        if study := settings_of(settings).get("study"):
            print(*findings_in_words(find_root(), study), sep="\n")
        print(f"Outputs: {', '.join(folders) or 'in MLflow'}. See `gesturelab ui`.")
        print(f"MLflow run of the sweep: runs:/{result.run_id}")
    for failure in result.failures:
        complain(f"{failure.name}: {failure.cause}")
    return int(bool(result.failures))


def rerun(args: argparse.Namespace) -> int:
    from gesturelab.workflow.rerun import rerun

    def announce(difference: str) -> None:
        print(f"Differs in {difference}", file=sys.stderr if args.json else None, flush=True)

    for one in rerun(args.run, args.trust, announce):
        if args.json:
            print(json.dumps(asdict(one)))
            continue
        if not one.differences:
            print("The data, the code and the versions are as they were.")
        print(f"{one.summary}\nMLflow run: runs:/{one.run_id}")
    return 0


def compare(args: argparse.Namespace) -> int:
    from gesturelab.evaluation.comparison import compare, read_predictions

    first, second = (read_source(run, "predictions.csv", read_predictions) for run in args.runs)
    print(f"The first minus the second: {compare(first, second)}")
    if len({_data_digest(run) for run in args.runs} - {None}) > 1:
        print("The two runs had different data, so the models alone do not explain a difference.")
    return 0


def _data_digest(run: str) -> str | None:
    from gesturelab.core.files import read_json

    def read(path: Path) -> str | None:
        file = (path if path.is_dir() else path.parent) / "metrics.json"
        return read_json(file).get("data_digest") if file.is_file() else None

    return read_source(run.removesuffix("/predictions.csv"), "metrics.json", read)
