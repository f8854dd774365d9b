"""A digest of the code that a function runs, so that a cache never outlives an edit.

The source is read, not run. From a function, each name is followed to the statement that defines
it, in its own module and in the others of gesturelab or of the user. So an edit to a plot, a
comment or a docstring changes nothing. An installed library counts by its version.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from importlib import metadata
from importlib.util import find_spec, resolve_name
from inspect import unwrap
from pathlib import Path
from typing import Any

from gesturelab.core.files import digest_of
from gesturelab.core.user_code import Snapshot, current_project

Reference = tuple[str, str | None]  # a module, and a name in it or None for all of it
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "pyyaml", "hydra": "hydra-core"}
_REFLECTION = {"globals", "eval", "exec"}  # code that uses these may reach any name
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def code_digest(functions: Iterable[Any], follow: Callable[[str], bool] | None = None) -> str:
    """Changes when any code that these functions or classes may run changes.

    Args:
        follow: if given, only the modules for whose name it is true count.
    """
    references = frozenset(found for one in functions for found in _references(one))
    return _digest(references, follow, current_project())


def _references(function: Any) -> Iterator[Reference]:
    if isinstance(function, partial):
        for part in (function.func, *function.args, *function.keywords.values()):
            yield from _references(part)
    elif callable(function):
        named = unwrap(function) if hasattr(function, "__qualname__") else type(function)
        yield getattr(named, "__module__", None) or "builtins", named.__qualname__.split(".")[0]


@lru_cache(maxsize=256)
def _digest(
    references: frozenset[Reference], follow: Callable[[str], bool] | None, state: tuple
) -> str:
    pending, seen, texts = list(references), set(references), set()
    while pending:
        module_name, name = pending.pop()
        if follow and not follow(module_name):
            continue
        if _is_library(package := module_name.partition(".")[0]):
            texts.add(f"{package} {_version(package)}")
        elif module := _parsed(module_name, () if package == "gesturelab" else state[1]):
            for statement in module.needed_for(name):
                texts.add(f"{module_name}: {statement.text}")
                pending += statement.uses - seen
                seen |= statement.uses
    return digest_of(sorted(texts))


@dataclass(frozen=True)
class _Statement:
    text: str
    uses: frozenset[Reference]


@dataclass
class _Module:
    """A module's statements: those that define a name, and those that may affect any."""

    by_name: dict[str, list[_Statement]] = field(default_factory=lambda: defaultdict(list))
    always: list[_Statement] = field(default_factory=list)

    def needed_for(self, name: str | None) -> list[_Statement]:
        if name in self.by_name:
            return self.always + self.by_name[name]
        return self.always + [one for named in self.by_name.values() for one in named]


@lru_cache(maxsize=1024)
def _parsed(name: str, _state: Snapshot) -> _Module | None:
    if (path := _source_file(name)) is None:
        return None
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    body = [
        node
        for node in _without_docstrings(ast.parse(path.read_bytes())).body
        if not _is_skipped(node)
    ]
    imported = {alias for node in body for alias, _ in _imports(node, package)}
    defined = {one for node in body for one in _defined_names(node)}
    module = _Module()
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias, references in _imports(node, package):
                statement = _Statement(f"{alias} from {references[0]}", frozenset(references))
                (module.always if alias == "*" else module.by_name[alias]).append(statement)
            continue
        names = {one.id for one in ast.walk(node) if isinstance(one, ast.Name)}
        uses: set[Reference] = {(name, one) for one in names & (defined | imported)}
        uses |= {
            found
            for inner in ast.walk(node)
            for _, each in _imports(inner, package)
            for found in each
        }
        uses |= {(name, None)} if names & _REFLECTION else set()
        statement = _Statement(ast.unparse(node), frozenset(uses))
        for one in _defined_names(node):
            module.by_name[one].append(statement)
        if not _defined_names(node) or _is_registered(node, defined):
            module.always.append(statement)
    return module


def _without_docstrings(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, *_DEFINITIONS)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    return tree


def _is_skipped(node: ast.stmt) -> bool:
    """Whether a statement never runs when its module is imported."""
    return isinstance(node, ast.If) and ast.unparse(node.test) in (
        "TYPE_CHECKING",
        "__name__ == '__main__'",
    )


def _defined_names(node: ast.stmt) -> list[str]:
    if isinstance(node, _DEFINITIONS):
        return [node.name]
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return []
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    parts = [part for target in targets for part in ast.walk(target)]
    if any(isinstance(part, ast.Attribute | ast.Subscript) for part in parts):
        return []  # it changes something that is defined elsewhere
    return [part.id for part in parts if isinstance(part, ast.Name)]


def _is_registered(node: ast.stmt, defined: set[str]) -> bool:
    """Whether a decorator of the same module may have put this function in a table."""
    decorators = getattr(node, "decorator_list", [])
    parts = (part for decorator in decorators for part in ast.walk(decorator))
    return any(isinstance(part, ast.Name) and part.id in defined for part in parts)


def _imports(node: ast.AST, package: str) -> Iterator[tuple[str, list[Reference]]]:
    """The names that an import statement binds, and what each stands for."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            top = alias.name.partition(".")[0]
            yield alias.asname or top, [(alias.name, None), (top, None)]
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        for alias in node.names:
            inner = f"{module}.{alias.name}"
            is_module = not _is_library(module.partition(".")[0]) and _source_file(inner)
            yield alias.asname or alias.name, [(inner, None) if is_module else (module, alias.name)]


def _source_file(module: str) -> Path | None:
    package, *parts = module.split(".")
    if package == "__main__":
        file = getattr(sys.modules[package], "__file__", None)
        return Path(file) if file else None
    for place in _places(package):
        path = place.joinpath(*parts)
        for file in (path.with_suffix(".py"), path / "__init__.py"):
            if file.is_file():
                return file
    return None


def _places(package: str) -> list[Path]:
    """A package's folders, or a single module's file."""
    spec = None if package in ("", "__main__") else find_spec(package)
    if spec is None:
        return []
    return [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]


def _is_library(package: str) -> bool:
    if package == "gesturelab":
        return False
    installed = {"site-packages", "dist-packages"}
    return package in sys.stdlib_module_names or any(
        installed & set(place.parts) for place in _places(package)
    )


@cache
def _version(package: str) -> str:
    if package in sys.stdlib_module_names:
        return ""
    try:
        found = metadata.distribution(_DISTRIBUTIONS.get(package, package))
    except metadata.PackageNotFoundError:
        names = metadata.packages_distributions().get(package)  # slow, and so not tried first
        if not names:
            return ""
        found = metadata.distribution(names[0])
    # A lab's own package, installed from a folder or git, changes with no new version.
    files = found.read_text("RECORD") if found.read_text("direct_url.json") else ""
    return f"{found.version.partition('+')[0]} {files}"
