"""The commands that work on streams: record, spot and the studio."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gesturelab.cli.common import (
    Commands,
    add_column_flags,
    add_command,
    add_reading_flags,
    add_tracker_flags,
    file_keys,
    positive,
)
from gesturelab.cli.models import add_model, add_sensitivity, load_model
from gesturelab.core.errors import InputError, complain, error_context
from gesturelab.core.files import standard_input

if TYPE_CHECKING:
    from gesturelab.core.description import FileDescription
    from gesturelab.live.recorder import Prompt
    from gesturelab.live.sources import Source
    from gesturelab.model.recognizer import Recognizer
    from gesturelab.model.spotting.events import Event

_SOURCES = "mic, camera[:N], serial:PORT[@BAUD], udp:[HOST:]PORT, - or a file at its own pace"


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, record, "record prompted takes from a live source")
    parser.add_argument("folder", type=Path, help="for the takes, in person/label/")
    parser.add_argument("gestures", nargs="+", metavar="gesture", help="its label")
    parser.add_argument("--person", default="me", help="who performs them (me)")
    parser.add_argument("--takes", type=int, default=10, help="of each gesture (10)")
    parser.add_argument("--seconds", type=positive, default=2.5, help="of each take (2.5)")
    parser.add_argument(
        "--background", type=int, metavar="TAKES", help="with no gesture (a third of --takes)"
    )
    parser.add_argument("--video", action="store_true", help="keep a camera's video too")
    _add_source(parser, default="mic")
    _add_recording_flags(parser)

    parser = add_command(commands, spot, "find gestures in a long recording or a live source")
    add_model(parser)
    parser.add_argument("file", nargs="?", help="a recording, or - for standard input")
    _add_source(parser)
    parser.add_argument(
        "--send",
        action="append",
        default=[],
        metavar="URL",
        help="publish each event to osc://HOST:PORT or mqtt://HOST/TOPIC",
    )
    parser.add_argument(
        "--exec",
        action="append",
        default=[],
        metavar="COMMAND",
        help="run it for each event, which it finds in GESTURE_LABEL and the like",
    )
    add_sensitivity(parser)
    parser.add_argument(
        "--rejected",
        action="store_true",
        help="print each motion that came near a gesture, with the reason, on standard error",
    )
    add_reading_flags(parser)

    parser = add_command(commands, studio, "record, train and try a model in the browser")
    parser.add_argument("folder", type=Path, help="for the takes, in person/label/")
    parser.add_argument("--port", type=int, default=0, help="any free one unless given")
    _add_source(parser, default="camera")
    _add_recording_flags(parser)


def _add_source(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    help = f"{_SOURCES} ({default})" if default else _SOURCES
    parser.add_argument("--from", dest="source", default=default, metavar="SOURCE", help=help)
    parser.add_argument(
        "--mic", dest="source", action="store_const", const="mic", help="the same as --from mic"
    )
    parser.add_argument("--tone-hz", type=positive, default=19_000, help="to play (19000)")
    parser.add_argument(
        "--device", metavar="MICROPHONE[,SPEAKER]", help="each a number, or part of a name"
    )


def _add_recording_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sensor", help="of a table in a pipe or a file")
    parser.add_argument("--rate-hz", type=positive, help="of a table with no time stamps")
    parser.add_argument("--joints", help="of a table of joints, as in mediapipe_hand")
    add_column_flags(parser)
    add_tracker_flags(parser)


def _source(args: argparse.Namespace, description: "FileDescription", sensor: str) -> "Source":
    from gesturelab.live.sources import Source

    return Source(args.source, description, sensor, args.tone_hz, args.device)


def _recording_source(args: argparse.Namespace) -> "Source":
    from gesturelab.core.description import UNDESCRIBED

    return _source(args, UNDESCRIBED.updated(**file_keys(args)), args.sensor)


def record(args: argparse.Namespace) -> int:
    from gesturelab.live.feed import Feed
    from gesturelab.live.recorder import Plan, Recorder
    from gesturelab.live.takes import quoted, run_arguments

    background = args.takes // 3 if args.background is None else args.background
    sizes = (args.takes, args.seconds, background)
    source = _recording_source(args)
    plan = Plan(args.folder, args.person, args.gestures, *sizes, args.video, source.description)
    with Feed(source, complain) as feed:
        sensor = Recorder(plan, iter(feed), _show_prompt).record()
    print("Next: gesturelab run", quoted(run_arguments(args.folder, sensor, source.description)))
    return 0


def _show_prompt(prompt: "Prompt") -> None:
    from gesturelab.live.takes import BACKGROUND

    task = f"Next: {prompt.label}"
    if prompt.label == BACKGROUND:
        task = "No gesture: type, fidget or reach for things"
    texts = {
        "wait": "Waiting for the signal, or for you to come into view\n",
        "next": f"[{prompt.number}/{prompt.total}] {task} ... ",
        "now": "now\n",
        "again": f"That take is not kept: {prompt.remark}.\n",
    }
    print(texts.get(prompt.state, ""), end="", file=sys.stderr, flush=True)


def spot(args: argparse.Namespace) -> int:
    from gesturelab.live.actions import Actions, Command, receiver_at

    if bool(args.source) == bool(args.file):
        raise InputError("give a FILE, - for a pipe, or --from SOURCE")
    model = load_model(args)
    actions = [*map(receiver_at, args.send), *map(Command, args.exec)]

    def show(found: Any, file: Any = None) -> None:
        line = json.dumps(found._asdict()) if args.json else "\t".join(map(str, found))
        print(f"{line}\n", end="", file=file, flush=True)  # in one write, since commands print too

    options = {"sensitivity": args.sensitivity, **file_keys(args)}
    if args.rejected:
        options["on_rejected"] = lambda motion: show(motion, sys.stderr)
    with ExitStack() as resources:
        act = resources.enter_context(Actions(actions, complain))
        for event in _events(args, model, options, resources):
            act(event)
            show(event)
    return 0


def _events(
    args: argparse.Namespace, model: "Recognizer", options: dict[str, Any], resources: ExitStack
) -> Iterator["Event"]:
    from gesturelab.model.spotting.streams import spot

    if args.file or args.source == "-":
        with error_context(name := args.file or args.source):
            yield from spot(model, standard_input() if name == "-" else name, **options)
        return
    from gesturelab.live.events import LiveSpotter
    from gesturelab.live.feed import Feed

    spotter = LiveSpotter(model, on_notice=complain, **options)
    source = _source(args, model.description.updated(**file_keys(args)), model.sensor.name)
    yield from spotter.events(resources.enter_context(Feed(source, complain)))


def studio(args: argparse.Namespace) -> int:
    from gesturelab.live.studio.server import serve

    serve(args.folder, _recording_source(args), args.port)
    return 0
