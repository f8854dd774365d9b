"""The commands that use a saved model."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from gesturelab.base.errors import InputError, describe, error_context
from gesturelab.cli.common import (
    Commands,
    add_command,
    add_reading_flags,
    add_sound_flags,
    complain,
    file_keys,
    read_source,
)

if TYPE_CHECKING:
    from gesturelab.recognizer import Recognizer


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, predict, "name the gesture in each file")
    _add_model(parser)
    parser.add_argument("files", nargs="+", metavar="file", help="or a folder of them")
    parser.add_argument(
        "--views", action="store_true", help="the files are views of one performance"
    )
    add_reading_flags(parser)

    parser = add_command(commands, spot, "find gestures in a long recording or a pipe")
    _add_model(parser)
    parser.add_argument("file", nargs="?", help="or - for standard input")
    parser.add_argument("--mic", action="store_true", help="play the tone and listen")
    add_reading_flags(parser)
    add_sound_flags(parser)


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a model's folder, or a runs:/ or models:/ URI")
    parser.add_argument(
        "--trust", action="append", default=[], metavar="MODULE", help="let the model import it"
    )


def predict(args: argparse.Namespace) -> int:
    model, status = load_model(args), 0
    files = [file for path in args.files for file in _files_at(path, model.sensor.suffixes)]
    for views in [files] if args.views else [[file] for file in files]:
        try:
            answer = model.predict(*views, **file_keys(args))
        except (InputError, OSError) as error:
            complain(describe(error))
            status = 1
            continue
        line = {"file": views[0], "label": answer.label, "confidence": round(answer.confidence, 4)}
        if args.json:
            print(json.dumps(line | {"unknown": answer.unknown}))
        else:
            print(*line.values(), *["unknown"] * answer.unknown, sep="\t")
    return status


def _files_at(path: str, suffixes: tuple[str, ...]) -> list[str]:
    """The file itself, or all the recordings in a folder and below it."""
    from gesturelab.datasets.folder import recordings_in

    if not Path(path).is_dir():
        return [path]
    if not (files := recordings_in(Path(path), suffixes)):
        raise InputError(f"{path}: it holds no {', '.join(suffixes)} files")
    return [str(Path(path, file)) for file in files]


def spot(args: argparse.Namespace) -> int:
    from gesturelab.spotting import streams

    if args.mic == bool(args.file):
        raise InputError("give a FILE, - for a pipe, or --mic")
    model = load_model(args)
    if args.mic:
        from gesturelab.spotting.sound import listen

        events = streams.spot_pieces(model, listen(args.tone_hz, args.device))
    else:
        events = streams.spot(
            model, sys.stdin.buffer if args.file == "-" else args.file, **file_keys(args)
        )
    with error_context(args.file or "the microphone"):
        for event in events:
            line = json.dumps(event._asdict()) if args.json else "\t".join(map(str, event))
            print(line, flush=True)
    return 0


def load_model(args: argparse.Namespace) -> "Recognizer":
    from gesturelab.loading import load

    return read_source(args.model, "model", lambda folder: load(folder, args.trust))
