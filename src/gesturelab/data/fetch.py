"""Getting a public set from its source commit, or from the archives in GESTURELAB_MIRROR."""

import lzma
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from gesturelab.core.errors import InputError, error_context
from gesturelab.core.files import file_digest
from gesturelab.data.public import SOURCES, is_whole, matching_rows
from gesturelab.sensors.skeleton.video.tracker_models import FETCHED_AS

URL = "https://github.com/{}.git"


def fetch(name: str, target: Path, scratch: Path) -> None:
    """Make `target` hold the verified set. Nothing reaches it before the whole set is verified."""
    if name not in SOURCES:
        names = ", ".join([*SOURCES, *FETCHED_AS.values()])
        raise InputError(f"no public set or tracker model {name!r}; there are {names}")
    scratch.mkdir(parents=True, exist_ok=True)
    with FileLock(scratch / f"{name}.lock"), error_context(name):
        if is_whole(name, target):
            return
        for leftover in scratch.glob(f"{name}-*"):
            shutil.rmtree(leftover, ignore_errors=True)
        # Unlike rmtree, this also removes git's read-only files on Windows.
        with TemporaryDirectory(prefix=f"{name}-", dir=scratch) as staging:
            _download(name, Path(staging), target)
        if not is_whole(name, target):
            raise InputError(f"{target} holds further files named like the set's: move them away")


def _download(name: str, staging: Path, target: Path) -> None:
    if mirror := os.environ.get("GESTURELAB_MIRROR"):
        _unpack(name, Path(mirror), staging)
    else:
        _check_out(name, URL.format(SOURCES[name].repository), staging)
    if not is_whole(name, staging):
        raise InputError(
            "the download is incomplete or altered: its digest differs. Fetch it again"
        )
    # File by file, so that anything else that someone keeps there survives.
    for row in matching_rows(name, staging):
        _move_in(staging / row["file"], target / row["file"])


def _move_in(verified: Path, target: Path) -> None:
    """A file that someone has changed is kept beside the verified one."""
    if target.is_file() and (digest := file_digest(target)) != file_digest(verified):
        kept = target.replace(target.with_name(f"{target.name}.altered-{digest[:8]}"))
        print(f"Kept the altered file as {kept}", file=sys.stderr)
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(verified, target)


def _unpack(name: str, mirror: Path, staging: Path) -> None:
    archives = sorted(mirror.glob(f"{name}.tar*"))
    if not archives:
        raise InputError(f"GESTURELAB_MIRROR={mirror} holds no {name}.tar.*")
    try:
        with tarfile.open(archives[0]) as archive:
            archive.extractall(staging, filter="data")
    except (tarfile.TarError, EOFError, lzma.LZMAError, OSError) as error:
        raise InputError(f"{archives[0]} could not be unpacked ({error})") from None


def _check_out(name: str, url: str, staging: Path) -> None:
    """Fetch the one commit with no file contents, then only the set's own files."""

    def git(*arguments: str, stdin: str = "") -> str:
        done = subprocess.run(
            ["git", "-c", "core.autocrlf=false", "-c", "core.longpaths=true", *arguments],
            cwd=staging,
            input=stdin,
            text=True,
            capture_output=True,
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
        )
        if done.returncode:
            raise InputError(f"git {arguments[0]} failed: {' '.join(done.stderr.split())}")
        return done.stdout

    source = SOURCES[name]
    git("init")
    git("remote", "add", "origin", url)
    git("fetch", "--depth=1", "--filter=blob:none", "origin", source.commit)
    files = git("ls-tree", "-r", "--name-only", source.commit).splitlines()
    wanted = "".join(f"/{file}\n" for file in files if re.fullmatch(source.pattern, file))
    git("sparse-checkout", "set", "--no-cone", "--stdin", stdin=wanted)
    git("checkout", source.commit)
