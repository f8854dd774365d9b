"""The one error that users can mend themselves."""

import errno
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gesturelab.core.user_code import passed_through_user_code

# What a light install leaves out: each module, and the package that brings it.
_OPTIONAL = {
    "aeon": "'aeon>=1.6'",  # beside too new a numba, pip would take an empty release
    "av": "av",
    "csiread": "csiread",
    "cv2": "opencv-python-headless",
    "flask": "flask",
    "mediapipe": "mediapipe==0.10.31",
    "paho": "paho-mqtt",
    "pythonosc": "python-osc",
    "serial": "pyserial",
    "dvc": "dvc",
    "hydra": "hydra-core",
    "jinja2": "jinja2",
    "matplotlib": "matplotlib",
    "mlflow": "mlflow",
    "omegaconf": "hydra-core",
    "pose_format": "pose-format",
    "psutil": "psutil",
    "pyarrow": "pyarrow",
    "pybvh": "pybvh",
    "pytorch_lightning": "pytorch-lightning",
    "torch": "torch",
    "tslearn": "tslearn",
    "yaml": "pyyaml",
}
_NEXT_STEPS = {
    errno.EACCES: "Check its permissions, and close it in any other program",
    errno.EBADF: "Check that the command's input and output are open",
    errno.EEXIST: "A file stands where a folder is needed: choose another path",
    errno.ENOTDIR: "A part of that path is a file: choose another path",
    errno.EIO: "Check that the disk, device or terminal is still connected",
    errno.ENOSPC: "Free some space, and run the command again",
    errno.EROFS: "Choose a folder that can be written to",
}


class InputError(ValueError):
    """A file, key or value that cannot be used. The message names it and the cause."""


@contextmanager
def error_context(subject: object) -> Iterator[None]:
    """Put a file's or key's name before any InputError raised inside."""
    try:
        yield
    except InputError as error:
        kind = NobodyInView if isinstance(error, NobodyInView) else InputError
        raise kind(f"{subject}: {error}") from None


def describe(error: BaseException) -> str | None:
    """Return the message for a fault of the input or surroundings, or None for one in code."""
    if isinstance(error, InputError):
        return str(error)
    if passed_through_user_code(error):
        return None
    if advice := install_advice(error):
        return advice
    if isinstance(error, OSError):
        return _system_fault(error)
    if type(error).__module__.partition(".")[0] in ("mlflow", "sqlalchemy", "sqlite3", "requests"):
        cause = re.sub(r"(?s).*\((sqlite3|psycopg2?)\.[\w.]+\) |\[SQL: .*", "", str(error))
        return f"the MLflow store: {' '.join(cause.split())[:400]}"
    return None


def _system_fault(error: OSError) -> str:
    subject = error.filename2 or error.filename or "reading or writing failed"
    next_step = _NEXT_STEPS.get(error.errno or 0)
    fault = f"{subject}: {error.strerror or error}"
    return f"{fault}. {next_step}" if next_step else fault


def install_advice(error: BaseException) -> str | None:
    """Say what to install, if the error is the lack of a package that a light install omits."""
    if not isinstance(error, ModuleNotFoundError) or error.name not in _OPTIONAL:
        return None
    return (
        f"this needs a package that is not installed: run `pip install {_OPTIONAL[error.name]}`, "
        "or install gesturelab with all that it uses, and its extras"
    )


class NobodyInView(InputError):
    """A tracker's recording in which nobody is tracked. As background, it is no fault."""


class NotForThisSensor(InputError):
    """A model that the data set's sensor does not have. A study leaves it out."""


class Unplugged(InputError):
    """A device that cannot be opened, or has gone. It may come back."""


class Unrecognised(InputError):
    """A file that is not of the sensor that tried it. Another sensor may still read it."""

    def __init__(self, message: str, likely: bool = False) -> None:
        super().__init__(message)
        self.likely = likely  # whether this is the cause to give, if no sensor reads the file


def complain(message: str | None) -> None:
    print(f"gesturelab: {message}", file=sys.stderr, flush=True)
