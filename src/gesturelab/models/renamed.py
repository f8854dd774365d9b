"""Where the classes and functions that released models name are today."""

import io
import re
import zipfile

# The start of a dotted name as a release wrote it, and as it is now.
RENAMED = {
    "gesturelab.base.": "gesturelab.core.",
    "gesturelab.models.kernel_ridge.KernelRidgeClassifier": (
        "gesturelab.models.bank_ridge.BankRidge"
    ),
    "gesturelab.models.adapters.": "gesturelab.transformers.",
    "gesturelab.acoustic.": "gesturelab.sensors.acoustic.",
    "gesturelab.skeleton.": "gesturelab.sensors.skeleton.",
    "gesturelab.wifi.": "gesturelab.sensors.wifi.",
}


def current_name(name: str) -> str:
    for old, new in RENAMED.items():
        if name.startswith(old):
            return new + name.removeprefix(old)
    return name


def with_current_modules(skops_file: bytes) -> bytes:
    """skops names the module of each object in its schema, and imports it by that name."""

    def renamed(module: re.Match[str]) -> str:
        return current_name(f"{module[0]}.").removesuffix(".")

    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(skops_file)) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "schema.json":
                modules = r'(?<="__module__": ")gesturelab[\w.]+'
                content = re.sub(modules, renamed, content.decode()).encode()
            new.writestr(name, content)
    return copy.getvalue()
