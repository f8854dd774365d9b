"""The commands that run experiments and compare them."""

import argparse

from gesturelab.cli.common import Commands, add_command, complain, read_source


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, run, "run and track one experiment, or with -m a sweep or study")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep key=a,b or study=NAME")
    parser.add_argument(
        "settings",
        nargs="*",
        metavar="key=value",
        help="dataset, model, split, out, or of params.yaml",
    )

    parser = add_command(commands, compare, "say whether two runs differ by more than noise")
    parser.add_argument("runs", nargs=2, metavar="RUN", help="a run's folder, or runs:/ID")


def run(args: argparse.Namespace) -> int:
    from gesturelab.reporting import outputs
    from gesturelab.workflow import sweep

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
        complain(f"{failure.name}: {failure.cause}")
    return int(bool(failures))


def compare(args: argparse.Namespace) -> int:
    from gesturelab.evaluation.comparison import compare
    from gesturelab.reporting.outputs import read_predictions

    first, second = (read_source(run, "predictions.csv", read_predictions) for run in args.runs)
    print(f"The first less the second: {compare(first, second)}")
    return 0
