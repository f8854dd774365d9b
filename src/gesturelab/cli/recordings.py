"""The commands that look at recordings and fetch them."""

import argparse
import json
import sys
from pathlib import Path

from gesturelab.cli.common import (
    Commands,
    add_command,
    add_reading_flags,
    check_output,
    file_keys,
)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, inspect, "say what a recording or a data set holds")
    parser.add_argument("file", type=Path, help="a recording, a folder or a bundle")
    parser.add_argument("--sensor", help="where the file does not show it, as a plain table")
    parser.add_argument("--pattern", help="what a data set's paths mean, as dataset.pattern")
    parser.add_argument("--plot", type=Path, metavar="PNG", help="draw it")
    add_reading_flags(parser)

    parser = add_command(commands, audit, "list what is wrong with a data set, the worst first")
    parser.add_argument(
        "folder", help="a folder, a manifest, a bundle, or the name of a public set"
    )
    parser.add_argument("settings", nargs="*", metavar="dataset.key=value")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.add_argument("--out", type=Path, metavar="FILE.html", help="draw each suspect")

    parser = add_command(commands, fetch, "download a public data set, or a tracker's model")
    parser.add_argument("name", help="such as hn_gestures or hand_landmarker; all gets all sets")


def inspect(args: argparse.Namespace) -> int:
    from gesturelab.core.description import UNDESCRIBED
    from gesturelab.data.overview import overview

    if args.plot:
        check_output(args.plot, "--plot", ".png")
    description = UNDESCRIBED.updated(**file_keys(args))
    found, sensor, recording = overview(args.file, args.sensor, description, args.pattern)
    print(json.dumps(found) if args.json else "\n".join(f"{k}: {v}" for k, v in found.items()))
    if args.plot and found.get("format") == "video":
        from gesturelab.report.video_plot import plot_video

        plot_video(args.file, recording, args.plot)  # type: ignore[arg-type]
    elif args.plot:
        from gesturelab.report.steps import plot_recording
        from gesturelab.sensors import get_sensor

        plot_recording(get_sensor(sensor), recording, args.file.name, args.plot)
    return 0


def audit(args: argparse.Namespace) -> int:
    from gesturelab.evaluation.audit.audit import too_few_note
    from gesturelab.workflow.audit import audit_folder

    if args.out:
        check_output(args.out, "--out", ".html", ".htm")
    findings, dataset, sensor = audit_folder(args.folder, *args.settings)
    for finding in findings:
        line = f"{finding.kind:<12} {finding.file or 'the whole set'}: {finding.detail}"
        print(json.dumps(finding.as_json()) if args.json else line)
    files = {finding.file for finding in findings} - {None}
    counted = f"{len(findings)} finding{'' if len(findings) == 1 else 's'}"
    summary = f"{counted}, in {len(files)} of {len(dataset.rows)} recordings."
    if files:
        summary += " To leave some out, list them in a file, and give dataset.exclude=FILE."
    summary = f"{summary} {too_few_note(dataset)}".strip()
    print(*dataset.notes, summary, sep="\n", file=sys.stderr if args.json else None)
    if args.out:
        from gesturelab.report.audit_page import write_audit

        write_audit(findings, dataset, sensor, args.out)
    return 0


def fetch(args: argparse.Namespace) -> int:
    from gesturelab.core.project import find_root
    from gesturelab.data.fetch import fetch
    from gesturelab.data.public import SOURCES
    from gesturelab.sensors.skeleton.video.tracker_models import FETCHED_AS, fetch_models

    if args.name in FETCHED_AS.values():
        print(*fetch_models(args.name), sep="\n")
        return 0
    root = find_root()
    for name in SOURCES if args.name == "all" else [args.name]:
        print(f"Fetching {name}", file=sys.stderr)
        fetch(name, root / "data" / name, root / "build" / "downloads")
        print(f"{root / 'data' / name}: verified")
    return 0
