"""The project folder, the files that gesturelab ships for one, and its versions."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from gesturelab import __version__

LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pandas", "soundfile", "csiread")

PACKAGE = Path(__file__).resolve().parents[1]
# The one source of params.yaml, dvc.yaml and conf/: the checkout, or its copy in the wheel.
SHIPPED = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]


def find_root() -> Path:
    """Return the nearest folder upward with params.yaml and conf/, or else the current one."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "params.yaml").is_file() and (folder / "conf").is_dir():
            return folder
    return here


def home_of(root: Path) -> Path:
    """Return the project that keeps the runs, the public sets and the cache for `root`.

    That is `root` itself, except in the throwaway copy of `dvc exp run --temp` or `--queue`.
    """
    for folder in root.parents:
        if folder.parts[-3:] == (".dvc", "tmp", "exps"):
            return folder.parents[2]
    return root


def cache_folder(root: Path) -> Path:
    return home_of(root) / "build" / "cache"


def from_root(path: Path, root: Path) -> str:
    """Return a path that still holds when the project is moved, if it lies inside."""
    path, root = path.resolve(), root.resolve()
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def conf_files(root: Path, group: str) -> dict[str, Path]:
    """Return a config group's options by name. The project's own hide gesturelab's."""
    folders = (SHIPPED / "conf" / group, root / "conf" / group)
    return {file.stem: file for folder in folders for file in sorted(folder.glob("*.yaml"))}


@cache
def library_versions() -> dict[str, str]:
    """Return the versions of gesturelab, and of the libraries that read and compute for it."""
    from importlib import metadata

    versions = {"gesturelab": __version__}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):  # a Raspberry Pi has no csiread
            versions[name] = metadata.version(name)
    return versions
