"""The config of a model as an earlier release wrote it, in a project or in a run's record."""

from collections.abc import Mapping
from typing import Any

from gesturelab.model.building import map_sections
from gesturelab.model.legacy.names import current_name

STORED_RIDGE = "gesturelab.model.legacy.ridge.BankRidge"
STORED_ROCKET = "gesturelab.model.legacy.rocket_ridge.RocketRidgeClassifier"
ROCKET = "gesturelab.RocketRidgeClassifier"
USUAL_COUNT = 1000


def upgraded_model(model: Mapping[str, Any]) -> dict[str, Any]:
    """Name today's steps, and leave out the second classifier that 0.3.0 had for spotting."""
    kept = {key: value for key, value in model.items() if key != "spotter"}
    return map_sections(kept, _upgraded)


def _upgraded(config: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(config.get("_target_"), str):
        return config
    target = current_name(config["_target_"])
    if target == STORED_RIDGE:
        return _ridge(config)
    return config | {"_target_": ROCKET if target == STORED_ROCKET else target}


def _ridge(config: dict[str, Any]) -> dict[str, Any]:
    """With `banks`, the ridge of 0.3.0 drew its own kernels on a series."""
    if not config.get("banks"):
        return config | {"_target_": "gesturelab.estimators.bank_ridge.BankRidge"}
    bank = next(iter(config["banks"].values()))
    kept: dict[str, Any] = {key: config[key] for key in ("ridge", "random_state") if key in config}
    kernels = config.get("count") or USUAL_COUNT
    return {"_target_": ROCKET, "kernels": kernels, "width": bank["width"], **kept}
