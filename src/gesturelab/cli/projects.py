"""The commands that work on a whole project."""

import argparse
from pathlib import Path

from gesturelab.cli.common import Commands, add_command, check_output
from gesturelab.core.errors import InputError, complain
from gesturelab.core.project import find_root

_STAGES = {"recordings": ["DATASET"], "features": ["DATASET"], "model": ["DATASET"], "report": []}


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, report, "write the HTML report of the tracked runs")
    parser.add_argument("--out", type=Path, metavar="FILE.html", help="(build/report.html)")

    parser = add_command(commands, export, "write figures, tables and methods for a paper")
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="a study, or runs: as runs:/ID or as folders"
    )
    parser.add_argument("--name", default="runs", help="of the files of runs (runs)")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="outside the data")
    parser.add_argument("--published", action="store_true", help="even if you have run it yourself")

    parser = add_command(commands, ui, "serve the MLflow UI on loopback")
    parser.add_argument("--port", type=int, help="5000 if it is free, and else any free one")

    parser = add_command(commands, init, "make a project folder, or upgrade one")
    parser.add_argument("folder", type=Path)

    parser = add_command(commands, stage, "run one stage of a dvc.yaml; DVC calls this")
    parser.add_argument("name", metavar="|".join(_STAGES))
    parser.add_argument("arguments", nargs="*")


def report(args: argparse.Namespace) -> int:
    from gesturelab.report.report import write_report

    path = args.out or find_root() / "build" / "report.html"
    check_output(path, "--out", ".html", ".htm")
    write_report(find_root(), path)
    print(f"Report: {path}")
    return 0


def export(args: argparse.Namespace) -> int:
    from gesturelab.report.export import check_outside_data, export_study, results_to_export
    from gesturelab.tracking.store import project_store

    root = find_root()
    check_outside_data(args.out, root, project_store(root))
    results = results_to_export(args.sources, args.name, root, args.published)
    files = export_study(results, args.out)
    origin = "of your own" if "run_id" in results.rows else "published"
    print(f"From {len(results.rows)} {origin} runs:")
    print(*files, sep="\n")
    for note in results.notes:
        complain(note)
    return 0


def ui(args: argparse.Namespace) -> int:
    from gesturelab.tracking.ui import serve

    return serve(find_root(), args.port)


def init(args: argparse.Namespace) -> int:
    from gesturelab.workflow.init import init

    for name in (kept := init(args.folder)):
        print(f"Kept the existing {name}")
    if kept:
        print("If those are not gesturelab's, merge in what `init` writes to an empty folder.")
    print(f"{args.folder} is a project. In it, commit the files and run `dvc repro`.")
    return 0


def stage(args: argparse.Namespace) -> int:
    from gesturelab.workflow import stages

    if args.name not in _STAGES:
        raise InputError(
            f"there is no stage {args.name}. If dvc.yaml is from an earlier gesturelab, "
            "`gesturelab init .` upgrades it"
        )
    names = _STAGES[args.name]
    if len(args.arguments) != len(names):
        raise InputError(f"usage: gesturelab stage {' '.join([args.name, *names])}")
    getattr(stages, args.name)(*args.arguments)
    return 0
