"""What several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from gesturelab.core.errors import InputError
from gesturelab.core.outputs import check_replaceable

T = TypeVar("T")
Commands = Any  # what ArgumentParser.add_subparsers returns; its type is private
LARGEST_NUMBER = 1e7


def add_command(commands: Commands, action: Callable, help: str) -> argparse.ArgumentParser:
    """A sub-command that has the name of its function."""
    parser = commands.add_parser(action.__name__, help=help, description=help)
    parser.set_defaults(action=action)
    return parser


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    group = parser.add_argument_group("what a plain array does not say about itself")
    group.add_argument("--rate-hz", type=positive, help="if it has no time stamps")
    group.add_argument("--variable", help="which array of a .mat, .npz or .h5 file")
    group.add_argument("--axes", type=_names, help="as in receive,subcarrier,time")
    group.add_argument("--units", help="linear or db; m, cm or mm")
    add_column_flags(group)
    group.add_argument("--time-column", help="its name or number, or none")
    group.add_argument("--time-unit", help="s, ms, us, 100ns or ns")
    group.add_argument("--up", help="a skeleton's vertical axis, as in z or --up=-y")
    group.add_argument("--joints", help="a skeleton's layout, as in mediapipe_hand")
    group.add_argument("--aspect", type=positive, help="of MediaPipe's image: width over height")
    add_tracker_flags(parser)


def add_column_flags(parser: Any) -> None:
    parser.add_argument("--use-columns", help="those that hold measurements: 0-83, or ax,ay,az")
    parser.add_argument("--coordinates", help="what each value of a joint is, as in y,x,score")
    parser.add_argument("--card", help="nexmon or esp32, if a table holds that card's values")


def add_tracker_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for video and cameras")
    group.add_argument(
        "--tracker", choices=["hands", "pose", "holistic"], help="what to find in it (hands)"
    )
    group.add_argument("--tracker-model", metavar="FILE", help="in place of the fetched one")
    group.add_argument(
        "--mirrored",
        action=argparse.BooleanOptionalAction,
        help="mirror the picture before it is tracked, as the training set's recorder did",
    )


def file_keys(args: argparse.Namespace) -> dict[str, Any]:
    """Return the keys that describe the files, as the command's flags give them."""
    from gesturelab.core.description import FileDescription

    return {key: getattr(args, key) for key in FileDescription.model_fields if key in args}


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.strip("[]").split(",")]


def positive(text: str) -> float:
    if not 0 < float(text) < LARGEST_NUMBER:
        raise argparse.ArgumentTypeError("must be above zero")
    return float(text)


def check_output(path: Path, flag: str, *suffixes: str) -> None:
    """Refuse a file name of another kind than the output, and a file that is not ours."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{flag} {path}: the output's name must end in {suffixes[0]}")
    check_replaceable(path)


def read_source(source: str, artifact: str, read: Callable[[Path], T]) -> T:
    """Read a folder, or what a `runs:/` or `models:/` URI names. A bare run means `artifact`."""
    if not source.startswith(("runs:/", "models:/")):
        return read(Path(source))
    from gesturelab.core.project import find_root
    from gesturelab.tracking.store import project_store

    uri = source.rstrip("/")
    if uri.startswith("runs:/") and uri.count("/") == 1:
        uri = f"{uri}/{artifact}"
    return project_store(find_root()).read(uri, read)
