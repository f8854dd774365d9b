"""Where the classes and functions that released models and runs name are today."""

import io
import json
import re
import zipfile

# Each module of 0.3.0 that holds a step, and where it is now. Both are below `gesturelab.`.
MOVED_MODULES = {
    "augmentation": "features.augmentation",
    "transformers": "estimators.transformers",
    "models.bank_ridge": "model.legacy.ridge",
    "models.banks": "model.legacy.ridge",
    "models.cnn": "estimators.cnn",
    "models.ensemble": "model.legacy.ensemble",
    "models.kernels": "estimators.kernels",
    "models.network": "estimators.network",
    "models.rocket": "estimators.rocket",
    "models.rocket_ridge": "model.legacy.rocket_ridge",
    "models.subspace": "estimators.subspace",
    "sensors.acoustic.default": "sensors.acoustic.features.default",
    "sensors.acoustic.networks": "sensors.acoustic.paper.networks",
    "sensors.acoustic.paper": "sensors.acoustic.paper.pipeline",
    "sensors.skeleton.default": "sensors.skeleton.features.default",
    "sensors.skeleton.paper": "sensors.skeleton.paper.pipeline",
    "sensors.wifi.default": "sensors.wifi.features.default",
    "sensors.wifi.features": "sensors.wifi.paper.interval_features",
    "sensors.wifi.paper": "sensors.wifi.paper.pipeline",
    "sensors.wifi.subcarrier": "sensors.wifi.paper.subcarrier",
}
# The steps of 0.3.0 that did not move with their modules.
MOVED_STEPS = {
    "models.classifier.EachView": "model.legacy.ridge.Wrapper",
    "sensors.acoustic.default.banks": "sensors.acoustic.legacy.banks",
    "sensors.acoustic.default.extract": "sensors.acoustic.legacy.extract",
    "sensors.skeleton.default.extract": "sensors.skeleton.legacy.extract",
    "sensors.wifi.default.extract": "sensors.wifi.legacy.extract",
}
# How a name of 0.2.0 began, and how it began in 0.3.0.
BEFORE_0_3 = {
    r"base\.": "core.",
    r"models\.kernel_ridge\.KernelRidgeClassifier": "models.bank_ridge.BankRidge",
    r"models\.adapters\.": "transformers.",
    r"(acoustic|skeleton|wifi)\.": r"sensors.\1.",
}


def current_name(name: str) -> str:
    package, _, rest = name.partition(".")
    if package != "gesturelab":
        return name
    for old, new in BEFORE_0_3.items():
        rest = re.sub(f"^{old}", new, rest)
    module, _, attribute = rest.rpartition(".")
    if rest in MOVED_STEPS:
        rest = MOVED_STEPS[rest]
    elif module in MOVED_MODULES:
        rest = f"{MOVED_MODULES[module]}.{attribute}"
    return f"gesturelab.{rest}"


def with_current_names(skops_file: bytes) -> bytes:
    """Update the module and class names in a skops file's schema, which skops imports."""

    def renamed(node: dict) -> dict:
        if isinstance(node.get("__module__"), str) and isinstance(node.get("__class__"), str):
            name = current_name(f"{node['__module__']}.{node['__class__']}")
            node["__module__"], _, node["__class__"] = name.rpartition(".")
        return node

    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(skops_file)) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "schema.json":
                content = json.dumps(json.loads(content, object_hook=renamed)).encode()
            new.writestr(name, content)
    return copy.getvalue()
