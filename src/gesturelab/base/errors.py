"""The one error that users can mend themselves."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from gesturelab.base.user_code import passed_through_user_code


class InputError(ValueError):
    """A file, key or value that cannot be used. The message names it and the cause."""


@contextmanager
def error_context(subject: object) -> Iterator[None]:
    """Put a file's or key's name before any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def describe(error: BaseException) -> str | None:
    """The message for a fault of the input or of the surroundings; None for a fault in code."""
    if isinstance(error, InputError):
        return str(error)
    if passed_through_user_code(error):
        return None
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if type(error).__module__.partition(".")[0] in ("mlflow", "sqlalchemy", "sqlite3", "requests"):
        cause = re.sub(r"(?s).*\((sqlite3|psycopg2?)\.[\w.]+\) |\[SQL: .*", "", str(error))
        return f"the MLflow store: {' '.join(cause.split())[:400]}"
    return None


class Unrecognised(InputError):
    """A file that is not of the sensor that tried it. Another sensor may still read it."""

    def __init__(self, message: str, likely: bool = False) -> None:
        super().__init__(message)
        self.likely = likely  # whether this is the cause to give, if no sensor reads the file
