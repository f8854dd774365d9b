"""Gesture recognition without wearables. docs/reference.md describes the names exported here."""

import os
from importlib import import_module
from typing import Any

__version__ = "0.4.0"

# Set before any library that would call home can be imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("DVC_NO_ANALYTICS", "1")

# Imported on first use, so that `gesturelab --help` loads no numerical library.
_HOMES = {
    "CrossGroupSplitter": "evaluation.splitters",
    "Gaussian": "estimators.transformers",
    "GestureClassifier": "model.classifier",
    "Hampel": "estimators.transformers",
    "InputError": "core.errors",
    "LateTakesSplitter": "evaluation.splitters",
    "Network": "estimators.network",
    "RandomSplitter": "evaluation.splitters",
    "Recognizer": "model.recognizer",
    "Recording": "core.recording",
    "RocketRidgeClassifier": "estimators.rocket_ridge",
    "Sensor": "core.sensor",
    "Spotter": "model.spotting.spotter",
    "adapt": "model.adaptation",
    "audit_folder": "workflow.audit",
    "compare": "evaluation.comparison",
    "crop": "features.augmentation",
    "evaluate": "evaluation.validation",
    "jitter": "features.augmentation",
    "load": "model.loading",
    "mirror": "features.augmentation",
    "open_folder": "data.folder",
    "read": "sensors",
    "read_experiment": "workflow.config",
    "rerun": "workflow.rerun",
    "run": "workflow.runs",
    "score": "workflow.score",
    "slow_down": "features.augmentation",
    "spot": "model.spotting.streams",
    "tracked_runs": "tracking.published",
    "train": "model.fitting",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gesturelab' has no attribute {name!r}")
    return getattr(import_module(f"gesturelab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
