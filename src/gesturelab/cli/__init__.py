"""The command line. Each command imports what it needs itself, so that `--help` is instant."""

import argparse
import atexit
import errno
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence

from gesturelab import __version__
from gesturelab.cli import experiments, live, models, projects, recordings
from gesturelab.core.errors import complain, describe

INTERRUPTED, BROKEN_PIPE = 130, 141  # the shell's exit statuses for those signals
GC_THRESHOLD = 100_000  # new objects between two searches for cycles


def parsers() -> dict[str, argparse.ArgumentParser]:
    """That of `gesturelab` itself, and then each command's."""
    parser = argparse.ArgumentParser(
        "gesturelab", description="Gesture recognition without wearables."
    )
    parser.add_argument("--version", action="version", version=f"gesturelab {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for group in (experiments, models, live, recordings, projects):
        group.add_commands(commands)
    return {"gesturelab": parser, **commands.choices}


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = parsers()["gesturelab"]
    # argparse stops filling an optional positional argument at the first flag.
    args, rest = parser.parse_known_args(argv)
    if hasattr(args, "settings") and not any(one.startswith("-") for one in rest):
        args.settings += rest
    elif args.action is live.spot and not args.file and len(rest) == 1 and rest[0][:2] != "--":
        args.file = rest[0]
    elif "--out" in rest and args.action is experiments.run:
        parser.error("`run` takes out=FOLDER, and no --out")
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return args


def console() -> int:
    """`main` as a process of its own, which spends less time on the libraries' many objects."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # the last collection would search them all
    status = main()
    if status and sys.stdout:
        _drop_unwritten_output()
    return status


def _drop_unwritten_output() -> None:
    """Or Python would try once more as it exits, and print the error itself."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(argv: Sequence[str] | None = None) -> int:
    args = _parse(argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # names that the terminal cannot show
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a run is closed as killed
    try:
        status = args.action(args)
        print(end="", flush=True)  # a write that fails must fail here
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        if _is_broken_pipe(error):
            return BROKEN_PIPE
        if not (message := describe(error)):
            raise
        complain(message)
        return 1


def _is_broken_pipe(error: Exception) -> bool:
    """Windows calls a write to a closed pipe an invalid argument."""
    if sys.platform == "win32" and isinstance(error, OSError) and not error.filename:
        return error.errno in (errno.EINVAL, errno.EPIPE)
    return isinstance(error, BrokenPipeError)
