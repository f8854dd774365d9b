"""The modules in a project's src/: importing them as they are now, and telling them from others."""

import importlib
import sys
import traceback
from importlib.util import find_spec
from pathlib import Path

from gesturelab.core.project import PACKAGE

Snapshot = tuple[tuple[str, int, int], ...]  # each source file's path, time of change and size

_current: tuple[Path | None, Snapshot] = (None, ())
_callers: set[str] = set()  # the project's modules that were imported before gesturelab looked


def use_project(root: Path | None) -> None:
    """Make the project's src/ importable.

    After an edit, what gesturelab has imported from there is imported anew. What the caller had
    imported by itself is left alone.
    """
    global _current, _callers
    source = root / "src" if root else None
    state = (source, _snapshot(source))
    if state == _current:
        return
    for name in _modules_in(_current[0]) - _callers:
        del sys.modules[name]
    if _current[1] and str(_current[0]) in sys.path:
        sys.path.remove(str(_current[0]))
    if state[1]:
        sys.path.append(str(source))
    importlib.invalidate_caches()
    _current, _callers = state, _modules_in(source)


def _modules_in(folder: Path | None) -> set[str]:
    modules = list(sys.modules.items()) if folder else []
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in modules}
    return {name for name, file in files.items() if folder and _lies_in(file, folder)}


def current_project() -> tuple[Path | None, Snapshot]:
    """Return the root that `use_project` was last given, and the state of its files then."""
    source, snapshot = _current
    return source and source.parent, snapshot


def _snapshot(source: Path | None) -> Snapshot:
    files = sorted(source.rglob("*.py")) if source else []
    own = [file for file in files if not file.is_relative_to(PACKAGE) and file.is_file()]
    return tuple((str(file), file.stat().st_mtime_ns, file.stat().st_size) for file in own)


def _lies_in(file: object, folder: Path) -> bool:
    if not isinstance(file, str) or not file.startswith(str(folder)):
        return False
    return Path(file).is_relative_to(folder) and not Path(file).is_relative_to(PACKAGE)


def is_user_module(name: str) -> bool:
    """Say whether `name` would load a file of the project's src/, without importing it."""
    source, package = _current[0], name.partition(".")[0]
    if source is None or not package.isidentifier() or package == "__main__":
        return False
    if (spec := find_spec(package)) is None:
        return False
    places = spec.submodule_search_locations or [spec.origin or ""]
    return all(_lies_in(place, source) for place in places)


def passed_through_user_code(error: BaseException) -> bool:
    """Say whether the traceback, here or in a worker, names a file of the project's src/."""
    text = "".join(traceback.format_exception(error))
    return any(f'File "{file}"' in text for file, *_ in _current[1])
