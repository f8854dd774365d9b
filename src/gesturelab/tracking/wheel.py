"""The running gesturelab as a wheel with no dependencies, for MLflow to install beside a model.

A requirement by name would not do: gesturelab is installed from its source, not from an index.
"""

import base64
import hashlib
import io
import zipfile
from functools import cache

from gesturelab import __version__
from gesturelab.core.project import PACKAGE

WHEEL_NAME = f"gesturelab-{__version__}-py3-none-any.whl"
_INFO = f"gesturelab-{__version__}.dist-info"
_METADATA = f"Metadata-Version: 2.1\nName: gesturelab\nVersion: {__version__}\n"
_WHEEL = "Wheel-Version: 1.0\nGenerator: gesturelab\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


@cache
def own_wheel() -> bytes:
    files = {
        path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(PACKAGE.rglob("*.py"))
    }
    files |= {f"{_INFO}/METADATA": _METADATA.encode(), f"{_INFO}/WHEEL": _WHEEL.encode()}
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{_INFO}/RECORD"] = "".join([*record, f"{_INFO}/RECORD,,\n"]).encode()
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return wheel.getvalue()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
