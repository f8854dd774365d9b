"""Which classes and functions a saved model may name. Nothing is imported before it is trusted."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from gesturelab.core.errors import InputError, install_advice
from gesturelab.core.steps import step_version
from gesturelab.core.user_code import is_user_module

# These parts of scikit-learn read, write or download files.
_SKLEARN_TOOLS = ("datasets", "externals", "utils", "conftest", "tests", "_build_utils", "callback")
_SKLEARN_FUNCTIONS = ("sklearn.feature_selection.", "sklearn.metrics.", "sklearn.preprocessing.")
# Plain data inside fitted estimators, beyond what skops trusts by itself.
_CONTAINERS = {
    "builtins.bytearray",
    "builtins.object",
    "collections.OrderedDict",
    "collections.defaultdict",
    "functools.partial",
    "numpy.dtype",
    "numpy.ma.MaskedArray",
    "sklearn.utils._bunch.Bunch",
}


class Trust:
    """Allows gesturelab's steps, scikit-learn's estimators, the project's src/, and `modules`."""

    def __init__(self, modules: Iterable[str] = ()) -> None:
        self.modules = [modules] if isinstance(modules, str) else list(modules)

    def vouches_for(self, name: str) -> bool:
        """Say whether the user has named a module that holds `name`."""
        return any(f"{name}.".startswith(f"{module}.") for module in self.modules)

    def missing(self, names: Iterable[str]) -> list[str]:
        """Return the packages that would have to be trusted for all these dotted names."""
        return sorted({name.partition(".")[0] for name in names if not self._may_import(name)})

    def _may_import(self, name: str) -> bool:
        package, *parts = name.split(".")
        if package == "sklearn" and not set(parts) & set(_SKLEARN_TOOLS):
            return True
        return (
            package == "gesturelab"
            or name in _CONTAINERS
            or is_user_module(name)
            or self.vouches_for(name)
        )

    def check(self, names: Iterable[str]) -> None:
        """Raise InputError, with the flags that would allow them, if any name is not trusted."""
        names = list(names)
        if packages := self.missing(names):
            example = next(name for name in names if not self._may_import(name))
            flags = " ".join(f"--trust {package}" for package in packages)
            raise InputError(
                f"it needs {example}, which is outside gesturelab, scikit-learn and this project's "
                f"src/. If you trust the model and that code, give {flags}"
            )

    def resolve(self, name: str) -> Any:
        """Return the class or function of this dotted name."""
        self.check([name])
        module, _, attribute = name.rpartition(".")
        try:
            found = getattr(import_module(module), attribute)
        except (ImportError, AttributeError) as error:
            cause = install_advice(error) or f"it needs {name}, which cannot be imported ({error})"
            raise InputError(cause) from error
        if name not in _CONTAINERS and not self._is_safe(name, found):
            raise InputError(f"it names {name}, which is no part of a model")
        return found

    def _is_safe(self, name: str, found: Any) -> bool:
        """A module must not lend its trust to what it has only imported, such as `system`."""
        package = name.partition(".")[0]
        if package == "gesturelab":
            return step_version(found) is not None
        home = getattr(found, "__module__", None) or name
        if package == "sklearn" and not self.vouches_for(name):
            is_estimator_part = isinstance(found, type) or name.startswith(_SKLEARN_FUNCTIONS)
            return is_estimator_part and home.startswith("sklearn.") and self._may_import(home)
        return is_user_module(home) or self.vouches_for(home)
